// Groups whose records would not stay in cache. Each chunk of elements is first dealt into ranges
// of groups. A task then takes one range: it absorbs that range's share of every chunk, in order,
// into records that stay in L2, and finishes them.
#include <algorithm>
#include <utility>

#include "engine/tasks.h"
#include "engine/transfer.h"
#include "reduce/group/run_record_table.h"
#include "reduce/run/absorb.h"

namespace tenfold::exec {
namespace {

using plan::GroupRanges;
constexpr std::int64_t kPiece = plan::kLongLabelTile;

// What a chunk keeps in the workspace. A place is a record's offset within its range, in words.
struct Dealt {
  Dealt(const GroupRun& run, std::int64_t chunk)
      : starts(reinterpret_cast<std::uint16_t*>(run.parts +
                                                chunk * run.group.nest.ranges.chunk_bytes)),
        places(starts + GroupRanges::kStartsBytes / 2),
        values(reinterpret_cast<std::byte*>(places + GroupRanges::kChunk)) {}

  std::uint16_t* starts;  // of each range, and then of the elements that are in no group
  std::uint16_t* places;
  std::byte* values;  // as they are stored
};

class Dealer {
 public:
  // Returns false if a label was refused.
  bool deal(const GroupRun& run, std::int64_t chunk) {
    const plan::GroupNest& nest = run.group.nest;
    const Range positions = nest.ranges.chunks[chunk];
    if (!count(run, positions)) return false;
    const Dealt dealt(run, chunk);
    // In this order its lines come into cache quickly, and one by one they would not.
    std::memset(dealt.starts, 0, static_cast<std::size_t>(nest.ranges.chunk_bytes));
    std::uint32_t start = 0;
    for (std::size_t range = 0; std::cmp_less_equal(range, nest.ranges.count); ++range) {
      dealt.starts[range] = static_cast<std::uint16_t>(start);
      start += std::exchange(next_[range], start);
    }
    const std::int64_t stride = nest.members[kInput].innermost().stride[0];
    const std::byte* const from = run.operands[kInput] + positions.first * stride;
    const int bits = nest.ranges.bits - 3;
    switch (size_of(nest.stored[kInput].dtype)) {
      case 1: move<1>(from, {positions.count, stride}, bits, dealt); break;
      case 2: move<2>(from, {positions.count, stride}, bits, dealt); break;
      case 4: move<4>(from, {positions.count, stride}, bits, dealt); break;
      case 8: move<8>(from, {positions.count, stride}, bits, dealt); break;
      default: move<16>(from, {positions.count, stride}, bits, dealt);
    }
    return true;
  }

 private:
  bool count(const GroupRun& run, Range positions) {
    const GroupRanges& ranges = run.group.nest.ranges;
    const int bits = ranges.bits - 3;
    const auto nowhere = static_cast<std::uint64_t>(ranges.count) << bits;
    std::fill_n(next_.begin(), ranges.count + 1, 0);
    std::uint32_t* word = words_.data();
    for (const Range piece : positions.pieces(kPiece)) {
      if (run.reader.resolve_chosen(piece, offsets_.data()) == Resolved::kRefused) return false;
      for (const std::int64_t offset :
           std::span(offsets_.data(), static_cast<std::size_t>(piece.count))) {
        // cpu::kMissing is beyond every range.
        const std::uint64_t own = std::min(static_cast<std::uint64_t>(offset) >> 3, nowhere);
        *word++ = static_cast<std::uint32_t>(own);
        ++next_[own >> bits];
      }
    }
    return true;
  }

  template <std::size_t kWidth>
  void move(const std::byte* from, Positions elements, int bits, Dealt dealt) {
    const std::uint32_t within = (1U << bits) - 1;
    for (const std::uint32_t word :
         std::span(words_.data(), static_cast<std::size_t>(elements.count))) {
      const std::size_t to = next_[word >> bits]++;
      prefetch(dealt.values, static_cast<std::int64_t>(to * kWidth) + kCacheLine);
      prefetch(reinterpret_cast<const std::byte*>(dealt.places + to), kCacheLine);
      dealt.places[to] = static_cast<std::uint16_t>(word & within);
      std::memcpy(dealt.values + to * kWidth, from, kWidth);
      from += elements.stride;
    }
  }

  std::array<std::uint32_t, GroupRanges::kMost + 1> next_;
  std::array<std::int64_t, kPiece> offsets_;
  std::array<std::uint32_t, GroupRanges::kChunk> words_;
};

// It lies at the start of a slot, and its records lie after the room for it.
class RangeReducer {
 public:
  RangeReducer(const GroupRun& run, std::int64_t range, std::byte* records)
      : run_(run),
        group_(run.group),
        nest_(group_.nest),
        range_(range),
        first_(first_group(range)),
        count_(first_group(range + 1) - first_),
        table_(group_, records) {}

  void reduce() {
    if (count_ == 0) return;
    table_.clear({0, count_}, states_.data());
    const std::int64_t width = size_of(nest_.stored[kInput].dtype);
    for (std::int64_t chunk = 0; chunk < nest_.ranges.chunks.count; ++chunk) {
      const Dealt later(run_, std::min(chunk + 1, nest_.ranges.chunks.count - 1));
      const Range next = share_of(later);
      prefetch_span(reinterpret_cast<const std::byte*>(later.places + next.first), 2 * next.count);
      prefetch_span(later.values + next.first * width, next.count * width);
      prefetch(reinterpret_cast<const std::byte*>(later.starts + range_), nest_.ranges.chunk_bytes);
      const Dealt dealt(run_, chunk);
      for (const Range piece : share_of(dealt).pieces(group_.recipe.route.longest))
        absorb(dealt.places + piece.first, dealt.values + piece.first * width,
               {piece.count, width});
    }
    finish();
  }

