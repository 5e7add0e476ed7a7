// The calls with the largest frames, in C and through the one-line helpers.
#include "support/harness/small_stack.h"

#include <deque>

#include "capi/support.h"

namespace tenfold::test::c {
namespace {

class SmallStack : public testing::Test {
 protected:
  const Both in_{Layout(DType::kFloat16, {300, 700})};
  const Both labels_{Layout(DType::kInt8, {300})};  // all 64
  const std::int64_t axis_ = 0;
  const std::vector<tenfold_op> ops_ = std::vector<tenfold_op>(kMaxStats, TENFOLD_NANVAR);
};

TEST_F(SmallStack, HoldsTheMostStatsInC) {
  const Plan plan = new_plan();
  std::vector<tenfold_view> outs(kMaxStats);
  std::deque<Both> results;
  on_a_small_stack([&] {
    EXPECT_C_OK(tenfold_stats_results(ops_.data(), 32, &in_.c, &axis_, 1, nullptr, outs.data()));
    for (tenfold_view& out : outs) out = results.emplace_back(out).c;
    EXPECT_C_OK(
        tenfold_plan_stats(plan.get(), ops_.data(), 32, &in_.c, outs.data(), &axis_, 1, nullptr));
    std::vector<std::byte> workspace(tenfold_plan_workspace_bytes(plan.get()));
    auto args = sized<tenfold_args>({.in = &in_.c, .out = outs.data()});
    args.out_count = 32;
    args.workspace = workspace.data();
    args.workspace_bytes = workspace.size();
    EXPECT_C_OK(tenfold_run(plan.get(), &args));
  });
  EXPECT_EQ(std::ranges::count(results.back().bytes, 0), 1400);
}

TEST_F(SmallStack, HoldsAnAccumulatorWithGroupsAndAMaskInC) {
  const auto exact = sized<tenfold_group_options>({.exact = 1});
  const auto how = sized<tenfold_update_options>({.where = &labels_.c, .labels = &labels_.c});
  const Both in(Layout(DType::kFloat16, {300, 300}));
  const Both out(Layout(DType::kFloat16, {65, 300}));
  on_a_small_stack([&] {
    tenfold_accumulator* total = nullptr;
    EXPECT_C_OK(tenfold_accumulator_create_grouped(&total, TENFOLD_MEAN, 65, &axis_, 1, &exact));
    EXPECT_C_OK(tenfold_accumulator_update(total, &in.c, &how));
    EXPECT_C_OK(tenfold_accumulator_result_into(total, 0, &out.c));
    tenfold_accumulator_destroy(total);
  });
  EXPECT_TRUE(std::equal(out.bytes.end() - 600, out.bytes.end(), in.bytes.begin()));
}

TEST_F(SmallStack, HoldsTheHelpers) {
  const View in = {in_.c.data, in_.layout};
  const View labels = {labels_.c.data, labels_.layout};
  on_a_small_stack([&] {
    EXPECT_EQ(stats({Op::kVar, Op::kMean}, in, {0}, {.exact = true}).size(), 2);
    EXPECT_EQ(group_reduce(Op::kNanVar, in, labels, 65).shape()[0], 65);
    EXPECT_EQ(take_gradient(in, labels, 65, 0).shape()[0], 65);
    Accumulator total({Op::kSum, Op::kArgMax}, {0}, {.exact = true});
    total.update(in);
    const Array places = total.result(1);
    EXPECT_EQ(places.values<std::int64_t>()[699], 0);
  });
}

}  // namespace
}  // namespace tenfold::test::c
