// Lends the scratch slots of a workspace to the tasks of one run.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#include "engine/memory.h"
#include "engine/plan_scratch.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

class Scratch {
 public:
  // `workspace` has slots.bytes(), at any alignment. It serves any number of ranges of tasks.
  Scratch(const plan::ScratchSlots& slots, std::byte* workspace, const Executor& executor)
      : slot_bytes_(slots.slot_bytes), slots_(slots.count > 0 ? aligned(workspace) : nullptr) {
    if (slots.count > 0 && !slots.alone) share(slots.count, executor);
  }

 private:
  friend class Slot;

  struct alignas(kCacheLine) Flag {
    std::atomic<bool> taken = false;
  };

  void share(std::int64_t planned, const Executor& executor);
  [[nodiscard]] std::int64_t claim() const;

  std::int64_t count_ = 1;
  std::int64_t slot_bytes_;
  Flag* flags_ = nullptr;  // null if tasks run one at a time
  std::byte* slots_;
};

// One slot, uninitialised and aligned to a cache line, for as long as this lives. It waits if all
// are taken. So whoever holds one must neither take a second nor run tasks that take one.
class Slot {
 public:
  explicit Slot(const Scratch& scratch) : data_(scratch.slots_) {
    if (scratch.flags_ == nullptr) return;
    const std::int64_t index = scratch.claim();
    flag_ = scratch.flags_ + index;
    data_ += index * scratch.slot_bytes_;
  }
  ~Slot() {
    if (flag_ != nullptr) flag_->taken.store(false, std::memory_order_release);
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

  // Builds an object at the start of the slot, which was planned with its size. With no arguments,
  // members that have no initialiser are left as they are.
  template <class T, class... Args>
  T& make(Args&&... args) const {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kCacheLine);
    if constexpr (sizeof...(Args) == 0)
      return *new (data_) T;
    else
      return *new (data_) T(static_cast<Args&&>(args)...);
  }

 private:
  Scratch::Flag* flag_ = nullptr;
  std::byte* data_;
};

}  // namespace tenfold::exec
