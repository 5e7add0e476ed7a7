// Bad input to the statistics, their further operands, the fused plans and accumulators.
#include <cmath>

#include "support/reduce/check.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Op;
using enum StatusCode;

class StatisticsErrors : public testing::Test {
 protected:
  static Layout floats(Dims shape) { return {kFloat32, shape}; }

  // Along the rows of the matrix.
  [[nodiscard]] Status planning(Op op, const ReduceOptions& options) const {
    const Layout out = *reduce_result(op, matrix_.layout(), {1});
    return plan_reduce(op, matrix_.layout(), out, {1}, options).error();
  }

  [[nodiscard]] Status planning_stats(Ops ops, const ReduceOptions& options = {}) const {
    const std::vector<Layout> outs(ops.size(), out_.layout());
    return plan_stats(ops, matrix_.layout(), outs, {1}, options).error();
  }

  // No refused call may have written anything.
  void TearDown() override { EXPECT_TRUE(holds(out_, Numbers(4, 9))); }

  const Tensor matrix_{floats({4, 6}), {1}};
  const Tensor row_{floats({6}), {2}};
  const Tensor mask_{Layout(kBool, {4, 6}), {1}};
  const Tensor out_{floats({4}), {9}};
};

TEST_F(StatisticsErrors, EachOptionIsTakenOrRefused) {
  for (const Reduction& r : reductions()) {
    const auto taken_if = [&](bool taken, const char* option, const ReduceOptions& options) {
      const Status status = planning(r.op, options);
      EXPECT_TRUE(taken ? succeeds(status)
                        : fails(status, kInvalidArgument, {name_of(r.op), option}))
          << r.name << " with " << option;
    };
    taken_if(takes_initial(r.op), "initial", {.initial = 1});
    taken_if(takes_exact(r.op), "exact", {.exact = true});
    taken_if(takes_weights(r.op), "weights", {.weights = &row_.layout()});
    taken_if(is_variance(r.op), "ddof", {.ddof = 1});
    taken_if(is_variance(r.op), "mean", {.mean = &row_.layout()});
    taken_if(is_arg(r.op), "last", {.last = true});
    taken_if(is_arg(r.op), "fill_value", {.fill_value = -1});
    taken_if(r.op == kNorm || r.op == kNanNorm, "ord", {.ord = NormOrder::kL1});
    taken_if(!is_extreme(r.op), "where", {.where = &mask_.layout()});
  }
}

TEST_F(StatisticsErrors, OptionsThatClash) {
  const Layout* row = &row_.layout();
  EXPECT_TRUE(fails(planning(kMean, {.exact = true, .weights = row}), kInvalidArgument, {"exact"}));
  EXPECT_TRUE(fails(planning(kVar, {.weights = row, .mean = row}), kInvalidArgument, {"weights"}));
  EXPECT_TRUE(fails(planning(kVar, {.ddof = std::nan("")}), kInvalidArgument, {"ddof"}));
  EXPECT_FALSE(planning(kNanArgMax, {.fill_value = 0.5}).ok());
  EXPECT_FALSE(
      plan_reduce(kSum, Layout(kInt64, {3}), floats({}), {0}, {.initial = 1, .exact = true}));
  EXPECT_TRUE(fails(
      plan_reduce(kNanArgMax, *row, Layout(kInt32, {}), {0}, {.fill_value = 1LL << 40}).error(),
      kOverflow));
}

