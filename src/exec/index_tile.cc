#include "exec/index_tile.h"

#include <algorithm>
#include <array>
#include <limits>

#include "exec/memory.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {
namespace {

using cpu::kMissing;

// Coordinates are taken this many positions at a time, so that they are still in L1 for the next.
constexpr std::int64_t kCoordinateTile = 512;

// One coordinate of some positions.
Resolved resolve_along(const IndexReader& reader, const std::byte* data, Positions where,
                       plan::Loop<1> axis, std::int64_t* offsets) {
  const auto& [stored, mode, labels] = reader.kind;
  const DType wide = stored.dtype == DType::kUInt64 ? DType::kUInt64 : DType::kInt64;
  Buffer<plan::kMaxIndexTile * 8> widened;
  if (!stored.is_native(wide) || !where.has_stride(8)) {
    Transfer(reader.isa, stored, wide).read(data, one_row(where), widened.data());
    data = widened.data();
  }
  const cpu::IndexRule rule = {axis.extent, axis.stride[0],
                               axis.extent == 0 ? IndexMode::kRaise : mode,
                               labels || wide == DType::kUInt64};
  if (!reader.isa.index.resolve(data, where.count, rule, offsets)) return Resolved::kAll;
  if (!labels) return mode == IndexMode::kFill ? Resolved::kSomeMissing : Resolved::kRefused;

  bool refused = wide == DType::kUInt64;
  for (std::int64_t i = 0; i < where.count; ++i) refused |= integer_at(data, i) >= axis.extent;
  return refused ? Resolved::kRefused : Resolved::kSomeMissing;
}

[[gnu::noinline]] Resolved resolve_coordinates(const IndexReader& reader, Range positions,
                                               std::int64_t* offsets) {
  const plan::IndexMap& map = reader.map;
  std::array<std::int64_t, kCoordinateTile> listed;
  std::array<std::int64_t, kCoordinateTile> more;
  std::fill_n(offsets, positions.count, 0);
  Resolved all = Resolved::kAll;
  for (std::int64_t done = 0; done < positions.count; done += kCoordinateTile) {
    const auto [first, count] = positions.piece(positions.first + done, kCoordinateTile);
    const Stretch where = stretch_of(map.indices, 0, first, count, listed.data());
    std::int64_t* sums = offsets + done;
    std::int64_t origin = where.origin;
    for (const plan::Loop<1>& axis : map.chosen) {
      all = std::max(
          all, resolve_along(reader, reader.data + origin, where.positions, axis, more.data()));
      origin += map.coordinate_stride;
      const std::int64_t* terms = more.data();
      if (all == Resolved::kAll) {
        for (std::int64_t i = 0; i < count; ++i) sums[i] += terms[i];
        continue;
      }
      for (std::int64_t i = 0; i < count; ++i) {
        sums[i] = sums[i] == kMissing || terms[i] == kMissing ? kMissing : sums[i] + terms[i];
      }
    }
  }
  return all;
}

}  // namespace

Resolved IndexReader::resolve_chosen(Range positions, std::int64_t* offsets) const {
  if (!map.flattened && map.chosen.rank() != 1)
    return resolve_coordinates(*this, positions, offsets);
  const Stretch where = stretch_of(map.indices, 0, positions.first, positions.count, offsets);
  const plan::Loop<1> axis = map.flattened ? plan::Loop<1>{map.chosen.size(), {1}} : map.chosen[0];
  const Resolved resolved =
      resolve_along(*this, data + where.origin, where.positions, axis, offsets);
  if (map.flattened) unravel(map.chosen, {offsets, static_cast<std::size_t>(positions.count)});
  return resolved;
}

Resolved IndexReader::resolve(Range positions, std::int64_t* offsets) const {
  const Resolved resolved = resolve_chosen(positions, offsets);
  if (map.table.rank() == 0) return resolved;
  std::array<std::int64_t, plan::kMaxIndexTile> listed;
  const Stretch stretch = stretch_of(map.table, 0, positions.first, positions.count, listed.data());
  // Copies that stores cannot alias.
  const std::int64_t origin = stretch.origin;
  const Positions own = stretch.positions;
  if (resolved != Resolved::kAll) {
    for (std::int64_t i = 0; i < own.count; ++i) {
      offsets[i] += offsets[i] == kMissing ? 0 : origin + own[i];
    }
  } else if (own.listed != nullptr) {
    for (std::int64_t i = 0; i < own.count; ++i) offsets[i] += own.listed[i];
  } else {
    std::int64_t next = origin;
    for (std::int64_t i = 0; i < own.count; ++i, next += own.stride) offsets[i] += next;
  }
  return resolved;
}

bool IndexReader::may_refuse() const {
  if (kind.mode == IndexMode::kFill) return false;
  return kind.mode == IndexMode::kRaise || map.chosen.size() == 0;
}

const std::byte* IndexReader::upcoming(std::int64_t position) const {
  if (map.indices.rank() != 1 || position >= map.count) return data;
  return data + position * map.indices[0].stride[0];
}

void unravel(const plan::Nest<1>& axes, std::span<std::int64_t> positions) {
  // Below 2^32, multiplying by a rounded-up 2^64 / extent gives the exact quotient.
  const bool small = axes.size() <= std::numeric_limits<std::uint32_t>::max();
  std::array<std::uint64_t, kMaxRank> reciprocals;
  for (std::size_t i = 1; i < axes.rank(); ++i) {
    reciprocals[i] = ~std::uint64_t{0} / static_cast<std::uint64_t>(axes[i].extent) + 1;
  }
  const std::size_t inner = std::max<std::size_t>(axes.rank(), 1) - 1;
  const std::int64_t outermost = axes.rank() > 0 ? axes[0].stride[0] : 0;
  for (std::int64_t& position : positions) {
    if (position == kMissing) continue;
    std::int64_t left = position;
    std::int64_t offset = 0;
    for (std::size_t i = inner; i > 0; --i) {
      const std::int64_t above =
          small ? multiply_high(left, reciprocals[i]) : left / axes[i].extent;
      offset += (left - above * axes[i].extent) * axes[i].stride[0];
      left = above;
    }
    position = offset + left * outermost;
  }
}

}  // namespace tenfold::exec
