// Runs a plan into a new array or a given one.
#pragma once

#include <vector>

#include "arguments.h"
#include "arrays.h"
#include "calls/explaining.h"
#include "calls/released_gil.h"
#include "calls/replay.h"
#include "calls/task_trace.h"
#include "calls/workspace.h"

namespace tenfold::python {

// Below this, winning the GIL back could take longer than the work.
inline constexpr std::int64_t kBytesWorthReleasing = 64 << 10;

inline std::int64_t bytes_of(const NumpyArray& array) {
  return array.layout().size() * array.layout().element_bytes();
}

inline OnSignal stop_unless(bool in_place) {
  return in_place ? OnSignal::kFinish : OnSignal::kStop;
}

template <class Plan, class Args>
auto run_planned(const Plan& plan, const Args& args, const Threads& executor, std::int64_t traffic,
                 OnSignal on_signal = OnSignal::kStop) {
  const Workspace workspace(plan.workspace_bytes());
  if (traffic < kBytesWorthReleasing) return plan.run(args, workspace.bytes(), executor);
#ifdef TENFOLD_TRACES_TASKS
  if (const TaskTrace* trace = TaskTrace::current())
    return plan.run(args, workspace.bytes(), *trace);
#endif
  auto outcome = plan.run(args, workspace.bytes(), ReleasedGil(executor, on_signal));
  throw_if_interrupted();
  return outcome;
}

template <class Plan, class Args>
auto run(const Result<Plan>& plan, const Args& args, const Threads& executor, std::int64_t traffic,
         OnSignal on_signal = OnSignal::kStop) -> decltype(plan->run(args, {}, executor)) {
  if (!plan) return plan.error();
  if (is_explaining()) stop_with(plan->explain());
  return run_planned(*plan, args, executor, traffic, on_signal);
}

inline OperandData data_of(const Operands& operands) {
  OperandData in = {};
  for (std::size_t k = 0; k < in.size(); ++k) {
    if (operands[k] != nullptr) in[k] = operands[k]->data();
  }
  return in;
}

// Out of line, since the copy of the plan passes over the stack.
template <class Plan, class ArgsOf>
NB_NOINLINE Rerun copy_to_rerun(const Result<Plan>& plan, const ArgsOf& args_of,
                                const Threads& executor, std::int64_t traffic) {
  return [=](const OperandData& in, void* out) {
    return run(plan, args_of(in, out), executor, traffic, OnSignal::kFinish);
  };
}

// Like `run`, for a plan that may be replayed. `args_of` turns addresses into its arguments. If
// there is a `pair`, it is given that in place of the address of `out`.
template <class Plan, class ArgsOf>
Status run_repeatable(const char* name, const Result<Plan>& plan, const Operands& operands,
                      const NumpyArray& out, const ArgsOf& args_of, const Threads& executor,
                      std::int64_t traffic, OnSignal on_signal = OnSignal::kStop,
                      PairData* pair = nullptr) {
  if (traffic <= kMostReplayedBytes && is_recording()) {
    record_plan(name, operands, out, copy_to_rerun(plan, args_of, executor, traffic));
  }
  return run(plan, args_of(data_of(operands), pair != nullptr ? pair : out.data()), executor,
             traffic, on_signal);
}

// In a frame of its own, or each of a function's calls would keep a plan on the stack.
template <class Compute>
NB_NOINLINE Status compute_into(const Compute& compute, const NumpyArray& out) {
  return compute(out);
}

// `compute` runs the operation into an array. If `out` overlaps an input, it works on a copy.
template <class Compute>
nb::object into_given(const char* name, const NumpyArray& out, const Compute& compute) {
  if (const Status status = compute_into(compute, out); status.code() != StatusCode::kOverlap) {
    check(name, status);
  } else {
    const NumpyArray apart = out.copy(name);
    check(name, compute_into(compute, apart));
    out.assign(apart);
  }
  return record_result(out, out.object());
}

template <class Compute>
nb::object into_new(const char* name, const NumpyArray& out, const Compute& compute) {
  check(name, compute_into(compute, out));
  return record_result(out, out.result());
}

// Into `out`, or if that is None, into what `allocate` returns.
template <class Allocate, class Compute>
nb::object into_given_or_new(const char* name, nb::handle out, bool accumulate,
                             const Allocate& allocate, const Compute& compute) {
  if (!out.is_none()) return into_given(name, NumpyArray::output(name, out), compute);
  if (accumulate) raise(PyExc_ValueError, "%s: accumulate=True needs an out array to add to", name);
  return into_new(name, allocate(), compute);
}

inline nb::list results_of(const std::vector<NumpyArray>& arrays) {
  nb::list results;
  for (const NumpyArray& array : arrays) results.append(array.result());
  return results;
}

}  // namespace tenfold::python
