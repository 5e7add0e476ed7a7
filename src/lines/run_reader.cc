#include "lines/run_reader.h"

namespace tenfold::exec {
namespace {

// Shorter runs of a loop cost more to take one by one than to list.
constexpr std::int64_t kShortestOwnRun = 48;

}  // namespace

cpu::Rows LineReader::across(const Reading& reading, Range lines, Members members,
                             std::byte* buffer) {
  return fetch(reading, locate(reading.operand, members), locate(reading.operand, lines), buffer);
}

cpu::Rows LineReader::along(const Reading& reading, Range lines, Members members,
                            std::byte* buffer) {
  const Stretch rows = locate(reading.operand, lines);
  if (lines.count > 1 || (members.listed == nullptr && nest_.members.rank() <= 1))
    return fetch(reading, rows, locate(reading.operand, members), buffer);

  const std::int64_t run = nest_.members.innermost().extent;
  const std::int64_t width = size_of(reading.wanted);
  for (std::int64_t done = 0; done < members.count();) {
    const bool by_runs = members.listed == nullptr && run >= kShortestOwnRun;
    const Members piece = members.piece(
        done, by_runs ? run - (members.range.first + done) % run : plan::kMostListedMembers);
    std::byte* const own = buffer + done * width;
    const cpu::Rows got = fetch(reading, rows, locate(reading.operand, piece), own);
    if (piece.count() == members.count()) return got;
    if (got.data != own)
      std::memcpy(own, got.data, static_cast<std::size_t>(piece.count() * width));
    done += piece.count();
  }
  return {buffer, {1, 0}};
}

Range LineReader::tile(Range rest, std::int64_t most) const {
  const std::int64_t run = nest_.lines.innermost().extent;
  return rest.piece(rest.first, run < kShortestOwnRun || 2 * run < most
                                    ? most
                                    : std::min(most, run - rest.first % run));
}

Stretch LineReader::locate(std::size_t operand, Members members) {
  const auto [first, count] = members.range;
  std::int64_t* const offsets = tables_for(operand).members.data();
  if (members.listed == nullptr) return stretch_of(nest_.members, operand, first, count, offsets);
  for (std::int64_t i = 0; i < count; ++i)
    offsets[i] = offset_of(operand, members.listed[first + i]);
  return {0, {count, 0, offsets}};
}

cpu::Rows LineReader::fetch(const Reading& reading, const Stretch& rows, const Stretch& columns,
                            std::byte* buffer) const {
  const std::byte* const data = start_of(reading.operand) + rows.origin + columns.origin;
  const Encoding stored = {reading.stored, nest_.stored[reading.operand].swapped};
  const std::int64_t width = size_of(reading.wanted);
  if (stored.is_native(reading.wanted) && columns.positions.has_stride(width))
    return {data, rows.positions};
  Transfer(isa_, stored, reading.wanted).read(data, {rows.positions, columns.positions}, buffer);
  return {buffer, {rows.positions.count, columns.positions.count * width}};
}

}  // namespace tenfold::exec
