// Several reductions in one plan: each result has the bits of that reduction's own plan.
#include <algorithm>
#include <cmath>

#include "support/reduce/check.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Op;

bool takes_dtype(Op op) {
  return !is_extreme(op) && !is_arg(op) && op != kAny && op != kAll && op != kCountNonzero &&
         op != kNanCount && op != kPtp;
}

struct Mix {
  std::vector<Op> ops;
  Tensor in;
  Shape axes;
  ReduceOptions options = {};
  Operands operands = {};

  [[nodiscard]] bool has(bool (*kind)(Op)) const { return std::ranges::any_of(ops, kind); }

  [[nodiscard]] std::string text() const {
    std::string names = "\n  for stats of";
    for (const Op op : ops) names.append(" ").append(name_of(op));
    return names + " over axes " + describe(axes) + " of " + describe(in.layout()) +
           describe(with_layouts(options, operands.views()));
  }

  // By a plan of its own, with the options that the operation takes.
  [[nodiscard]] Tensor separately(Op op) const {
    ReduceOptions own = {.keepdims = options.keepdims};
    ReduceOperands views = operands.views();
    if (takes_initial(op)) own.initial = options.initial;
    if (takes_dtype(op)) own.dtype = options.dtype;
    if (is_arg(op)) own.fill_value = options.fill_value;
    if (op == kNorm || op == kNanNorm) own.ord = options.ord;
    if (is_variance(op)) own.ddof = options.ddof;
    own.last = options.last && is_arg(op);
    own.exact = options.exact && takes_exact(op);
    if (!takes_weights(op)) views.weights = {};
    if (!is_variance(op)) views.mean = {};
    return reduced(op, in.view(), Axes(axes), own, InlineExecutor(), views);
  }
};

std::vector<Op> every_op(DType dtype) {
  std::vector<Op> ops;
  for (const Reduction& reduction : reductions_of(dtype)) {
    if (std::ranges::count(ops, reduction.op) == 0) ops.push_back(reduction.op);
  }
  return ops;
}

void choose_options(Mix& mix, Random& random) {
  ReduceOptions& options = mix.options;
  const Layout& in = mix.in.layout();
  options.keepdims = random.one_in(4);
  options.last = mix.has(is_arg) && random.one_in(2);
  options.exact = mix.has(takes_exact) && random.one_in(4);
  if (mix.has(is_arg)) options.fill_value = -1;
  if (mix.has(is_variance) && random.one_in(2)) options.ddof = 1;
  if (std::ranges::count(mix.ops, kNorm) > 0) {
    options.ord = random.pick<NormOrder>({NormOrder::kL1, NormOrder::kL2, NormOrder::kInf});
  }
  if (mix.has(takes_dtype) && kind_of(in.dtype()) == Kind::kFloating && random.one_in(4)) {
    options.dtype = kFloat64;
  }

  if (random.one_in(3)) mix.operands.where = random_mask(in, mix.axes, random);
  if (mix.has(takes_weights) && !options.exact && random.one_in(3)) {
    mix.operands.weights = random_weights(in, mix.axes, random);
  } else if (mix.has(is_variance) && random.one_in(5)) {
    mix.operands.mean = random_mean(in, mix.axes, random);
  }
  if (mix.operands.where ? mix.has(is_extreme) : mix.has(takes_initial) && random.one_in(5)) {
    options.initial = random.pick<Scalar>({0, 1});
  }
}

// With `count` of the operations, or all that there are.
Mix random_mix(const Form& form, std::size_t count, Random& random) {
  const DType dtype = form.layout.dtype();
  std::vector<Op> ops = every_op(dtype);
  random.shuffle(ops);
  ops.resize(std::min(count, ops.size()));
  if (random.one_in(8)) ops.push_back(ops.front());

  using enum Values;
  const auto values = random.pick<Values>({kGeneral, kGeneral, kFactors, kOffset, kGappy});
  Mix mix = {ops, random_tensor(form.layout, values, random), form.axes};
  if (!is_integer(dtype) && random.one_in(3)) add_cancelling_pairs(mix.in, form.axes, random);
  choose_options(mix, random);
  return mix;
}

Status stats_into(const std::vector<Tensor>& outs, Ops ops, const View& in, const Axes& axes,
                  const ReduceOptions& options = {}, const ReduceOperands& operands = {},
                  const Executor& executor = PoolExecutor()) {
  std::vector<Layout> layouts;
  std::vector<Output> outputs;
  for (const Tensor& out : outs) {
    layouts.push_back(out.layout());
    outputs.emplace_back(out.view());
  }
  return run_plan(plan_stats(ops, in.layout, layouts, axes, with_layouts(options, operands)),
                  StatsArgs{in, outputs, operands.where, operands.weights, operands.mean},
                  executor);
}

std::vector<Tensor> tensors(const std::vector<Layout>& layouts, Guard guard = Guard::kEnd) {
  std::vector<Tensor> made;
  made.reserve(layouts.size());
  for (const Layout& layout : layouts) made.emplace_back(layout, guard);
  return made;
}

