// Hands one flat range of tasks to an executor.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "engine/cut.h"
#include "engine/tuning.h"
#include "runtime/float_mode.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

template <class Task>
void share_tasks(const Executor& executor, std::int64_t count, const Task& task) {
  const auto shielded = [&](std::int64_t index) {
    const runtime::DefaultFloatMode mode;
    task(index);
  };
  executor.run(count, TaskRef(shielded));
}

// Work that is not worth sharing never reaches the executor.
template <class Task>
void run_tasks(const Executor& executor, bool parallel, std::int64_t count, const Task& task) {
  if (parallel && count > 1) return share_tasks(executor, count, task);
  const runtime::DefaultFloatMode mode;
  for (std::int64_t index = 0; index < count; ++index) task(index);
}

// Once a task has returned false, or the executor is cancelled, those that have not begun are
// skipped. Says whether neither happened.
template <class Task>
bool run_tasks_while_true(const Executor& executor, bool parallel, std::int64_t count,
                          const Task& task) {
  if (!parallel || count <= 1) {
    const runtime::DefaultFloatMode mode;
    for (std::int64_t index = 0; index < count; ++index) {
      if (executor.cancelled() || !task(index)) return false;
    }
    return true;
  }
  // In batches, or merely skipping billions of tasks would take seconds.
  constexpr std::int64_t kMostBatches = 1 << 16;
  const std::int64_t batch = (count + kMostBatches - 1) / kMostBatches;
  std::atomic<bool> going = true;
  share_tasks(executor, ceil_div(count, batch), [&](std::int64_t number) {
    const std::int64_t end = std::min(count, (number + 1) * batch);
    for (std::int64_t i = number * batch; i < end && going.load(std::memory_order_relaxed); ++i) {
      if (executor.cancelled() || !task(i)) going.store(false, std::memory_order_relaxed);
    }
  });
  return going.load(std::memory_order_relaxed);
}

template <class Task>
bool run_tasks_until_cancelled(const Executor& executor, bool parallel, std::int64_t count,
                               const Task& task) {
  return run_tasks_while_true(executor, parallel, count, [&](std::int64_t index) {
    task(index);
    return true;
  });
}

// A simple pass over `count` items: calls use(piece), on at most `most` of them at a time, for as
// long as it returns true.
template <class Use>
bool run_pieces_while_true(const Executor& executor, std::int64_t count, std::int64_t item_bytes,
                           std::int64_t most, const Use& use) {
  const plan::Cut tasks = plan::cut(count, 2 * plan::kTaskBytes / item_bytes);
  return run_tasks_while_true(executor, true, tasks.count, [&](std::int64_t task) {
    for (const plan::Range piece : tasks[task].pieces(most)) {
      if (!use(piece)) return false;
    }
    return true;
  });
}

// For a long task whose turns are too short to ask the executor on each.
class Lookout {
 public:
  Lookout(const Executor& executor, int period)
      : executor_(executor), period_(period), left_(period) {}

  [[nodiscard]] bool sees_cancellation() {
    if (--left_ > 0) return false;
    const bool cancelled = executor_.cancelled();
    left_ = cancelled ? 1 : period_;
    return cancelled;
  }

 private:
  const Executor& executor_;
  int period_;
  int left_;
};

// For work that would lose the caller's data if it stopped halfway.
class Uncancellable final : public Executor {
 public:
  explicit Uncancellable(const Executor& executor) : executor_(executor) {}

  [[nodiscard]] int concurrency() const noexcept override { return executor_.concurrency(); }
  void run(std::int64_t count, TaskRef task) const noexcept override { executor_.run(count, task); }

 private:
  const Executor& executor_;
};

}  // namespace tenfold::exec