TEST_F(StatisticsErrors, Types) {
  const Layout complex(kComplex64, {6});
  const Layout records = Layout::opaque(4, {6});
  EXPECT_TRUE(fails(reduce_result(kLogSumExp, complex, {0}).error(), kInvalidType,
                    {"logsumexp", "complex64"}));
  for (const Op op : {kVar, kStd, kNanVar, kNanStd, kLogSumExp}) {
    EXPECT_TRUE(fails(planning(op, {.dtype = kInt32}), kInvalidType, {name_of(op), "int32"}));
  }
  EXPECT_TRUE(fails(planning(kSum, {.where = &row_.layout()}), kInvalidType, {"where", "float32"}));
  EXPECT_TRUE(
      fails(planning(kMean, {.weights = &complex}), kInvalidType, {"weights", "complex64"}));
  EXPECT_TRUE(fails(planning(kSum, {.where = &records}), kInvalidType));
  EXPECT_TRUE(fails(planning(kVar, {.weights = &records}), kInvalidType));
  EXPECT_TRUE(fails(planning(kVar, {.mean = &records}), kInvalidType));
  EXPECT_TRUE(fails(sum_product_result(row_.layout(), records, {0}).error(), kInvalidType,
                    {"sum_product"}));
  EXPECT_TRUE(
      fails(plan_sum_product(row_.layout(), complex, floats({}), {0}).error(), kInvalidType));
}

TEST_F(StatisticsErrors, OperandsThatDoNotBroadcast) {
  const Layout& in = matrix_.layout();
  for (const Shape& shape : std::vector<Shape>{{4}, {2, 6}, {1, 4, 6}, {4, 0}, {4, -1}}) {
    SCOPED_TRACE(describe(shape));
    const Layout bad(kUInt8, shape);
    EXPECT_TRUE(fails(planning(kSum, {.where = &bad}), kInvalidArgument, {"sum", "where"}));
    EXPECT_TRUE(fails(planning(kMean, {.weights = &bad}), kInvalidArgument, {"weights"}));
    EXPECT_TRUE(fails(planning(kVar, {.mean = &bad}), kInvalidArgument, {"mean"}));
    EXPECT_TRUE(fails(planning_stats({kSum, kVar}, {.where = &bad}), kInvalidArgument));
    EXPECT_TRUE(fails(plan_sum_product(in, in, out_.layout(), {1}, {.where = &bad}).error(),
                      kInvalidArgument));
    EXPECT_TRUE(fails(sum_to_shape_result(in, shape).error(), kInvalidArgument, {"sum_to_shape"}));
    EXPECT_TRUE(fails(plan_sum_to_shape(in, floats(shape)).error(), kInvalidArgument));
  }
  // A vector of weights needs a single axis to lie along.
  EXPECT_TRUE(fails(plan_reduce(kMean, in, floats({}), {0, 1}, {.weights = &row_.layout()}).error(),
                    kInvalidArgument));
  EXPECT_TRUE(fails(sum_product_result(in, floats({5}), {1}).error(), kInvalidArgument,
                    {"sum_product", "6", "5"}));
  EXPECT_TRUE(fails(sum_product_result(in, in, {2}).error(), kInvalidAxis, {"sum_product", "2"}));
}

TEST_F(StatisticsErrors, OperandsThatDoNotMatchThePlan) {
  const View in = matrix_.view();
  const auto plan = plan_reduce(kMean, in.layout, out_.layout(), {1},
                                {.where = &mask_.layout(), .weights = &row_.layout()});
  const auto run = [&](const Input& where, const Input& weights) {
    return run_plan(plan, ReduceArgs{in, out_.view(), where, weights}, InlineExecutor());
  };
  EXPECT_TRUE(fails(run({}, row_.view()), kInvalidArgument, {"mean"}));
  EXPECT_TRUE(fails(run(mask_.view(), {}), kInvalidArgument, {"weights"}));
  EXPECT_TRUE(
      fails(run(View{mask_.view().data, fortran(mask_.layout())}, row_.view()), kInvalidArgument));
  EXPECT_TRUE(
      fails(run(View{mask_.view().data, mask_.layout(), {Device::Type::kCuda, 0}}, row_.view()),
            kUnsupported));

  const MutableView on_row = {row_.view().data, out_.layout()};
  const MutableView on_mask = {mask_.view().data, out_.layout()};
  const InlineExecutor executor;
  EXPECT_TRUE(
      fails(reduce_into(on_mask, kSum, in, {1}, {}, executor, {.where = mask_.view()}), kOverlap));
  EXPECT_TRUE(
      fails(reduce_into(on_row, kMean, in, {1}, {}, executor, {.weights = row_.view()}), kOverlap));
  EXPECT_TRUE(
      fails(reduce_into(on_row, kVar, in, {1}, {}, executor, {.mean = row_.view()}), kOverlap));
  EXPECT_TRUE(fails(run_plan(plan_sum_product(in.layout, row_.layout(), on_row.layout, {1}),
                             SumProductArgs{in, row_.view(), on_row}, executor),
                    kOverlap));
}

