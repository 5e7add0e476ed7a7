// The row, column and split forms, for any type of element and of state.
//
// A state has `identity()`, `add(batch, recipe)`, `merge(other)` and `finish(recipe, out)`, and
// `shift_key(by)` if it keeps a key. Lanes, joined rows and parts merge in a fixed order.
#pragma once

#include "cuda/kernels/fold_steps.h"

namespace tenfold::cuda {

// A thread's place in its block. Neighbouring threads read neighbouring memory.
struct Seat {
  TENFOLD_DEVICE Seat(Form form, const Seating& seating, int thread) {
    const bool rows = form == Form::kRows;
    const ThreadDivisor& fastest = rows ? seating.lanes : seating.slots;
    const int slow = fastest.into(thread);
    const int fast = thread - slow * fastest.value;
    slot = rows ? slow : fast;
    lane = rows ? fast : slow;
    lane_distance = rows ? 1 : seating.slots.value;
  }

  int slot;
  int lane;
  int lane_distance;  // in threads
};

// The spare state of each row keeps the outputs of one slot in different banks.
template <class State, int kOutputs>
struct SharedStates {
  State at[kOutputs][kBlockThreads + 1];
};

// Leaves each slot's states with its lane 0.
template <class State, int kOutputs>
TENFOLD_DEVICE void merge_lanes(const Block& block, Form form, const Seating& seating,
                                SharedStates<State, kOutputs>& states) {
  TENFOLD_ROLLED
  for (int lanes = seating.lanes.value; lanes > 1; lanes -= lanes / 2) {
    block.then([&](int thread) {
      const Seat seat(form, seating, thread);
      if (seat.lane >= lanes / 2) return;
      const int partner = thread + (lanes - lanes / 2) * seat.lane_distance;
      TENFOLD_ROLLED
      for (int k = 0; k < kOutputs; ++k) states.at[k][thread].merge(states.at[k][partner]);
    });
  }
}

// Where output `k` of a slot goes. Null beyond the last, and for the copies in joined rows.
TENFOLD_DEVICE std::byte* output_of(const Arguments<ReduceTiling>& arguments, std::int64_t slot,
                                    int k) {
  const ReduceTiling& tiling = arguments.tiling;
  if (slot >= tiling.slots.size()) return nullptr;
  const Pack<2> pack = tiling.slots.at(slot, tiling.slot_outputs);
  if (pack.index * tiling.slot_outputs + k >= tiling.joining.row_elements) return nullptr;
  return arguments.out + pack.offset[ReduceTiling::kOut] +
         k * tiling.slots.stride(ReduceTiling::kOut);
}

template <class State>
TENFOLD_DEVICE std::byte* place_of_part(const Arguments<ReduceTiling>& arguments,
                                        std::int64_t output, std::int64_t part) {
  const std::int64_t place = output * arguments.tiling.parts.value + part;
  return arguments.workspace + place * std::int64_t{sizeof(State)};
}

template <class T, class State, Form kForm>
struct FoldKernel {
  using Tiling = ReduceTiling;
  using Folder = StepFolder<T, State, kForm>;
  static constexpr int kOutputs = Folder::kOutputs;
  static constexpr int kResidentBlocks = sizeof(State) * kOutputs > 16 || kOutputs > 4 ? 2 : 3;
  using Shared = SharedStates<State, kOutputs>;
  static_assert(sizeof(State) * kOutputs <= kSlotBytes && alignof(State) <= kWidestAccess);

  // `number` counts the outputs of the block.
  static TENFOLD_DEVICE State merged_state(const ReduceTiling& tiling, const Shared& shared,
                                           int number) {
    if constexpr (kForm == Form::kRows) {
      return shared.at[0][number * tiling.seating.lanes.value];
    } else {
      State state = shared.at[number % kOutputs][number / kOutputs];
      TENFOLD_ROLLED
      for (int row = 1; row < tiling.joining.rows; ++row) {
        number += static_cast<int>(tiling.joining.row_elements);
        State copy = shared.at[number % kOutputs][number / kOutputs];
        if constexpr (requires { copy.shift_key(0); }) copy.shift_key(row * tiling.joining.row_key);
        state.merge(copy);
      }
      return state;
    }
  }

  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const ReduceTiling& tiling = arguments.tiling;
    const std::int64_t group = tiling.parts.into(block.index);
    const std::int64_t part = block.index - group * tiling.parts.value;
    const std::int64_t first_slot = group * tiling.seating.slots.value;
    auto& shared = block.shared<Shared>();
    block.each([&](int thread) {
      const Seat seat(kForm, tiling.seating, thread);
      const std::int64_t slot = first_slot + seat.slot;
      State states[kOutputs];
      TENFOLD_UNROLLED
      for (int k = 0; k < kOutputs; ++k) states[k] = State::identity();
      if (slot < tiling.slots.size() && seat.lane < tiling.seating.lanes.value) {
        const int team = tiling.team_lanes.into(seat.lane);
        const std::int64_t start = (part * tiling.teams + team) * tiling.team_steps;
        const std::int64_t rest = tiling.steps.size() - start;
        const Folder folder = {tiling, arguments.in, tiling.slots.at(slot, kOutputs), states};
        folder.fold(start + (seat.lane - team * tiling.team_lanes.value),
                    start + (rest < tiling.team_steps ? rest : tiling.team_steps));
      }
      TENFOLD_UNROLLED
      for (int k = 0; k < kOutputs; ++k) shared.at[k][thread] = states[k];
    });
    merge_lanes(block, kForm, tiling.seating, shared);
    // Neighbouring threads write neighbouring outputs.
    block.then([&](int thread) {
      const int outputs = tiling.seating.slots.value * kOutputs;
      TENFOLD_ROLLED
      for (int number = thread; number < outputs; number += kBlockThreads) {
        std::byte* const out =
            output_of(arguments, first_slot + number / kOutputs, number % kOutputs);
        if (out == nullptr) continue;
        const State state = merged_state(tiling, shared, number);
        if (tiling.parts.value > 1) {
          store(place_of_part<State>(arguments, first_slot * kOutputs + number, part), state);
        } else {
          state.finish(tiling.recipe, out);
        }
      }
    });
  }
};

// The second kernel of the split form. Each output is a row of parts.
template <class State>
struct MergeKernel {
  using Tiling = ReduceTiling;

  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const ReduceTiling& tiling = arguments.tiling;
    const auto number_at = [&](const Seat& seat) {
      return block.index * tiling.merging.slots.value + seat.slot;
    };
    const auto output_at = [&](const Seat& seat) {
      return output_of(arguments, number_at(seat) / tiling.slot_outputs,
                       static_cast<int>(number_at(seat) % tiling.slot_outputs));
    };
    auto& shared = block.shared<SharedStates<State, 1>>();
    block.each([&](int thread) {
      const Seat seat(Form::kRows, tiling.merging, thread);
      const std::int64_t parts = output_at(seat) != nullptr ? tiling.parts.value : 0;
      State state = State::identity();
      TENFOLD_ROLLED
      for (std::int64_t part = seat.lane; part < parts; part += tiling.merging.lanes.value)
        state.merge(load<State>(place_of_part<State>(arguments, number_at(seat), part)));
      shared.at[0][thread] = state;
    });
    merge_lanes(block, Form::kRows, tiling.merging, shared);
    // A thread reads only what it wrote itself, so this needs no barrier.
    block.each([&](int thread) {
      const Seat seat(Form::kRows, tiling.merging, thread);
      std::byte* const out = seat.lane == 0 ? output_at(seat) : nullptr;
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
