// Windows, scans, pairs and histograms, on every instruction set and against guard pages.
#include "support/lines.h"

#include <numeric>

#include "support/harness/harness.h"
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