TEST_F(StatisticsErrors, OneSliceWithNothingToChooseFrom) {
  for (const Form& form : all_forms(kFloat32)) {
    Tensor in(form.layout, {1});
    Tensor mask(Layout(kBool, form.layout.shape()), {1});
    for (Tensor* tensor : {&in, &mask}) {
      const Slicing slicing(tensor->layout(), form.axes);
      const Number nothing = tensor == &in ? Number(std::nan("")) : Number(0);
      for (const std::int64_t step : slicing.steps)
        tensor->set(slicing.starts.back() + step, nothing);
    }
    const Axes axes(form.axes);
    const Tensor out(*reduce_result(kArgMax, form.layout, axes));
    const PoolExecutor pool(3);
    EXPECT_TRUE(fails(reduce_into(out.view(), kNanArgMax, in.view(), axes, {}, pool), kEmptySlice,
                      {"nanargmax"}))
        << form.name;
    EXPECT_TRUE(
        fails(reduce_into(out.view(), kArgMin, in.view(), axes, {}, pool, {.where = mask.view()}),
              kEmptySlice, {"argmin"}))
        << form.name;
  }
}

TEST_F(StatisticsErrors, Stats) {
  const View in = matrix_.view();
  EXPECT_TRUE(fails(planning_stats({}), kInvalidArgument, {"stats"}));
  EXPECT_TRUE(fails(planning_stats(std::vector<Op>(kMaxStats + 1, kSum)), kInvalidArgument));
  EXPECT_TRUE(fails(planning_stats({kSum, static_cast<Op>(200)}), kInvalidArgument, {"200"}));
  EXPECT_TRUE(fails(planning_stats({kSum, kMax}, {.ddof = 1}), kInvalidArgument, {"ddof"}));
  EXPECT_TRUE(fails(planning_stats({kVar, kMax}, {.exact = true}), kInvalidArgument, {"exact"}));
  EXPECT_TRUE(fails(planning_stats({kSum, kArgMax}), kInvalidType));

  std::vector<Layout> layouts(2, out_.layout());
  EXPECT_TRUE(fails(stats_results({kSum}, in.layout, {1}, {}, {}), kInvalidArgument));
  EXPECT_TRUE(fails(plan_stats({kSum}, in.layout, layouts, {1}).error(), kInvalidArgument));
  const auto plan = plan_stats({kSum, kMax}, in.layout, layouts, {1});
  const auto run = [&](const std::vector<Output>& outs) {
    return run_plan(plan, StatsArgs{in, outs}, InlineExecutor());
  };
  EXPECT_TRUE(fails(run({out_.view()}), kInvalidArgument));
  EXPECT_TRUE(fails(run({out_.view(), Output()}), kInvalidArgument));
  EXPECT_TRUE(fails(run({out_.view(), row_.view()}), kInvalidArgument));
  EXPECT_TRUE(fails(run({out_.view(), matrix_.view().data}), kOverlap));
  EXPECT_TRUE(fails(run({out_.view(), out_.view()}), kOverlap));
}

TEST_F(StatisticsErrors, ShortWorkspacesAndPlansThatWereNeverMade) {
  const Tensor in(floats({4, 200000}));
  const Output outs[] = {out_.view()};
  const auto stats = plan_stats({kVar}, in.layout(), std::span(&out_.layout(), 1), {1});
  const auto dot = plan_sum_product(in.layout(), in.layout(), out_.layout(), {1});
  EXPECT_TRUE(fails(stats->run({in.view(), outs}, {}), kShortWorkspace));
  EXPECT_TRUE(fails(dot->run({in.view(), in.view(), out_.view()}, {}), kShortWorkspace));
  EXPECT_TRUE(fails(StatsPlan().run({in.view(), outs}, {}), kInvalidArgument));
  EXPECT_TRUE(
      fails(SumProductPlan().run({in.view(), in.view(), out_.view()}, {}), kInvalidArgument));
}

