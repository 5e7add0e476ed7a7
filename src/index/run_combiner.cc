#include "index/run_combiner.h"

#include <algorithm>
#include <array>

#include "engine/memory.h"
#include "engine/transfer.h"
#include "engine/tuning.h"
#include "index/run_integer_range.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kBufferBytes = plan::kPackBytes / 2;

[[gnu::noinline]] void read_saturating(const cpu::Kernels& isa, Encoding from, DType to,
                                       const std::byte* base, const cpu::Grid& grid,
                                       std::byte* dense) {
  const IntegerRange range(from.dtype, to);
  const DType wide = widest_of(from.dtype);
  std::array<std::int64_t, 128> words;
  auto* const bytes = reinterpret_cast<std::byte*>(words.data());
  const auto most = std::ssize(words);
  const std::int64_t height = std::max<std::int64_t>(most / grid.columns.count, 1);
  for (std::int64_t i = 0; i < grid.rows.count; i += height) {
    const Stretch down = slice(grid.rows, i, std::min(height, grid.rows.count - i));
    for (std::int64_t j = 0; j < grid.columns.count; j += most) {
      const Stretch across = slice(grid.columns, j, std::min(most, grid.columns.count - j));
      const std::int64_t count = down.positions.count * across.positions.count;
      Transfer(isa, from, wide)
          .read(base + down.origin + across.origin, {down.positions, across.positions}, bytes);
      std::for_each_n(words.data(), count, [&](std::int64_t& word) { word = range.nearest(word); });
      isa.pack.convert(wide, bytes, to, dense, count);
      dense += count * size_of(to);
    }
  }
}

}  // namespace

bool Combiner::choose(const cpu::Kernels& isa, cpu::Combine op, Encoding from, DType into) {
  isa_ = &isa;
  from_ = from;
  saturates_ = false;
  const cpu::CombineKernel own = isa.index.combine(op, from.dtype, into);
  in_place_ = from.swapped ? nullptr : own;
  packed_ = own != nullptr ? from.dtype : into;
  after_packing_ = own != nullptr ? own : isa.index.combine(op, into, into);
  return after_packing_ != nullptr;
}

void Combiner::pack_and_run(const cpu::CombineTile& tile, std::int64_t stride) const {
  Buffer<kBufferBytes> buffer;
  const Positions columns = {tile.length, stride};
  const std::int64_t pitch = tile.length * size_of(packed_);
  const std::int64_t most = kBufferBytes / pitch;
  const Transfer transfer(*isa_, from_, packed_);
  cpu::CombineTile piece = tile;
  piece.far_from = false;
  for (std::int64_t done = 0; done < tile.from.rows.count; done += most) {
    const auto [origin, rows] =
        slice(tile.from.rows, done, std::min(most, tile.from.rows.count - done));
    if (tile.far_from) prefetch_rows(tile.from.data + origin, rows, columns);
    if (saturates_)
      read_saturating(*isa_, from_, packed_, tile.from.data + origin, {rows, columns},
                      buffer.data());
    else
      transfer.read(tile.from.data + origin, {rows, columns}, buffer.data());
    piece.from = {buffer.data(), {rows.count, pitch}};
    piece.places = tile.places + done;
    if (tile.weights != nullptr) piece.weights = tile.weights + done;
    after_packing_(piece);
  }
}

}  // namespace tenfold::exec
