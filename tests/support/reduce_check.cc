#include "support/reduce_check.h"

#include <algorithm>

namespace tenfold::test {

Slicing::Slicing(const Layout& in, const Shape& axes) {
  Shape kept_strides;
  Shape reduced_shape;
  Shape reduced_strides;
  for (std::size_t axis = 0; axis < in.shape().size(); ++axis) {
    const bool is_reduced = std::ranges::count(axes, static_cast<std::int64_t>(axis)) > 0;
    (is_reduced ? reduced_shape : result_shape).push_back(in.shape()[axis]);
    (is_reduced ? reduced_strides : kept_strides).push_back(in.strides()[axis]);
  }
  starts = offsets_of(result_shape, kept_strides);
  steps = offsets_of(reduced_shape, reduced_strides);
}

ReduceCase::ReduceCase(const Tensor& in, const Shape& axes, std::size_t shift)
    : in_(in, shift),
      axes_(axes),
      slicing_(in.layout(), axes),
      in_order_(axes.size() <= 1 ||
                std::ranges::equal(in.layout().strides(), spaced(in.layout(), 0).strides())) {
  slices_.reserve(static_cast<std::size_t>(in.layout().size()));
  for (const std::int64_t start : slicing_.starts) {
    for (const std::int64_t step : slicing_.steps) slices_.push_back(in.get(start + step));
  }
}

std::string ReduceCase::judge(const Reduction& reduction, std::optional<int> initial,
                              const Tensor& out) const {
  const Numbers results = out.values();
  const std::size_t length = slicing_.steps.size();
  Numbers with_initial;
  for (std::size_t i = 0; i < slicing_.starts.size(); ++i) {
    Slice slice = {std::span(slices_).subspan(i * length, length), in_.layout().dtype(), in_order_};
    if (initial) {
      with_initial.assign(1, *initial);
      with_initial.insert(with_initial.end(), slice.values.begin(), slice.values.end());
      slice.values = with_initial;
    }
    const Expected expected = reduction.oracle(slice);
    if (!expected.admits(results.at(i), out.dtype())) {
      return "result " + std::to_string(i) + " is " + describe(results[i], out.dtype()) + ", not " +
             expected.text(out.dtype());
    }
  }
  return "";
}

AssertionResult ReduceCase::check(const Reduction& reduction, const Variation& variation) const {
  const Layout out = variation.out.value_or(
      Layout(reduction.result_type(in_.layout().dtype()), slicing_.result_shape));
  ReduceOptions options = reduction.options;
  if (variation.initial) options.initial = *variation.initial;
  AssertionResult verdict = right_everywhere(
      out,
      [&](Guard guard, const Executor& executor, const MutableView& result) {
        return reduce_into(result, reduction.op, in_.at(guard), Axes(axes_), options, executor);
      },
      [&](const Tensor& result) { return judge(reduction, variation.initial, result); });
  if (!verdict) {
    verdict << "\n  for " << reduction.name << " over axes " << describe(axes_) << " of "
            << describe(in_.layout());
  }
  return verdict;
}

AssertionResult ReduceCase::check_all(std::optional<Values> values) const {
  const bool unordered = is_complex(in_.layout().dtype()) || slicing_.steps.empty();
  for (const Reduction& reduction : reductions()) {
    if ((reduction.orders && unordered) || (values && values != reduction.values)) continue;
    if (AssertionResult verdict = check(reduction); !verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

AssertionResult check_reductions(const Layout& in, const Shape& axes, Random& random,
                                 std::size_t shift) {
  std::vector<Values> done;
  for (const Reduction& reduction : reductions()) {
    if (std::ranges::count(done, reduction.values) > 0) continue;
    done.push_back(reduction.values);
    const ReduceCase sample(random_tensor(in, reduction.values, random), axes, shift);
    if (AssertionResult verdict = sample.check_all(reduction.values); !verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

Status reduce_into(const MutableView& out, Op op, const View& in, const Axes& axes,
                   const ReduceOptions& options, const Executor& executor) {
  return run_plan(plan_reduce(op, in.layout, out.layout, axes, options), ReduceArgs{in, out},
                  executor);
}

Tensor reduced(Op op, const View& in, const Axes& axes, const ReduceOptions& options,
               const Executor& executor) {
  const Result<Layout> layout = reduce_result(op, in.layout, axes, options);
  Tensor out(*layout);
  EXPECT_TRUE(
      succeeds(layout ? reduce_into(out.view(), op, in, axes, options, executor) : layout.error()));
  return out;
}

AssertionResult reduces_to(Op op, const Tensor& in, const Axes& axes, const Numbers& expected,
                           const ReduceOptions& options) {
  const Result<Layout> layout = reduce_result(op, in.layout(), axes, options);
  if (!layout) return succeeds(layout.error());
  const Source source(in);
  return right_everywhere(
             *layout,
             [&](Guard guard, const Executor& executor, const MutableView& out) {
               return reduce_into(out, op, source.at(guard), axes, options, executor);
             },
             [&](const Tensor& out) { return std::string(holds(out, expected).message()); })
         << "\n  from " << describe(in.layout());
}

}  // namespace tenfold::test