TEST_F(StatisticsErrors, AccumulatorsRefuseOptionsAndEarlyResults) {
  const auto making = [](Ops ops, const ReduceOptions& options) {
    return thrown_by([&] { const Accumulator made(ops, {1}, options); });
  };
  EXPECT_TRUE(fails(making({}, {}), kInvalidArgument));
  EXPECT_TRUE(fails(making({kSum}, {.accumulate = true}), kInvalidArgument));
  EXPECT_TRUE(fails(making({kSum}, {.where = &mask_.layout()}), kInvalidArgument));
  EXPECT_TRUE(fails(making({kSum}, {.ddof = 1}), kInvalidArgument, {"ddof"}));

  Accumulator extremes({kMax, kArgMax}, {1});
  const auto asking = [&](std::size_t which) {
    return thrown_by([&] { static_cast<void>(extremes.result(which)); });
  };
  EXPECT_TRUE(fails(asking(0), kInvalidArgument));
  const Tensor nothing(Layout(kBool, {}), {0});
  extremes.update(matrix_.view(), {.where = nothing.view()});
  EXPECT_TRUE(fails(asking(0), kEmptySlice));
  EXPECT_TRUE(fails(asking(1), kEmptySlice));
  extremes.update(matrix_.view());
  EXPECT_TRUE(succeeds(asking(1)));
  EXPECT_FALSE(asking(2).ok());
  EXPECT_FALSE(thrown_by([&] { extremes.update(matrix_.view(), {.offset = INT64_MAX}); }).ok());
  EXPECT_TRUE(fails(thrown_by([&] { extremes.result_into(row_.view()); }), kInvalidArgument));
}

TEST_F(StatisticsErrors, ARefusedPieceOrMergeChangesNothing) {
  Accumulator mean(kMean, {1});
  mean.update(matrix_.view());
  const Bytes before = mean.serialize();
  const auto updating = [&](const Layout& piece, const UpdateOptions& options = {}) {
    return thrown_by([&] { mean.update(Tensor(piece, {5}).view(), options); });
  };
  EXPECT_TRUE(fails(updating(Layout(kFloat64, {4, 6})), kInvalidType, {"float64", "float32"}));
  EXPECT_TRUE(fails(updating(floats({5, 6})), kInvalidArgument));
  EXPECT_TRUE(fails(updating(floats({4, 6, 1})), kInvalidArgument));
  EXPECT_TRUE(fails(updating(floats({4, 6}), {.offset = -1}), kInvalidArgument, {"-1"}));
  EXPECT_TRUE(
      fails(updating(floats({4, 6}), {.weights = row_.view()}), kInvalidArgument, {"weights"}));
  EXPECT_TRUE(fails(updating(floats({4, 5}), {.where = mask_.view()}), kInvalidArgument));
  EXPECT_TRUE(fails(updating(floats({4, 6}), {.where = mask_.view().data}), kInvalidArgument));

  const auto merging = [&](Accumulator other, const Layout& piece) {
    other.update(Tensor(piece, {5}).view());
    return thrown_by([&] { mean.merge(other); });
  };
  EXPECT_TRUE(fails(merging({kSum, {1}}, floats({4, 6})), kInvalidArgument));
  EXPECT_TRUE(fails(merging({kMean, {0}}, floats({4, 4})), kInvalidArgument));
  EXPECT_TRUE(fails(merging({kMean, {1}, {.exact = true}}, floats({4, 6})), kInvalidArgument));
  EXPECT_TRUE(fails(merging({kMean, {1}}, floats({5, 6})), kInvalidArgument));
  EXPECT_TRUE(fails(merging({kMean, {1}}, Layout(kInt32, {4, 6})), kInvalidType));
  EXPECT_EQ(mean.serialize(), before);
}

}  // namespace
}  // namespace tenfold::test
