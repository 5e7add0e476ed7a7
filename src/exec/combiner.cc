#include "exec/combiner.h"

#include <algorithm>

#include "exec/memory.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {

bool Combiner::choose(const cpu::Kernels& isa, cpu::Combine op, Encoding from, DType into) {
  isa_ = &isa;
  from_ = from;
  const cpu::CombineKernel own = isa.index.combine(op, from.dtype, into);
  in_place_ = from.swapped ? nullptr : own;
  packed_ = own != nullptr ? from.dtype : into;
  after_packing_ = own != nullptr ? own : isa.index.combine(op, into, into);
  return after_packing_ != nullptr;
}

void Combiner::pack_and_run(const cpu::CombineTile& tile, std::int64_t stride) const {
  Buffer<plan::kPackBytes> buffer;
  const Positions columns = {tile.length, stride};
  const std::int64_t pitch = tile.length * size_of(packed_);
  const std::int64_t most = plan::kPackBytes / pitch;
  const Transfer transfer(*isa_, from_, packed_);
  cpu::CombineTile piece = tile;
  piece.far_from = false;
  for (std::int64_t done = 0; done < tile.from.rows.count; done += most) {
    const auto [origin, rows] =
        slice(tile.from.rows, done, std::min(most, tile.from.rows.count - done));
    if (tile.far_from) prefetch_rows(tile.from.data + origin, rows, columns);
    transfer.read(tile.from.data + origin, {rows, columns}, buffer.data());
    piece.from = {buffer.data(), {rows.count, pitch}};
    piece.places = tile.places + done;
    if (tile.weights != nullptr) piece.weights = tile.weights + done;
    after_packing_(piece);
  }
}

}  // namespace tenfold::exec
