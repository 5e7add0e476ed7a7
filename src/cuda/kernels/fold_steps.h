// One thread's walk over its steps. Memory outruns a GPU's arithmetic, so wherever they are evenly
// spaced the walk is a loop that only loads, adds to the states and moves a pointer.
#pragma once

#include "cuda/kernels/batches.h"

namespace tenfold::cuda {

template <class T, class State, Form kForm>
struct StepFolder {
  using Tiling = ReduceTiling;
  using Whole = WholePacks<T, kForm>;
  using Ragged = RaggedPacks<T, kForm>;
  static constexpr int kWidth = Whole::kWidth;
  static constexpr bool kRows = kForm == Form::kRows;
  static constexpr int kOutputs = kRows ? 1 : kWidth;
  using Packed = Elements<T, kWidth>;
  using PackedWord = Word<Packed::kBytes>;

  // Too many for a thread to load one by one in whole batches, for lack of registers.
  static constexpr bool kIsNarrow = sizeof(T) < 4;

  // The steps `step`, `step + team_lanes` and so on, while they are before `end`.
  TENFOLD_DEVICE void fold(std::int64_t step, std::int64_t end) const {
    const int lanes = tiling.team_lanes.value;
    TENFOLD_ROLLED
    while (step < end) {
      const Pack<2> first = tiling.steps.at(step, kRows ? kWidth : 1);
      const std::int64_t room = whole_steps_from(first, end - step);
      if (room > (Whole::kPacks - 1) * lanes) {
        step += fold_whole(first, room);
      } else {
        add(load_ragged(step, end));
        step += Ragged::kPacks * lanes;
      }
    }
  }

  // The address has no say in this, since the bits depend on where batches start.
  [[nodiscard]] TENFOLD_DEVICE std::int64_t whole_steps_from(const Pack<2>& first,
                                                             std::int64_t most) const {
    const std::int64_t in_loop = tiling.whole_steps - first.index;
    const std::int64_t room = in_loop < most ? in_loop : most;
    if constexpr (kIsNarrow) {
      // Such packs may be read with bytes around them. Those could not fault, but a sanitizer would
      // object to any outside the input.
      const std::int64_t offset = offset_of(first);
      if (stride() != sizeof(T) || offset - kShiftedReach < tiling.first_byte) return 0;
      const std::int64_t beyond = offset + (room - 1) * step_bytes() + kShiftedReach +
                                  std::int64_t{Packed::kBytes} - tiling.end_byte;
      if (beyond > 0) return beyond <= step_bytes() ? room - 1 : 0;
    }
    return room;
  }

  // Takes as many batches as lie within `room` steps of the first, and returns the steps passed.
  [[nodiscard]] TENFOLD_DEVICE std::int64_t fold_whole(const Pack<2>& first,
                                                       std::int64_t room) const {
    const int lanes = tiling.team_lanes.value;
    // The states beyond a last slot's columns are never used, so they may take whatever lies there.
    const int count = kRows || kIsNarrow ? kWidth : slot.count;
    const std::int64_t pack_bytes = lanes * step_bytes();
    const std::byte* address = in + offset_of(first);
    const bool in_words = Packed::are_one_word(address, stride(), count) &&
                          pack_bytes % std::int64_t{Packed::kBytes} == 0;
    Whole packs;
    packs.first_key = first.offset[Tiling::kKey];
    packs.element_key = tiling.steps.stride(Tiling::kKey);
    packs.pack_key = std::int64_t{kRows ? kWidth : 1} * lanes * packs.element_key;
    const auto load_all = [&](const auto& load_one) {
      TENFOLD_UNROLLED
      for (int p = 0; p < Whole::kPacks; ++p) {
        packs.words[p] = std::bit_cast<PackedWord>(load_one(address));
        if (p + 1 < Whole::kPacks) address += pack_bytes;
      }
    };
    std::int64_t left = room;
    TENFOLD_ROLLED
    for (;;) {
      if (in_words) {
        load_all([](const std::byte* at) { return load<PackedWord>(at); });
      } else if constexpr (kIsNarrow) {
        load_all([](const std::byte* at) { return load_shifted<Packed::kBytes>(at); });
      } else {
        load_all([&](const std::byte* at) { return Packed::load_each(at, stride(), count); });
      }
      add(packs);
      left -= Whole::kPacks * lanes;
      if (left <= (Whole::kPacks - 1) * lanes) return room - left;
      address += pack_bytes;
      packs.first_key += Whole::kPacks * packs.pack_key;
    }
  }

  TENFOLD_DEVICE Ragged load_ragged(std::int64_t first, std::int64_t end) const {
    Ragged packs;
    packs.element_key = tiling.steps.stride(Tiling::kKey);
    const std::byte* addresses[Ragged::kPacks];
    bool in_words = true;
    TENFOLD_UNROLLED
    for (int p = 0; p < Ragged::kPacks; ++p) {
      const int ahead = p * tiling.team_lanes.value;
      const bool exists = ahead < end - first;
      // One that does not exist stands in for the first, so that no branch separates the loads.
      const Pack<2> step = tiling.steps.at(first + (exists ? ahead : 0), kRows ? kWidth : 1);
      const int count = kRows ? step.count : columns_at(step);
      addresses[p] = in + offset_of(step);
      packs.counts[p] = exists ? count : 0;
      packs.keys[p] = step.offset[Tiling::kKey];
      in_words &= Packed::are_one_word(addresses[p], stride(), count);
    }
    if (in_words) {
      TENFOLD_UNROLLED
      for (int p = 0; p < Ragged::kPacks; ++p) packs.words[p] = load<PackedWord>(addresses[p]);
    } else {
      TENFOLD_UNROLLED
      for (int p = 0; p < Ragged::kPacks; ++p) {
        packs.words[p] =
            std::bit_cast<PackedWord>(Packed::load_each(addresses[p], stride(), packs.counts[p]));
      }
    }
    return packs;
  }

  // May be negative, for none.
  [[nodiscard]] TENFOLD_DEVICE int columns_at(const Pack<2>& step) const {
    if (step.index < tiling.whole_steps) return slot.count;
    const int rest = tiling.joining.last_elements - static_cast<int>(slot.index) * kWidth;
    return rest < kWidth ? rest : kWidth;
  }

  [[nodiscard]] TENFOLD_DEVICE std::int64_t offset_of(const Pack<2>& step) const {
    return slot.offset[Tiling::kIn] + step.offset[Tiling::kIn];
  }
  [[nodiscard]] TENFOLD_DEVICE std::int64_t step_bytes() const {
    return (kRows ? kWidth : 1) * tiling.steps.stride(Tiling::kIn);
  }
  // Between the elements of a pack.
  [[nodiscard]] TENFOLD_DEVICE std::int64_t stride() const {
    return (kRows ? tiling.steps : tiling.slots).stride(Tiling::kIn);
  }

  template <class Packs>
  TENFOLD_DEVICE void add(const Packs& packs) const {
    TENFOLD_UNROLLED
    for (int k = 0; k < kOutputs; ++k)
      states[k].add(Batch<T, kForm, Packs>{packs, k}, tiling.recipe);
  }

  const ReduceTiling& tiling;
  const std::byte* in;
  Pack<2> slot;
  State (&states)[kOutputs];
};

}  // namespace tenfold::cuda
