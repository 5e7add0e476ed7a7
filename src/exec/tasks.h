// Hands one flat range of tasks to an executor.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/float_mode.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

// Work that is not worth sharing never reaches the executor.
template <class Task>
void run_tasks(const Executor& executor, bool parallel, std::int64_t count, const Task& task) {
  if (parallel && count > 1) {
    const auto shielded = [&](std::int64_t index) {
      const runtime::DefaultFloatMode mode;
      task(index);
    };
    executor.run(count, TaskRef(shielded));
    return;
  }
  const runtime::DefaultFloatMode mode;
  for (std::int64_t index = 0; index < count; ++index) task(index);
}

// Once a task has returned false, those that have not begun are skipped. Says whether none did.
template <class Task>
bool run_tasks_while_true(const Executor& executor, bool parallel, std::int64_t count,
                          const Task& task) {
  std::atomic<bool> going = true;
  run_tasks(executor, parallel, count, [&](std::int64_t index) {
    if (going.load(std::memory_order_relaxed) && !task(index)) {
      going.store(false, std::memory_order_relaxed);
    }
  });
  return going.load(std::memory_order_relaxed);
}

}  // namespace tenfold::exec
