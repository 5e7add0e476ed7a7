// The Row form of a sequential policy. A row is one chain of steps that each wait for the last, so
// vectors lie across rows, and a few elements of each are transposed in registers.
#pragma once

#include <algorithm>
#include <array>

#include "cpu/reduce/state_ref.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class V, std::size_t kSide>
HWY_INLINE std::array<V, kSide> transposed(const std::array<V, kSide>& lines) {
  const hn::DFromV<V> d;
  if constexpr (kSide == 2) {
    return {hn::InterleaveLower(d, lines[0], lines[1]), hn::InterleaveUpper(d, lines[0], lines[1])};
  } else {
    const auto left = transposed(std::array{hn::ConcatLowerLower(d, lines[2], lines[0]),
                                            hn::ConcatLowerLower(d, lines[3], lines[1])});
    const auto right = transposed(std::array{hn::ConcatUpperUpper(d, lines[2], lines[0]),
                                             hn::ConcatUpperUpper(d, lines[3], lines[1])});
    return joined(left, right);
  }
}

template <class V, std::size_t kSide>
HWY_INLINE std::array<Parts<V>, kSide> transposed(const std::array<Parts<V>, kSide>& lines) {
  const auto re =
      transposed(array_from<kSide>([&](std::size_t i) TENFOLD_INLINED { return lines[i].re; }));
  const auto im =
      transposed(array_from<kSide>([&](std::size_t i) TENFOLD_INLINED { return lines[i].im; }));
  return array_from<kSide>([&](std::size_t i) TENFOLD_INLINED { return Parts<V>{re[i], im[i]}; });
}

template <class P>
using ChainTag = hn::CappedTag<typename P::Lane, P::kRowLanes>;

// Absorbs rows [first, end), kVectors vectors of them at a time, into `states` from its start.
// Spare lanes need states too, and repeat the last row.
template <class P, std::size_t kVectors>
HWY_NOINLINE void absorb_chains(const Tile& given, std::int64_t first, std::int64_t end,
                                const StateRef<P>& into) {
  const ChainTag<P> d;
  constexpr std::int64_t kSide = kLanes<ChainTag<P>>;
  constexpr std::int64_t kRows = kSide * kVectors;
  const Tile tile = given;  // stores to the states cannot alias copies
  StateRef<P> states = into;
  const Reader<P> reader(tile);
  const std::int64_t whole = round_down(tile.length, kSide);
  const std::int64_t ahead = reader.ahead().data;
  for (; first < end; first += kRows, states = states.at(kRows)) {
    const auto rows = array_from<kRows>([&](std::size_t i) TENFOLD_INLINED {
      return Place{tile.data + tile.rows[std::min(first + static_cast<std::int64_t>(i), end - 1)],
                   nullptr};
    });
    const auto own = [&](std::size_t v) TENFOLD_INLINED {
      return states.at(static_cast<std::int64_t>(v) * kSide);
    };
    std::array<decltype(states.get(d)), kVectors> chains;
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kVectors; ++v) chains[v] = own(v).so_far(d);
    // The first `skipped` elements from `at` on were absorbed already.
    const auto absorb = [&](std::int64_t at, std::int64_t skipped) TENFOLD_INLINED {
      TENFOLD_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) {
        const auto elements = transposed(array_from<kSide>([&](std::size_t i) TENFOLD_INLINED {
          const Place place = rows[v * kSide + i] + reader.step() * at;
          prefetch(place.data, ahead);
          return reader(d, place);
        }));
        TENFOLD_UNROLL
        for (std::int64_t i = 0; i < kSide; ++i) {
          if (i >= skipped)
            chains[v] = P::step(chains[v], elements[static_cast<std::size_t>(i)], at + i);
        }
      }
    };
    for (std::int64_t at = 0; at < whole; at += kSide) absorb(at, 0);
    if (whole < tile.length) absorb(tile.length - kSide, whole + kSide - tile.length);
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kVectors; ++v) own(v).set(chains[v]);
  }
}

template <class P>
void reduce_chains(const Tile& tile, States states) {
  constexpr std::int64_t kSide = kLanes<ChainTag<P>>;
  constexpr std::int64_t kRows = kChainsTogether / P::kSlots;
  const StateRef<P> all = {states.data, states.pitch, tile.first};
  const std::int64_t count = tile.rows.count;
  const std::int64_t whole = round_down(count, kRows);
  if (whole > 0) absorb_chains<P, kRows / kSide>(tile, 0, whole, all);
  if (whole == count) return;

  LocalStates<P, kRows> local = {};
  const StateRef<P> rest = local.ref(tile.first);
  if (!tile.first) rest.copy_from(all.at(whole), count - whole);
  const auto absorb = count - whole > kSide ? absorb_chains<P, kRows / kSide> : absorb_chains<P, 1>;
  absorb(tile, whole, count, rest);
  all.at(whole).copy_from(rest, count - whole);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
