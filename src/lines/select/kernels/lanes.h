// Orders many short lines at once, a line to a lane, in steps that do not depend on the data.
//
// The sort is Batcher's bitonic one, in the form whose comparators all point the same way, so that
// padding stays at the end and can be passed over. Up to three of its layers act on eight vectors
// while those are in registers.
#pragma once

#include <bit>

#include "lines/select/kernels/keys.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class V>
HWY_INLINE void put_in_order(V& a, V& b) {
  const V least = hn::Min(a, b);
  // Lanes of 8 bytes have no instruction for either end.
  b = sizeof(hn::TFromV<V>) == 8 ? hn::Xor(hn::Xor(a, b), least) : hn::Max(a, b);
  a = least;
}

template <class Key>
class LaneSort {
 public:
  static void run(const LaneBlocks& given) {
    constexpr std::int64_t kBytesTogether = 8 << 10;
    const std::int64_t together = std::max<std::int64_t>(kBytesTogether / given.pitch, 1);
    LaneBlocks some = given;
    for (std::int64_t done = 0; done < given.lines; done += together * kStep) {
      some.lines = std::min(given.lines - done, together * kStep);
      sort_eights(some);
      for (std::int64_t span = 16; span <= given.padded; span *= 2) merge(some, span);
      some.keys += together * given.pitch;
    }
  }

 private:
  using V = hn::Vec<Full<Key>>;
  static constexpr std::int64_t kStep = kLanes<Full<Key>>;
  static constexpr std::int64_t kRow = HWY_MAX_BYTES;

  // Calls use(first row) on each span of each block that has members beyond `unless_only` rows.
  template <class Use>
  static HWY_INLINE void for_each_span(const LaneBlocks& blocks, std::int64_t span,
                                       std::int64_t unless_only, const Use& use) {
    std::byte* block = blocks.keys;
    for (std::int64_t line = 0; line < blocks.lines; line += kStep, block += blocks.pitch) {
      for (std::int64_t row = 0; row + unless_only < blocks.members; row += span)
        use(block + row * kRow);
    }
  }

  // Batcher's odd-even network, which for eight needs the fewest comparators. Each is written as
  // two decimal digits, which number its rows.
  static HWY_NOINLINE void sort_eights(const LaneBlocks blocks) {
    for_each_span(blocks, 8, 1, [](std::byte* rows) TENFOLD_INLINED {
      auto v = array_from<8>([rows](std::size_t i)
                                 TENFOLD_INLINED { return load(Full<Key>(), rows + i * kRow); });
      const auto order = [&v](auto... pairs)
                             TENFOLD_INLINED { (put_in_order(v[pairs / 10], v[pairs % 10]), ...); };
      order(1U, 23U, 45U, 67U, 2U, 13U, 46U, 57U, 12U, 56U);
      order(4U, 15U, 26U, 37U, 24U, 35U, 12U, 34U, 56U);
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < 8; ++i) store(v[i], rows + i * kRow);
    });
  }

  // Joins the sorted halves of each span. The first step takes as many layers as leaves a multiple
  // of three.
  static HWY_INLINE void merge(const LaneBlocks& blocks, std::int64_t span) {
    const int first = (std::countr_zero(static_cast<std::uint64_t>(span)) + 2) % 3 + 1;
    (first == 1 ? step<2, true> : (first == 2 ? step<4, true> : step<8, true>))(blocks, span);
    for (span >>= first; span > 1; span /= 8) step<8, false>(blocks, span);
  }

  // Cuts each span into kWays, each of which has no key above the next one's. The first step of a
  // merge meets the upper half backwards.
  template <std::size_t kWays, bool kMirrors>
  static HWY_NOINLINE void step(const LaneBlocks blocks, std::int64_t span) {
    const std::int64_t apart = span / std::int64_t{kWays} * kRow;
    for_each_span(blocks, span, kMirrors ? span / 2 : 1, [apart](std::byte* rows) TENFOLD_INLINED {
      for (std::int64_t at = 0; at < apart; at += kRow) {
        const auto place = [&](std::size_t i) TENFOLD_INLINED {
          const bool mirrored = kMirrors && i >= kWays / 2;
          return rows + static_cast<std::int64_t>(i) * apart + (mirrored ? apart - kRow - at : at);
        };
        auto v = array_from<kWays>([&](std::size_t i)
                                       TENFOLD_INLINED { return load(Full<Key>(), place(i)); });
        TENFOLD_UNROLL
        for (std::size_t gap = kWays / 2; gap > 0; gap /= 2) {
          TENFOLD_UNROLL
          for (std::size_t i = 0; i < kWays; ++i) {
            if ((i & gap) == 0)
              put_in_order(v[i], v[kMirrors && gap == kWays / 2 ? kWays - 1 - i : i + gap]);
          }
        }
        TENFOLD_UNROLL
        for (std::size_t i = 0; i < kWays; ++i) store(v[i], place(i));
      }
    });
  }
};

