// The rows of docs/porting.md for Arm Compute Library. `./dev acl` runs that library itself.
#include "porting/calls.h"

namespace tenfold::test::porting {
namespace {

Tensor ints(Dims shape, const Numbers& values) { return {Layout(kInt32, shape), values}; }

// A reduction of all the codes, as `expected` is typed.
AssertionResult requantizes(Op op, const Tensor& codes, Quantization quantization,
                            const Tensor& expected, const QuantizedOptions& options = {}) {
  const Tensor out(expected.layout());
  const auto plan =
      plan_quantized_reduce(op, codes.layout(), quantization, out.layout(), Axes::all(), options);
  return gives(run(plan, ReduceArgs{codes.view(), out.view()}), out, expected);
}

Tensor code(int value, DType dtype = kUInt8) { return {Layout(dtype, {}), {value}}; }

TEST(PortingAcl, ReductionsOfAPaddedTensor) {
  // ACL's shape (3, 2), with rows padded to 16 bytes. Its axis 0 is axis 1 here.
  const Tensor padded(Layout(kFloat32, {2, 3}, {16, 4}), {1, -2, 4, 4, 3, -7});
  const View in = padded.view();
  const ReduceOptions kept = {.keepdims = true};
  EXPECT_TRUE(reduces(kSum, in, {1}, floats({2, 1}, {3, 0}), kept));
  EXPECT_TRUE(reduces(kMean, in, {1}, floats({2, 1}, {1, 0}), kept));
  EXPECT_TRUE(reduces(kSumSquares, in, {1}, floats({2, 1}, {21, 74}), kept));
  EXPECT_TRUE(reduces(kProd, in, {1}, floats({2, 1}, {-8, -84}), kept));
  EXPECT_TRUE(reduces(kMin, in, {1}, floats({2, 1}, {-2, -7}), kept));
  EXPECT_TRUE(reduces(kMax, in, {1}, floats({2, 1}, {4, 4}), kept));
  EXPECT_TRUE(reduces(kArgMin, in, {1}, ints({2}, {1, 2})));
  EXPECT_TRUE(reduces(kArgMax, in, {1}, ints({2}, {2, 0})));
  EXPECT_TRUE(reduces(kMean, in, {0, 1}, floats({}, {0.5})));
}

TEST(PortingAcl, QuantizedReductions) {
  for (const DType dtype : {kUInt8, kInt8}) {
    const Tensor codes = vector_of(dtype, {12, 18, 6});  // which stand for 1, 4 and -2
    const auto gives_code = [&](Op op, int expected) {
      return requantizes(op, codes, {0.5, 10}, code(expected, dtype));
    };
    EXPECT_TRUE(gives_code(kSum, 16));
    EXPECT_TRUE(gives_code(kMean, 12));
    EXPECT_TRUE(gives_code(kSumSquares, 52));
    EXPECT_TRUE(gives_code(kProd, dtype == kInt8 ? -6 : 0));
    EXPECT_TRUE(gives_code(kMin, 6));
    EXPECT_TRUE(gives_code(kMax, 18));
    EXPECT_TRUE(requantizes(kArgMin, codes, {0.5, 10}, ints({}, {2})));
    EXPECT_TRUE(requantizes(kArgMax, codes, {0.5, 10}, ints({}, {1})));
    EXPECT_TRUE(requantizes(kSum, codes, {0.5, 10}, code(13, dtype),
                            {.out_scale = 0.25, .out_zero_point = 1}));
  }
}

TEST(PortingAcl, GatherTakesAnyIndicesAndChecksThem) {
  const Tensor table = floats({3}, {10, 11, 12}), out(Layout(kFloat32, {1}));
  const Tensor indices(Layout(kUInt8, {2, 2}), {2, 0, 1, 2}), beyond = ints({1}, {3});
  EXPECT_TRUE(gathers(plan_take, table.view(), indices.view(), floats({2, 2}, {12, 10, 11, 12}), 0,
                      TakeOptions()));
  const auto plan = plan_take(table.layout(), beyond.layout(), out.layout(), 0);
  EXPECT_EQ(run(plan, TakeArgs{table.view(), beyond.view(), out.view()}).code(),
            StatusCode::kIndexOutOfRange);
}

TEST(PortingAcl, PlanningValidates) {
  const Layout in(kFloat32, {2, 3}), out(kFloat32, {2});
  EXPECT_EQ(plan_reduce(kSum, in, out, {2}).error().code(), StatusCode::kInvalidAxis);
  EXPECT_EQ(plan_reduce(kSum, in, out, {0}).error().code(), StatusCode::kInvalidArgument);
}

TEST(PortingAcl, HowResultsDiffer) {
  EXPECT_TRUE(reduces(kSum, floats({2, 100'000}, {0.1}).view(), {1}, floats({2}, {10'000})));
  EXPECT_TRUE(reduces(kSum, floats({100'000, 2}, {0.1}).view(), {0}, floats({2}, {10'000})));
  EXPECT_TRUE(reduces(kArgMax, floats({4}, {1, kNaN, 9, kNaN}).view(), {0}, ints({}, {1})));
  EXPECT_TRUE(reduces(kMean, ints({3, 2}, {-1, -1, -2, -2, -2, -2}).view(), {0}, ints({2}, {-1})));
}

TEST(PortingAcl, HowQuantizedResultsDiffer) {
  EXPECT_TRUE(requantizes(kMean, vector_of(kUInt8, {1, 2, 2}), {}, code(2)));
  Numbers whole_mean(12, 135);
  whole_mean.emplace_back(148);
  EXPECT_TRUE(requantizes(kMean, {Layout(kUInt8, {13, 1}), whole_mean}, {}, code(136)));
  EXPECT_TRUE(requantizes(kMean, vector_of(kUInt8, {2, 3}), {}, code(2)));
  EXPECT_TRUE(requantizes(kProd, vector_of(kUInt8, {1, 5}), {0.5, 0}, code(2)));
  EXPECT_TRUE(requantizes(kProd, vector_of(kUInt8, {1, 7}), {0.5, 0}, code(4)));
  Numbers up_then_down(50, 128);  // 2^150 on the way, and then 1
  up_then_down.resize(50 + 75, 4);
  EXPECT_TRUE(requantizes(kProd, vector_of(kUInt8, up_then_down), {0.0625, 0}, code(16)));
}

}  // namespace
}  // namespace tenfold::test::porting
