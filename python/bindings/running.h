// Runs a plan into a new array or a given one.
#pragma once

#include <memory>
#include <optional>

#include "arguments.h"
#include "arrays.h"

namespace tenfold::python {

// NumPy lets a single axis of 0 or -1 stand for a scalar's only element.
inline bool names_the_scalar(const NumpyArray& array, nb::handle axis, std::int64_t value) {
  return array.layout().rank() == 0 && !PyTuple_Check(axis.ptr()) && (value == 0 || value == -1);
}

// Below this, winning the GIL back could take longer than the work.
inline constexpr std::int64_t kBytesWorthReleasing = 64 << 10;

inline std::int64_t bytes_of(const NumpyArray& array) {
  return array.layout().size() * array.layout().element_bytes();
}

template <class Plan, class Args>
Status run(const Result<Plan>& plan, const Args& args, const Executor& executor,
           std::int64_t traffic) {
  check(plan.error());
  const std::size_t bytes = plan->workspace_bytes();
  const auto workspace = bytes > 0 ? std::make_unique_for_overwrite<std::byte[]>(bytes) : nullptr;
  std::optional<nb::gil_scoped_release> released;
  if (traffic >= kBytesWorthReleasing) released.emplace();
  return plan->run(args, {workspace.get(), bytes}, executor);
}

// `compute` runs the operation into an array. If `out` overlaps an input, it works on a copy.
template <class Compute>
nb::object into_given(const char* name, const NumpyArray& out, const Compute& compute) {
  if (const Status status = compute(out); status.code() != StatusCode::kOverlap) {
    check(status);
  } else {
    const NumpyArray apart = out.copy(name);
    check(compute(apart));
    out.assign(apart);
  }
  return out.object();
}

template <class Compute>
nb::object into_new(const NumpyArray& out, const Compute& compute) {
  check(compute(out));
  return out.result();
}

}  // namespace tenfold::python
