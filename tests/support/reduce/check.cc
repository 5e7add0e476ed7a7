#include "support/reduce/check.h"

#include <algorithm>

namespace tenfold::test {
namespace {

// An operand's value for each element of each slice.
Numbers slices_of(const std::optional<Tensor>& operand, const std::optional<View>& stretched,
                  const Shape& axes) {
  return operand && stretched ? operand->slices(Slicing(stretched->layout, axes)) : Numbers();
}

}  // namespace

ReduceCase::ReduceCase(const Tensor& in, const Shape& axes, std::size_t shift)
    : in_(in, shift), axes_(axes), slicing_(in.layout(), axes), slices_(in.slices(slicing_)) {}

std::string ReduceCase::judge(Reduction reduction, const Variation& variation,
                              const Tensor& out) const {
  if (variation.initial) reduction.options.initial = *variation.initial;
  const Operands none;
  const Operands& operands = variation.operands != nullptr ? *variation.operands : none;
  const StretchedOperands stretched(operands, in_.layout(), axes_);
  const Numbers where = slices_of(operands.where, stretched.where, axes_);
  const Numbers weights = slices_of(operands.weights, stretched.weights, axes_);
  const Numbers means = slices_of(operands.mean, stretched.mean, axes_);

  const Numbers results = out.values();
  if (results.size() != slicing_.starts.size()) return "the wrong number of results";
  const std::size_t length = slicing_.steps.size();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto part = [&](std::span<const Number> all) {
      return all.empty() ? all : all.subspan(i * length, length);
    };
    const Expected expected = reduction.expect(
        {part(slices_), in_.layout().dtype(), part(where), part(weights), part(means)});
    std::string fault = expected.fault_in(results[i], out.dtype(), i);
    if (!fault.empty()) return fault;
  }
  return "";
}

AssertionResult ReduceCase::check(const Reduction& reduction, const Variation& variation) const {
  const Layout out = variation.out.value_or(
      Layout(reduction.result_type(in_.layout().dtype()), slicing_.result_shape));
  ReduceOptions options = reduction.options;
  if (variation.initial) options.initial = *variation.initial;
  const Operands none;
  const Operands& at_end = variation.operands != nullptr ? *variation.operands : none;
  const Operands at_start = at_end.copy(Guard::kStart);
  AssertionResult verdict = right_everywhere(
      out,
      [&](Guard guard, const Executor& executor, const MutableView& result) {
        return reduce_into(result, reduction.op, in_.at(guard), Axes(axes_), options, executor,
                           (guard == Guard::kEnd ? at_end : at_start).views());
      },
      [&](const Tensor& result) { return judge(reduction, variation, result); });
  if (!verdict) {
    verdict << "\n  for " << reduction.name << " over axes " << describe(axes_) << " of "
            << describe(in_.layout()) << describe(with_layouts(options, at_end.views()));
  }
  return verdict;
}

AssertionResult ReduceCase::check_all(std::optional<Values> values) const {
  for (const Reduction& reduction : reductions_of(in_.layout().dtype())) {
    if (reduction.orders && slicing_.steps.empty()) continue;
    if (values && values != reduction.values) continue;
    if (AssertionResult verdict = check(reduction); !verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

AssertionResult check_reductions(const Hand& hand, const Layout& in, const Shape& axes,
                                 Random& random, std::size_t shift) {
  const bool empty_axis = std::ranges::any_of(
      axes, [&](std::int64_t axis) { return in.shape()[static_cast<std::size_t>(axis)] == 0; });
  std::vector<Values> done;
  for (const Reduction& first : hand) {
    if (std::ranges::count(done, first.values) > 0) continue;
    done.push_back(first.values);
    const ReduceCase sample(random_tensor(in, first.values, random), axes, shift);
    for (const Reduction& reduction : hand) {
      if (reduction.values != first.values || (reduction.orders && empty_axis)) continue;
      if (AssertionResult verdict = sample.check(reduction); !verdict) return verdict;
    }
  }
  return testing::AssertionSuccess();
}

AssertionResult check_problem(const Problem& problem) {
  return ReduceCase(problem.in, problem.axes)
      .check(problem.reduction, {.operands = &problem.operands});
}

Status reduce_into(const MutableView& out, Op op, const View& in, const Axes& axes,
                   const ReduceOptions& options, const Executor& executor,
                   const ReduceOperands& operands) {
  return run_plan(plan_reduce(op, in.layout, out.layout, axes, with_layouts(options, operands)),
                  ReduceArgs{in, out, operands.where, operands.weights, operands.mean}, executor);
}

Tensor reduced(Op op, const View& in, const Axes& axes, const ReduceOptions& options,
               const Executor& executor, const ReduceOperands& operands) {
  const Result<Layout> layout = reduce_result(op, in.layout, axes, with_layouts(options, operands));
  Tensor out(*layout);
  EXPECT_TRUE(succeeds(layout ? reduce_into(out.view(), op, in, axes, options, executor, operands)
                              : layout.error()));
  return out;
}

AssertionResult reduces_to(Op op, const Tensor& in, const Axes& axes, const Numbers& expected,
                           const ReduceOptions& options, const ReduceOperands& operands) {
  const ReduceOptions full = with_layouts(options, operands);
  const Result<Layout> layout = reduce_result(op, in.layout(), axes, full);
  if (!layout) return succeeds(layout.error());
  const Source source(in);
  return right_everywhere(
             *layout,
             [&](Guard guard, const Executor& executor, const MutableView& out) {
               return reduce_into(out, op, source.at(guard), axes, options, executor, operands);
             },
             [&](const Tensor& out) { return std::string(holds(out, expected).message()); })
         << "\n  for " << name_of(op) << " of " << describe(in.layout()) << describe(full);
}

}  // namespace tenfold::test