void check(const Mix& mix, Random& random) {
  SCOPED_TRACE(mix.text());
  std::vector<Layout> layouts(mix.ops.size());
  ASSERT_TRUE(succeeds(stats_results(mix.ops, mix.in.layout(), Axes(mix.axes),
                                     with_layouts(mix.options, mix.operands.views()), layouts)));
  std::vector<Tensor> expected;
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    expected.push_back(mix.separately(mix.ops[i]));
    ASSERT_EQ(describe(layouts[i]), describe(expected[i].layout())) << name_of(mix.ops[i]);
    if (random.one_in(4)) layouts[i] = scrambled(layouts[i], random);
  }

  const Source source(mix.in);
  for (const auto& [guard, threads] : {std::pair(Guard::kEnd, 1), std::pair(Guard::kStart, 3)}) {
    const Operands operands = mix.operands.copy(guard);
    for (const char* isa : available_isas()) {
      const ScopedIsa scope(isa);
      const std::vector<Tensor> outs = tensors(layouts, guard);
      ASSERT_TRUE(succeeds(stats_into(outs, mix.ops, source.at(guard), Axes(mix.axes), mix.options,
                                      operands.views(), PoolExecutor(threads))));
      for (std::size_t i = 0; i < outs.size(); ++i) {
        ASSERT_TRUE(same_bits(outs[i], expected[i]) && outs[i].gaps_untouched())
            << name_of(mix.ops[i]) << " into " << describe(layouts[i]) << " on " << isa << " with "
            << threads << " threads: " << holds(outs[i], expected[i].values()).message();
      }
    }
  }
}

TEST(Stats, RandomMixesInSmallForms) {
  Random random;
  for (const DType dtype : all_types()) {
    for (const Form& form : small_forms(dtype)) {
      for (int left = dtype == kFloat32 || dtype == kFloat64 ? 4 : 1; left > 0; --left) {
        const std::size_t count = random.pick<std::size_t>({1, 2, 2, 3, 4, 7, kMaxStats});
        ASSERT_NO_FATAL_FAILURE(check(random_mix(form, count, random), random));
      }
    }
  }
}

TEST(Stats, RandomMixesInLargeForms) {
  Random random;
  for (const DType dtype : {kInt32, kFloat16, kFloat32, kFloat64, kComplex128}) {
    for (const Form& form : large_forms(dtype)) {
      const std::size_t count = dtype == kFloat64 ? kMaxStats : random.between<std::size_t>(2, 6);
      ASSERT_NO_FATAL_FAILURE(check(random_mix(form, count, random), random));
    }
  }
}

TEST(Stats, TheUsualSummaryInEveryForm) {
  Random random;
  for (const DType dtype : {kFloat32, kFloat64}) {
    for (const Form& form : all_forms(dtype)) {
      Mix mix = {{kMean, kStd, kMin, kMax},
                 random_tensor(form.layout, Values::kGeneral, random),
                 form.axes};
      if (dtype == kFloat32) add_cancelling_pairs(mix.in, form.axes, random);
      ASSERT_NO_FATAL_FAILURE(check(mix, random));
    }
  }
}

TEST(Stats, ManyPassesOverManyAxes) {
  Random random;
  std::vector<Op> ops = every_op(kFloat64);
  ops.resize(kMaxStats, kSum);
  const Layout in(kFloat64, Shape(15, 2));
  const Mix mix = {ops,
                   random_tensor(in, Values::kGeneral, random),
                   {0, 2, 4, 6, 8, 10, 12, 14},
                   {.exact = true}};
  std::vector<Layout> outs(kMaxStats);
  ASSERT_TRUE(succeeds(stats_results(ops, in, Axes(mix.axes), mix.options, outs)));
  EXPECT_GE(plan_stats(ops, in, outs, Axes(mix.axes), mix.options)->explain().reads, 4);
  check(mix, random);
}

// Its strides leave gaps, so that no two axes merge.
Layout with_every_loop(DType dtype) {
  Shape strides(kMaxRank, 8);
  for (std::size_t axis = kMaxRank - 1; axis > 0; --axis) strides[axis - 1] = 3 * strides[axis];
  return {dtype, Shape(kMaxRank, 2), strides};
}

TEST(Stats, OutputsThatLieAlikeFitAPlanAtTheHighestRank) {
  const Layout mask = with_every_loop(kBool);
  const Layout other = fortran(Layout(kFloat64, mask.shape()));
  const std::vector<ReduceOptions> choices = {{.exact = true},
                                              {.exact = true, .where = &mask},
                                              {.exact = true, .where = &mask, .mean = &other},
                                              {.where = &mask, .weights = &other}};
  for (const DType dtype : {kFloat32, kFloat64, kInt8}) {
    std::vector<Op> ops = every_op(dtype);
    ops.resize(kMaxStats, kSum);
    const Layout in = with_every_loop(dtype);
    for (const std::int64_t every : {1, 2, 16, 32}) {
      Shape axes;
      for (std::int64_t axis = 0; axis < kMaxRank; axis += every) axes.push_back(axis);
      for (const ReduceOptions& options : choices) {
        std::vector<Layout> outs(ops.size());
        ASSERT_TRUE(succeeds(stats_results(ops, in, Axes(axes), options, outs)));
        EXPECT_TRUE(succeeds(plan_stats(ops, in, outs, Axes(axes), options).error()));
        for (Layout& out : outs) out = fortran(out);
        EXPECT_TRUE(succeeds(plan_stats(ops, in, outs, Axes(axes), options).error()));
      }
    }
  }
}

