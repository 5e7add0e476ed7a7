// Reductions, judged by the exact oracle, and by the CPU's bits wherever those are promised.
#include <cmath>
#include <limits>

#include "cuda/device.h"
#include "support/reduce/check.h"

namespace tenfold::test {
namespace {

class GpuReduce : public DeviceTest, public testing::WithParamInterface<DType> {
 protected:
  static Hand gpu_reductions() {
    Hand hand = reductions_of(GetParam());
    std::erase_if(hand, [](const Reduction& r) { return r.op > Op::kNorm || r.options.exact; });
    return hand;
  }

  Tensor on_gpu(Op op, const Tensor& in, const Shape& axes, const ReduceOptions& options,
                const Layout& out) {
    return computed({&in}, out, [&](std::span<const View> given, const MutableView& result) {
      return run(gpu::plan_reduce(op, in.layout(), out, Axes(axes), options),
                 ReduceArgs{given[0], result});
    });
  }

  void check(const Reduction& reduction, const Tensor& in, const Shape& axes,
             std::optional<DType> result = std::nullopt) {
    SCOPED_TRACE(reduction.name + (" over " + describe(axes)) + " of " + describe(in.layout()));
    ReduceOptions options = reduction.options;
    options.keepdims = random_.one_in(2);
    options.dtype = result;
    const Result<Layout> dense = reduce_result(reduction.op, in.layout(), Axes(axes), options);
    if (!dense) return;  // an extreme of nothing
    const Tensor out = on_gpu(reduction.op, in, axes, options, aligned_view(*dense, random_));
    EXPECT_EQ(ReduceCase(in, axes).judge(reduction, {}, out), "");
    if (reduction.orders || (is_integer(in.dtype()) && reduction.op != Op::kNorm)) {
      EXPECT_TRUE(same_bits(out, reduced(reduction.op, in.view(), Axes(axes), options)));
    }
  }

  void check_each(const Layout& in, const Shape& axes) {
    for (const Reduction& reduction : gpu_reductions()) {
      if (HasFailure()) return;
      check(reduction, random_tensor(in, reduction.values, random_), axes);
    }
  }

