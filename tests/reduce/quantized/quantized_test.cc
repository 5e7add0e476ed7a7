// Quantized reductions against exact rational arithmetic, and against answers worked out by hand.
#include "support/reduce/quantized.h"

#include <cfloat>

#include "support/harness/harness.h"
#include "support/reduce/dealer.h"
#include "support/reduce/forms.h"
#include "support/reduce/oracle.h"
#include "tenfold/eager.h"

namespace tenfold::test {
namespace {

using enum Op;
using enum StatusCode;

constexpr Op kOps[] = {kSum, kProd, kArgMin, kSumSquares, kMin, kMean, kArgMax, kMax};
constexpr Op kExactOps[] = {kSum, kMean, kSumSquares, kMin, kMax};

class Quantized : public testing::Test {
 protected:
  // Saturated codes would agree with almost any arithmetic.
  void TearDown() override { EXPECT_LE(saturated_, results_ / 10); }

  Layout codes(Dims shape) { return {random_.one_in(2) ? kInt8 : kUInt8, shape}; }

  AssertionResult check(const QuantizedCase& sample, bool any_strides = false) {
    const Numbers expected = exact_results(sample);
    for (const Number& x : is_arg(sample.op) ? Numbers() : expected) {
      ++results_;
      saturated_ += x.integer == lowest(sample.out) || x.integer == highest(sample.out);
    }
    Job job = quantized_job(sample, expected);
    if (any_strides) job.out = any_view(job.out, random_);
    job.shift = random_.one_in(4) ? 1 : 0;
    return passes(job);
  }

  // Every `step`-th operation, in turns.
  AssertionResult check_ops(const Layout& in, const Shape& axes, int step = sweep_size(1, 3)) {
    for (int i = turn_++ % step; i < std::ssize(kOps); i += step) {
      AssertionResult verdict = check(random_quantized(kOps[i], in, axes, random_));
      if (!verdict) return verdict;
    }
    return testing::AssertionSuccess();
  }

  // Over all axes, into int8 with a zero point of 0.
  static AssertionResult gives(int code, Op op, const Tensor& in, Quantization quantization,
                               double out_scale) {
    const Shape axes = in.layout().rank() == 1 ? Shape{0} : Shape{0, 1};
    const QuantizedOptions options = {.out_scale = out_scale, .out_zero_point = 0};
    return passes(quantized_job({op, in.copy(), axes, quantization, kInt8, options}, {code}));
  }

  // `rows` times the same 4096 codes, which repeat `pattern`.
  static Tensor many(std::int64_t rows, const Numbers& pattern) {
    const Tensor row(Layout(kUInt8, {4096}), pattern);
    Tensor all(Layout(kUInt8, {rows, 4096}, {0, 1}));
    std::ranges::copy(row.memory(), all.memory().begin());
    return all;
  }

