// The loops that every policy of windows, scans and pairs shares.
//
// A policy derives from TrackPolicy, is made from the FoldOptions, and has
//   identity()         the state of no elements;
//   add(state, at)     takes in the vector of elements at that address;
//   merged(a, b)       the state of the elements of both.
// It may hide `settle`, which follows every run of adds, and `add_missing`, which stands for adding
// NaN.
#pragma once

#include <algorithm>
#include <limits>

#include "lines/kernels/kernels.h"
#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Elements are stored as `Stored`, and a state is `kCount` vectors of `LaneType`.
template <class Stored, class LaneType, std::size_t kCount>
struct TrackPolicy {
  using Element = Stored;
  using Lane = LaneType;
  using D = Full<Lane>;
  using V = hn::Vec<D>;
  using State = Vectors<D, kCount>;
  static constexpr std::size_t kSlots = kCount;
  static constexpr std::int64_t kRow = kTrackGroup * kBytes<Element>;
  static constexpr std::int64_t kVector = kLanes<D> * kBytes<Element>;
  // Each step waits for the one before, so two vectors go abreast.
  static constexpr std::size_t kWays = kLanes<D> < kTrackGroup ? 2 : 1;

  // A state must be settled after this many adds, if not 0.
  static constexpr std::int64_t kMostAdds = 0;

  static HWY_INLINE V all(Lane value) { return hn::Set(D(), value); }
  static HWY_INLINE State identity() {
    return array_from<kCount>([](std::size_t) TENFOLD_INLINED { return hn::Zero(D()); });
  }
  static HWY_INLINE void settle(State&) {}
  static HWY_INLINE void add_missing(State&) {}
};

inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

template <class P>
HWY_INLINE typename P::State load_state(TrackStates states, std::int64_t lane) {
  return array_from<P::kSlots>([&](std::size_t slot) TENFOLD_INLINED {
    return load(typename P::D(), states.data + static_cast<std::int64_t>(slot) * states.slot_pitch +
                                     lane * kBytes<typename P::Lane>);
  });
}

template <class P>
HWY_INLINE void store_state(const typename P::State& state, TrackStates states, std::int64_t lane) {
  TENFOLD_UNROLL
  for (std::int64_t slot = 0; slot < std::int64_t{P::kSlots}; ++slot) {
    store(state[static_cast<std::size_t>(slot)],
          states.data + slot * states.slot_pitch + lane * kBytes<typename P::Lane>);
  }
}

// Asks for a tile's upcoming memory, a cache line at a time.
class Fetcher {
 public:
  HWY_INLINE explicit Fetcher(const Laid& tile) : streams_{tile.upcoming[0], tile.upcoming[1]} {}

  // For a step that takes this many bytes of the tile.
  template <std::int64_t kTaken>
  HWY_INLINE void step() {
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < 2 * ((kTaken + kCacheLine - 1) / kCacheLine); ++i) {
      NextMoved& stream = streams_[i % 2];
      std::int64_t& at = at_[i % 2];
      if (stream.runs == 0) continue;
      prefetch<Cache::kL2>(stream.base, stream.first + at);
      at += kCacheLine;
      if (HWY_LIKELY(at < stream.bytes)) continue;
      stream.first += stream.pitch;
      at = 0;
      --stream.runs;
    }
  }

 private:
  NextMoved streams_[2];
  std::int64_t at_[2] = {};
};

// The states of the vectors that go abreast.
template <class P>
struct Abreast {
  static constexpr std::int64_t kTracks = std::int64_t{P::kWays} * kLanes<typename P::D>;
  static constexpr std::int64_t kRowBytes = std::int64_t{P::kWays} * P::kVector;

  // Those of no elements, unless there are `states`.
  HWY_INLINE Abreast(const P& policy, TrackStates states, std::int64_t lane)
      : ways(array_from<P::kWays>([&](std::size_t way) TENFOLD_INLINED {
          return states.data == nullptr ? policy.identity()
                                        : load_state<P>(states, lane + lane_of(way));
        })) {}

  static constexpr std::int64_t lane_of(std::size_t way) {
    return static_cast<std::int64_t>(way) * kLanes<typename P::D>;
  }

  // Calls use(state, its number, the offset of its elements in a row).
  template <class Use>
  HWY_INLINE void each(const Use& use) {
    use(ways[0], std::size_t{0}, std::int64_t{0});
    if constexpr (P::kWays > 1) use(ways[1], std::size_t{1}, P::kVector);
  }

  HWY_INLINE void add(const P& policy, const std::byte* row) {
    each([&](auto& state, std::size_t, std::int64_t at)
             TENFOLD_INLINED { policy.add(state, row + at); });
  }

  // After the add of this row.
  HWY_INLINE void settle_if_due(std::int64_t row) {
    if constexpr (P::kMostAdds > 0) {
      if ((row + 1) % P::kMostAdds != 0) return;
      each([](auto& state, std::size_t, std::int64_t) TENFOLD_INLINED { P::settle(state); });
    }
  }

  HWY_INLINE void save(TrackStates states, std::int64_t lane) {
    each([&](auto& state, std::size_t way, std::int64_t) TENFOLD_INLINED {
      P::settle(state);
      store_state<P>(state, states, lane + lane_of(way));
    });
  }

  std::array<typename P::State, P::kWays> ways;
};

// Where a lane's first element lies.
template <class P>
HWY_INLINE std::byte* column_of(const Laid& tile, std::int64_t lane) {
  const auto group = static_cast<std::int64_t>(static_cast<std::uint64_t>(lane) / kTrackGroup);
  return tile.data + group * tile.group_pitch +
         (lane - group * kTrackGroup) * kBytes<typename P::Element>;
}

template <class P>
void absorb_rows(const FoldOptions& options, const Laid& given, bool is_fresh, TrackStates states) {
  const P policy(options);
  const Laid in = given;  // stores to the states cannot alias a copy
  Fetcher fetcher(in);
  for (std::int64_t lane = 0; lane < in.groups * kTrackGroup; lane += Abreast<P>::kTracks) {
    Abreast<P> totals(policy, is_fresh ? TrackStates() : states, lane);
    for (std::int64_t i = 0; i < in.rows; ++i) {
      fetcher.step<Abreast<P>::kRowBytes>();
      totals.add(policy, column_of<P>(in, lane) + i * P::kRow);
      totals.settle_if_due(i);
    }
    totals.save(states, lane);
  }
}

template <class P>
void chain_states(const FoldOptions& options, TrackStates into, TrackStates from,
                  TrackStates before, std::int64_t lanes, std::int64_t count) {
  const P policy(options);
  constexpr std::int64_t kStep = kLanes<typename P::D>;
  const std::int64_t last = round_down(lanes - 1, kStep);
  for (std::int64_t next = 0; next < lanes; next += kStep) {
    // The last vector spills into the next set of `before`, which the first then puts right.
    const std::int64_t lane = before.data != nullptr ? last - next : next;
    auto total = load_state<P>(into, lane);
    for (std::int64_t set = 0; set < count; ++set) {
      if (before.data != nullptr) store_state<P>(total, before, set * lanes + lane);
      total = policy.merged(total, load_state<P>(from, set * lanes + lane));
    }
    store_state<P>(total, into, lane);
  }
}

template <class P>
constexpr Fold fold_of(decltype(Fold::absorb) absorb = absorb_rows<P>) {
  return {P::kSlots, kBytes<typename P::Lane>, absorb, chain_states<P>};
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
