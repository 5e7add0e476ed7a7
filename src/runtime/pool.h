// The process-wide thread pool. It runs one job at a time, with the caller as one of its threads.
#pragma once

#include <cstdint>

#include "tenfold/executor.h"

namespace tenfold::runtime {

// Returns false, having run nothing, if the pool is busy or cannot be set up. Only the caller
// may be able to learn that `executor` is cancelled, so it goes on asking while it waits.
[[nodiscard]] bool try_run_on_pool(int threads, std::int64_t count, TaskRef task,
                                   const Executor& executor) noexcept;

}  // namespace tenfold::runtime
