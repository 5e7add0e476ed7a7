#include "index/run_indices.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "engine/tasks.h"
#include "engine/transfer.h"
#include "index/run_float_indices.h"

namespace tenfold::exec {
namespace {

using cpu::kMissing;

// What needs a buffer of its own is done this many positions at a time.
constexpr std::int64_t kPiece = 256;

Resolved resolve_wide(const IndexReader& reader, const std::byte* indices, std::int64_t count,
                      plan::Loop<1> axis, std::int64_t* offsets) {
  const auto& [stored, mode, labels] = reader.kind;
  const bool is_unsigned = stored.dtype == DType::kUInt64;
  const cpu::IndexRule rule = {axis.extent, axis.stride[0],
                               axis.extent == 0 ? IndexMode::kRaise : mode, labels || is_unsigned};
  if (!reader.isa.index.resolve(indices, count, rule, offsets)) return Resolved::kAll;
  if (!labels) return mode == IndexMode::kFill ? Resolved::kSomeMissing : Resolved::kRefused;

  bool refused = is_unsigned;
  for (std::int64_t i = 0; i < count; ++i) refused |= integer_at(indices, i) >= axis.extent;
  return refused ? Resolved::kRefused : Resolved::kSomeMissing;
}

// Returns false if one of them stands for no integer.
[[gnu::noinline]] bool read_floats(const IndexReader& reader, const std::byte* data,
                                   Positions where, std::int64_t length, std::byte* indices) {
  std::array<double, kPiece> floats;
  auto* const bytes = reinterpret_cast<std::byte*>(floats.data());
  Transfer(reader.isa, reader.kind.stored, DType::kFloat64).read(data, one_row(where), bytes);
  if (reader.isa.index.truncate(bytes, where.count, indices)) return true;
  for (std::int64_t i = 0; i < where.count; ++i) {
    const auto index = integer_index(floats[static_cast<std::size_t>(i)], reader.kind.mode, length);
    if (!index) return false;
    std::memcpy(indices + 8 * i, &*index, 8);
  }
  return true;
}

// One coordinate of some positions. `where` may be listed in `offsets`.
Resolved resolve_along(const IndexReader& reader, const std::byte* data, Positions where,
                       plan::Loop<1> axis, std::int64_t* offsets) {
  const Encoding stored = reader.kind.stored;
  const DType wide = stored.dtype == DType::kUInt64 ? DType::kUInt64 : DType::kInt64;
  if (stored.is_native(wide) && where.has_stride(8)) {
    return resolve_wide(reader, data, where.count, axis, offsets);
  }
  Buffer<kPiece * 8> widened;
  Resolved all = Resolved::kAll;
  for (const auto [done, count] : Range{0, where.count}.pieces(kPiece)) {
    const auto [origin, piece] = slice(where, done, count);
    if (!reader.kind.floats()) {
      Transfer(reader.isa, stored, wide).read(data + origin, one_row(piece), widened.data());
    } else if (!read_floats(reader, data + origin, piece, axis.extent, widened.data())) {
      std::fill_n(offsets, where.count, kMissing);
      return Resolved::kRefused;
    }
    all = std::max(all, resolve_wide(reader, widened.data(), piece.count, axis, offsets + done));
  }
  return all;
}

[[gnu::noinline]] Resolved resolve_coordinates(const IndexReader& reader, Range positions,
                                               std::int64_t* offsets) {
  const plan::IndexMap& map = reader.map;
  std::array<std::int64_t, kPiece> listed;
  std::array<std::int64_t, kPiece> more;
  std::fill_n(offsets, positions.count, 0);
  Resolved all = Resolved::kAll;
  for (const auto [first, count] : positions.pieces(kPiece)) {
    const Stretch where = stretch_of(map.indices, 0, first, count, listed.data());
    std::int64_t* sums = offsets + (first - positions.first);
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

[[gnu::noinline]] void add_own_offsets(const plan::Nest<1>& loops, Range positions,
                                       bool some_missing, std::int64_t* offsets) {
  std::array<std::int64_t, kPiece> listed;
  const Stretch stretch = stretch_of(loops, 0, positions.first, positions.count, listed.data());
  // Copies that stores cannot alias.
  const Positions own = stretch.positions;
  std::int64_t next = stretch.origin;
  if (some_missing) {
    for (std::int64_t i = 0; i < own.count; ++i) {
      offsets[i] += offsets[i] == kMissing ? 0 : next + own[i];
    }
  } else if (own.listed != nullptr) {
    for (std::int64_t i = 0; i < own.count; ++i) offsets[i] += own.listed[i];
  } else {
    for (std::int64_t i = 0; i < own.count; ++i, next += own.stride) offsets[i] += next;
  }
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
  for (const Range piece : positions.pieces(kPiece)) {
    add_own_offsets(map.table, piece, resolved != Resolved::kAll,
                    offsets + (piece.first - positions.first));
  }
  return resolved;
}

bool IndexReader::may_refuse() const {
  if (kind.floats()) return true;
  if (kind.mode == IndexMode::kFill) return false;
  return kind.mode == IndexMode::kRaise || map.chosen.size() == 0;
}

const std::byte* IndexReader::upcoming(std::int64_t position) const {
  if (map.indices.rank() != 1 || position >= map.count) return data;
  return data + position * map.indices[0].stride[0];
}

bool all_indices_pass(const IndexReader& reader, const Executor& executor) {
  if (!reader.may_refuse()) return true;
  return run_pieces_while_true(executor, reader.map.count, 8, kPiece, [&](Range piece) {
    std::array<std::int64_t, kPiece> offsets;
    return reader.resolve_chosen(piece, offsets.data()) != Resolved::kRefused;
  });
}

void unravel(const plan::Nest<1>& axes, std::span<std::int64_t> positions) {
  if (axes.rank() == 1) {
    const std::int64_t stride = axes[0].stride[0];
    for (std::int64_t& position : positions) position *= position == kMissing ? 1 : stride;
    return;
  }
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
