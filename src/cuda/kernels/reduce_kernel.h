// The row, column and split forms, for any type of element and of state.
//
// A state has `identity()`, `add(batch, recipe)`, `merge(other)` and `finish(recipe, out)`. Lanes
// and parts merge in a fixed order.
#pragma once

#include "cuda/kernels/packs.h"

namespace tenfold::cuda {

// The packs that a thread holds at once.
template <class T, Form kForm>
struct Loaded {
  static constexpr int kWidth = pack_width(kForm, sizeof(T));
  static constexpr int kPacks = batch_packs(kForm, sizeof(T));

  Elements<T, kWidth> packs[kPacks];
  int counts[kPacks];  // 0 beyond the last step
  std::int64_t keys[kPacks];
  std::int64_t key_stride;
};

// Those of the loaded elements that belong to one output.
template <class T, Form kForm>
struct Batch {
  // Calls `visit(element, key)` in the order of the steps.
  template <class Visit>
  TENFOLD_DEVICE void each(const Visit& visit) const {
    TENFOLD_UNROLLED
    for (int p = 0; p < Loaded<T, kForm>::kPacks; ++p) {
      if constexpr (kForm == Form::kColumns) {
        if (loaded.counts[p] > 0) visit(loaded.packs[p].at[column], loaded.keys[p]);
      } else {
        TENFOLD_UNROLLED
        for (int i = 0; i < Loaded<T, kForm>::kWidth; ++i) {
          if (i < loaded.counts[p])
            visit(loaded.packs[p].at[i], loaded.keys[p] + i * loaded.key_stride);
        }
      }
    }
  }

  const Loaded<T, kForm>& loaded;
  int column;
};

// A thread's place in its block. Neighbouring threads read neighbouring memory.
struct Seat {
  TENFOLD_DEVICE Seat(Form form, int lane_bits, std::int64_t group, int thread) {
    const int slot_bits = kBlockBits - lane_bits;
    const bool rows = form == Form::kRows;
    slot = (group << slot_bits) + (rows ? thread >> lane_bits : thread & ((1 << slot_bits) - 1));
    lane = rows ? thread & ((1 << lane_bits) - 1) : thread >> slot_bits;
    lane_distance = rows ? 1 : 1 << slot_bits;
  }

  std::int64_t slot;
  int lane;
  int lane_distance;  // in threads
};

template <class State, int kOutputs>
struct SharedStates {
  State at[kOutputs][kBlockThreads];
};

// Leaves each slot's states with its lane 0.
template <class State, int kOutputs>
TENFOLD_DEVICE void merge_lanes(const Block& block, Form form, int lane_bits,
                                SharedStates<State, kOutputs>& states) {
  TENFOLD_ROLLED
  for (int half = (1 << lane_bits) / 2; half > 0; half /= 2) {
    block.then([&](int thread) {
      const Seat seat(form, lane_bits, 0, thread);
      if (seat.lane >= half) return;
      TENFOLD_ROLLED
      for (int k = 0; k < kOutputs; ++k)
        states.at[k][thread].merge(states.at[k][thread + half * seat.lane_distance]);
    });
  }
}

template <class T, class State, Form kForm>
struct FoldKernel {
  using Tiling = ReduceTiling;
  static constexpr int kWidth = Loaded<T, kForm>::kWidth;
  static constexpr int kPacks = Loaded<T, kForm>::kPacks;
  static constexpr bool kRows = kForm == Form::kRows;
  static constexpr int kOutputs = kRows ? 1 : kWidth;
  static_assert(sizeof(State) * kOutputs <= kSlotBytes && alignof(State) <= kWidestAccess);

  // The steps `first`, `first + lanes` and so on, while they are before `end`.
  static TENFOLD_DEVICE Loaded<T, kForm> load_steps(const Arguments<Tiling>& arguments,
                                                    const Pack<2>& slot, std::int64_t first,
                                                    std::int64_t end) {
    using Packed = Elements<T, kWidth>;
    const ReduceTiling& tiling = arguments.tiling;
    const std::int64_t stride = (kRows ? tiling.steps : tiling.slots).stride(Tiling::kIn);
    Loaded<T, kForm> loaded;
    loaded.key_stride = tiling.steps.stride(Tiling::kKey);
    const std::byte* addresses[kPacks];
    bool in_words = true;
    TENFOLD_UNROLLED
    for (int p = 0; p < kPacks; ++p) {
      const std::int64_t ahead = std::int64_t{p} << tiling.lane_bits;
      const bool exists = ahead < end - first;
      // One that does not exist stands in for the first, so that no branch separates the loads.
      const Pack<2> step = tiling.steps.at(first + (exists ? ahead : 0), kRows ? kWidth : 1);
      const int count = kRows ? step.count : slot.count;
      addresses[p] = arguments.in + slot.offset[Tiling::kIn] + step.offset[Tiling::kIn];
      loaded.counts[p] = exists ? count : 0;
      loaded.keys[p] = step.offset[Tiling::kKey];
      in_words &= Packed::are_one_word(addresses[p], stride, count);
    }
    if (in_words) {
      TENFOLD_UNROLLED
      for (int p = 0; p < kPacks; ++p) loaded.packs[p] = Packed::load_word(addresses[p]);
    } else {
      TENFOLD_UNROLLED
      for (int p = 0; p < kPacks; ++p)
        loaded.packs[p] = Packed::load_each(addresses[p], stride, loaded.counts[p]);
    }
    return loaded;
  }