template <class Key>
void pick(const LaneBlocks& given, std::int64_t rank, std::byte* keys) {
  const LaneBlocks blocks = given;  // stores to the keys cannot alias a copy
  const std::byte* from = blocks.keys + rank * HWY_MAX_BYTES;
  for (std::int64_t at = 0; at < blocks.lines * kBytes<Key>; at += HWY_MAX_BYTES) {
    store(load(Full<Key>(), from), keys + at);
    from += blocks.pitch;
  }
}

template <class Key>
void pick_each(const LaneBlocks& given, const std::int64_t* ranks, std::byte* keys) {
  const LaneBlocks blocks = given;  // likewise
  constexpr std::int64_t kStep = kLanes<Full<Key>>;
  const std::byte* block = blocks.keys;
  for (std::int64_t first = 0; first < blocks.lines; first += kStep, block += blocks.pitch) {
    TENFOLD_UNROLL
    for (std::int64_t lane = 0; lane < kStep; ++lane) {
      const std::int64_t line = first + lane;
      if (line == blocks.lines) return;
      write(read<Key>(block + lane * kBytes<Key> + ranks[line] * HWY_MAX_BYTES),
            keys + line * kBytes<Key>);
    }
  }
}

// As least_in_lanes, with the list in registers.
template <class Key, std::size_t kCount>
HWY_NOINLINE void least_few_in_lanes(const LaneBlocks blocks) {
  const Full<Key> d;
  std::byte* block = blocks.keys;
  for (std::int64_t line = 0; line < blocks.lines;
       line += kLanes<Full<Key>>, block += blocks.pitch) {
    Vectors<Full<Key>, kCount> keys;
    Vectors<Full<Key>, kCount> members;
    auto member = hn::Zero(d);
    // Into a list that has `held` entries.
    const auto insert = [&](std::int64_t row, std::size_t held) TENFOLD_INLINED {
      const auto key = load(d, block + row * HWY_MAX_BYTES);
      TENFOLD_UNROLL
      for (std::size_t step = 0; step < kCount; ++step) {
        const std::size_t i = kCount - 1 - step;
        if (i > held) continue;
        auto next_key = key;
        auto next_member = member;
        if (i > 0) {
          const auto moves = hn::Lt(key, keys[i - 1]);
          next_key = hn::IfThenElse(moves, keys[i - 1], key);
          next_member = hn::IfThenElse(moves, members[i - 1], member);
        }
        if (i < held) {
          const auto yields = hn::Lt(key, keys[i]);
          next_key = hn::IfThenElse(yields, next_key, keys[i]);
          next_member = hn::IfThenElse(yields, next_member, members[i]);
        }
        keys[i] = next_key;
        members[i] = next_member;
      }
      member = hn::Add(member, hn::Set(d, 1));
    };
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kCount; ++row) insert(static_cast<std::int64_t>(row), row);
    for (std::int64_t row = kCount; row < blocks.members; ++row) insert(row, kCount);
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kCount; ++i) store(members[i], block + i * HWY_MAX_BYTES);
  }
}

// Each member is inserted into the list of the best so far, behind its equals.
template <class Key>
void least_in_lanes(const LaneBlocks& given, std::int64_t k, std::byte* room) {
  static constexpr std::array kOfFew = {least_few_in_lanes<Key, 1>, least_few_in_lanes<Key, 2>,
                                        least_few_in_lanes<Key, 3>, least_few_in_lanes<Key, 4>,
                                        least_few_in_lanes<Key, 5>};
  if (k <= std::ssize(kOfFew)) return kOfFew[static_cast<std::size_t>(k - 1)](given);
  const LaneBlocks blocks = given;  // stores to the list cannot alias a copy
  const Full<Key> d;
  constexpr std::int64_t kRow = HWY_MAX_BYTES;
  std::byte* block = blocks.keys;
  for (std::int64_t line = 0; line < blocks.lines;
       line += kLanes<Full<Key>>, block += blocks.pitch) {
    for (std::int64_t row = 0; row < blocks.members; ++row) {
      const auto key = load(d, block + row * kRow);
      auto moving = key;
      auto member = all_of<Key>(row);
      std::byte* entry = room;
      for (std::int64_t left = std::min(row, k); left > 0; --left, entry += 2 * kRow) {
        const auto held = load(d, entry);
        const auto its_member = load(d, entry + kRow);
        const auto yields = hn::Lt(key, held);
        store(hn::IfThenElse(yields, moving, held), entry);
        store(hn::IfThenElse(yields, member, its_member), entry + kRow);
        moving = hn::IfThenElse(yields, held, key);
        member = hn::IfThenElse(yields, its_member, all_of<Key>(row));
      }
      if (row >= k) continue;
      store(moving, entry);
      store(member, entry + kRow);
    }
    for (std::int64_t i = 0; i < k; ++i)
      store(load(d, room + (2 * i + 1) * kRow), block + i * kRow);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
