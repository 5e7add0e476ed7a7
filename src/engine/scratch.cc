#include "engine/scratch.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>

namespace tenfold::exec {
namespace {

// About as long as a task. A thread that spun instead could starve those that hold the slots.
constexpr std::chrono::microseconds kTimeBetweenTries{50};

// The slot that this thread had when it last shared work. If the workspace is the same, that slot
// is still in its cache.
thread_local std::int64_t accustomed = 0;

}  // namespace

// Only as many slots are used as there are threads, so the pages of the others are never touched.
void Scratch::share(std::int64_t planned, const Executor& executor) {
  count_ = std::clamp<std::int64_t>(executor.concurrency(), 1, planned);
  flags_ = reinterpret_cast<Flag*>(slots_);
  slots_ = reinterpret_cast<std::byte*>(std::uninitialized_default_construct_n(flags_, count_));
}

std::int64_t Scratch::claim() const {
  const auto wins = [&](std::int64_t index) {
    std::atomic<bool>& taken = flags_[index].taken;
    return !taken.load(std::memory_order_relaxed) &&
           !taken.exchange(true, std::memory_order_acquire);
  };
  if (count_ == 1 && wins(0)) return 0;
  std::int64_t& own = accustomed;
  std::int64_t index = own % count_;
  while (true) {
    for (std::int64_t tried = 0; tried < count_; ++tried) {
      if (wins(index)) return own = index;
      if (++index == count_) index = 0;
    }
    std::this_thread::sleep_for(kTimeBetweenTries);
  }
}

}  // namespace tenfold::exec
