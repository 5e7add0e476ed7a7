// How many threads a call may use.
#include <algorithm>
#include <atomic>

#include "core/errors.h"
#include "runtime/affinity.h"
#include "runtime/cpu_limits.h"
#include "tenfold/executor.h"
#include "tenfold/runtime.h"

namespace tenfold {
namespace {

std::atomic<int> default_threads = 0;  // 0 until first asked for

}  // namespace

int get_num_threads() noexcept {
  int threads = default_threads.load(std::memory_order_relaxed);
  if (threads != 0) return threads;
  const int detected = runtime::default_thread_count(runtime::visible_cpu_count(), "");
  return default_threads.compare_exchange_strong(threads, detected) ? detected : threads;
}

Status set_num_threads(int threads) noexcept {
  if (threads < 1) {
    return fail(StatusCode::kInvalidArgument, "set_num_threads",
                "the thread count must be at least 1, not %d", threads);
  }
  default_threads = std::min(threads, runtime::kMaxThreads);
  return {};
}

int PoolExecutor::concurrency() const noexcept {
  return threads_ > 0 ? std::min(threads_, runtime::kMaxThreads) : get_num_threads();
}

}  // namespace tenfold
