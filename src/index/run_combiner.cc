#include "index/run_combiner.h"

#include <algorithm>
#include <array>

#include "engine/cut.h"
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
  for_each_piece(
      grid, std::ssize(words), [&](std::int64_t offset, const cpu::Grid& piece, std::int64_t done) {
        const std::int64_t count = piece.rows.count * piece.columns.count;
        Transfer(isa, from, wide).read(base + offset, piece, bytes);
        std::for_each_n(words.data(), count, [&](auto& word) { word = range.nearest(word); });
        isa.pack.convert(wide, bytes, to, dense + done * size_of(to), count);
      });
}

}  // namespace

void Combiner::choose(const cpu::Kernels& isa, cpu::Combine op, Encoding from, DType into) {
  isa_ = &isa;
  from_ = from;
  into_ = into;
  saturates_ = false;
  only_copies_ = op == cpu::Combine::kAssign && from.is_native(into) && into != DType::kBool;
  const cpu::CombineKernel own = isa.index.combine(op, from.dtype, into);
  in_place_ = from.swapped ? nullptr : own;
  packed_ = own != nullptr ? from.dtype : into;
  after_packing_ = own != nullptr ? own : isa.index.combine(op, into, into);
}

void Combiner::run_in_pieces(const cpu::CombineTile& tile, std::int64_t stride) const {
  cpu::CombineTile piece = tile;
  for (const plan::Range columns :
       plan::Range{0, tile.length}.pieces(kBufferBytes / size_of(packed_))) {
    piece.into = tile.into + columns.first * size_of(into_);
    piece.from.data = tile.from.data + columns.first * stride;
    piece.length = columns.count;
    pack_and_run(piece, stride);
  }
}

void Combiner::pack_and_run(const cpu::CombineTile& tile, std::int64_t stride) const {
  Buffer<kBufferBytes> buffer;
  const Positions columns = {tile.length, stride};
  const std::int64_t pitch = tile.length * size_of(packed_);
  const std::int64_t most = kBufferBytes / pitch;
  const Transfer transfer(*isa_, from_, packed_);
  cpu::CombineTile piece = tile;
  piece.far_from = false;
  for (const auto [done, count] : plan::Range{0, tile.from.rows.count}.pieces(most)) {
    const auto [origin, rows] = slice(tile.from.rows, done, count);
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
