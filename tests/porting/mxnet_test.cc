// The rows of docs/porting.md for any engine, and for MXNet.
#include "porting/calls.h"

#ifdef _OPENMP
#include "tenfold/openmp.h"
#endif

namespace tenfold::test::porting {
namespace {

const TakeOptions kAsInMxnet = {.mode = IndexMode::kClip, .float_indices = true};

class PortingMxnet : public testing::Test {
 protected:
  // MXNet's coordinates (1, 2), (0, 1) and (1, 2), with their first axis moved last.
  [[nodiscard]] View coordinates() const {
    return {by_axis_.view().data, Layout(kFloat32, {3, 2}, {4, 12})};
  }

  Tensor data_ = floats({2, 3}, {1, -2, 2, 4, 4, -7});
  Tensor zeros_ = floats({2, 3}, {0});
  Tensor rows_ = floats({3}, {-1, 1.9, 5});
  Tensor picks_ = floats({2, 1}, {-1, 5.5});
  Tensor by_axis_ = floats({2, 3}, {1, 0, 1, 2, 1, 2});
};

TEST_F(PortingMxnet, WhatAnyEngineNeeds) {
  const Tensor in(Layout(kInt32, {2, 3}), {1, 9, 2, 4, 4, 7});
  const Result<Layout> reduced = reduce_result(kSum, in.layout(), {1});
  const Result<Layout> taken = take_result(in.layout(), Layout(kInt32, {5}), 1);
  ASSERT_TRUE(reduced && taken);
  EXPECT_TRUE(std::ranges::equal(reduced->shape(), Shape{2}));
  EXPECT_TRUE(std::ranges::equal(taken->shape(), Shape{2, 5}));

  const Tensor out(Layout(kInt32, {2}));
  const auto sum = plan_reduce(kSum, in.layout(), out.layout(), {1});
  const auto argmax = plan_reduce(kArgMax, in.layout(), out.layout(), {1});
  ASSERT_TRUE(sum && argmax);
  Bytes workspace(std::max(sum->workspace_bytes(), argmax->workspace_bytes()));
  const auto check_on = [&](const Executor& executor) {
    const ReduceArgs args = {in.view(), out.view()};
    EXPECT_TRUE(gives(sum->run(args, workspace, executor), out, longs({2}, {12, 15})));
    EXPECT_TRUE(gives(argmax->run(args, workspace, executor), out, longs({2}, {1, 2})));
  };
#ifdef _OPENMP
  check_on(OpenMPExecutor());
#endif
  check_on(InlineExecutor());
}

TEST_F(PortingMxnet, Reductions) {
  const View in = data_.view();
  EXPECT_TRUE(reduces(kSum, in, {1}, floats({2}, {1, 1})));
  EXPECT_TRUE(reduces(kMean, in, {0}, floats({3}, {2.5, 1, -2.5})));
  EXPECT_TRUE(reduces(kProd, in, {1}, floats({2}, {-4, -112})));
  EXPECT_TRUE(reduces(kMin, in, {1}, floats({2}, {-2, -7})));
  EXPECT_TRUE(reduces(kMax, in, {1}, floats({2}, {2, 4})));
  EXPECT_TRUE(reduces(kNorm, in, {1}, floats({2}, {5, 15}), {.ord = NormOrder::kL1}));
  EXPECT_TRUE(reduces(kNorm, in, {1}, floats({2}, {3, 9}), {.ord = NormOrder::kL2}));
  EXPECT_TRUE(reduces(kArgMin, in, {1}, longs({2}, {1, 2})));
  EXPECT_TRUE(reduces(kArgMax, in, {1}, longs({2}, {2, 0})));

  const Tensor gappy = floats({2, 3}, {1, kNaN, 2, 4, 4, -7});
  EXPECT_TRUE(reduces(kNanSum, gappy.view(), {1}, floats({2}, {3, 1})));
  EXPECT_TRUE(reduces(kNanProd, gappy.view(), {1}, floats({2}, {2, -112})));
}

TEST_F(PortingMxnet, Moments) {
  const Layout layouts[] = {Layout(kFloat32, {3}), Layout(kFloat32, {3})};
  const Tensor mean(layouts[0]), variance(layouts[1]);
  const Output outs[] = {mean.view(), variance.view()};
  const auto plan = plan_stats({kMean, kVar}, data_.layout(), layouts, {0});
  EXPECT_TRUE(gives(run(plan, StatsArgs{data_.view(), outs}), mean, floats({3}, {2.5, 1, -2.5})));
  EXPECT_TRUE(holds(variance, {2.25, 9, 20.25}));
}

TEST_F(PortingMxnet, TheGradientOfABroadcastAlsoAddedTo) {
  const Tensor out = floats({1, 3}, {100});
  const auto summed = [&](bool accumulate) {
    const auto plan = plan_sum_to_shape(data_.layout(), out.layout(), {.accumulate = accumulate});
    return run(plan, ReduceArgs{data_.view(), out.view()});
  };
  EXPECT_TRUE(gives(summed(true), out, floats({3}, {105, 102, 95})));
  EXPECT_TRUE(gives(summed(false), out, floats({3}, {5, 2, -5})));
}

TEST_F(PortingMxnet, TakeAndEmbedding) {
  EXPECT_TRUE(gathers(plan_take, data_.view(), rows_.view(), floats({2, 3}, {1, -2, 2, 4, 4, -7}),
                      1, kAsInMxnet));
  EXPECT_TRUE(gathers(plan_take, data_.view(), rows_.view(),
                      floats({3, 3}, {1, -2, 2, 4, 4, -7, 4, 4, -7}), 0, kAsInMxnet));
}

TEST_F(PortingMxnet, TheGradientOfTakeDenseAddedToAndSparse) {
  const Tensor grad = floats({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}), out = data_.copy();
  const Tensor expected = floats({2, 3}, {1, 2, 3, 11, 13, 15});
  TakeGradientOptions options = {.mode = IndexMode::kClip, .float_indices = true};
  const auto dense = [&] {
    return run(plan_take_gradient(grad.layout(), rows_.layout(), out.layout(), 0, options),
               TakeGradientArgs{grad.view(), rows_.view(), out.view()});
  };
  EXPECT_TRUE(gives(dense(), out, expected));

  const Tensor rows(Layout(kInt64, {2})), values(out.layout());
  const auto sparse = plan_sparse_take_gradient(grad.layout(), rows_.layout(),
                                                {rows.layout(), values.layout()}, 2, 0, options);
  ASSERT_TRUE(sparse);
  Bytes workspace(sparse->workspace_bytes());
  const auto count =
      sparse->run({grad.view(), rows_.view(), rows.view(), values.view()}, workspace);
  EXPECT_TRUE(gives(count.error(), values, expected));
  EXPECT_TRUE(holds(rows, {0, 1}));

  options.accumulate = true;
  EXPECT_TRUE(gives(dense(), out, floats({2, 3}, {2, 4, 6, 22, 26, 30})));
}

TEST_F(PortingMxnet, PickAndItsGradientClip) {
  EXPECT_TRUE(gathers(plan_take_along_axis, data_.view(), picks_.view(), floats({2, 1}, {1, -7}), 1,
                      kAsInMxnet));
  EXPECT_TRUE(scatters(plan_scatter_along_axis, ScatterOp::kSum, zeros_, picks_.view(),
                       floats({2, 1}, {10, 20}), {10, 0, 0, 0, 0, 20}, 1,
                       ScatterOptions{.mode = IndexMode::kClip, .float_indices = true}));
}

TEST_F(PortingMxnet, GatherNdItsGradientAndScatterNd) {
  EXPECT_TRUE(gathers(plan_gather_nd, data_.view(), coordinates(), floats({3}, {-7, -2, -7}), 0,
                      TakeOptions{.float_indices = true}));
  const Tensor values = floats({3}, {1, 2, 4});
  const ScatterOptions options = {.float_indices = true};
  EXPECT_TRUE(scatters(plan_scatter_nd, ScatterOp::kSum, zeros_, coordinates(), values,
                       {0, 2, 0, 0, 0, 5}, options));
  EXPECT_TRUE(scatters(plan_scatter_nd, ScatterOp::kAssign, zeros_, coordinates(), values,
                       {0, 2, 0, 0, 0, 4}, options));
}

TEST_F(PortingMxnet, HowIndicesDiffer) {
  const Tensor table = floats({3}, {10, 11, 12}), out(Layout(kFloat32, {1}));
  const auto taking = [&](DType dtype, const Number& index, const TakeOptions& options) {
    const Tensor indices = vector_of(dtype, {index});
    return run(plan_take(table.layout(), indices.layout(), out.layout(), 0, options),
               TakeArgs{table.view(), indices.view(), out.view()});
  };
  EXPECT_EQ(taking(kInt32, 3, {}).code(), StatusCode::kIndexOutOfRange);
  EXPECT_EQ(taking(kInt32, -4, {}).code(), StatusCode::kIndexOutOfRange);
  EXPECT_TRUE(gives(taking(kInt32, -3, {}), out, floats({1}, {10})));
  EXPECT_EQ(taking(kFloat32, 1, {}).code(), StatusCode::kInvalidType);
  EXPECT_TRUE(gives(taking(kFloat32, -0.9, {.float_indices = true}), out, floats({1}, {10})));
  EXPECT_TRUE(gives(taking(kFloat32, 1e30, kAsInMxnet), out, floats({1}, {12})));
  EXPECT_EQ(taking(kFloat32, kNaN, kAsInMxnet).code(), StatusCode::kIndexOutOfRange);
}

TEST_F(PortingMxnet, HowAxesAndTypesDiffer) {
  EXPECT_TRUE(reduces(kSum, data_.view(), {}, data_));
  EXPECT_TRUE(reduces(kSum, data_.view(), Axes::all(), floats({}, {2})));
  EXPECT_FALSE(plan_reduce(kSum, data_.layout(), Layout(kFloat32, {1}), Axes::all()));

  const Tensor bytes = vector_of(kInt8, {100, 100});
  const auto type_of = [&](Op op) { return reduce_result(op, bytes.layout(), {0})->dtype(); };
  EXPECT_EQ(type_of(kArgMax), kInt64);
  EXPECT_EQ(type_of(kSum), kInt64);
  EXPECT_EQ(type_of(kNorm), kFloat64);
  EXPECT_TRUE(reduces(kSum, bytes.view(), {0}, longs({}, {200})));
  EXPECT_TRUE(reduces(kSum, bytes.view(), {0}, {Layout(kInt8, {}), {-56}}));
  EXPECT_TRUE(reduces(kMean, bytes.view(), {0}, {Layout(kInt8, {}), {100}}));
}

}  // namespace
}  // namespace tenfold::test::porting
