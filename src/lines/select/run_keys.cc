#include "lines/select/run_keys.h"

#include <bit>

namespace tenfold::exec {
namespace {

DType signed_of(std::int64_t bytes) {
  return bytes == 2 ? DType::kInt16 : (bytes == 4 ? DType::kInt32 : DType::kInt64);
}

std::int64_t bits_of_infinity(DType dtype) {
  switch (dtype) {
    case DType::kFloat16: return 0x7C00;
    case DType::kBFloat16: return 0x7F80;
    case DType::kFloat32: return 0x7F800000;
    default: return 0x7FF0000000000000;
  }
}

}  // namespace

void KeyPlan::choose(const cpu::Kernels& isa, DType element, std::int64_t least_bytes, bool dates) {
  const std::int64_t width = std::max(size_of(element), least_bytes);
  kernels = &isa.select.for_width(width);
  dtype = signed_of(width);
  order = {};
  order.greatest = greatest_integer_in(width);
  order.least = ~order.greatest + (dates ? 1 : 0);
  bits = size_of(element) == width ? dtype : element;
  if (kind_of(element) == Kind::kFloat) {
    bits = signed_of(size_of(element));
    order.magnitude = greatest_integer_in(size_of(element));
    order.greatest = bits_of_infinity(element);
    order.least = ~order.greatest;
  } else if (kind_of(element) == Kind::kUnsigned && size_of(element) == width) {
    order.flip = ~order.greatest;
  }
}

template <class Fetch>
cpu::KeySource KeyReader::source(const KeyPlan& keys, std::int64_t length, KeyRoom room,
                                 const Fetch& fetch) {
  cpu::KeySource source = {fetch({plan::kInput, keys.bits, keys.dtype}, room.elements),
                           {},
                           lines_.inverts_mask,
                           length,
                           0};
  if (lines_.masked) {
    source.mask =
        fetch({plan::kMask, lines_.nest.stored[plan::kMask].dtype, DType::kBool}, room.mask);
  }
  return source;
}

cpu::KeySource KeyReader::source_across(const KeyPlan& keys, Range lines, Members members,
                                        KeyRoom room) {
  cpu::KeySource found = source(
      keys, lines.count, room,
      [&](const Reading& how, std::byte* buffer) { return across(how, lines, members, buffer); });
  if (found.elements.data != room.elements) found.ahead = lines.count * keys.bytes();
  return found;
}

cpu::KeySource KeyReader::source_along(const KeyPlan& keys, Range lines, Members members,
                                       KeyRoom room) {
  cpu::KeySource found = source(
      keys, members.count(), room,
      [&](const Reading& how, std::byte* buffer) { return along(how, lines, members, buffer); });
  constexpr std::int64_t kAhead = 2048;
  if (found.elements.data != room.elements) found.ahead = kAhead;
  return found;
}

cpu::Gaps KeyReader::read_row(const KeyPlan& keys, cpu::KeySource source, std::int64_t row,
                              std::byte* to) {
  source.elements.data += source.elements.rows[row];
  if (source.mask.data != nullptr) source.mask.data += source.mask.rows[row];
  return keys.kernels->make_keys(keys.order, source, to);
}

std::int64_t lines_packed_together(const plan::LineNest& nest, std::int64_t members,
                                   std::int64_t key_bytes, bool are_listed) {
  constexpr std::int64_t kMost = 32;
  const bool lists = are_listed || nest.members.rank() > 1;
  if (!nest.lie_side_by_side() || members == 0 || (lists && members > plan::kMostListedMembers))
    return 1;
  const std::int64_t fitting =
      std::clamp<std::int64_t>(packed_lines_bytes(members) / key_bytes / members, 1, kMost);
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
}

// Blocks lie a cache line more than a power of two apart, or all would share a few cache sets.
LaneTile::LaneTile(const KeyPlan& keys, std::int64_t count, std::int64_t all_lines)
    : members(count),
      padded(static_cast<std::int64_t>(
          std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 8))))) {
  constexpr std::int64_t kUsualBytes = 32 << 10;
  constexpr std::int64_t kLeastRowBytes = 256;
  constexpr std::int64_t kMostRowBytes = 2 * plan::kMostLinesAtOnce;
  const std::int64_t lanes = keys.kernels->lanes;
  pitch = padded * lanes * keys.bytes() + kCacheLine;
  lines = std::min(std::clamp(kUsualBytes / padded, kLeastRowBytes, kMostRowBytes) / keys.bytes(),
                   round_up(all_lines, lanes));
  bytes = lines / lanes * pitch;
}

}  // namespace tenfold::exec
