// Each method of group_reduce. The cases are sized for the thresholds in reduce/group/plan.cc and
// index/plan_parts.h; when those move, these must follow.
#include "support/harness/harness.h"
#include "support/reduce/dealer.h"
#include "support/reduce/groups.h"

namespace tenfold::test {
namespace {

using enum Op;

Layout f32(Dims shape) { return {kFloat32, shape}; }
Layout f64(Dims shape) { return {kFloat64, shape}; }

// These take records only in more than 4096 groups.
bool is_variance(Op op) { return op == kVar || op == kStd || op == kNanVar || op == kNanStd; }

bool has_records(const Reduction& reduction) {
  return reduction.op != kLogSumExp && !reduction.options.exact;
}

class GroupMethods : public testing::Test {
 protected:
  AssertionResult shared(const Reduction& reduction, const Groups& groups) {
    Job job = group_job(reduction, groups, random_);
    job.must_share = true;
    return passes(job);
  }

  void check_each(std::initializer_list<std::pair<const char*, Groups>> cases, int emulated_step) {
    int number = 0;
    for (const auto& [name, groups] : cases) {
      if (number++ % sweep_size(1, emulated_step) != 0) continue;
      EXPECT_TRUE(shared(reduction_named(name), groups));
    }
  }

  static Hand each_reduction(int emulated_step) {
    Hand hand;
    const auto step = static_cast<std::size_t>(sweep_size(1, emulated_step));
    for (std::size_t i = 0; i < reductions().size(); i += step) hand.push_back(reductions()[i]);
    return hand;
  }

