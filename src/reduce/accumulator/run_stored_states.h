// The memory of states that outlive a run.
//
// The digits of an exact sum are up to fourteen times the size of its other slots, and ordinary
// data never needs them. So they are kept apart, for only those sums that have spilled, whose flags
// point to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "core/positions.h"
#include "reduce/kernels/kernels.h"

namespace tenfold::exec {

class StoredStates {
 public:
  // States without addresses in them, for transport.
  struct Flat {
    std::vector<std::byte> slots;
    std::vector<std::int64_t> digits;
  };

  static std::size_t bytes_for(const ReduceTraits& traits, std::int64_t count);

  // The states have seen no element.
  StoredStates(const cpu::ReduceKernels& kernels, std::int64_t count);
  StoredStates(const StoredStates& other);
  StoredStates& operator=(const StoredStates&) = delete;

  [[nodiscard]] std::int64_t count() const { return count_; }
  // Kernels may finish these and merge from them. They may merge into them unless they can spill.
  [[nodiscard]] cpu::States states() const;
  [[nodiscard]] bool can_spill() const { return traits_.spill_slots > 0; }
  [[nodiscard]] std::size_t bytes() const {
    return slots_.size() + 8 * (digits_.size() * digits_each_ + reserve_used_);
  }

  // Makes sure that merging cannot run out of memory, and returns false if that would cost too
  // much. Short digits get room for every sum, whose pages stay untouched until they are needed.
  [[nodiscard]] bool reserve_digits();
  void release_reserve_if_unused();

  // A kernel has merged into a `copy` of some of these states, which lie `where` bytes from
  // `origin`. This takes over the digits that it wrote there, so that the other slots can be
  // stored. Several threads may call it, for different states.
  void take_digits(cpu::States copy, cpu::States origin, const Positions& where) noexcept;
  // Whether that ever ran out of memory, which spoils the states.
  [[nodiscard]] bool is_spoilt() const { return spoilt_; }

  [[nodiscard]] Flat flattened() const;
  // Returns false, with the states spoilt, if `flat` is not from states like these.
  [[nodiscard]] bool assign(Flat flat);

 private:
  std::int64_t* new_digits();
  // Makes the flag at this offset in `slots_` point to a new copy of `digits`.
  void adopt(std::int64_t at, const std::int64_t* digits);
  // Calls use(offset in slots_, flag) on each sum that has spilled.
  template <class Use>
  void for_each_spilled(const Use& use) const;

  const ReduceTraits& traits_;
  std::int64_t count_;
  std::size_t digits_each_;
  std::vector<std::byte> slots_;
  std::mutex mutex_;  // for the rest, while threads take digits
  std::list<std::vector<std::int64_t>> digits_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page
  std::unique_ptr<std::int64_t[]> reserve_;
  std::size_t reserve_used_ = 0;
  bool spoilt_ = false;
};

}  // namespace tenfold::exec
