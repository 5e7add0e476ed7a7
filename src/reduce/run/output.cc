#include "reduce/run/output.h"

#include <algorithm>

#include "reduce/run/results.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kChunk = Results::kMost;

bool has_zero(const std::byte* counts, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (integer_at(counts, i) == 0) return true;
  }
  return false;
}

// Prefetches the place of the next tile's results. Its stores would else miss the cache, and hold
// up all that follows them.
[[gnu::always_inline]] inline void fetch_results(const std::byte* base, std::int64_t ahead,
                                                 std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += kCacheLine) prefetch(base, ahead + at);
}

// The common case, in which results go to a plain row with at most one conversion. Returns how many
// it wrote: kernels finish whole vectors, so it leaves a ragged end.
[[gnu::noinline]] std::int64_t write_plainly(const Outlet& outlet, const plan::OutputLoops& order,
                                             const Finished& finished, Range outputs,
                                             std::byte* out) {
  const cpu::ReduceKernels& kernels = *outlet.kernels;
  const std::int64_t whole = round_down(outputs.count, cpu::kMostLanesInVector);
  const std::int64_t width = size_of(outlet.result);
  const bool plain = whole > 0 && outlet.out.is_native(outlet.result) && !outlet.accumulate &&
                     order.loops.rank() == 1 && order.loops[0].stride[0] == width;
  if (!plain) return 0;
  const bool checks = outlet.if_empty != IfEmpty::kFinish;
  if (checks && (kernels.traits.keyed || has_zero(finished.counts, whole))) return 0;
  out += order.origin + outputs.first * width;
  const bool direct = kernels.result == outlet.result && !is_complex(outlet.result);
  Buffer<kChunk * 16> buffer;
  for (const auto [done, count] : Range{0, whole}.pieces(kChunk)) {
    std::byte* const row = out + done * width;
    fetch_results(row, outputs.count * width, count * width);
    outlet.finish(finished.from_lane(done), count, direct ? row : buffer.data());
    if (!direct)
      finished.recipe.isa->pack.convert(kernels.result, buffer.data(), outlet.result, row, count);
  }
  return whole;
}

// Neither this nor write_plainly is inlined, so that their buffers are never on the stack together.
[[gnu::noinline]] bool write_rest(const Outlet& outlet, const plan::OutputLoops& order,
                                  const Finished& finished, Range outputs, std::int64_t written,
                                  std::byte* out) {
  std::array<std::int64_t, kChunk> listed;
  for (const auto [done, count] : Range{written, outputs.count - written}.pieces(kChunk)) {
    const Stretch where = stretch_of(order.loops, 0, outputs.first + done, count, listed.data());
    std::byte* base = out + order.origin + where.origin;
    const cpu::Grid grid = one_row(where.positions);

    const std::int64_t width = size_of(outlet.out.dtype);
    if (where.positions.has_stride(width))
      fetch_results(base, outputs.count * width, count * width);

    Results results(outlet, finished.from_lane(done), count);
    if (results.failure()) return false;
    if (outlet.accumulate) results.add_stored(base, grid);
    results.store(base, grid);
  }
  return true;
}

}  // namespace

bool write_results(const Outlet& outlet, const plan::OutputLoops& order, const Finished& finished,
                   Range outputs, std::byte* out) {
  const std::int64_t written = write_plainly(outlet, order, finished, outputs, out);
  return written == outputs.count || write_rest(outlet, order, finished, outputs, written, out);
}

}  // namespace tenfold::exec