  Random random_;
};

// GroupReduce.EveryTypeAndReduction takes the other reductions through records.
TEST_F(GroupMethods, RecordsOfVariancesOfEveryType) {
  for (const DType dtype : all_types()) {
    for (const Reduction& reduction : reductions_of(dtype)) {
      if (!is_variance(reduction.op) || !random_.one_in(sweep_size(1, 8))) continue;
      for (const bool weights : {false, true}) {
        // Narrow labels crowd the members into the first groups.
        Groups groups = {Layout(dtype, {is_complex(dtype) ? 12001 : 1501}), {0}, 4097};
        groups.run = random_.one_in(4) ? 40 : 1;
        groups.label_type = kInt8;
        groups.weights = weights;
        groups.fill = true;
        ASSERT_TRUE(passes(group_job(reduction, groups, random_)));
      }
    }
  }
}

// Threads share out the groups. A fill value makes the records count their members.
TEST_F(GroupMethods, RecordsInOnePart) {
  for (const Reduction& reduction : each_reduction(9)) {
    if (!has_records(reduction)) continue;
    const std::int64_t kept = random_.between(2, 4);
    Groups groups = {f64({6201, kept}), {0}, 37, random_.one_in(2) ? 40 : 1};
    if (is_variance(reduction.op)) groups = {f64({20001, 2}), {0}, 4097, groups.run};
    groups.weights = random_.one_in(2);
    if (random_.one_in(2)) groups.fill = true;
    EXPECT_TRUE(shared(reduction, groups));
  }
}

// Each reduction has its own way to merge.
TEST_F(GroupMethods, RecordsInSeveralParts) {
  for (const Reduction& reduction : each_reduction(12)) {
    if (!has_records(reduction)) continue;
    Groups groups = {f64({33001}), {0}, 300, random_.one_in(2) ? 40 : 1};
    if (is_variance(reduction.op)) groups = {f64({66001}), {0}, 4097, groups.run};
    groups.weights = random_.one_in(2);
    EXPECT_TRUE(shared(reduction, groups));
  }
  check_each({{"argmax_last", {f64({27001, 4}), {0}, 7}},
              {"prod", {Layout(kInt64, {17001, 3}), {0}, 900}},
              {"nanmean", {swapped(f32({211, 157, 2})), {1, 0}, 50, 40}}},
             3);
}

TEST_F(GroupMethods, RecordsBeyondTheCache) {
  check_each({{"sum", {f64({20001}), {0}, 20001}},
              {"nanargmax_last", {f32({30001}), {0}, 20001, 30}},
              {"nanvar", {f64({30001}), {0}, 9001}},
              {"mean", {.in = f32({20001, 3}), .axes = {0}, .count = 5001, .weights = true}},
              {"argmin", {f64({90001}), {0}, 17001}}},  // in two parts
             5);
}

// With axis 0 kept or more than four columns, there are no records.
TEST_F(GroupMethods, SortedBlockByBlock) {
  const Groups forms[] = {{f64({1, 131101}), {1}, 7},
                          {f32({1, 131101}), {1}, 250, 40, kInt16},
                          {.in = f64({1, 131101}), .axes = {1}, .count = 100, .weights = true}};
  std::size_t form = 0;
  for (const Reduction& reduction : each_reduction(18)) {
    EXPECT_TRUE(shared(reduction, forms[form++ % 3]));
  }
  if (sweep_size(1, 0) == 0) return;
  check_each({{"nanargmin_last", {f64({2, 131101}), {1}, 50}},
              {"sum_exact", {f64({52501, 5}), {0}, 3}},
              {"argmax", {f64({2, 8001, 33}), {1}, 5}},
              {"sum", {f32({1, 307301}), {1}, 600}}},  // more groups than a tile holds
             1);
}

// From 64 outer rows, several tasks each sort the same blocks. The rows overlap, to stay small.
TEST_F(GroupMethods, SortedBlockByBlockInManyRows) {
  if (sweep_size(1, 0) == 0) GTEST_SKIP() << "too slow to emulate";
  constexpr std::int64_t kRows = 65;
  constexpr std::int64_t kLabels = 131101;
  const Layout row(kUInt8, {1, kLabels});
  Job job = group_job(reduction_named("sum"), {row, {1}, 3, 1, kUInt8}, random_);
  job.inputs[0] = Tensor(with_strides(row, {kRows, kLabels}, {1, 1}));
  for (std::byte& byte : job.inputs[0].memory()) byte = static_cast<std::byte>(random_.bits());
  job.out = Layout(job.out.dtype(), {kRows, 3});
  job.judge = [](const Job& self, const Tensor& out) -> std::string {
    const auto* values = static_cast<const std::uint8_t*>(self.inputs[0].view().data);
    const auto* labels = static_cast<const std::uint8_t*>(self.inputs[1].view().data);
    Numbers expected;
    for (std::int64_t r = 0; r < kRows; ++r) {
      std::int64_t sums[3] = {};
      for (std::int64_t i = 0; i < kLabels; ++i) sums[labels[i]] += values[r + i];
      for (const std::int64_t sum : sums) expected.emplace_back(Int128{sum});
    }
    return holds(out, expected).message();
  };
  EXPECT_TRUE(passes(job));
}

TEST_F(GroupMethods, SortedAsAWhole) {
  for (const Reduction& reduction : each_reduction(9)) {
    // About half of the groups are short.
    Groups groups = {f64({1, 12001}), {1}, 700};
    groups.weights = random_.one_in(2);
    EXPECT_TRUE(shared(reduction, groups));
  }
  check_each({{"sum", {f64({9001}), {0}, 70001}},  // too many groups for records
              {"nanargmax_last", {f32({1, 120001}), {1}, 5000, 30}},
              {"var", {f64({1, 120001}), {1}, 30000}},
              {"sum", {f64({2001, 70}), {0}, 40}},
              {"argmin", {Layout(kInt64, {7, 20001}), {1}, 3}},
              {"nanmean", {f64({9, 15001}), {0}, 2}}},
             3);
}

// These read their slabs ahead, and must stay inside them.
TEST_F(GroupMethods, SortedWithSlabsInEitherDirection) {
  const Layout rows = f64({16, 2001});
  check_each({{"sum", {reversed(rows, 1), {1}, 3}},
              {"argmax", {rows, {1}, 3}},
              {"min", {reversed(reversed(rows, 0), 1), {1}, 3}},
              {"sum", {reversed(spaced(Layout(kInt8, {96, 2001}), 2), 1), {1}, 3}},
              {"mean", {reversed(f32({24, 801, 3}), 1), {1}, 3}},
              {"max", {reversed(f32({24, 801, 3}), 2), {1}, 3}}},
             3);
}

}  // namespace
}  // namespace tenfold::test