  Random random_;
  int turn_ = 0;
  int results_ = 0;
  int saturated_ = 0;
};

TEST_F(Quantized, EveryForm) {
  for (const DType dtype : {kInt8, kUInt8}) {
    for (const Form& form : small_forms(dtype)) {
      EXPECT_TRUE(check_ops(form.layout, form.axes)) << form.name;
    }
    for (const Form& form : large_forms(dtype)) {
      if (!random_.one_in(sweep_size(1, 4))) continue;
      EXPECT_TRUE(check_ops(form.layout, form.axes, sweep_size(3, 7))) << form.name;
    }
  }
}

TEST_F(Quantized, RowsOfEveryLength) {
  for (std::int64_t n = 1; n <= sweep_size(270, 140); ++n) {
    ASSERT_TRUE(check_ops(codes({1 + n % 7, n}), {1}));
  }
  for (const std::int64_t edge : {1024, 8192, 32768}) {
    for (const std::int64_t n : {edge - 1, edge + 1}) ASSERT_TRUE(check_ops(codes({2, n}), {1}));
  }
}

TEST_F(Quantized, ColumnsOfEveryWidthAndHeight) {
  for (std::int64_t width = 1; width <= sweep_size(140, 70); ++width) {
    const std::int64_t rows = 2 + width % 19;
    ASSERT_TRUE(check_ops(cropped(codes({rows, width + 1}), {rows, width}), {0}));
  }
  for (std::int64_t rows = 1; rows <= 140; rows += rows < 35 ? 1 : 7) {
    ASSERT_TRUE(check_ops(codes({rows, rows % 4 == 0 ? 259 : 5}), {0}));
  }
}

TEST_F(Quantized, RandomViewsAndKeepdims) {
  for (int trial = 0; trial < sweep_size(400, 80); ++trial) {
    const int rank = random_.between(1, 5);
    const Layout in = any_view(codes(random_shape(rank, 600, random_)), random_);
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (random_.one_in(2)) axes.push_back(axis);
    }
    QuantizedCase sample = random_quantized(kOps[trial % 8], in, axes, random_);
    sample.options.keepdims = random_.one_in(2);
    ASSERT_TRUE(check(sample, true));
  }
}

TEST_F(Quantized, RoundsToEvenThenAddsTheZeroPointThenSaturates) {
  const Tensor in = vector_of(kUInt8, {11, 13, 15, 9, 7, 255, 0});
  const auto halves = [&](DType out, int zero_point, const Numbers& expected) {
    const QuantizedOptions options = {.out_scale = 1, .out_zero_point = zero_point};
    return passes(quantized_job({kSum, in.copy(), {}, {0.5, 10}, out, options}, expected));
  };
  EXPECT_TRUE(halves(kInt8, 0, {0, 2, 2, 0, -2, 122, -5}));
  EXPECT_TRUE(halves(kInt8, 7, {7, 9, 9, 7, 5, 127, 2}));
  EXPECT_TRUE(halves(kUInt8, 1, {1, 3, 3, 1, 0, 123, 0}));
  // By default the output has the input's scale and zero point.
  const Array mean = quantized_reduce(kMean, in.view(), {0.3, 10});
  EXPECT_EQ(mean.item<std::uint8_t>(), 44);
}

TEST_F(Quantized, TiesAndNearTies) {
  Numbers pairs;
  for (int code = -100; code < 100; ++code) pairs.insert(pairs.end(), {code / 2, code - code / 2});
  const Tensor in(Layout(kInt8, {200, 2}), pairs);
  const std::pair<double, double> scales[] = {
      {1, 2},        {0.1, 0.2}, {0.1, 0.6}, {0.3, 0.6},   {0.15, 0.3},
      {3, 10},       {0.7, 1.4}, {0.1, 1},   {1.0 / 3, 2}, {2 * DBL_TRUE_MIN, 4 * DBL_TRUE_MIN},
      {1e307, 2e307}};
  for (const auto& [scale, even] : scales) {
    for (const Op op : kExactOps) {
      const double centre =
          op == kSumSquares ? std::clamp(20 * scale * even, DBL_MIN, 1e308) : even;
      if (op == kSumSquares && scale > 1e300) continue;
      for (const double out_scale :
           {std::nextafter(centre, 0), centre, std::nextafter(centre, DBL_MAX)}) {
        ASSERT_TRUE(check({op, in.copy(), {1}, {scale, 1}, kInt8, {.out_scale = out_scale}}));
      }
    }
  }
  for (const double out_scale : {2.0, 8.0}) {
    EXPECT_TRUE(check({kProd, in.copy(), {1}, {0.25, 1}, kUInt8, {.out_scale = out_scale}}));
  }
  // 0.1 is above a tenth, and 0.3 below three.
  EXPECT_TRUE(gives(1, kSum, vector_of(kInt8, {2, 3}), {0.1}, 1));
  EXPECT_TRUE(gives(1, kSum, vector_of(kInt8, {2, 3}), {0.3}, 1));
  EXPECT_TRUE(gives(-8, kProd, vector_of(kInt8, {3, -5, 4}), {0.5}, 1));
  EXPECT_TRUE(gives(10, kProd, vector_of(kInt8, {3, 7, 4}), {0.5}, 1));
}

TEST_F(Quantized, ExtremeScales) {
  for (const double scale : {DBL_TRUE_MIN * 999, 1e-310, 1e-160, 1e-30, 1e30, 1e150, 1e307}) {
    for (const Op op : kExactOps) {
      if (op == kSumSquares && scale > 1e150) continue;
      ASSERT_TRUE(check(random_quantized(op, codes({37, 5}), {1}, random_, scale)));
    }
  }
  for (const double scale : {1e-155, 1e150}) {
    ASSERT_TRUE(check(random_quantized(kProd, codes({37, 2}), {1}, random_, scale)));
  }
  // Most of these do saturate, or vanish.
  const Tensor in(Layout(kInt8, {5, 2}), {0, 0, 1, 0, -1, -1, 127, -128, 3, 4});
  for (const Op op : {kSum, kMean, kProd, kSumSquares, kMin, kMax}) {
    for (const double scale : {DBL_TRUE_MIN, 1e-162, 1.0, DBL_MAX}) {
      for (const double out_scale : {DBL_TRUE_MIN, 1.1, DBL_MAX}) {
        const QuantizedCase sample = {op, in.copy(), {1}, {scale}, kInt8, {.out_scale = out_scale}};
        ASSERT_TRUE(passes(quantized_job(sample, exact_results(sample))));
      }
    }
  }
}

// Steps above 2^29 units of the integer sum are finished by scalar code.
TEST_F(Quantized, HugeSteps) {
  const Tensor high = many(50, {255});
  for (const int below : {2, 7, 20}) {
    const double step = 65025.0 * 204800 / (below + 0.5);
    for (const double out_scale : {std::nextafter(step, 0), step, std::nextafter(step, DBL_MAX)}) {
      EXPECT_TRUE(
          check({kSumSquares, high.copy(), {0, 1}, {1, 0}, kInt8, {.out_scale = out_scale}}));
    }
  }
  const double tie = 170 * 0x1p22;  // two thirds of the sum
  EXPECT_TRUE(gives(2, kSum, many(1024, {255}), {1, 0}, tie));
  EXPECT_TRUE(gives(-1, kSum, many(1024, {0}), {1, 255}, std::nextafter(tie, DBL_MAX)));
}

TEST_F(Quantized, MoreElementsThan32BitsCount) {
  if (sweep_size(0, 1) == 1) GTEST_SKIP() << "too slow to emulate";
  const Tensor in = many((1 << 20) + 1, {254, 251});
  EXPECT_EQ(quantized_reduce(kMean, in.view(), {0.1, 3}).item<std::uint8_t>(), 253);  // 249.5 + 3
}

TEST_F(Quantized, LongProducts) {
  for (const std::int64_t n : {1001, sweep_size(3000, 1500)}) {
    EXPECT_TRUE(check(random_quantized(kProd, codes({2, n}), {1}, random_, 0.043)));
    EXPECT_TRUE(check(random_quantized(kProd, codes({n, 3}), {0}, random_, 0.0301)));
  }
  const Tensor odd(Layout(kUInt8, {100001}), {0});
  EXPECT_TRUE(gives(-100, kProd, odd, {1.0 / 255, 255}, 0.01));
  EXPECT_TRUE(gives(-128, kProd, odd, {1.0 / 254, 255}, 0.01));
  EXPECT_TRUE(gives(0, kProd, odd, {1.0 / 256, 255}, 0.01));
  Tensor with_zero = odd.copy();
  with_zero.set(99999, 255);
  EXPECT_TRUE(gives(0, kProd, with_zero, {DBL_MAX, 255}, DBL_TRUE_MIN));
  // These exponents need more than 32 bits.
  EXPECT_TRUE(gives(127, kProd, many(600, {1}), {DBL_MAX, 0}, DBL_MAX));
  EXPECT_TRUE(gives(0, kProd, many(600, {1}), {DBL_TRUE_MIN, 0}, DBL_TRUE_MIN));
}

TEST_F(Quantized, EmptyArrays) {
  const auto job = [](Op op, Dims shape, const Numbers& expected) {
    const DType out = is_arg(op) ? kInt64 : kInt8;
    return quantized_job({op, Tensor(Layout(kInt8, shape)), {1}, {0.1, 7}, out}, expected);
  };
  EXPECT_TRUE(passes(job(kSum, {2, 0}, {7, 7})));
  EXPECT_TRUE(passes(job(kSumSquares, {2, 0}, {7, 7})));
  EXPECT_TRUE(passes(job(kProd, {2, 0}, {17, 17})));
  for (const Op op : {kMean, kMin, kMax, kArgMin, kArgMax}) {
    EXPECT_TRUE(refused(job(op, {2, 0}, {}), kInvalidArgument));
  }
  for (const Op op : kOps) EXPECT_TRUE(passes(job(op, {0, 3}, {})));
}

TEST_F(Quantized, Errors) {
  const auto planning = [](Op op, DType in, Quantization quantization, DType out,
                           const QuantizedOptions& options = {}, std::int64_t n = 4) {
    const Layout row(in, {n}, {0});
    return Status(
        plan_quantized_reduce(op, row, quantization, Layout(out, {}), {0}, options).error());
  };
  for (const DType dtype : all_types()) {
    if (dtype == kInt8 || dtype == kUInt8) continue;
    EXPECT_TRUE(fails(planning(kSum, dtype, {}, kInt8), kInvalidType, {name_of(dtype)}));
    EXPECT_TRUE(fails(planning(kSum, kInt8, {}, dtype), kInvalidType, {name_of(dtype)}));
  }
  EXPECT_TRUE(fails(planning(kArgMax, kInt8, {}, kInt8), kInvalidType));
  for (int code = 0; code <= std::ssize(kEveryOp); ++code) {
    if (std::ranges::count(kOps, static_cast<Op>(code)) > 0) continue;
    EXPECT_TRUE(fails(planning(static_cast<Op>(code), kInt8, {}, kInt8), kInvalidArgument)) << code;
  }
  for (const double bad : {0.0, -1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_TRUE(fails(planning(kMax, kInt8, {bad}, kInt8), kInvalidArgument, {"scale"}));
    EXPECT_TRUE(fails(planning(kMax, kInt8, {}, kInt8, {.out_scale = bad}), kInvalidArgument,
                      {"out_scale"}));
    EXPECT_TRUE(
        succeeds(planning(kArgMax, kInt8, {}, kInt32, {.out_scale = bad, .out_zero_point = 999})));
  }
  for (const auto& [dtype, bad] :
       {std::pair(kInt8, 128), {kInt8, -129}, {kUInt8, -1}, {kUInt8, 256}}) {
    EXPECT_TRUE(fails(planning(kSum, dtype, {1, bad}, dtype), kInvalidArgument, {"zero_point"}));
    EXPECT_TRUE(fails(planning(kSum, kInt8, {}, dtype, {.out_zero_point = bad}), kInvalidArgument,
                      {"out_zero_point"}));
  }
  EXPECT_TRUE(fails(planning(kSum, kUInt8, {1, 128}, kInt8), kInvalidArgument));
  EXPECT_TRUE(fails(planning(kMax, kInt8, {}, kInt8, {.last = true}), kInvalidArgument, {"last"}));
  EXPECT_TRUE(fails(planning(kSum, kInt8, {}, kInt8, {}, 1LL << 47), kOverflow));
  EXPECT_TRUE(succeeds(planning(kSum, kInt8, {}, kInt8, {}, (1LL << 47) - 1)));
  EXPECT_TRUE(fails(planning(kArgMax, kInt8, {}, kInt32, {}, 1LL << 32), kOverflow));
  const Layout matrix(kInt8, {3, 4});
  EXPECT_TRUE(fails(quantized_reduce_result(kSum, matrix, {2}).error(), kInvalidAxis));
  EXPECT_TRUE(
      fails(plan_quantized_reduce(kSum, matrix, {}, matrix, {0}).error(), kInvalidArgument));
}

}  // namespace
}  // namespace tenfold::test
