#include "calls/task_trace.h"

#include <chrono>
#include <utility>

#include "arguments.h"
#include "binding.h"

namespace tenfold::python {
namespace {

thread_local const TaskTrace* innermost = nullptr;

nb::tuple trace_tasks(const nb::callable& call, nb::handle cores) {
  const TaskTrace trace(thread_count_from("trace_tasks", cores));
  call();
  nb::list phases;
  for (const std::vector<double>& phase : trace.phases()) {
    nb::list tasks;
    for (const double seconds : phase) tasks.append(seconds);
    phases.append(tasks);
  }
  return nb::make_tuple(phases, trace.asks_outside_tasks());
}

TENFOLD_BIND(trace_tasks);

}  // namespace

TaskTrace::TaskTrace(int cores) : cores_(cores), outer_(std::exchange(innermost, this)) {}

TaskTrace::~TaskTrace() { innermost = outer_; }

const TaskTrace* TaskTrace::current() { return innermost; }

void TaskTrace::run(std::int64_t count, TaskRef task) const noexcept {
  std::vector<double>& seconds = phases_.emplace_back(static_cast<std::size_t>(count));
  in_tasks_ = true;
  auto before = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < count; ++i) {
    task(i);
    const auto now = std::chrono::steady_clock::now();
    seconds[static_cast<std::size_t>(i)] = std::chrono::duration<double>(now - before).count();
    before = now;
  }
  in_tasks_ = false;
}

bool TaskTrace::cancelled() const noexcept {
  asks_outside_tasks_ += in_tasks_ ? 0 : 1;
  return false;
}

}  // namespace tenfold::python
