// The plans that docs/porting.md names, each planned and run in one call.
//
// The tests beside this follow that page row by row. Their expected values are the other library's
// results or, in the tables of differences, those that the page gives for tenfold.
#pragma once

#include <gtest/gtest.h>

#include <limits>

#include "support/reduce/check.h"
#include "tenfold/tenfold.h"

namespace tenfold::test::porting {

using enum Op;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline Tensor floats(Dims shape, const Numbers& values) {
  return {Layout(kFloat32, shape), values};
}
inline Tensor longs(Dims shape, const Numbers& values) { return {Layout(kInt64, shape), values}; }

template <class Plan, class Args>
Status run(const Result<Plan>& plan, const Args& args, const Executor& executor = PoolExecutor()) {
  if (!plan) return plan.error();
  Bytes workspace(plan->workspace_bytes());
  return plan->run(args, workspace, executor);
}

// Whether the call succeeds, and leaves `expected` in `out`.
inline AssertionResult gives(const Status& status, const Tensor& out, const Tensor& expected) {
  if (!status.ok()) return testing::AssertionFailure() << status.message();
  return holds(out, expected.values());
}

inline AssertionResult reduces(Op op, const View& in, const Axes& axes, const Tensor& expected,
                               const ReduceOptions& options = {}) {
  const Tensor out(expected.layout());
  const auto plan = plan_reduce(op, in.layout, out.layout(), axes, options);
  return gives(run(plan, ReduceArgs{in, out.view()}), out, expected);
}

// `plan` takes the layouts of the input, the indices and the output, and then `rest`.
template <class Plan, class... Rest>
AssertionResult gathers(Plan plan, const View& in, const View& indices, const Tensor& expected,
                        const Rest&... rest) {
  const Tensor out(expected.layout());
  const auto planned = plan(in.layout, indices.layout, out.layout(), rest...);
  return gives(run(planned, TakeArgs{in, indices, out.view()}), out, expected);
}

// Into a copy of `start`. `plan` takes the operation and the layouts, and then `rest`.
template <class Plan, class... Rest>
AssertionResult scatters(Plan plan, ScatterOp op, const Tensor& start, const View& indices,
                         const Tensor& values, const Numbers& expected, const Rest&... rest) {
  const Tensor target = start.copy();
  const auto planned = plan(op, target.layout(), indices.layout, values.layout(), rest...);
  return gives(run(planned, ScatterArgs{target.view(), indices, values.view()}), target,
               {target.layout(), expected});
}

}  // namespace tenfold::test::porting
