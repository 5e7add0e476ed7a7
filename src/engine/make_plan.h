// Keeps an operation's private plan inside the public, opaque one of tenfold/plan.h.
//
// A private plan is plain data with three const functions: run(args, workspace, executor),
// workspace_bytes() and explain().
#pragma once

#include <memory>
#include <new>
#include <type_traits>

#include "engine/strategies.h"
#include "tenfold/plan.h"

namespace tenfold::detail {

struct PlanAccess {
  template <class Private>
  static const Private& held(const std::byte* bytes) {
    return *std::launder(reinterpret_cast<const Private*>(bytes));
  }

  template <class Public>
  static bool is_empty(const Public& plan) {
    return plan.run_ == nullptr;
  }

  // The plan is not empty.
  template <class Private, class Public>
  static const Private& get(const Public& plan) {
    return held<Private>(plan.bytes_);
  }

  // It is filled in place, as plans are too large to copy on every small call.
  template <class Private, class Args, std::size_t kBytes, class Outcome, class Runner, class Fill>
  static Status fill(Plan<Args, kBytes, Outcome, Runner>& plan, const Fill& fill) {
    static_assert(sizeof(Private) <= kBytes && alignof(Private) <= 16);
    static_assert(std::is_trivially_copyable_v<Private>);
    Private& planned = *new (plan.bytes_) Private;
    Status status = fill(planned);
    if (!status.ok()) return status;
    plan.workspace_bytes_ = static_cast<std::size_t>(planned.workspace_bytes());
    plan.explain_ = [](const std::byte* bytes) { return held<Private>(bytes).explain(); };
    plan.run_ = [](const std::byte* bytes, const Args& args, std::span<std::byte> workspace,
                   Runner runner) { return held<Private>(bytes).run(args, workspace, runner); };
    return status;
  }
};

}  // namespace tenfold::detail

namespace tenfold::ops {

// `fill` takes the private plan, which is uninitialised, and returns a Status.
template <class Public, class Private, class Fill>
Result<Public> make_plan(const Fill& fill) {
  Result<Public> result;
  if (const Status status = detail::PlanAccess::fill<Private>(*result, fill); !status.ok())
    std::construct_at(&result, status);  // assigning would put a second plan on the stack
  return result;
}

}  // namespace tenfold::ops
