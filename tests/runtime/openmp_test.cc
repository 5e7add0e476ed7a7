// OpenMPExecutor, and calls from inside the caller's own parallel region.
#include "tenfold/openmp.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <thread>

#include "support/harness/every_plan.h"
#include "support/harness/harness.h"

namespace tenfold::test {
namespace {

// Notes where another executor's tasks run. A level counts inactive regions too.
class Watcher final : public Executor {
 public:
  explicit Watcher(const Executor& inner) : inner_(inner) {}

  [[nodiscard]] int concurrency() const noexcept override { return inner_.concurrency(); }
  void run(std::int64_t count, TaskRef task) const noexcept override {
    const auto watched = [&](std::int64_t i) {
      levels_ |= 1U << omp_get_level();
      task(i);
    };
    inner_.run(count, TaskRef(watched));
  }
  [[nodiscard]] bool saw_level(int level) const { return (levels_ >> level & 1U) != 0; }

 private:
  const Executor& inner_;
  mutable std::atomic<unsigned> levels_ = 0;
};

class OpenMP : public testing::Test {
 protected:
  void SetUp() override {
    omp_set_dynamic(0);
    omp_set_max_active_levels(4);
  }

  static Tensor outcome(const Job& job, const Executor& executor, std::span<std::byte> workspace) {
    Tensor out(job.out);
    EXPECT_TRUE(succeeds(job.run_once(out, {Guard::kEnd, executor, workspace}))) << job.name;
    return out;
  }

  static constexpr std::size_t kWorkspaceBytes = 17 << 20;
};

TEST_F(OpenMP, RunsEachTaskOnce) {
  for (const int threads : {0, 1, 3}) {
    EXPECT_EQ(OpenMPExecutor(threads).concurrency(), threads > 0 ? threads : omp_get_max_threads());
    for (const std::int64_t count : {0, 1, 2, 1000}) {
      std::vector<std::atomic<int>> runs(static_cast<std::size_t>(count));
      const auto task = [&](std::int64_t i) { ++runs.at(static_cast<std::size_t>(i)); };
      OpenMPExecutor(threads).run(count, TaskRef(task));
      EXPECT_TRUE(std::ranges::all_of(runs, [](const auto& n) { return n == 1; }));
    }
  }
}

TEST_F(OpenMP, UsesSeveralThreadsOutsideARegion) {
  std::atomic<unsigned> members = 0;
  const auto task = [&](std::int64_t i) {
    members |= 1U << omp_get_thread_num();
    // Or else one quick thread might take every task.
    while (i == 0 && omp_get_num_threads() > 1 && std::has_single_bit(members.load())) {
      std::this_thread::yield();
    }
  };
  OpenMPExecutor(3).run(64, TaskRef(task));
  EXPECT_GT(std::popcount(members.load()), 1);
  EXPECT_LT(members, 1U << 3);
}

TEST_F(OpenMP, StaysOnTheCallingThreadInsideARegion) {
  for (const int team : {1, 3}) {
    std::atomic<int> in_place = 0;
#pragma omp parallel num_threads(team)
    {
      const std::thread::id caller = std::this_thread::get_id();
      const auto task = [&](std::int64_t) {
        in_place += omp_get_level() == 1 && std::this_thread::get_id() == caller;
      };
      for (const int threads : {0, 4}) {
        EXPECT_EQ(OpenMPExecutor(threads).concurrency(), 1);
        OpenMPExecutor(threads).run(50, TaskRef(task));
      }
    }
    EXPECT_EQ(in_place, 100 * team);
  }
}

TEST_F(OpenMP, PlansGiveTheInlineBitsAndOpenNoNestedTeam) {
  const GuardedBuffer workspaces[] = {GuardedBuffer(kWorkspaceBytes),
                                      GuardedBuffer(kWorkspaceBytes)};
  const OpenMPExecutor openmp(2);
  const PoolExecutor pool;
  for (const Job& job : jobs_of_every_kind()) {
    const Tensor expected = outcome(job, InlineExecutor(), workspaces[0].bytes());
    const auto same_with = [&](const Executor& executor) {
      const Tensor out = outcome(job, executor, workspaces[omp_get_thread_num()].bytes());
      return same_bits(out, expected);
    };
    const Watcher outside(openmp);
    EXPECT_TRUE(same_with(outside)) << job.name;
    EXPECT_TRUE(outside.saw_level(1)) << job.name << " was never shared among threads";

    for (const int team : {1, 2}) {
      const Watcher inside(openmp);
#pragma omp parallel num_threads(team)
      {
        EXPECT_TRUE(same_with(inside)) << job.name;
        EXPECT_TRUE(same_with(pool)) << job.name;
      }
      EXPECT_FALSE(inside.saw_level(2)) << job.name;
    }
  }
}

}  // namespace
}  // namespace tenfold::test
