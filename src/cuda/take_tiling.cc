#include "cuda/take_tiling.h"

#include <bit>

namespace tenfold::cuda {
namespace {

// An empty array's strides mean nothing, and it is never read.
std::int64_t stride_of(const Layout& layout, std::size_t axis) {
  return axis != plan::Indexing::kNone && layout.size() > 0 ? layout.strides()[axis] : 0;
}

}  // namespace

void tile_take(const plan::Indexing& indexing, const Layout& in, const Layout& indices,
               const Layout& out, IndexMode mode, const std::byte* fill, TakeTiling& tiling) {
  tiling.rule = {indices.dtype(), mode, 0};
  tiling.run_bytes = out.size() == 0 ? 0 : in.element_bytes();
  if (tiling.run_bytes == 0) return;

  for (std::size_t i = 0; i < indexing.chosen; ++i) {
    const std::size_t axis = indexing.first_chosen + i;
    tiling.chosen.push_merging({in.shape()[axis], {stride_of(in, axis)}});
  }
  tiling.rule.length = tiling.chosen.size();
  plan::walk_row_major(indices, tiling.indices);

  for (std::size_t axis = 0; axis < indexing.rank; ++axis) {
    const auto [table, index] = indexing.sources[axis];
    tiling.runs.push({indexing.extents[axis],
                      {stride_of(in, table), out.strides()[axis], stride_of(indices, index)}});
  }
  tiling.runs.sort_by(TakeTiling::kOut);
  tiling.runs.merge();
  if (tiling.runs.innermost().continues({tiling.run_bytes, {1, 1, 0}})) {
    tiling.run_bytes *= tiling.runs.pop().extent;
  }
  const auto period = static_cast<std::size_t>(std::min(in.element_bytes(), kWidestAccess));
  for (std::size_t i = 0; i < tiling.fill.size(); ++i) tiling.fill[i] = fill[i % period];
}

int TakeTiling::word_bytes(const void* table, const void* out) const {
  std::int64_t bits = kWidestAccess | run_bytes | reinterpret_cast<std::intptr_t>(table) |
                      reinterpret_cast<std::intptr_t>(out);
  for (const auto& loop : runs) bits |= loop.stride[kTable] | loop.stride[kOut];
  for (const auto& loop : chosen) bits |= loop.stride[0];
  return 1 << std::countr_zero(static_cast<std::uint64_t>(bits));
}

void TakeTiling::cut_into_words(int word_bytes, Loops<3>& words) const {
  if (run_bytes == word_bytes) return words.set(runs, 1);
  words.set(runs, {run_bytes / word_bytes, {word_bytes, word_bytes, 0}}, 1);
}

}  // namespace tenfold::cuda
