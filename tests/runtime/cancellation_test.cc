// An executor may cancel a call at any moment.
#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include "support/harness/cancels_after.h"
#include "support/harness/every_plan.h"
#include "support/harness/harness.h"
#include "support/index/scatters.h"
#include "support/reduce/dealer.h"
#include "support/reduce/groups.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using enum Op;
using enum StatusCode;

constexpr int kThreads = 3;

Layout f64(Dims shape) { return {kFloat64, shape}; }
Layout i64(Dims shape) { return {kInt64, shape}; }

// From the first ask of a whole run to its last.
std::set<std::int64_t> moments_among(std::int64_t asks) {
  const int steps = sweep_size(8, 2);
  std::set<std::int64_t> moments = {1, std::max<std::int64_t>(asks - 2, 0)};
  for (int step = 0; step <= steps; ++step) moments.insert((asks - 1) * step / steps);
  return moments;
}

void check_at_every_moment(const Job& job) {
  SCOPED_TRACE(job.name);
  start_pool(kThreads);
  const Tensor whole(job.out);
  const CancelsAfter patient(CancelsAfter::kNever);
  ASSERT_TRUE(succeeds(job.run_once(whole, {Guard::kEnd, patient})));

  // A scatter in place, with no index to check, begins to write at once.
  const bool scatters = job.start || job.name.starts_with("take_gradient");
  if (scatters && patient.asks() == 0) return;

  for (const std::int64_t moment : moments_among(patient.asks())) {
    for (const int threads : {1, kThreads}) {
      SCOPED_TRACE(testing::Message() << "after " << moment << " asks, on " << threads);
      const Tensor out(job.out);
      // The workspace is full of garbage, which a step must not take for a skipped one's results.
      const Status status = job.run_once(out, {Guard::kStart, CancelsAfter(moment, threads)});
      EXPECT_TRUE(out.gaps_untouched());
      if (status.ok() && moment > 0) {
        EXPECT_TRUE(same_bits(out, whole));
        continue;
      }
      EXPECT_TRUE(fails(status, kCancelled, {"cancelled"}));
      EXPECT_TRUE(!job.start || std::ranges::equal(out.memory(), job.start->memory()));
    }
  }
}

TEST(Cancellation, EveryKindOfPlan) {
  for (const Job& job : jobs_of_every_kind()) check_at_every_moment(job);
}

// The sizes are those of Scatter.EachMethodAtSize.
TEST(Cancellation, EachMethodOfScatters) {
  Random random;
  const auto check = [&](ScatterOp op, const Layout& target, std::int64_t count) {
    const Lookup lookup = {kRows, target, i64({count})};
    check_at_every_moment(scatter_job(op, lookup, random, {.include_self = false}));
  };
  check(ScatterOp::kAssign, i64({4}), 100003);               // in place, in one task
  check(ScatterOp::kSum, f64({70001}), 70001);               // in place, in shares
  check(ScatterOp::kSum, f64({37}), 150001);                 // tables
  check(ScatterOp::kProd, Layout(kBFloat16, {300}), 50001);  // sorted
  check(ScatterOp::kProd, swapped(f64({40001})), 50001);     // sorted by several digits
  check_at_every_moment(
      gradient_job({kRows, Layout(kFloat16, {500, 67}), i64({1501})}, true, random));
  check_at_every_moment(
      sparse_gradient_job({kRows, f64({1}), i64({40001})}, 1L << 40, kInt64, random));
}

// An arg form fails on a group without members, which a run that was cut short must not report.
TEST(Cancellation, EachMethodOfGroups) {
  Random random;
  for (const Groups& groups : {Groups{f64({33001}), {0}, 30},      // records
                               Groups{f64({1, 131101}), {1}, 7},   // block by block
                               Groups{f64({1, 40001}), {1}, 700},  // sorted as a whole
                               Groups{f64({2001, 70}), {0}, 4}}) {
    check_at_every_moment(group_job(reduction_named("argmax"), groups, random));
  }
}

// All of its elements are one zero.
View vast(DType dtype, Dims shape) {
  static constexpr std::int64_t kZero = 0;
  return {&kZero, broadcast(Layout(dtype, {}), shape)};
}

