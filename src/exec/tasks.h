// Hands one flat range of tasks to an executor.
#pragma once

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

}  // namespace tenfold::exec
