// The totals of one word, for float32 under a mask.
//
// Such loops are bound by their instructions. So sixteen bools are tested and counted at once, and
// one shuffle then spreads some of them over a vector of float64.
#pragma once

#include <algorithm>
#include <array>

#include "reduce/kernels/forms/row_block.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Its states are the total of a single block, and then if kCounts the number of elements in it.
template <bool kCounts>
struct MaskedTotals : Policy<float, double, double, kCounts ? 2 : 1> {
  using Partner = bool;
  using ColumnTag = hn::Full128<std::uint8_t>;
  using Doubles = Full<double>;
  using Bytes = Full<std::uint8_t>;
  static constexpr std::int64_t kGroup = kLanes<ColumnTag>;
  static constexpr std::size_t kVectors = kGroup / kLanes<Doubles>;
  static constexpr std::int64_t kRowLanes = kGroup;
  // A count has a byte for each place in the group.
  static constexpr std::int64_t kRowBlock = 128 * kGroup;
  static_assert(MaskedTotals::kColumnBlock <= 255);

  struct Group {
    const std::byte* values;
    hn::Vec<Bytes> left_out;  // the same in every 128 bits
  };

  static HWY_INLINE Group read_element(Place at, bool inverted) {
    const Bytes d;
    const auto bools = hn::LoadDup128(d, reinterpret_cast<const std::uint8_t*>(at.partner));
    return {at.data, hn::Xor(hn::VecFromMask(d, hn::Eq(bools, hn::Zero(d))),
                             hn::Set(d, inverted ? 0xFF : 0))};
  }

  // Down columns a draft has the totals, and then the bytes that count what was left out.
  using Draft = Vectors<Doubles, kVectors + (kCounts ? 1 : 0)>;

  template <class Into>
  static HWY_INLINE Draft begin(Group group, Into) {
    return array_from<std::tuple_size_v<Draft>>([&](std::size_t v) TENFOLD_INLINED {
      return v < kVectors ? admitted(group, v) : counted(hn::Zero(Doubles()), group);
    });
  }

  static HWY_INLINE Draft step(const Draft& draft, Group group, std::int64_t /*row*/) {
    return array_from<std::tuple_size_v<Draft>>([&](std::size_t v) TENFOLD_INLINED {
      return v < kVectors ? add_on_multipliers(draft[v], admitted(group, v))
                          : counted(draft[v], group);
    });
  }

  template <class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Into own = into.at(static_cast<std::int64_t>(v) * kLanes<Doubles>);
      store(draft[v], own.slot(0));
      if constexpr (kCounts) {
        const auto lowest_bytes = hn::ShiftRight<56>(spread(hn::BitCast(Bytes(), draft.back()), v));
        store(kept_of(block.count, lowest_bytes), own.slot(1));
      }
    }
  }

  template <class P, std::size_t kRows, class Into>
  static HWY_INLINE auto summarize(const RowBlock<P, kRows>& block, Into) {
    constexpr std::size_t kChains = 4 / kRows;
    std::array<Vectors<Doubles, kChains>, kRows> totals;
    Vectors<Doubles, kRows> left_out = identities<Plus, kRows>(Doubles());
    totals.fill(identities<Plus, kChains>(Doubles()));
    const auto add = [&](std::size_t row, Group group) TENFOLD_INLINED {
      TENFOLD_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) {
        auto& total = totals[row][v % kChains];
        total = add_on_multipliers(total, admitted(group, v));
      }
      if constexpr (kCounts) left_out[row] = counted(left_out[row], group);
    };
    const Step ahead = block.reader.ahead(kRows);
    const std::int64_t whole = block.count & -kGroup;
    for (std::int64_t at = 0; at != whole; at += kGroup) {
      TENFOLD_UNROLL
      for (std::size_t row = 0; row < kRows; ++row) {
        prefetch(block.place(row, at).data, ahead.data);
        prefetch(block.place(row, at).partner, ahead.partner);
        add(row, block.element(ColumnTag(), row, at));
      }
    }
    // The tail is the last group, with what was seen already left out.
    const std::int64_t seen = whole + kGroup - block.count;
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) {
      if (seen == kGroup) break;
      Group last = block.element(ColumnTag(), row, block.count - kGroup);
      last.left_out =
          hn::Or(last.left_out, hn::LoadDup128(Bytes(), kOnesThenZeros.data() + kGroup - seen));
      add(row, last);
    }
    return fold_each<Plus>(array_from<kRows>([&](std::size_t row) TENFOLD_INLINED {
      auto total = totals[row][0];
      TENFOLD_UNROLL
      for (std::size_t chain = 1; chain < kChains; ++chain)
        total = hn::Add(total, totals[row][chain]);
      // Each lane has half of the group's places, which come round again in every 128 bits.
      const auto kept = hn::Mul(kept_of(round_up(block.count, kGroup) / 2,
                                        hn::SumsOf8(hn::BitCast(Bytes(), left_out[row]))),
                                hn::Set(Doubles(), 2.0 / kLanes<Doubles>));
      return fold_lanes<Plus, kRows>(part_of<0, MaskedTotals::kSlots>(std::array{total, kept}));
    }));
  }

 private:
  static constexpr auto kOnesThenZeros = [] {
    std::array<std::uint8_t, 2 * kGroup> bytes = {};
    std::fill_n(bytes.begin(), kGroup, 0xFF);
    return bytes;
  }();

  // Fills each lane of the group's v-th vector with that lane's own byte.
  static HWY_INLINE auto spread(hn::Vec<Bytes> bytes, std::size_t v) {
    alignas(HWY_MAX_BYTES) static constexpr auto kOwners = [] {
      std::array<std::uint8_t, 8 * kGroup> owners = {};
      for (std::size_t i = 0; i < owners.size(); ++i) owners[i] = static_cast<std::uint8_t>(i / 8);
      return owners;
    }();
    return hn::BitCast(Full<std::uint64_t>(),
                       hn::TableLookupBytes(bytes, hn::Load(Bytes(), &kOwners[v * HWY_MAX_BYTES])));
  }

  static HWY_INLINE hn::Vec<Doubles> admitted(Group group, std::size_t v) {
    return hn::AndNot(hn::BitCast(Doubles(), spread(group.left_out, v)),
                      load_as<float>(Doubles(), group.values + v * HWY_MAX_BYTES / 2));
  }

  static HWY_INLINE hn::Vec<Doubles> counted(hn::Vec<Doubles> counts, Group group) {
    return hn::BitCast(Doubles(), hn::Sub(hn::BitCast(Bytes(), counts), group.left_out));
  }

  template <class V>
  static HWY_INLINE hn::Vec<Doubles> kept_of(std::int64_t all, V left_out) {
    return hn::Sub(hn::Set(Doubles(), static_cast<double>(all)), small_to_double(left_out));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
