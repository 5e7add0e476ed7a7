// Runs reductions, and compares them with the oracle.
#pragma once

#include <cstddef>
#include <optional>

#include "support/harness/harness.h"
#include "support/reduce/dealer.h"
#include "support/reduce/operands.h"
#include "support/reduce/oracle.h"

namespace tenfold::test {

struct Variation {
  std::optional<Layout> out = std::nullopt;  // by default dense, of the result's own type
  std::optional<int> initial = std::nullopt;
  const Operands* operands = nullptr;
};

// One input and one set of non-negative axes, ready to be checked under many reductions.
class ReduceCase {
 public:
  ReduceCase(const Tensor& in, const Shape& axes, std::size_t shift = 0);

  [[nodiscard]] const Shape& result_shape() const { return slicing_.result_shape; }
  [[nodiscard]] AssertionResult check(const Reduction& reduction,
                                      const Variation& variation = {}) const;
  // Every reduction that accepts the input; with `values`, those that such contents test best.
  [[nodiscard]] AssertionResult check_all(std::optional<Values> values = std::nullopt) const;
  // What is wrong with a result that was computed some other way, or nothing.
  [[nodiscard]] std::string judge(Reduction reduction, const Variation& variation,
                                  const Tensor& out) const;

 private:
  Source in_;
  Shape axes_;
  Slicing slicing_;
  Numbers slices_;  // one after another
};

// Each of `hand`, on random contents that suit it.
AssertionResult check_reductions(const Hand& hand, const Layout& in, const Shape& axes,
                                 Random& random, std::size_t shift = 0);
AssertionResult check_problem(const Problem& problem);

Status reduce_into(const MutableView& out, Op op, const View& in, const Axes& axes,
                   const ReduceOptions& options = {}, const Executor& executor = PoolExecutor(),
                   const ReduceOperands& operands = {});
// Into a new tensor. An error fails the test.
Tensor reduced(Op op, const View& in, const Axes& axes = Axes::all(),
               const ReduceOptions& options = {}, const Executor& executor = PoolExecutor(),
               const ReduceOperands& operands = {});

// For answers worked out by hand: the result is `expected` in every setting.
AssertionResult reduces_to(Op op, const Tensor& in, const Axes& axes, const Numbers& expected,
                           const ReduceOptions& options = {}, const ReduceOperands& operands = {});

}  // namespace tenfold::test
