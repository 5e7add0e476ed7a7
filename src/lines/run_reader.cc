#include "lines/run_reader.h"

#include <cstring>

#include "engine/memory.h"

namespace tenfold::exec {
namespace {

// Shorter runs of a loop cost more to take one by one than to list.
constexpr std::int64_t kShortestOwnRun = 48;
constexpr std::int64_t kWidenedAtOnce = 512;

// A Transfer converts only a few long rows at a time, and would fetch the cache lines that they
// share again for the next few. So all are first packed as they are, into the end of the buffer.
void pack_then_widen(const cpu::Kernels& isa, Encoding stored, DType wanted, const std::byte* data,
                     const cpu::Grid& grid, std::byte* buffer) {
  const std::int64_t count = grid.rows.count * grid.columns.count;
  const std::int64_t narrow = size_of(stored.dtype);
  std::byte* const packed = buffer + count * (size_of(wanted) - narrow);
  Transfer(isa, stored, stored.dtype).read(data, grid, packed);
  Buffer<8 * kWidenedAtOnce> apart;  // as the last pieces overlap their results
  for (const auto [first, some] : Range{0, count}.pieces(kWidenedAtOnce)) {
    std::memcpy(apart.data(), packed + first * narrow, static_cast<std::size_t>(some * narrow));
    isa.pack.convert(stored.dtype, apart.data(), wanted, buffer + first * size_of(wanted), some);
  }
}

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
  // Short runs are taken together, if the next loop has enough of them.
  const std::size_t rank = nest_.members.rank();
  const bool by_runs =
      members.listed == nullptr &&
      (run >= kShortestOwnRun || run * nest_.members[rank - 2].extent >= 4 * kShortestOwnRun);
  for (std::int64_t done = 0; done < members.count();) {
    if (by_runs && run < kShortestOwnRun) {
      done += pack_whole_runs(reading, rows.origin + rows.positions[0],
                              members.piece(done, members.count()).range, buffer + done * width);
      if (done == members.count()) break;
    }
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

// Packs as many as the members start with, within one turn of the next loop, and returns how many
// members that is.
std::int64_t LineReader::pack_whole_runs(const Reading& reading, std::int64_t line_offset,
                                         Range members, std::byte* buffer) const {
  const std::size_t operand = reading.operand;
  const auto [run, along] = nest_.members.innermost();
  const plan::Cursor cursor(nest_.members, members.first);
  const std::int64_t runs = cursor.run() == run ? std::min(cursor.runs(), members.count / run) : 0;
  const std::int64_t apart = nest_.members[nest_.members.rank() - 2].stride[operand];
  const Transfer transfer(isa_, encoding_of(reading), reading.wanted);
  constexpr std::int64_t kRunsInL1 = 128;  // as they may be packed a column at a time
  for (const auto [first, count] : Range{0, runs}.pieces(kRunsInL1)) {
    transfer.read(start_of(operand) + line_offset + cursor.offset(operand) + first * apart,
                  {{count, apart}, {run, along[operand]}},
                  buffer + first * run * size_of(reading.wanted));
  }
  return runs * run;
}

bool LineReader::lies_in_place(const Reading& reading, Members members) const {
  return members.listed == nullptr && nest_.members.rank() <= 1 &&
         nest_.members.innermost().stride[reading.operand] == size_of(reading.wanted) &&
         encoding_of(reading).is_native(reading.wanted);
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
  const Encoding stored = encoding_of(reading);
  const std::int64_t width = size_of(reading.wanted);
  if (stored.is_native(reading.wanted) && columns.positions.has_stride(width))
    return {data, rows.positions};
  const cpu::Grid grid = {rows.positions, columns.positions};
  const bool crosses_rows = grid.rows.count > 1 &&
                            !grid.columns.has_stride(size_of(stored.dtype)) &&
                            grid.columns.count > kWidenedAtOnce / 4;
  if (crosses_rows && size_of(stored.dtype) < width)
    pack_then_widen(isa_, stored, reading.wanted, data, grid, buffer);
  else
    Transfer(isa_, stored, reading.wanted).read(data, grid, buffer);
  return {buffer, {rows.positions.count, columns.positions.count * width}};
}

}  // namespace tenfold::exec
