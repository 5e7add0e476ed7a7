// Who runs a plan's tasks. The choice changes the speed and never the bits.
#pragma once

#include <cstdint>

#include "tenfold/export.h"

namespace tenfold {

// A borrowed callable that takes a task's number. It never throws, and needs up to 48 KiB of
// stack.
class TaskRef {
 public:
  template <class F>
  explicit TaskRef(const F& task) noexcept
      : task_(&task),
        call_([](const void* f, std::int64_t index) { (*static_cast<const F*>(f))(index); }) {}

  void operator()(std::int64_t index) const noexcept { call_(task_, index); }

 private:
  const void* task_;
  void (*call_)(const void*, std::int64_t);
};

// Derive from this to run tenfold on an engine's own threads. Tasks never call run().
class TENFOLD_API Executor {
 public:
  virtual ~Executor() = default;

  // How many tasks may run at once; at least 1.
  [[nodiscard]] virtual int concurrency() const noexcept = 0;

  // Calls task(i) once for each i in [0, count), in any order and on any threads, and returns when
  // all have finished. Neighbouring tasks touch neighbouring memory.
  virtual void run(std::int64_t count, TaskRef task) const noexcept = 0;

  // Asked often during long work, from any thread that takes part, so it must be cheap. Once true,
  // it must stay so until the call returns kCancelled, with its outputs unspecified. A scatter
  // either leaves its target unchanged or finishes.
  [[nodiscard]] virtual bool cancelled() const noexcept { return false; }
};

// Runs everything on the calling thread.
class TENFOLD_API InlineExecutor final : public Executor {
 public:
  [[nodiscard]] int concurrency() const noexcept override { return 1; }
  void run(std::int64_t count, TaskRef task) const noexcept override {
    for (std::int64_t i = 0; i < count; ++i) task(i);
  }
};

// A handle on the process-wide pool. The pool starts threads when they are first needed, sleeps
// when idle and survives fork. A caller that finds it busy does its own work. While the caller
// waits for the other threads, it goes on asking cancelled().
class TENFOLD_API PoolExecutor : public Executor {
 public:
  // `threads` counts the caller; 0 or less stands for get_num_threads().
  explicit PoolExecutor(int threads = 0) noexcept : threads_(threads) {}

  [[nodiscard]] int concurrency() const noexcept override;
  void run(std::int64_t count, TaskRef task) const noexcept override;

 private:
  int threads_;
};

}  // namespace tenfold
