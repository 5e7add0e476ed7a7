// The threads on which a call runs: tenfold's own, or those of another library.
#pragma once

#include "tenfold/executor.h"

namespace tenfold::python {

// The entry points of a loaded OpenMP runtime. Those of GNU, LLVM and Intel all have these two.
struct OpenMPRuntime {
  void (*parallel)(void (*work)(void*), void* context, unsigned threads, unsigned flags) = nullptr;
  int (*thread_number)() = nullptr;
};

// An OpenMP runtime's threads spin for a long time after their work. Ours would have to share the
// cores with them, so between two calls to such a library it is better to borrow its own.
class Threads : public PoolExecutor {
 public:
  explicit Threads(int count, OpenMPRuntime lender = {}) noexcept
      : PoolExecutor(count), lender_(lender) {}

  void run(std::int64_t count, TaskRef task) const noexcept override;

 private:
  OpenMPRuntime lender_;
};

}  // namespace tenfold::python
