// Shows the tests and benchmarks how a call would divide among more cores than there are.
#pragma once

#include <cstdint>
#include <vector>

#include "tenfold/executor.h"

namespace tenfold::python {

// While it lives, this thread's large calls use it. It runs their tasks one by one, with a timer.
class TaskTrace final : public Executor {
 public:
  explicit TaskTrace(int cores);
  TaskTrace(const TaskTrace&) = delete;
  TaskTrace& operator=(const TaskTrace&) = delete;
  ~TaskTrace() override;

  [[nodiscard]] static const TaskTrace* current();

  [[nodiscard]] int concurrency() const noexcept override { return cores_; }
  void run(std::int64_t count, TaskRef task) const noexcept override;
  [[nodiscard]] bool cancelled() const noexcept override;

  // The seconds of each task, for each time that tasks were handed out.
  [[nodiscard]] const std::vector<std::vector<double>>& phases() const { return phases_; }
  // All work asks about cancellation as it goes, so this counts what was not handed out.
  [[nodiscard]] std::int64_t asks_outside_tasks() const { return asks_outside_tasks_; }

 private:
  int cores_;
  const TaskTrace* outer_;
  mutable std::vector<std::vector<double>> phases_;
  mutable bool in_tasks_ = false;
  mutable std::int64_t asks_outside_tasks_ = 0;
};

}  // namespace tenfold::python
