// Windows, scans, pairs, histograms and normalisers, on every instruction set and against guard
// pages.
#include "support/lines.h"

#include <numeric>

#include "support/harness/harness.h"
#include "support/normalize.h"
#include "tenfold/eager.h"

namespace tenfold::test {
namespace {

class Lines : public testing::TestWithParam<DType> {
 protected:
  // Columns, rows, or anything.
  Layout stored(const Layout& dense) {
    const int choice = random_.between(0, 2);
    return choice == 0 ? dense : (choice == 1 ? fortran(dense) : any_view(dense, random_));
  }

  // Half of those of floats have data whose results show the order of arithmetic.
  LineCase lines(std::int64_t length, Values other = Values::kGappy) {
    const std::int64_t count = random_.between<std::int64_t>(1, length < 200 ? 40 : 3);
    return {stored(Layout(GetParam(), {length, count})), random_.one_in(3),
            is_integer(GetParam()) || random_.one_in(2) ? Values::kSmall : other};
  }

  AssertionResult passes_into_any_layout(Job job) {
    job.out = stored(job.out);
    return passes(job);
  }

  Random random_{static_cast<std::uint64_t>(GetParam()) + 1};
};

TEST_P(Lines, Windows) {
  for (std::uint8_t op = 0; name_of(WindowOp{op}) != nullptr; ++op) {
    for (const auto& [length, window] :
         {std::pair(1, 2), {3, 2}, {37, 5}, {20, 70}, {700, 33}, {1900, 600}}) {
      EXPECT_TRUE(passes_into_any_layout(
          window_job(WindowOp{op}, lines(length), window, random_.one_in(2), random_)));
    }
  }
}

TEST_P(Lines, Scans) {
  for (const ScanOp op : {ScanOp::kSum, ScanOp::kProd, ScanOp::kMin, ScanOp::kMax}) {
    for (const std::int64_t length : {1, 3, 17, 81, 1500}) {
      const Values other = op == ScanOp::kProd ? Values::kFactors : Values::kGeneral;
      EXPECT_TRUE(passes_into_any_layout(scan_job(op, lines(length, other), random_)));
    }
  }
}

TEST_P(Lines, PairsAndHistograms) {
  for (const std::int64_t length : {0, 1, 7, 16, 81, 199, 2500}) {
    EXPECT_TRUE(passes_into_any_layout(covariance_job(lines(length), random_)));
    EXPECT_TRUE(passes_into_any_layout(histogram_job(lines(length), random_.one_in(2), random_)));
  }
}

TEST_P(Lines, NormalizersAndTheirGradients) {
  const bool is_floating = !is_integer(GetParam());
  for (std::uint8_t op = 0; name_of(NormalizeOp{op}) != nullptr; ++op) {
    for (const std::int64_t length : {1, 6, 31, 32, 45, 64, 127, 4130}) {
      if (!is_floating && !random_.one_in(3)) continue;
      const LineCase sample = lines(length, random_.one_in(2) ? Values::kOffset : Values::kWide);
      EXPECT_TRUE(passes_into_any_layout(normalize_job(NormalizeOp{op}, sample, random_)));
      if (!is_floating) continue;
      EXPECT_TRUE(
          passes_into_any_layout(normalize_gradient_job(NormalizeOp{op}, sample.in, random_)));
    }
  }
}

TEST_P(Lines, Copies) {
  for (const std::int64_t rows : {2, 3, 4, 17, 70}) {
    for (const std::int64_t columns : {3, 67}) {
      const Layout in(GetParam(), {rows, columns});
      EXPECT_TRUE(passes(copy_job(fortran(in), random_)));
      EXPECT_TRUE(passes(copy_job(fortran(Layout(GetParam(), {columns, rows})), random_)));
      EXPECT_TRUE(passes_into_any_layout(copy_job(stored(in), random_)));
    }
  }
}

TEST(Normalizers, TheGradientsOfNoLinesAreZero) {
  Random random;
  EXPECT_TRUE(
      passes(normalize_gradient_job(NormalizeOp::kLayerNorm, Layout(kFloat32, {40, 0}), random)));
}

TEST(Normalizers, RefuseOptionsThatDoNotApply) {
  using enum NormalizeOp;
  const Layout in(kFloat32, {2, 3});
  const Layout row(kFloat32, {3});
  const auto code = StatusCode::kInvalidArgument;
  EXPECT_TRUE(fails(normalize_result(kSoftmax, in, 1, {.weight = &row}).error(), code, {"weight"}));
  EXPECT_TRUE(fails(normalize_result(kSoftmax, in, 1, {.eps = 1}).error(), code, {"eps"}));
  EXPECT_TRUE(fails(normalize_result(kRmsNorm, in, 1, {.bias = &row}).error(), code, {"bias"}));
  EXPECT_TRUE(fails(plan_normalize_gradient(kSoftmax, in, row, in).error(), code, {"(3,)"}));
  EXPECT_TRUE(
      fails(plan_normalize_gradient(kRmsNorm, in, in, in, 1, {.bias_gradient = &row}).error(), code,
            {"bias_gradient"}));
  EXPECT_TRUE(
      fails(plan_normalize_gradient(kRmsNorm, in, in, in, 0, {.weight_gradient = &row}).error(),
            code, {"(2,)"}));
}

TEST(Normalizers, HaveHelpers) {
  const std::array<double, 4> numbers = {1, 7, 7, 1};
  const auto all = [](const Array& array) {
    const auto* const first = static_cast<const double*>(View(array).data);
    return std::vector(first, first + array.layout().size());
  };
  const View x = view(numbers.data(), {2, 2});
  const View row = view(numbers.data(), {2});
  const std::array<bool, 2> kept = {true, false};
  EXPECT_EQ(all(softmax(x, -1, view(kept.data(), {2}))), (std::vector{1.0, 0.0, 1.0, 0.0}));
  EXPECT_EQ(all(log_softmax(view(numbers.data(), {1}))), std::vector{0.0});
  EXPECT_EQ(all(layer_norm(x, row, row, 0)), (std::vector{0.0, 14.0, 2.0, 0.0}));
  EXPECT_DOUBLE_EQ(all(rms_norm(x, row, 0))[1], 9.8);
  EXPECT_EQ(all(normalize_gradient(NormalizeOp::kSoftmax, row, row)), (std::vector{-49.0, -301.0}));
  EXPECT_EQ(all(copy(x)), (std::vector{1.0, 7.0, 7.0, 1.0}));
}

INSTANTIATE_TEST_SUITE_P(, Lines, testing::ValuesIn(real_types()), type_name);

// Few threads follow whole lines, and many take pieces of them.
TEST(LinesOnThreads, GiveTheSameBits) {
  Random random;
  for (const Layout& in : {fortran(Layout(kFloat64, {600, 100})), Layout(kFloat32, {70001, 1})}) {
    for (Job& job :
         std::array{scan_job(ScanOp::kSum, {in, false, Values::kGeneral}, random),
                    covariance_job({in, false, Values::kGappy}, random),
                    window_job(WindowOp::kStd, {in, false, Values::kWide}, 9, false, random)}) {
      job.must_share = true;
      EXPECT_TRUE(passes(job));
    }
  }
}

TEST(SavedStates, CarryAScanOn) {
  const double factors[] = {0x1p900, 0x1p900, 0x1p-900, 0x1p-899};
  const Layout half(kFloat64, {2});
  const auto plan = plan_scan(ScanOp::kProd, half, half);
  std::array<std::byte, kScanStateBytes> state = {};
  double out[4] = {};
  const InlineExecutor alone;
  EXPECT_TRUE(succeeds(run_plan(plan, ScanArgs{.in = factors, .out = out, .later = state}, alone)));
  EXPECT_TRUE(succeeds(
      run_plan(plan, ScanArgs{.in = factors + 2, .out = out + 2, .earlier = state}, alone)));
  EXPECT_EQ(std::vector(out, out + 4), (std::vector<double>{0x1p900, INFINITY, 0x1p900, 2}));
  EXPECT_TRUE(
      fails(run_plan(plan, ScanArgs{factors, out, {}, state, state}, alone), StatusCode::kOverlap));
  EXPECT_TRUE(fails(run_plan(plan, ScanArgs{factors, out, {}, std::span(state).first(8)}, alone),
                    StatusCode::kInvalidArgument, {"32 bytes", "earlier has 8"}));
}

TEST(Bincount, ANegativeElementLeavesTheOutput) {
  std::vector<std::int32_t> elements(100000, 1);
  elements.back() = -1;
  std::int64_t out[] = {7, 7};
  const auto plan = plan_bincount(Layout(kInt32, {100000}), Layout(kInt64, {2}), 2);
  EXPECT_TRUE(fails(run_plan(plan, HistogramArgs{elements.data(), out}, PoolExecutor()),
                    StatusCode::kInvalidArgument, {"negative"}));
  EXPECT_EQ(out[0] + out[1], 14);
}

TEST(Histogram, RefusesBadBins) {
  const Layout in(kFloat32, {5});
  for (const Bins& bins : {Bins{0, 0, 1},
                           {3, 1, 1},
                           {3, 0, INFINITY},
                           {3, -1e308, 1e308},
                           {kMaxBins + 1, 0, 1},
                           {3, 0, 1, &in}})
    EXPECT_TRUE(fails(histogram_result(in, bins).error(), StatusCode::kInvalidArgument));
}

template <class T>
std::vector<T> values_of(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

TEST(LineHelpers, GiveNewArrays) {
  const std::int32_t numbers[] = {3, 1, 0, 1};
  const bool kept[] = {true, true, false, true};
  const double edges[] = {0, 1, 9};
  const View x = view(numbers, {4});
  const View mask = view(kept, {4});
  const View two_bins = view(edges, {3});
  using Counts = std::vector<std::int64_t>;
  EXPECT_EQ(values_of<double>(moving(WindowOp::kMin, x, 2, 0, {.min_count = 1}, mask)),
            (std::vector{3.0, 1.0, 1.0, 1.0}));
  EXPECT_EQ(values_of<std::int64_t>(scan(ScanOp::kProd, x, 0, {}, mask)), (Counts{3, 3, 3, 3}));
  EXPECT_EQ(values_of<double>(pair_statistic(PairOp::kLinearFit, x, x)), (std::vector{1.0, 0.0}));
  EXPECT_EQ(values_of<std::int64_t>(histogram(x, {}, {0}, {}, {.edges = two_bins})),
            (Counts{1, 3}));
  EXPECT_EQ(
      values_of<std::int64_t>(histogram2d(x, x, {2, 0, 4}, {}, {}, {.other_edges = two_bins})),
      (Counts{1, 2, 0, 1}));
  EXPECT_EQ(values_of<double>(bincount(x, 3, {}, {.weights = x})), (std::vector{0.0, 2.0, 0.0}));
}

}  // namespace
}  // namespace tenfold::test
