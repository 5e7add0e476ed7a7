#include "reduce/accumulator/run_stored_states.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <new>
#include <utility>

#include "engine/memory.h"
#include "reduce/run/states.h"

namespace tenfold::exec {
namespace {

std::int64_t* digits_behind(std::int64_t flag) { return std::bit_cast<std::int64_t*>(flag); }

template <class Flag>
void set_flag(std::byte* at, Flag flag) {
  const auto bits = std::bit_cast<std::int64_t>(flag);
  std::memcpy(at, &bits, sizeof bits);
}

}  // namespace

template <class Use>
void StoredStates::for_each_spilled(const Use& use) const {
  for (std::int64_t sum = 0; sum < exact_sums_in(traits_); ++sum) {
    const std::int64_t flags = flag_slot(sum) * states().pitch;
    for (std::int64_t i = 0; i < count_; ++i) {
      if (const std::int64_t flag = integer_at(slots_.data() + flags, i); flag != 0)
        use(flags + 8 * i, flag);
    }
  }
}

std::size_t StoredStates::bytes_for(const ReduceTraits& traits, std::int64_t count) {
  return static_cast<std::size_t>(traits.stored_slots() * padded_pitch(count, traits));
}

StoredStates::StoredStates(const cpu::ReduceKernels& kernels, std::int64_t count)
    : traits_(kernels.traits),
      count_(count),
      digits_each_(
          can_spill() ? static_cast<std::size_t>(traits_.spill_slots / exact_sums_in(traits_)) : 0),
      slots_(bytes_for(traits_, count)) {
  kernels.start(states(), count, nullptr);
}

StoredStates::StoredStates(const StoredStates& other)
    : traits_(other.traits_),
      count_(other.count_),
      digits_each_(other.digits_each_),
      slots_(other.slots_) {
  for_each_spilled([&](std::int64_t at, std::int64_t flag) { adopt(at, digits_behind(flag)); });
}

// Kernels take one pointer type whether they write through it or not.
cpu::States StoredStates::states() const {
  return {const_cast<std::byte*>(slots_.data()), padded_pitch(count_, traits_)};
}

bool StoredStates::reserve_digits() {
  constexpr std::size_t kMostReservedDigits = 8;  // which are those of float32
  if (!can_spill() || reserve_ != nullptr) return true;
  if (digits_each_ > kMostReservedDigits) return false;
  reserve_.reset(new (std::nothrow)
                     std::int64_t[static_cast<std::size_t>(count_ * traits_.spill_slots)]);
  return reserve_ != nullptr;
}

void StoredStates::release_reserve_if_unused() {
  if (reserve_used_ == 0) reserve_.reset();
}

std::int64_t* StoredStates::new_digits() {
  const std::lock_guard lock(mutex_);
  if (reserve_ != nullptr)
    return &reserve_[std::exchange(reserve_used_, reserve_used_ + digits_each_)];
  return digits_.emplace_front(digits_each_).data();
}

void StoredStates::adopt(std::int64_t at, const std::int64_t* digits) {
  std::int64_t* const own = new_digits();
  std::copy_n(digits, digits_each_, own);
  set_flag(slots_.data() + at, own);
}

void StoredStates::take_digits(cpu::States copy, cpu::States origin,
                               const Positions& where) noexcept {
  if (slots_in_use(copy, where.count, traits_) == traits_.stored_slots()) return;
  const auto each = static_cast<std::int64_t>(digits_each_);
  for (std::int64_t sum = 0; sum < exact_sums_in(traits_); ++sum) {
    std::byte* const flags = copy.data + flag_slot(sum) * copy.pitch;
    const std::byte* const written = copy.data + (traits_.stored_slots() + sum * each) * copy.pitch;
    for (std::int64_t i = 0; i < where.count; ++i) {
      if (integer_at(flags, i) != kSpilledInPlace) continue;
      std::int64_t* digits =
          digits_behind(integer_at(origin.data + flag_slot(sum) * origin.pitch + where[i], 0));
      try {
        if (digits == nullptr) digits = new_digits();
        for (std::int64_t k = 0; k < each; ++k) digits[k] = integer_at(written + k * copy.pitch, i);
      } catch (const std::bad_alloc&) {
        const std::lock_guard lock(mutex_);
        spoilt_ = true;
      }
      set_flag(flags + 8 * i, digits);
    }
  }
}

StoredStates::Flat StoredStates::flattened() const {
  Flat flat = {slots_, {}};
  for_each_spilled([&](std::int64_t at, std::int64_t flag) {
    std::copy_n(digits_behind(flag), digits_each_, std::back_inserter(flat.digits));
    set_flag(flat.slots.data() + at, kSpilledInPlace);
  });
  return flat;
}

bool StoredStates::assign(Flat flat) {
  if (flat.slots.size() != slots_.size()) return false;
  slots_ = std::move(flat.slots);
  std::size_t wanted = 0;
  for_each_spilled([&](std::int64_t, std::int64_t) { wanted += digits_each_; });
  if (wanted != flat.digits.size()) return false;
  const std::int64_t* next = flat.digits.data();
  for_each_spilled(
      [&](std::int64_t at, std::int64_t) { adopt(at, std::exchange(next, next + digits_each_)); });
  return true;
}

}  // namespace tenfold::exec
