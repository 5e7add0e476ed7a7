// Keeps an operation's private plan inside the public, opaque one.
#pragma once

#include <new>
#include <type_traits>

#include "tenfold/plan_storage.h"

namespace tenfold::detail {

struct PlanAccess {
  // Uninitialised, to be filled in place: plans are too large to copy on every small call.
  template <class Inner, class Plan>
  static Inner& create(Plan& plan) {
    auto& storage = static_cast<typename Plan::PlanStorage&>(plan);
    static_assert(sizeof(Inner) <= sizeof storage.bytes_ && alignof(Inner) <= 16);
    static_assert(std::is_trivially_copyable_v<Inner>);
    return *new (storage.bytes_) Inner;
  }

  template <class Plan>
  static void mark_planned(Plan& plan) {
    static_cast<typename Plan::PlanStorage&>(plan).planned_ = true;
  }

  // Null if the plan was default-constructed, or planning failed.
  template <class Inner, class Plan>
  static const Inner* get(const Plan& plan) {
    const typename Plan::PlanStorage& storage = plan;
    return storage.planned_ ? std::launder(reinterpret_cast<const Inner*>(storage.bytes_))
                            : nullptr;
  }
};

}  // namespace tenfold::detail
