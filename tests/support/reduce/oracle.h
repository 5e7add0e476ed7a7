// What each reduction must give, computed exactly and judged by the documented bounds.
// A new reduction adds one row to the table in oracle.cc, and every sweep then covers it.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <string_view>

#include "support/number.h"
#include "support/values.h"
#include "tenfold/reduce.h"

namespace tenfold::test {

// A result must be the rounding of some number within `slack` of `value`.
struct Interval {
  long double value = 0;
  long double slack = 0;
};

// With no slack for a value that is not finite.
Interval around(long double value, long double slack);
// The k of "within half an ulp plus k * sum(abs(x))", less 2^-52 for the oracle's own rounding.
long double tolerance(DType dtype);

struct Expected {
  Int128 integer = 0;  // for an integer result, before it wraps
  Interval re = {};
  Interval im = {};
  // Limits on the real part itself, after rounding.
  long double least = -HUGE_VALL;
  long double most = HUGE_VALL;
  bool may_be_nan = false;

  [[nodiscard]] bool admits(const Number& result, DType dtype) const;
  [[nodiscard]] std::string text(DType dtype) const;
  // What is wrong with the result at this row-major position, or nothing.
  [[nodiscard]] std::string fault_in(const Number& result, DType dtype, std::size_t position) const;
};

// The values behind one result, in row-major order.
struct Slice {
  std::span<const Number> values;
  DType dtype;
  // Each is empty, or has an entry for every value.
  std::span<const Number> where = {};
  std::span<const Number> weights = {};
  std::span<const Number> means = {};
  double ddof = 0;
};

struct Reduction {
  const char* name;
  Op op;
  ReduceOptions options;
  Values values;  // the contents that test it best
  bool orders;    // then it refuses complex and empty input
  DType (*result_type)(DType in);
  Expected (*oracle)(const Slice& slice);  // sees only the elements that count

  [[nodiscard]] bool accepts(DType dtype) const;
  // The oracle's answer, after NaN, the mask, zero weights and the options have had their say.
  [[nodiscard]] Expected expect(Slice slice) const;
};

// Which options an operation takes.
bool is_extreme(Op op);
bool is_arg(Op op);
bool is_variance(Op op);
bool takes_initial(Op op);
bool takes_exact(Op op);
bool takes_weights(Op op);

std::span<const Reduction> reductions();
const Reduction& reduction_named(std::string_view name);

// ar*br - ai*bi and ar*bi + ai*br, with every step rounded to `dtype`.
Number unfused_product(DType dtype, const Number& a, const Number& b);

}  // namespace tenfold::test
