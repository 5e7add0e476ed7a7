// The Column form: neighbouring elements belong to neighbouring outputs.
//
// Rows stream four at a time through a tile of drafts. More at once would overrun a cache set when
// the stride is a power of two. A few rows that are already in cache are taken in one go instead.
// Either way a column's elements meet its draft one by one, so the bits are the same.
#pragma once

#include <algorithm>
#include <array>

#include "cpu/entry_points.h"
#include "cpu/reduce/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr std::int64_t kRowsPerPass = 4;
inline constexpr std::int64_t kDraftTileBytes = 16 << 10;

// The order in which a tile's rows are visited. If they are dealt out, each four come from the four
// quarters of the tile, so that narrow rows make four long streams too.
struct RowOrder {
  std::int64_t stride;
  std::int64_t quarter;  // 0 for first to last

  [[nodiscard]] HWY_INLINE std::int64_t offset(std::int64_t turn) const {
    const bool dealt = turn < kRowsPerPass * quarter;
    return (dealt ? turn % kRowsPerPass * quarter + turn / kRowsPerPass : turn) * stride;
  }
};

// A vector of neighbouring outputs, by the rows of `count` consecutive turns.
template <class P>
struct ColumnBlock {
  using Input = typename P::Input;
  using Tag = Full<typename P::Lane>;

  const std::byte* data;
  RowOrder order;
  std::int64_t first;
  std::int64_t count;
  std::int64_t key;
  std::int64_t key_step;

  // Combines map(elements, parameters...) over each column.
  template <class Monoid, class Map, class... Parameters>
  [[nodiscard]] HWY_INLINE auto reduce(const Map& map, Parameters... parameters) const {
    auto total = map(row(0), parameters...);
    for (std::int64_t i = 1; i < count; ++i)
      total = Monoid::combine(total, map(row(i), parameters...));
    return total;
  }

  [[nodiscard]] HWY_INLINE auto row(std::int64_t i) const {
    return load_as<Input>(Tag(), data + order.offset(first + i));
  }
};

// Absorbs one block of rows, across a whole number of vectors.
template <class P>
class ColumnSweep {
 public:
  static HWY_INLINE void run(const ColumnBlock<P>& block, std::int64_t length, const Tile& tile,
                             StateRef<P> into) {
    if (block.count <= (tile.streaming ? kRowsPerPass - 1 : 16)) {
      in_one_go(block, length / kStep, tile.upcoming, into);
    } else {
      in_passes(block, length / kStep, into);
    }
  }

 private:
  using Tag = typename ColumnBlock<P>::Tag;
  static constexpr std::int64_t kStep = kLanes<Tag>;
  static constexpr std::int64_t kStepBytes = kStep * kBytes<typename P::Input>;

  static HWY_INLINE auto element(const std::byte* at) {
    return load_as<typename P::Input>(Tag(), at);
  }
  using Draft = decltype(P::begin(load_as<typename P::Input>(Tag(), nullptr), StateRef<P>()));

