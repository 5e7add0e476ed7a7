// An executor that turns cancelled at a chosen moment.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "tenfold/executor.h"

namespace tenfold::test {

// With one thread, tasks run inline and the moment is the same in every run.
class CancelsAfter final : public PoolExecutor {
 public:
  static constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

  explicit CancelsAfter(std::int64_t asks, int threads = 1) : PoolExecutor(threads), limit_(asks) {}

  [[nodiscard]] bool cancelled() const noexcept override { return asks_++ >= limit_; }
  [[nodiscard]] std::int64_t asks() const { return asks_; }

 private:
  std::int64_t limit_;
  mutable std::atomic<std::int64_t> asks_ = 0;
};

}  // namespace tenfold::test
