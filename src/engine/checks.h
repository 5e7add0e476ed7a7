// The checks that every operation makes, and the wording of their errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/broadcast.h"
#include "core/errors.h"
#include "core/overlap.h"
#include "engine/kernels.h"
#include "engine/plan_access.h"
#include "tenfold/executor.h"
#include "tenfold/scalar.h"
#include "tenfold/view.h"

namespace tenfold::ops {

// `operation` and `role` name things in the caller's terms: "sum", "the input".
Status check_layout(const char* operation, const char* role, const Layout& layout);
Status check_numeric(const char* operation, const char* role, const Layout& layout);
Status check_weight_type(const char* operation, const Layout& weights);
Status check_output(const char* operation, const Layout& out, std::span<const std::int64_t> shape,
                    const char* role = "the output");
Status check_axis(const char* operation, std::int64_t axis, int rank);
// Also sets `both`.
Status check_broadcast(const char* operation, Dims a, Dims b, BroadcastShape& both);
// NumPy's "same_kind" rule. `from` and `to` say whose types they are.
Status check_cast(const char* operation, const char* from, DType from_type, const char* to,
                  DType to_type);
// Refuses data for an operand that the plan does not have.
Status check_absent(const char* operation, const char* role, const Input& given);

// Writes one element of type `dtype`, or refuses a value that the type cannot hold.
Status convert_scalar(const char* operation, const char* role, const cpu::Kernels& isa,
                      const Scalar& value, DType dtype, std::byte* element);

// What a plan remembers of an operand, to check the data that it is later run on.
class Expected {
 public:
  void remember(const Layout& layout);

  template <class Given>
  Status check(const char* operation, const char* role, const Given& given) const {
    if (given.device.type == Device::Type::kCpu && given.layout == nullptr && given.data != nullptr)
      return {};
    return check_closely(operation, role, {given.data, given.layout, given.device});
  }

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }

 private:
  struct Operand {
    const void* data;
    const Layout* layout;
    Device device;
  };
  Status check_closely(const char* operation, const char* role, const Operand& given) const;

  std::uint64_t fingerprint_;
  Footprint footprint_;
};

Status check_apart(const char* operation, const char* role, const void* in, const Expected& of_in,
                   const void* out, const Expected& of_out, const char* out_role = "the output");

// Expected::check and check_apart together.
Status check_input(const char* operation, const char* role, const Input& in, const Expected& of_in,
                   const void* out, const Expected& of_out, const char* out_role = "the output");

// The part of a workspace that a run uses.
class UsedWorkspace {
 public:
  // Call this first.
  Status check_size(const char* operation, std::span<const std::byte> given, std::size_t needed) {
    operation_ = operation;
    data_ = given.data();
    bytes_ = static_cast<std::int64_t>(needed);
    if (needed == 0 || (given.size() >= needed && data_ != nullptr)) return {};
    return refuse(given.size());
  }

  Status check_apart(const char* role, const void* data, const Expected& expected) const {
    if (bytes_ == 0 || expected.footprint().is_clear_of(data, data_, bytes_)) return {};
    return check_closely(role, data, expected);
  }

 private:
  Status refuse(std::size_t given) const;
  Status check_closely(const char* role, const void* data, const Expected& expected) const;

  const char* operation_ = nullptr;
  const std::byte* data_ = nullptr;
  std::int64_t bytes_ = 0;
};

Status unplanned(const char* operation);

// Comes before any other verdict on a run, as one that was cut short proves nothing about the data.
inline Status unless_cancelled(const char* operation, const Executor& executor) {
  if (!executor.cancelled()) return {};
  return fail(StatusCode::kCancelled, operation, "%s", "the executor cancelled the call");
}

// Builds a Result<Plan> in place from `fill`, which takes the private plan and returns a Status.
template <class Plan, class Inner, class Fill>
Result<Plan> make_plan(const Fill& fill) {
  Result<Plan> result;
  if (const Status status = fill(detail::PlanAccess::create<Inner>(*result)); status.ok()) {
    detail::PlanAccess::mark_planned(*result);
  } else {
    std::construct_at(&result, status);  // assigning would put a second plan on the stack
  }
  return result;
}

}  // namespace tenfold::ops