TEST(Stats, OnlyVeryManyUnlikeOutputsWithVeryManyLoopsOverfillAPlan) {
  std::vector<Op> ops = every_op(kFloat64);
  ops.resize(kMaxStats, kSum);
  const Layout in = with_every_loop(kFloat64);
  const auto planning = [&](std::size_t count, std::int64_t kept) {
    Shape axes;
    for (std::int64_t axis = kept; axis < kMaxRank; ++axis) axes.push_back(axis);
    const Ops some = std::span(ops).first(count);
    std::vector<Layout> outs(count);
    EXPECT_TRUE(succeeds(stats_results(some, in, Axes(axes), {.exact = true}, outs)));
    std::int64_t gap = 0;
    for (Layout& out : outs) {
      gap += 8;
      out = fortran(out);
      Shape strides(out.strides().begin(), out.strides().end());
      for (std::int64_t& stride : strides) stride = stride / out.element_bytes() * gap;
      out = Layout(out.dtype(), out.shape(), strides);
    }
    return plan_stats(some, in, outs, Axes(axes), {.exact = true}).error();
  };
  EXPECT_TRUE(succeeds(planning(9, 31)));
  EXPECT_TRUE(succeeds(planning(kMaxStats, 24)));
  EXPECT_TRUE(fails(planning(kMaxStats, 31), StatusCode::kUnsupported));
}

TEST(Stats, AsManyAsFitAndEmptyArrays) {
  Random random;
  const auto input = [&](Dims shape) {
    return random_tensor(Layout(kFloat64, shape), Values::kGeneral, random);
  };
  check({std::vector<Op>(kMaxStats, kMean), input({300, 150}), {0}, {.exact = true}}, random);
  check({{kSum, kVar, kAll, kLogSumExp}, input({3, 0}), {1}}, random);
  check({every_op(kFloat64), input({0, 3}), {1}}, random);
}

TEST(Stats, AccumulateAddsToEveryOutput) {
  const std::vector<Tensor> outs = [] {
    std::vector<Tensor> made = tensors({Layout(kFloat32, {}), Layout(kFloat64, {})});
    for (Tensor& out : made) out.set(0, 100);
    return made;
  }();
  EXPECT_TRUE(succeeds(stats_into(outs, {kSum, kMax}, vector_of(kFloat32, {3, 4}).view(), {0},
                                  {.accumulate = true})));
  EXPECT_TRUE(holds(outs[0], {107}));
  EXPECT_TRUE(holds(outs[1], {104}));
}

TEST(Stats, MaskedExtremesNeedNoInitialUnlessASliceIsEmpty) {
  Random random;
  for (const DType dtype : {kUInt8, kFloat32}) {
    for (const Form& form : all_forms(dtype)) {
      // The identity of one extreme or the other is all that some slices keep.
      const Tensor in(form.layout,
                      is_integer(dtype) ? Numbers{0, 255, 7} : Numbers{-HUGE_VAL, HUGE_VAL, 7});
      const Layout bytes(kBool, form.layout.shape());
      Tensor mask(bytes, {0});
      const Slicing slicing(bytes, form.axes);
      std::int64_t last = 0;
      for (const std::int64_t start : slicing.starts) {
        last = start + random.pick(slicing.steps);
        mask.set(last, 1);
      }
      const Layout result(dtype, slicing.result_shape);
      const std::vector<Tensor> outs = tensors({result, result});
      const auto run = [&](Ops ops) {
        return stats_into(outs, ops, in.view(), Axes(form.axes), {}, {.where = mask.view()});
      };
      SCOPED_TRACE(std::string(form.name) + " of " + name_of(dtype));
      ASSERT_TRUE(succeeds(run({kMin, kMax})));
      const Operands operands = {.where = mask.copy()};
      const ReduceCase sample(in, form.axes);
      ASSERT_EQ(sample.judge(reduction_named("min"), {.operands = &operands}, outs[0]), "");
      ASSERT_TRUE(same_bits(outs[1], outs[0]));

      mask.set(last, 0);
      ASSERT_TRUE(fails(run({kMin, kMax}), StatusCode::kEmptySlice));
      if (is_integer(dtype)) continue;
      ASSERT_TRUE(succeeds(run({kNanMin, kNanMax})));
      ASSERT_TRUE(has_nan(outs[0].values().back()) && has_nan(outs[1].values().back()));
    }
  }
}

}  // namespace
}  // namespace tenfold::test