 private:
  [[nodiscard]] std::int64_t first_group(std::int64_t range) const {
    return std::min(ceil_div(range << nest_.ranges.bits, nest_.record_bytes),
                    nest_.group_cut.total);
  }

  [[nodiscard]] Range share_of(const Dealt& dealt) const {
    return {dealt.starts[range_], dealt.starts[range_ + 1] - dealt.starts[range_]};
  }

  // The hardware follows the rest.
  [[gnu::always_inline]] static void prefetch_span(const std::byte* start, std::int64_t bytes) {
    for (std::int64_t at = 0; at < std::min(bytes, 12 * kCacheLine); at += kCacheLine)
      prefetch(start, at);
  }

  void absorb(const std::uint16_t* words, const std::byte* values, Positions elements) {
    const std::int64_t lead = first_ * nest_.record_bytes - (range_ << nest_.ranges.bits);
    std::int64_t* const places = places_.data();
    for (std::int64_t i = 0; i < elements.count; ++i) places[i] = 8 * std::int64_t{words[i]} - lead;
    cpu::Tile tile;  // GCC would clear a braced one first, with a slow instruction
    tile.length = elements.count;
    tile.key = tile.key_step = 0;
    tile.first = false;
    const Recipe& recipe = group_.recipe;
    absorb_tile(
        recipe, packed_.data(), tile, table_.states(0).only(),
        [&](std::size_t, DType dtype, std::byte* buffer) {
          if (recipe.route.access[kInput] == plan::Access::kInPlace)
            return cpu::Rows{values, {1, 0}};
          Transfer(*recipe.isa, nest_.stored[kInput], dtype)
              .read(values, one_row(elements), buffer);
          return cpu::Rows{buffer, {1, 0}};
        },
        [&](const cpu::ReduceKernels& kernels, cpu::Tile& shown, cpu::States into) {
          shown.rows = {elements.count, 0, kEveryElement.data()};
          shown.upcoming.base = values;
          kernels.listed(shown, places, into);
        });
    std::byte* const sizes = table_.first_size();
    for (std::int64_t i = 0; nest_.counts_members && i < elements.count; ++i)
      ++*reinterpret_cast<std::int64_t*>(sizes + places[i]);
  }

  void finish() {
    const TileStates tile = group_.states_at(states_.data(), nest_.lanes());
    for (const Range groups : Range{0, count_}.pieces(nest_.group_cut.size)) {
      static_assert(plan::kMaxTileGroups <= kPiece);
      std::int64_t* const sizes = places_.data();
      std::fill_n(sizes, groups.count, 0);
      table_.load(groups, tile, sizes);
      run_.sink({{first_ + groups.first, groups.count}, {0, 1}}, {group_.recipe, tile.only()},
                sizes);
    }
  }

  const GroupRun& run_;
  const Group& group_;
  const plan::GroupNest& nest_;
  std::int64_t range_;
  std::int64_t first_;  // of its groups
  std::int64_t count_;
  RecordTable table_;
  std::array<std::int64_t, kPiece> places_;
  Buffer<plan::kGroupStateBytes / 2> states_;
  Buffer<plan::kPackedRecordBytes + plan::kPackPaddingBytes> packed_;
};

static_assert(sizeof(Dealer) <= GroupRanges::kDealingBytes);
static_assert(sizeof(RangeReducer) <= plan::kRecordsSlotBytes);

// Whether neighbours mostly belong to distant groups. If not, their records are in cache anyway.
// It looks at fixed places, since its answer has a say in the bits.
bool are_scattered(const GroupRun& run) {
  constexpr std::int64_t kPlaces = 32;
  constexpr std::int64_t kNearGroups = 4096;
  std::array<std::int64_t, 17> offsets;
  const plan::GroupNest& nest = run.group.nest;
  const std::int64_t apart = nest.labels.count / kPlaces;
  const auto group_at = [&](std::size_t i) {
    return std::max<std::int64_t>(offsets[i], 0) / nest.record_bytes;
  };
  std::int64_t together = 0;
  for (std::int64_t place = 0; place < kPlaces; ++place) {
    run.reader.resolve_chosen({place * apart, std::ssize(offsets)}, offsets.data());
    for (std::size_t i = 1; i < offsets.size(); ++i)
      together += std::abs(group_at(i) - group_at(i - 1)) < kNearGroups ? 1 : 0;
  }
  return 4 * together < kPlaces * (std::ssize(offsets) - 1);
}

}  // namespace

bool run_in_ranges(const GroupRun& run) {
  if (!are_scattered(run)) return run_with_records(run);
  const GroupRanges& ranges = run.group.nest.ranges;
  const auto deal = [&](std::int64_t chunk) {
    return Slot(run.slots).make<Dealer>().deal(run, chunk);
  };
  if (!run_tasks_while_true(run.executor, true, ranges.chunks.count, deal)) return false;
  return run_tasks_until_cancelled(run.executor, true, ranges.count, [&](std::int64_t range) {
    const Slot slot(run.slots);
    slot.make<RangeReducer>(run, range, slot.data() + plan::kRecordsSlotBytes).reduce();
  });
}

}  // namespace tenfold::exec
