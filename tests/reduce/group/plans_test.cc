// Several plans of group_reduce that run together.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

constexpr std::int64_t kGroups = 7;

class GroupPlansTest : public testing::TestWithParam<std::int64_t> {
 protected:
  GroupPlansTest() {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = static_cast<double>(i * 37 % 101);
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      labels_[i] = static_cast<std::int32_t>(i * i % 11 % (kGroups + 1)) - 1;
    }
  }

  GroupPlan planned(Op op, const Layout& in) const {
    const Layout labels(DType::kInt32, {rows_});
    return *plan_group_reduce(op, in, labels, Layout(DType::kFloat64, {kGroups, width_}), kGroups,
                              {0});
  }

  Status run(const std::vector<GroupPlan>& plans, const std::vector<Output>& outs) const {
    const GroupPlans together(plans);
    std::vector<std::byte> workspace(together.workspace_bytes());
    const View in = view(values_.data(), {rows_, width_});
    return together.run({.in = in, .labels = labels_.data(), .outs = outs}, workspace);
  }

  std::int64_t rows_ = 900;
  std::int64_t width_ = GetParam();
  Layout in_{DType::kFloat64, {rows_, width_}};
  std::vector<double> values_ = std::vector<double>(static_cast<std::size_t>(rows_ * width_));
  std::vector<std::int32_t> labels_ = std::vector<std::int32_t>(static_cast<std::size_t>(rows_));
  std::vector<double> sums_ = std::vector<double>(static_cast<std::size_t>(kGroups * width_));
  std::vector<double> squares_ = sums_;
};

TEST_P(GroupPlansTest, EachGivesItsOwnResult) {
  std::vector<double> sums = sums_;
  std::vector<double> squares = sums_;
  const auto width = static_cast<std::size_t>(width_);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (labels_[i / width] < 0) continue;
    const std::size_t at = static_cast<std::size_t>(labels_[i / width]) * width + i % width;
    sums[at] += values_[i];
    squares[at] += values_[i] * values_[i];
  }
  const std::vector plans = {planned(Op::kSum, in_), planned(Op::kSumSquares, in_)};
  ASSERT_TRUE(run(plans, {sums_.data(), squares_.data()}).ok());
  EXPECT_EQ(sums_, sums);
  EXPECT_EQ(squares_, squares);
}

TEST_P(GroupPlansTest, RefusesPlansThatDoNotBelongTogether) {
  const GroupPlan sum = planned(Op::kSum, in_);
  const GroupPlan other = planned(Op::kSum, Layout(DType::kInt64, {rows_, width_}));
  EXPECT_FALSE(run({sum, other}, {sums_.data(), squares_.data()}).ok());
  EXPECT_FALSE(run({sum, sum}, {sums_.data()}).ok());
}

// Narrow rows are not sorted, and wide ones are.
INSTANTIATE_TEST_SUITE_P(Widths, GroupPlansTest, testing::Values(1, 300));

}  // namespace
}  // namespace tenfold::test
