// What each reduction must give, computed exactly and judged by the documented bounds.
// A new reduction adds one row to the table in oracle.cc, and every sweep then covers it.
#pragma once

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

struct Expected {
  Int128 integer = 0;  // for an integer result, before it wraps
  Interval re = {};
  Interval im = {};

  [[nodiscard]] bool admits(const Number& result, DType dtype) const;
  [[nodiscard]] std::string text(DType dtype) const;
};

// The values behind one result, in row-major order.
struct Slice {
  std::span<const Number> values;
  DType dtype;
  // Whether the library, which multiplies in memory order, meets them in this order too.
  bool in_order = true;
};

struct Reduction {
  const char* name;
  Op op;
  ReduceOptions options;
  Values values;  // the contents that test it best
  bool orders;    // then it refuses complex and empty input
  DType (*result_type)(DType in);
  Expected (*oracle)(const Slice& slice);
};

std::span<const Reduction> reductions();
const Reduction& reduction_named(std::string_view name);

// ar*br - ai*bi and ar*bi + ai*br, with every step rounded to `dtype`.
Number unfused_product(DType dtype, const Number& a, const Number& b);

}  // namespace tenfold::test