  Random random_;
};

TEST_P(GpuReduce, EveryTailOfRowsAndColumns) {
  for (std::int64_t n = 0; n <= 36; ++n) {
    for (const std::int64_t axis : {0, 1}) check_each(Layout(GetParam(), {n % 7 + 2, n}), {axis});
  }
}

TEST_P(GpuReduce, AnyAxesOfAnyView) {
  for (int round = 0; round < 50; ++round) {
    const int rank = random_.between(0, 6);
    Layout in = aligned_view(Layout(GetParam(), random_shape(rank, 3000, random_)), random_);
    if (rank > 0 && random_.one_in(6)) in = repeated(in, random_.bits() % in.shape().size());
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (random_.one_in(2)) axes.push_back(axis);
    }
    check_each(in, axes);
  }
}

TEST_P(GpuReduce, WorkThatBlocksShare) {
  const std::int64_t row = 140'000 / std::max<std::int64_t>(size_of(GetParam()), 2) + 1;
  const std::pair<Layout, Shape> cases[] = {
      {Layout(GetParam(), {row}), {0}},
      {reversed(Layout(GetParam(), {2, row}), 1), {1}},
      {Layout(GetParam(), {size_of(GetParam()) < 4 ? 3101 : 1100, 37}), {0}},
      {Layout(GetParam(), {520, 260}), {0}},
      {Layout(GetParam(), {row / 37, 2, 37}), {0, 2}},
  };
  for (const auto& [in, axes] : cases) {
    const Layout out = *reduce_result(Op::kSum, in, Axes(axes));
    ASSERT_GT(gpu::plan_reduce(Op::kSum, in, out, Axes(axes))->workspace_bytes(), 0U);
    check_each(in, axes);
  }
}

TEST_P(GpuReduce, JoinedRowsWithEveryRemainder) {
  for (const std::int64_t columns : {2, 3, 6, 7, 12}) {
    for (std::int64_t rows = 128; rows < 136; ++rows)
      check_each(Layout(GetParam(), {rows, columns}), {0});
  }
  check_each(Layout(GetParam(), {67, 255}), {0});
  check_each(Layout(GetParam(), {67, 257}), {0});
  check_each(Layout(GetParam(), {23, 133, 3}), {1});
  check_each(reversed(reversed(Layout(GetParam(), {3001, 5}), 0), 1), {0});
}

// Rows that start at every alignment, and end in the middle of a batch.
TEST_P(GpuReduce, CroppedImages) {
  const std::int64_t bytes = size_of(GetParam());
  for (const std::int64_t gap : {1, 2, 16}) {
    const Layout pixels(GetParam(), {9, 1103, 3}, {(1103 * 3 + gap) * bytes, 3 * bytes, bytes});
    check_each(pixels, {0, 1});
    check_each(pixels, {0, 1, 2});
    check_each(pixels, {0});
  }
}

TEST_P(GpuReduce, TiesInWholeBatches) {
  Numbers pool = {0, 1};
  if (!is_integer(GetParam())) pool = {0.0, -0.0, random_.one_in(2) ? NAN : -1.0, -NAN};
  for (const Layout& layout : {Layout(GetParam(), {700, 3}), Layout(GetParam(), {130, 24})}) {
    for (const std::size_t kinds : {std::size_t{2}, pool.size()}) {
      Numbers values(static_cast<std::size_t>(layout.size()));
      for (Number& value : values) value = pool[random_.bits() % kinds];
      for (const Reduction& reduction : gpu_reductions()) {
        if (!reduction.orders) continue;
        for (const Layout& in : {layout, reversed(layout, 0), reversed(reversed(layout, 0), 1)}) {
          for (const Shape& axes : {Shape{0}, Shape{0, 1}}) check(reduction, {in, values}, axes);
        }
      }
    }
  }
}

TEST_P(GpuReduce, ManyBlocksOfOutputs) {
  check_each(Layout(GetParam(), {1300, 5}), {1});
  check_each(Layout(GetParam(), {3, 4099}), {0});
  check_each(Layout(GetParam(), {21, 700}), {1});
}

TEST_P(GpuReduce, ResultsOfOtherWidths) {
  const Layout in(GetParam(), {9, 301});
  for (const Reduction& reduction : gpu_reductions()) {
    const DType usual = reduction.result_type(GetParam());
    if (is_extreme(reduction.op)) continue;
    std::vector<DType> results = types_between(kind_of(usual), kind_of(usual));
    if (is_integer(usual)) results = is_arg(reduction.op) ? std::vector{kInt32} : integer_types();
    for (const DType result : results) {
      check(reduction, random_tensor(in, reduction.values, random_), {1}, result);
    }
  }
}

TEST_P(GpuReduce, NanInfinitiesAndZerosOfBothSigns) {
  if (is_integer(GetParam())) return check_each(Layout(GetParam(), {1}), {0});
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<Numbers> pools = {{0.0, -0.0},        {-0.0},
                                      {1.0, NAN, -NAN},   {1.0, kInfinity},
                                      {-1.0, -kInfinity}, {kInfinity, -kInfinity, 0.5, NAN}};
  for (const Numbers& pool : pools) {
    Numbers values(6 * 41);
    for (Number& value : values) value = random_.pick(pool);
    const Tensor in(Layout(GetParam(), {41, 6}), values);
    for (const Reduction& reduction : gpu_reductions()) {
      if (reduction.op == Op::kProd && is_complex(GetParam())) continue;  // any part may be NaN
      for (const Shape& axes : {Shape{0}, Shape{1}, Shape{0, 1}}) check(reduction, in, axes);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, GpuReduce, testing::ValuesIn(all_types()), type_name);

class GpuHardSums : public GpuReduce {};

TEST_P(GpuHardSums, NormsOfHugeAndTinyNumbers) {
  const int top = real_type(GetParam()) == kFloat64 ? 1000 : 120;
  for (const std::vector<int>& exponents :
       {std::vector{top}, {-top}, {top, 0, -top}, {0, -top}, {top * 2 / 5, top * 2 / 5 - 4}}) {
    Numbers values(70'001);
    for (Number& value : values)
      value = std::ldexp(random_.fraction(), random_.pick(exponents) - 4);
    const Tensor in(Layout(GetParam(), {70'001}), values);
    for (const Reduction& reduction : gpu_reductions()) {
      if (reduction.op == Op::kNorm && reduction.options.ord != NormOrder::kL1)
        check(reduction, in, {0});
    }
  }
}

TEST_P(GpuHardSums, SumsMeansAndProductsDoNotOverflowOnTheWay) {
  const bool wide = real_type(GetParam()) == kFloat64;  // the others have the range of float32
  const auto result = [&](Op op, std::int64_t count, const Numbers& period) {
    return on_gpu(op, Tensor(Layout(GetParam(), {count}), period), {0}, {}, Layout(GetParam(), {}));
  };
  const double top = std::ldexp(1.5, wide ? 1023 : 127);
  for (const std::int64_t count : {4, 70'000}) {
    EXPECT_TRUE(holds(result(Op::kMean, count, {top}), {top}));
    EXPECT_TRUE(holds(result(Op::kMean, count, {top, top, 0, -top}), {top / 4}));
    EXPECT_TRUE(holds(result(Op::kSum, count + 1, {top, top, -top, -top}), {top}));
  }
  const double huge = std::ldexp(1.0, wide ? 1000 : 120);
  for (const double first : {huge, 1 / huge}) {
    Numbers factors(20, first);
    factors.resize(40, 1 / first);
    factors.emplace_back(-3);
    EXPECT_TRUE(holds(result(Op::kProd, 41, factors), {-3}));
  }
}

TEST_P(GpuHardSums, ARealFactorAddsNothingBesideAnInfinity) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Number first = is_complex(GetParam()) ? Number(kInfinity, 1) : kInfinity;
  for (const std::int64_t count : {1, 2, 70'000}) {
    Numbers factors(static_cast<std::size_t>(count), 1);
    factors[0] = first;
    const Tensor in(Layout(GetParam(), {count}), factors);
    EXPECT_TRUE(holds(on_gpu(Op::kProd, in, {0}, {}, Layout(GetParam(), {})), {first}));
  }
}

TEST_P(GpuHardSums, LongSumsOfOneSignKeepTheirDigits) {
  const Tensor in(Layout(GetParam(), {400'000, 2}), Numbers{0.1, 0.7, 1.0 / 3});
  for (const char* name : {"sum", "mean", "sum_squares"}) {
    for (const Shape& axes : {Shape{0}, Shape{0, 1}}) check(reduction_named(name), in, axes);
  }
}

INSTANTIATE_TEST_SUITE_P(, GpuHardSums,
                         testing::Values(kBFloat16, kFloat32, kFloat64, kComplex64, kComplex128),
                         type_name);

}  // namespace
}  // namespace tenfold::test