  // Several vectors share each turn of the short loop over rows, which would else cost more than
  // they.
  static HWY_NOINLINE void in_one_go(ColumnBlock<P> block, std::int64_t vectors, Upcoming upcoming,
                                     StateRef<P> into) {
    constexpr std::int64_t kTogether = sizeof(Draft) > HWY_MAX_BYTES ? 2 : 4;
    const std::int64_t first = block.order.offset(block.first);
    const std::int64_t to_fetch = upcoming.bytes_per_column * kStep * kTogether;
    for (std::int64_t left = vectors; left > 0; left -= kTogether) {
      for (std::int64_t at = 0; at < to_fetch; at += kCacheLine)
        prefetch(upcoming.base, upcoming.offset + at);
      upcoming.offset += to_fetch;
      // Past the end, the last vector is read again and not committed.
      std::array<const std::byte*, kTogether> data;
      std::array<Draft, kTogether> drafts;
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kTogether; ++i) {
        const std::int64_t v = std::min(static_cast<std::int64_t>(i), left - 1);
        data[i] = block.data + first + v * kStepBytes;
        drafts[i] = P::begin(element(data[i]), into.at(v * kStep));
      }
      for (std::int64_t row = 1; row < block.count; ++row) {
        TENFOLD_UNROLL
        for (std::size_t i = 0; i < kTogether; ++i) {
          drafts[i] = P::step(drafts[i], element(data[i] + row * block.order.stride), row);
        }
      }
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kTogether; ++i, block.data += kStepBytes, into = into.at(kStep)) {
        if (static_cast<std::int64_t>(i) == left) return;
        P::commit(drafts[i], block, into);
      }
    }
  }

  // The last few rows are added on the way from the drafts to the states.
  static HWY_NOINLINE void in_passes(ColumnBlock<P> block, std::int64_t vectors, StateRef<P> into) {
    const std::int64_t passed = round_down(block.count, kRowsPerPass);
    const std::int64_t rest = block.order.offset(block.first + passed);
    std::array<Draft, kDraftTileBytes / sizeof(Draft)> drafts;
    for (std::int64_t left = vectors; left > 0; left -= std::ssize(drafts)) {
      const std::int64_t count = std::min(left, std::ssize(drafts));
      pass<true>(block, 0, count, drafts.data(), into);
      for (std::int64_t turn = kRowsPerPass; turn < passed; turn += kRowsPerPass) {
        pass<false>(block, turn, count, drafts.data(), into);
      }
      for (std::int64_t v = 0; v < count; ++v, block.data += kStepBytes, into = into.at(kStep)) {
        Draft draft = drafts[static_cast<std::size_t>(v)];
        for (std::int64_t i = passed; i < block.count; ++i) {
          draft = P::step(draft, element(block.data + rest + (i - passed) * block.order.stride), i);
        }
        P::commit(draft, block, into);
      }
    }
  }

  template <bool kFirst>
  static HWY_INLINE void pass(const ColumnBlock<P>& block, std::int64_t turn, std::int64_t vectors,
                              Draft* HWY_RESTRICT drafts, StateRef<P> into) {
    const std::byte* data = block.data + block.order.offset(block.first + turn);
    const std::int64_t apart = block.order.stride * std::max<std::int64_t>(block.order.quarter, 1);
    for (std::int64_t v = 0; v < vectors; ++v, data += kStepBytes) {
      Draft draft = kFirst ? P::begin(element(data), into.at(v * kStep)) : drafts[v];
      TENFOLD_UNROLL
      for (std::int64_t i = kFirst ? 1 : 0; i < kRowsPerPass; ++i) {
        draft = P::step(draft, element(data + i * apart), turn + i);
      }
      drafts[v] = draft;
    }
  }
};

template <class P>
void absorb_columns(const Tile& tile, std::int64_t first_column, std::int64_t length,
                    StateRef<P> into) {
  const std::int64_t rows = tile.rows.count;
  const bool deals = tile.streaming && !P::kKeyed && !P::kSequential;
  ColumnBlock<P> block = {tile.data + first_column * kBytes<typename P::Input>,
                          {tile.rows.stride, deals ? rows / kRowsPerPass : 0},
                          0,
                          0,
                          tile.key,
                          tile.key_step};
  // A draft keeps the first of equals, so rows must come in the order of their keys.
  if (P::kKeyed && tile.key_step < 0) {
    block.data += (rows - 1) * block.order.stride;
    block.order.stride = -block.order.stride;
    block.key += (rows - 1) * block.key_step;
    block.key_step = -block.key_step;
  }
  static_assert(!P::kKeyed || P::kColumnBlock == kMaxColumnRows,
                "later blocks would need new keys");
  for (; block.first < rows; block.first += P::kColumnBlock, into.empty = false) {
    block.count = std::min(P::kColumnBlock, rows - block.first);
    ColumnSweep<P>::run(block, length, tile, into);
  }
}

// Fewer columns than lanes: they are copied into rows that are a vector wide.
template <class P>
HWY_NOINLINE void absorb_few_columns(Tile tile, StateRef<P> into) {
  constexpr std::int64_t kStep = kLanes<Full<typename P::Lane>>;
  constexpr std::int64_t kPitch = kStep * kBytes<typename P::Input>;
  std::array<std::byte, kMaxColumnRows * kPitch> padded;
  pad_rows(tile.data, tile.rows, tile.length * kBytes<typename P::Input>, padded.data(), kPitch);
  tile.data = padded.data();
  tile.rows.stride = kPitch;
  absorb_columns<P>(tile, 0, kStep, into);
}

// A ragged end is covered by one more vector, which overlaps its neighbour. That vector works on a
// copy of its states, so the shared columns come out the same both times.
template <class P>
void reduce_columns(const Tile& tile, States states) {
  constexpr std::int64_t kStep = kLanes<Full<typename P::Lane>>;
  const StateRef<P> all = {states.data, states.pitch, tile.first};
  const std::int64_t whole = tile.length / kStep * kStep;
  if (whole == tile.length) return absorb_columns<P>(tile, 0, whole, all);

  LocalStates<P, kStep> local = {};
  const StateRef<P> end = local.ref(tile.first);
  if (whole == 0) {
    if (!tile.first) end.copy_from(all, tile.length);
    absorb_few_columns<P>(tile, end);
    return all.copy_from(end, tile.length);
  }
  const std::int64_t last = tile.length - kStep;
  if (!tile.first) end.copy_from(all.at(last), kStep);
  absorb_columns<P>(tile, 0, whole, all);
  absorb_columns<P>(tile, last, kStep, end);
  all.at(last).copy_from(end, kStep);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
