// The counts that a masked mean gives beside its results.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <vector>

#include "tenfold/tenfold.h"

namespace tenfold {
namespace {

// Row i has its first i elements marked.
template <std::int64_t kSide>
void check_counts() {
  const std::vector<float> values(kSide * kSide, 3);
  std::vector<std::uint8_t> marks(values.size());
  for (std::size_t i = 0; i < marks.size(); ++i) marks[i] = i % kSide < i / kSide ? 1 : 0;
  const Layout in(DType::kFloat32, {kSide, kSide});
  const Layout mask(DType::kUInt8, {kSide, kSide});
  const Layout counted(DType::kInt32, {kSide});
  for (const bool inverted : {false, true}) {
    for (const std::int64_t axis : {0, 1}) {
      const auto plan = plan_reduce(Op::kMean, in, Layout(DType::kFloat32, {kSide}), {axis},
                                    {.where = &mask, .invert_where = inverted, .counts = &counted});
      ASSERT_TRUE(plan);
      std::vector<std::byte> workspace(plan->workspace_bytes());
      std::array<float, kSide> means;
      std::array<std::int32_t, kSide> counts;
      ReduceArgs args = {.in = values.data(), .out = means.data(), .where = marks.data()};
      EXPECT_FALSE(plan->run(args, workspace).ok());
      args.counts = means.data();
      EXPECT_EQ(plan->run(args, workspace).code(), StatusCode::kOverlap);
      args.counts = counts.data();
      ASSERT_TRUE(plan->run(args, workspace).ok());
      for (std::size_t i = 0; i < kSide; ++i) {
        const auto marked = static_cast<std::int64_t>(axis == 1 ? i : kSide - 1 - i);
        EXPECT_EQ(counts[i], inverted ? kSide - marked : marked);
        EXPECT_EQ(means[i] == 3, counts[i] > 0);
      }
    }
  }
}

TEST(ReduceCounts, SayHowManyElementsEachMeanHas) {
  check_counts<70>();
  check_counts<301>();  // so long that the mean's own kernels count
}

TEST(ReduceCounts, WrapInANarrowTypeAsOtherIntegersDo) {
  const std::vector<float> values(300, 3);
  const std::vector<std::uint8_t> marks(300, 1);
  const Layout mask(DType::kBool, {300});
  const Layout counted(DType::kUInt8, {});
  const auto plan =
      plan_reduce(Op::kMean, Layout(DType::kFloat32, {300}), Layout(DType::kFloat32, {}), {0},
                  {.where = &mask, .counts = &counted});
  ASSERT_TRUE(plan);
  std::vector<std::byte> workspace(plan->workspace_bytes());
  float mean = 0;
  std::uint8_t count = 0;
  ReduceArgs args = {.in = values.data(), .out = &mean, .where = marks.data()};
  args.counts = &count;
  ASSERT_TRUE(plan->run(args, workspace).ok());
  EXPECT_EQ(count, 300 % 256);
}

TEST(ReduceCounts, AreOnlyForAMeanWithAMask) {
  const Layout in(DType::kFloat32, {4});
  const Layout mask(DType::kBool, {4});
  const Layout one(DType::kFloat32, {});
  EXPECT_FALSE(plan_reduce(Op::kMean, in, one, {0}, {.counts = &one}));
  EXPECT_FALSE(plan_reduce(Op::kSum, in, one, {0}, {.where = &mask, .counts = &one}));
  EXPECT_FALSE(plan_stats({Op::kMean}, in, {&one, 1}, {0}, {.where = &mask, .counts = &one}));
}

}  // namespace
}  // namespace tenfold