  static TENFOLD_DEVICE void fold_steps(const Arguments<Tiling>& arguments, const Seat& seat,
                                        std::int64_t part, State (&states)[kOutputs]) {
    const ReduceTiling& tiling = arguments.tiling;
    const Pack<2> slot = tiling.slots.at(seat.slot, kOutputs);
    const std::int64_t start = part * tiling.part_steps;
    const std::int64_t rest = tiling.steps.size() - start;
    const std::int64_t end = start + (rest < tiling.part_steps ? rest : tiling.part_steps);
    TENFOLD_ROLLED
    for (std::int64_t step = start + seat.lane; step < end; step += kPacks << tiling.lane_bits) {
      const Loaded<T, kForm> loaded = load_steps(arguments, slot, step, end);
      TENFOLD_UNROLLED
      for (int k = 0; k < kOutputs; ++k) states[k].add(Batch<T, kForm>{loaded, k}, tiling.recipe);
    }
  }

  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const ReduceTiling& tiling = arguments.tiling;
    const std::int64_t group = tiling.parts.into(block.index);
    const std::int64_t part = block.index - group * tiling.parts.value;
    auto& shared = block.shared<SharedStates<State, kOutputs>>();
    block.each([&](int thread) {
      const Seat seat(kForm, tiling.lane_bits, group, thread);
      State states[kOutputs];
      TENFOLD_UNROLLED
      for (int k = 0; k < kOutputs; ++k) states[k] = State::identity();
      if (seat.slot < tiling.slots.size()) fold_steps(arguments, seat, part, states);
      TENFOLD_UNROLLED
      for (int k = 0; k < kOutputs; ++k) shared.at[k][thread] = states[k];
    });
    merge_lanes(block, kForm, tiling.lane_bits, shared);
    // A thread reads only what it wrote itself, so this needs no barrier.
    block.each([&](int thread) {
      const Seat seat(kForm, tiling.lane_bits, group, thread);
      if (seat.lane != 0 || seat.slot >= tiling.slots.size()) return;
      const Pack<2> slot = tiling.slots.at(seat.slot, kOutputs);
      TENFOLD_ROLLED
      for (int k = 0; k < slot.count; ++k) {
        const State state = shared.at[k][thread];
        if (tiling.parts.value > 1) {
          const std::int64_t place = (seat.slot * kOutputs + k) * tiling.parts.value + part;
          store(arguments.workspace + place * std::int64_t{sizeof(State)}, state);
        } else {
          state.finish(tiling.recipe, arguments.out + slot.offset[Tiling::kOut] +
                                          k * tiling.slots.stride(Tiling::kOut));
        }
      }
    });
  }
};

// The second kernel of the split form. Each output is a row of parts.
template <class State>
struct MergeKernel {
  using Tiling = ReduceTiling;

  // Null for a number beyond the last, or for the unused end of a pack.
  static TENFOLD_DEVICE std::byte* output_of(const Arguments<Tiling>& arguments,
                                             std::int64_t number) {
    const ReduceTiling& tiling = arguments.tiling;
    const std::int64_t slot = number / tiling.slot_outputs;
    const std::int64_t k = number % tiling.slot_outputs;
    if (slot >= tiling.slots.size()) return nullptr;
    const Pack<2> pack = tiling.slots.at(slot, tiling.slot_outputs);
    if (k >= pack.count) return nullptr;
    return arguments.out + pack.offset[Tiling::kOut] + k * tiling.slots.stride(Tiling::kOut);
  }

  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const ReduceTiling& tiling = arguments.tiling;
    const int lane_bits = tiling.merging_lane_bits;
    auto& shared = block.shared<SharedStates<State, 1>>();
    block.each([&](int thread) {
      const Seat seat(Form::kRows, lane_bits, block.index, thread);
      const std::int64_t parts =
          output_of(arguments, seat.slot) != nullptr ? tiling.parts.value : 0;
      State state = State::identity();
      TENFOLD_ROLLED
      for (std::int64_t part = seat.lane; part < parts; part += 1 << lane_bits) {
        const std::int64_t place = seat.slot * parts + part;
        state.merge(load<State>(arguments.workspace + place * std::int64_t{sizeof(State)}));
      }
      shared.at[0][thread] = state;
    });
    merge_lanes(block, Form::kRows, lane_bits, shared);
    block.each([&](int thread) {
      const Seat seat(Form::kRows, lane_bits, block.index, thread);
      std::byte* const out = seat.lane == 0 ? output_of(arguments, seat.slot) : nullptr;
      if (out != nullptr) shared.at[0][thread].finish(tiling.recipe, out);
    });
  }
};

template <class T, class State>
ReduceKernels kernels_of(const ReduceTiling& tiling) {
  return {tiling.form == Form::kRows ? kernel_of<FoldKernel<T, State, Form::kRows>>()
                                     : kernel_of<FoldKernel<T, State, Form::kColumns>>(),
          kernel_of<MergeKernel<State>>()};
}

}  // namespace tenfold::cuda
