#include "reduce/run/output.h"

#include <algorithm>
#include <bit>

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

void skip(Finished& finished, std::int64_t count, const ReduceTraits& traits) {
  finished.states = advanced(finished.states, count, traits);
  if (finished.counts != nullptr) finished.counts += 8 * count;
}

// Prefetches the place of the next tile's results. Its stores would else miss the cache, and hold
// up all that follows them.
[[gnu::always_inline]] inline void fetch_results(const std::byte* base, std::int64_t ahead,
                                                 std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += kCacheLine) prefetch(base, ahead + at);
}

// The common case, in which results go to a plain row with at most one conversion. Returns how many
// it wrote: kernels finish whole vectors, so it leaves a ragged end.
[[gnu::noinline]] std::int64_t write_plainly(const cpu::Kernels& isa, const Outlet& outlet,
                                             Finished& finished, Range outputs, std::byte* out) {
  const cpu::ReduceKernels& kernels = *outlet.kernels;
  const std::int64_t whole = round_down(outputs.count, cpu::kMostLanesInVector);
  const std::int64_t width = size_of(outlet.result);
  const bool plain = whole > 0 && outlet.out.is_native(outlet.result) && !outlet.accumulate &&
                     (!kernels.traits.keyed || outlet.if_empty == IfEmpty::kFinish) &&
                     outlet.order.loops.rank() == 1 && outlet.order.loops[0].stride[0] == width;
  if (!plain) return 0;
  out += outlet.order.origin + outputs.first * width;
  const bool direct = kernels.result == outlet.result && !is_complex(outlet.result);
  Buffer<kChunk * 16> buffer;
  for (std::int64_t done = 0; done < whole; done += kChunk, out += kChunk * width) {
    const std::int64_t count = std::min(kChunk, whole - done);
    fetch_results(out, outputs.count * width, count * width);
    kernels.finish(finished.states, count, finishing_of(outlet, finished),
                   direct ? out : buffer.data());
    if (!direct) isa.pack.convert(kernels.result, buffer.data(), outlet.result, out, count);
    skip(finished, count, kernels.traits);
  }
  return whole;
}

}  // namespace

bool write_results(const cpu::Kernels& isa, const Outlet& outlet, const Finished& given,
                   Range outputs, std::byte* out) {
  Finished finished = given;
  const ReduceTraits& traits = outlet.kernels->traits;
  const bool fails = outlet.if_empty == IfEmpty::kFail;
  if (fails && !traits.keyed && finished.counts != nullptr &&
      has_zero(finished.counts, outputs.count)) {
    return false;
  }
  std::array<std::int64_t, kChunk> listed;
  for (std::int64_t done = write_plainly(isa, outlet, finished, outputs, out); done < outputs.count;
       done += kChunk) {
    const std::int64_t count = std::min(kChunk, outputs.count - done);
    const Stretch where =
        stretch_of(outlet.order.loops, 0, outputs.first + done, count, listed.data());
    std::byte* base = out + outlet.order.origin + where.origin;
    const cpu::Grid grid = one_row(where.positions);

    const std::int64_t width = size_of(outlet.out.dtype);
    if (where.positions.has_stride(width))
      fetch_results(base, outputs.count * width, count * width);

    Results results(isa, outlet, finished, count);
    if (traits.keyed && outlet.if_empty != IfEmpty::kFinish &&
        results.replace_missing_indices(outlet.fill) && fails) {
      return false;
    }
    if (outlet.result != outlet.out.dtype) results.convert_to(outlet.result);
    if (outlet.accumulate) results.add_stored(outlet.out, base, grid);
    results.store(outlet.out, base, grid);
    skip(finished, count, traits);
  }
  return true;
}

void ResultWriter::take(const Pass& pass, std::size_t outlet, const Finished& finished,
                        Range outputs) {
  if (!write_results(pass.isa, pass.outlets[outlet], finished, outputs, outs_[outlet]))
    failures_.fetch_or(std::uint64_t{1} << outlet, std::memory_order_relaxed);
}

std::optional<std::size_t> ResultWriter::first_failure() const {
  const std::uint64_t failures = failures_.load(std::memory_order_relaxed);
  if (failures == 0) return std::nullopt;
  return std::countr_zero(failures);
}

}  // namespace tenfold::exec
