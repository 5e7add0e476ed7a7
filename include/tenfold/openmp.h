// Runs plans on the caller's OpenMP threads. It is all in this header, so that the library itself
// never links to an OpenMP runtime.
#pragma once

#ifndef _OPENMP
#error "tenfold/openmp.h needs OpenMP: compile with -fopenmp, or link to OpenMP::OpenMP_CXX"
#endif

#include <omp.h>

#include <cstdint>

#include "tenfold/executor.h"

namespace tenfold {

// Inside a parallel region, even one of a single thread, it works on the calling thread: libgomp
// starts new threads for every nested team.
class OpenMPExecutor final : public Executor {
 public:
  // 0 or less stands for omp_get_max_threads().
  explicit OpenMPExecutor(int threads = 0) noexcept : threads_(threads) {}

  [[nodiscard]] int concurrency() const noexcept override {
    if (omp_get_level() > 0) return 1;
    return threads_ > 0 ? threads_ : omp_get_max_threads();
  }

  void run(std::int64_t count, TaskRef task) const noexcept override {
    // An `if` clause would still open a region.
    const int threads = concurrency();
    if (threads == 1 || count <= 1) return InlineExecutor().run(count, task);
      // The team keeps its size for few tasks too, as libgomp ends the threads that it leaves out.
#pragma omp parallel for num_threads(threads) schedule(guided)
    for (std::int64_t i = 0; i < count; ++i) task(i);
  }

 private:
  int threads_;
};

}  // namespace tenfold
