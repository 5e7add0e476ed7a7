// The rows of docs/porting.md for ONNX. tests/python/docs/test_onnx_nodes.py runs ONNX's own tests.
#include <cmath>

#include "porting/calls.h"

namespace tenfold::test::porting {
namespace {

class PortingOnnx : public testing::Test {
 protected:
  Tensor data_ = floats({2, 3}, {1, -2, 2, 4, 4, -7});
};

TEST_F(PortingOnnx, Reductions) {
  const View in = data_.view();
  const auto across = [&](Op op, const Numbers& expected, ReduceOptions options = {}) {
    options.keepdims = true;
    return reduces(op, in, {-1}, floats({2, 1}, expected), options);
  };
  EXPECT_TRUE(across(kSum, {1, 1}));
  EXPECT_TRUE(across(kMean, {1.0 / 3, 1.0 / 3}));
  EXPECT_TRUE(across(kProd, {-4, -112}));
  EXPECT_TRUE(across(kMin, {-2, -7}, {.initial = kInfinity}));
  EXPECT_TRUE(across(kMax, {2, 4}, {.initial = -kInfinity}));
  EXPECT_TRUE(across(kSumSquares, {9, 81}));
  EXPECT_TRUE(across(kNorm, {5, 15}, {.ord = NormOrder::kL1}));
  EXPECT_TRUE(across(kNorm, {3, 9}, {.ord = NormOrder::kL2}));
  EXPECT_TRUE(reduces(kLogSumExp, floats({2}, {1000}).view(), {0}, floats({}, {1000 + M_LN2})));
  EXPECT_TRUE(reduces(kArgMin, in, {1}, longs({2}, {1, 2})));
  EXPECT_TRUE(reduces(kArgMax, in, {1}, longs({2}, {2, 0})));
  EXPECT_TRUE(reduces(kArgMax, in, {1}, longs({2}, {2, 1}), {.last = true}));
}

TEST_F(PortingOnnx, TheSumsBehindL1OfIntegersAndLogSum) {
  const Int128 large = Int128{1} << 53;
  EXPECT_TRUE(reduces(kSum, longs({2}, {large, 1}).view(), {0}, longs({}, {large + 1})));
  EXPECT_TRUE(reduces(kSum, vector_of(kFloat16, {60'000, 60'000}).view(), {0},
                      {Layout(kFloat64, {}), {120'000}}));
}

TEST_F(PortingOnnx, Gathers) {
  const View in = data_.view();
  const Tensor indices = longs({2, 1}, {-3, 2});
  const TakeOptions plain;
  EXPECT_TRUE(gathers(plan_take, in, indices.view(), floats({2, 2, 1}, {1, 2, 4, -7}), 1, plain));
  EXPECT_TRUE(gathers(plan_take_along_axis, in, indices.view(), floats({2, 1}, {1, -7}), 1, plain));
  EXPECT_TRUE(gathers(plan_gather_nd, in, indices.view(), floats({2}, {1, -7}), 1, plain));
  const auto unbatched = plan_gather_nd(in.layout, indices.layout(), in.layout, 0);
  EXPECT_EQ(run(unbatched, TakeArgs{in, indices.view(), data_.copy().view()}).code(),
            StatusCode::kIndexOutOfRange);
}

TEST_F(PortingOnnx, ScattersWithEachReduction) {
  const Tensor start = floats({3}, {2, 3, 4}), updates = floats({2}, {5, 1});
  const Tensor elements = longs({2}, {1, -2}), coordinates = longs({2, 1}, {1, -2});
  const std::pair<ScatterOp, int> middles[] = {{ScatterOp::kAssign, 1},
                                               {ScatterOp::kSum, 9},
                                               {ScatterOp::kProd, 15},
                                               {ScatterOp::kMin, 1},
                                               {ScatterOp::kMax, 5}};
  for (const auto& [op, middle] : middles) {
    const Numbers expected = {2, middle, 4};
    EXPECT_TRUE(scatters(plan_scatter_along_axis, op, start, elements.view(), updates, expected, 0,
                         ScatterOptions()));
    EXPECT_TRUE(scatters(plan_scatter_nd, op, start, coordinates.view(), updates, expected,
                         ScatterOptions()));
  }
}

TEST_F(PortingOnnx, HowElementOperatorsDiffer) {
  const View in = data_.view();
  const Tensor one = longs({1, 1}, {1}), two = longs({1, 2}, {1, 0});
  const TakeOptions plain;
  EXPECT_TRUE(gathers(plan_take_along_axis, in, one.view(), floats({1, 3}, {4, 4, -7}), 0, plain));
  EXPECT_FALSE(take_along_axis_result(in.layout, two.layout(), 0));
  const View leading = {in.data, Layout(kFloat32, {2, 2}, in.layout.strides())};
  EXPECT_TRUE(
      gathers(plan_take_along_axis, leading, two.view(), floats({1, 2}, {4, -2}), 0, plain));
}

TEST_F(PortingOnnx, HowAxesAndEmptySetsDiffer) {
  EXPECT_TRUE(reduces(kSum, data_.view(), {}, data_));
  EXPECT_TRUE(reduces(kSum, data_.view(), Axes::all(), floats({}, {2})));

  const Tensor nothing(Layout(kFloat32, {0})), no_integers(Layout(kInt32, {0}));
  EXPECT_FALSE(plan_reduce(kMin, nothing.layout(), Layout(), {0}));
  EXPECT_TRUE(reduces(kMin, nothing.view(), {0}, floats({}, {kInfinity}), {.initial = kInfinity}));
  EXPECT_TRUE(reduces(kMax, no_integers.view(), {0}, {Layout(kInt32, {}), {INT32_MIN}},
                      {.initial = INT32_MIN}));
  EXPECT_TRUE(reduces(kMean, nothing.view(), {0}, floats({}, {kNaN})));
  EXPECT_TRUE(reduces(kMean, no_integers.view(), {0}, {Layout(kInt32, {}), {0}}));
}

TEST_F(PortingOnnx, HowValuesDiffer) {
  const Tensor gappy = floats({3}, {1, kNaN, 3}), integers = longs({2}, {3, 5});
  EXPECT_TRUE(reduces(kMax, gappy.view(), {0}, floats({}, {kNaN})));
  EXPECT_TRUE(reduces(kNanMax, gappy.view(), {0}, floats({}, {3})));
  for (const Op op : {kNorm, kLogSumExp}) {
    EXPECT_EQ(reduce_result(op, integers.layout(), {0})->dtype(), kFloat64);
  }
  const Tensor large = floats({2}, {0x3p100, 0x4p100});
  EXPECT_TRUE(reduces(kNorm, large.view(), {0}, floats({}, {0x5p100})));
}

}  // namespace
}  // namespace tenfold::test::porting