// These runs have far fewer tasks than the executor bears asks, so only a task that asks from
// within can be cancelled. One that went on would take hours.
TEST(Cancellation, ALongTaskStops) {
  constexpr std::int64_t kLong = 1L << 42;
  const auto stops = [](const auto& plan, const auto& args) {
    return fails(run_plan(plan, args, CancelsAfter(300)), kCancelled);
  };
  const Tensor one(f64({1}));
  const View row = vast(kFloat64, {1, kLong});
  for (const Op op : {kProd, kSum, kNanMax}) {
    EXPECT_TRUE(stops(plan_reduce(op, row.layout, one.layout(), {1}), ReduceArgs{row, one.view()}));
  }
  EXPECT_TRUE(stops(plan_sum_product(row.layout, row.layout, one.layout(), {1}),
                    SumProductArgs{row, row, one.view()}));

  const Tensor cell(f64({1, 1}));
  const View table = vast(kFloat64, {1, 1});
  const View bag = vast(kInt64, {1, kLong});
  EXPECT_TRUE(stops(plan_embedding_bag(kSum, table.layout, bag.layout, cell.layout()),
                    EmbeddingBagArgs{table, bag, cell.view()}));

  const View zeros = vast(kInt64, {kLong});
  const View values = vast(kFloat64, {kLong});
  EXPECT_TRUE(
      stops(plan_scatter_reduce(ScatterOp::kSum, one.layout(), zeros.layout, values.layout, 0),
            ScatterArgs{one.view(), zeros, values}));
  EXPECT_TRUE(stops(plan_group_reduce(kSum, row.layout, zeros.layout, cell.layout(), 1, {1}),
                    GroupArgs{row, zeros, cell.view()}));

  // As long as a part of records gets.
  const View labels = vast(kInt64, {1 << 27});
  const View factors = vast(kFloat64, {1 << 27});
  EXPECT_TRUE(stops(plan_group_reduce(kProd, factors.layout, labels.layout, one.layout(), 1, {0}),
                    GroupArgs{factors, labels, one.view()}));
}

// Python learns of Ctrl-C only on the calling thread, which may have run out of tasks.
TEST(Cancellation, ThePoolsCallerAsksWhileItWaits) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(60);
  const auto caller = std::this_thread::get_id();
  const CancelsAfter executor(CancelsAfter::kNever, 2);
  std::atomic<int> begun = 0;
  const auto task = [&](std::int64_t) {
    const bool is_worker = std::this_thread::get_id() != caller;
    ++begun;
    while ((begun < 2 || (is_worker && executor.asks() < 3)) && Clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  executor.run(2, TaskRef(task));
  EXPECT_GE(executor.asks(), 3);
}

// Only a first piece, or one of 16 MiB, can be cancelled. Others must finish.
TEST(Cancellation, AnUpdateChangesNothingOrIsWhole) {
  constexpr std::int64_t kLength = 1 << 14;
  Random random;
  const Tensor row = random_tensor(f64({kLength}), Values::kGeneral, random);
  const Tensor labels(i64({kLength}), {0, 2, 1, -1, 2});
  const View large = {row.view().data, broadcast(row.layout(), {128, kLength})};
  const View small = {large.data, cropped(large.layout, {128, 2000})};
  const View few_labels = {labels.view().data, i64({2000})};

  const auto check = [&](Accumulator& held, const View& piece, const UpdateOptions& options) {
    const auto before = held.serialize();
    Accumulator whole = held;
    const CancelsAfter patient(CancelsAfter::kNever);
    whole.update(piece, options, patient);
    const auto expected = whole.result();
    int cancelled = 0;
    for (const std::int64_t moment : {std::int64_t{0}, patient.asks() / 2, patient.asks() - 1}) {
      Accumulator trial = held;
      const CancelsAfter executor(moment, moment % 2 == 0 ? 1 : kThreads);
      const Status status = thrown_by([&] { trial.update(piece, options, executor); });
      if (status.ok()) {
        const auto result = trial.result();
        EXPECT_TRUE(std::ranges::equal(result.values<double>(), expected.values<double>()));
        continue;
      }
      ++cancelled;
      EXPECT_TRUE(fails(status, kCancelled));
      EXPECT_TRUE(trial.serialize() == before);
    }
    held = whole;
    return cancelled;
  };
  Accumulator plain({kSum, kArgMax}, {1});
  Accumulator grouped = Accumulator::by_group(kSum, 3, {1});
  for (const bool is_first : {true, false}) {
    EXPECT_EQ(check(plain, small, {}) > 0, is_first);
    EXPECT_EQ(check(grouped, small, {.labels = few_labels}) > 0, is_first);
  }
  EXPECT_GE(check(plain, large, {}), 2);
  EXPECT_GE(check(grouped, large, {.labels = labels.view()}), 2);
}

}  // namespace
}  // namespace tenfold::test
