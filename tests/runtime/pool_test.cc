// The default pool, and the process-wide settings.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "engine/dispatch.h"
#include "support/harness/allocations.h"
#include "tenfold/tenfold.h"

namespace tenfold {
namespace {

// Turns a hang into a failure; far longer than any run needs.
constexpr unsigned kPatienceSeconds = 60;

bool runs_each_task_once(const Executor& executor, std::int64_t count) {
  std::vector<std::atomic<int>> runs(static_cast<std::size_t>(count));
  const auto task = [&](std::int64_t i) { ++runs.at(static_cast<std::size_t>(i)); };
  executor.run(count, TaskRef(task));
  return std::ranges::all_of(runs, [](const std::atomic<int>& n) { return n == 1; });
}

// Each task waits for all the others, which only separate threads can do.
bool runs_tasks_side_by_side(int threads) {
  std::mutex mutex;
  std::condition_variable arrival;
  int waiting = 0;
  bool met = true;
  const auto task = [&](std::int64_t) {
    std::unique_lock lock(mutex);
    ++waiting;
    arrival.notify_all();
    const auto all_here = [&] { return waiting == threads || !met; };
    if (!arrival.wait_for(lock, std::chrono::seconds(kPatienceSeconds), all_here)) met = false;
  };
  PoolExecutor(threads).run(threads, TaskRef(task));
  return met;
}

bool sums_correctly() {
  const std::vector<float> ones(1 << 19, 1);
  const Layout in(DType::kFloat32, {1 << 19});
  const auto plan = plan_reduce(Op::kSum, in, Layout(), {0});
  std::vector<std::byte> workspace(plan->workspace_bytes());
  float total = 0;
  return plan->run({ones.data(), &total}, workspace, PoolExecutor(4)).ok() && total == 1 << 19;
}

TEST(Pool, RunsEachTaskOnce) {
  for (int threads = 1; threads <= 8; ++threads) {
    EXPECT_EQ(PoolExecutor(threads).concurrency(), threads);
    for (const std::int64_t count : {0, 1, 2, 3, 7, 8, 9, 100, 10007}) {
      EXPECT_TRUE(runs_each_task_once(PoolExecutor(threads), count)) << threads << ", " << count;
    }
  }
}

TEST(Pool, SurvivesManyShortCallsOfChangingWidth) {
  for (int call = 0; call < 2000; ++call) {
    ASSERT_TRUE(runs_each_task_once(PoolExecutor(1 + call % 5), call % 11)) << call;
  }
}

TEST(Pool, WakesItsThreadsAfterTheySleep) {
  EXPECT_TRUE(runs_tasks_side_by_side(3));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_TRUE(runs_tasks_side_by_side(3));
}

TEST(Pool, UsesNoMoreThreadsThanAskedFor) {
  ASSERT_TRUE(runs_each_task_once(PoolExecutor(8), 64));
  for (const int threads : {1, 2, 3}) {
    std::mutex mutex;
    std::set<std::thread::id> seen = {std::this_thread::get_id()};
    const auto task = [&](std::int64_t) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      const std::scoped_lock lock(mutex);
      seen.insert(std::this_thread::get_id());
    };
    PoolExecutor(threads).run(100, TaskRef(task));
    EXPECT_LE(std::ssize(seen), threads);
  }
}

TEST(Pool, ServesConcurrentCallers) {
  std::vector<std::thread> callers;
  callers.reserve(8);
  for (int caller = 0; caller < 8; ++caller) {
    callers.emplace_back([caller] {
      for (int call = 0; call < 100; ++call) {
        EXPECT_TRUE(runs_each_task_once(PoolExecutor(1 + caller), call));
      }
      EXPECT_TRUE(sums_correctly());
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST(Pool, AllowsACallFromInsideATask) {
  std::atomic<int> right = 0;
  const auto task = [&](std::int64_t) {
    if (runs_each_task_once(PoolExecutor(4), 50) && sums_correctly()) ++right;
  };
  PoolExecutor(4).run(8, TaskRef(task));
  EXPECT_EQ(right, 8);
}

bool holds_in_a_child(bool (*work)()) {
  std::fflush(nullptr);  // or a child that exits would print it again
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatienceSeconds);
    _exit(work() ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool child_can_use_the_pool() {
  return holds_in_a_child([] { return sums_correctly() && runs_tasks_side_by_side(2); });
}

// A sanitizer's allocator may stay locked in a child, so no thread may be starting at the fork.
bool workers_have_started() { return runs_tasks_side_by_side(4); }

TEST(Fork, ParentAndChildBothKeepWorking) {
  ASSERT_TRUE(workers_have_started());
  ASSERT_TRUE(sums_correctly());
  EXPECT_TRUE(child_can_use_the_pool());
  EXPECT_TRUE(sums_correctly());
}

TEST(Fork, WhileAnotherThreadUsesThePool) {
  ASSERT_TRUE(workers_have_started());
  std::atomic<bool> busy = false;
  std::atomic<bool> done = false;
  std::thread other([&] {
    const auto nothing = [](std::int64_t) {};
    while (!done) {
      PoolExecutor(3).run(16, TaskRef(nothing));
      busy = true;
    }
  });
  while (!busy) std::this_thread::yield();
  for (int round = 0; round < 5 && !HasFailure(); ++round) EXPECT_TRUE(child_can_use_the_pool());
  done = true;
  other.join();
}

TEST(Fork, AChildWithNoMemoryForThePoolWorksAlone) {
  ASSERT_TRUE(workers_have_started());
  EXPECT_TRUE(holds_in_a_child([] {
    std::atomic<int> runs = 0;
    const auto task = [&](std::int64_t) { ++runs; };
    // First the pool itself is refused, and then its first worker.
    for (const int granted : {0, 1}) {
      test::refuse_new_after(granted);
      PoolExecutor(4).run(10, TaskRef(task));
      if (!test::grant_every_new()) return false;
    }
    return runs == 20 && runs_tasks_side_by_side(4);
  }));
}

TEST(Fork, AChildMayExitWhileWorkersRun) {
  ASSERT_TRUE(workers_have_started());
  EXPECT_TRUE(holds_in_a_child([] {
    static std::atomic<int> sums = 0;
    std::thread([] {
      while (sums_correctly()) ++sums;
      _exit(1);
    }).detach();
    while (sums < 3) std::this_thread::yield();
    std::exit(0);
    return false;
  }));
}

TEST(Settings, TheDefaultThreadCountCanBeChanged) {
  const int before = get_num_threads();
  EXPECT_GE(before, 1);
  EXPECT_TRUE(set_num_threads(5).ok());
  EXPECT_EQ(PoolExecutor().concurrency(), 5);
  EXPECT_EQ(set_num_threads(-1).code(), StatusCode::kInvalidArgument);
  EXPECT_EQ(get_num_threads(), 5);
  EXPECT_TRUE(set_num_threads(before).ok());
}

TEST(Settings, OnlyAnAvailableInstructionSetCanBeChosen) {
  const auto before = active_isa();
  ASSERT_TRUE(before) << before.error().message();
  for (const char* isa : available_isas()) {
    EXPECT_TRUE(cpu::use_isa(isa));
    EXPECT_FALSE(cpu::use_isa("abacus"));
    EXPECT_STREQ(*active_isa(), isa);
  }
  EXPECT_TRUE(cpu::use_isa(*before));
}

}  // namespace
}  // namespace tenfold
