#include "exec/reduce_output.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "exec/reduce_states.h"
#include "exec/transfer.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kChunk = 256;

std::int64_t integer_at(const std::byte* integers, std::int64_t i) {
  std::int64_t value;
  std::memcpy(&value, integers + 8 * i, 8);
  return value;
}

bool has_zero(const std::byte* counts, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (integer_at(counts, i) == 0) return true;
  }
  return false;
}

// Some results, which move between two buffers as their type changes.
class Results {
 public:
  Results(const cpu::Kernels& isa, const Outlet& outlet, const Finished& finished,
          std::int64_t count)
      : isa_(isa), dtype_(outlet.kernels->result), count_(count) {
    const cpu::Finishing how = {.reduced = finished.reduced,
                                .counts = finished.counts,
                                .ddof = outlet.ddof,
                                .needs_freedom = outlet.needs_freedom,
                                .narrows = real_of(outlet.result) != DType::kFloat64};
    outlet.kernels->finish(finished.states, count, how, values_);
  }

  // Returns whether there were any.
  bool replace_missing_indices(std::int64_t fill) {
    bool missing = false;
    for (std::int64_t i = 0; i < count_; ++i) {
      if (integer_at(values_, i) < kMaxKey) continue;
      std::memcpy(values_ + 8 * i, &fill, 8);
      missing = true;
    }
    return missing;
  }

  void convert_to(DType dtype) {
    if (dtype == dtype_) return;
    isa_.pack.convert(dtype_, values_, dtype, spare_, count_);
    std::swap(values_, spare_);
    dtype_ = dtype;
  }

  // In the widest type of the output's kind, so that it is rounded once and an integer loses
  // nothing.
  void add_stored(Encoding stored, const std::byte* base, const cpu::Grid& grid) {
    convert_to(widest_of(stored.dtype));
    Transfer(isa_, stored, dtype_).read(base, grid, spare_);
    isa_.binary(cpu::Arithmetic::kAdd,
                dtype_)({{values_, 0, false}, {spare_, 0, false}, values_, 0, 1, count_});
  }

  void store(Encoding stored, std::byte* base, const cpu::Grid& grid) const {
    Transfer(isa_, stored, dtype_).write(values_, base, grid);
  }

 private:
  const cpu::Kernels& isa_;
  DType dtype_;
  std::int64_t count_;
  std::array<Buffer<kChunk * 16>, 2> buffers_;
  std::byte* values_ = buffers_[0].data();
  std::byte* spare_ = buffers_[1].data();
};

static_assert(kChunk % cpu::kSpareBytes == 0, "a whole vector must fit at the end of a chunk");

}  // namespace

bool write_results(const cpu::Kernels& isa, const Outlet& outlet, Finished finished,
                   plan::OutputRange outputs, std::byte* out) {
  const ReduceTraits& traits = outlet.kernels->traits;
  const bool fails = outlet.if_empty == IfEmpty::kFail;
  if (fails && !traits.keyed && finished.counts != nullptr &&
      has_zero(finished.counts, outputs.count)) {
    return false;
  }
  std::array<std::int64_t, kChunk> listed;
  for (std::int64_t done = 0; done < outputs.count; done += kChunk) {
    const std::int64_t count = std::min(kChunk, outputs.count - done);
    const Stretch where =
        stretch_of(outlet.order.loops, 0, outputs.first + done, count, listed.data());
    std::byte* base = out + outlet.order.origin + where.origin;
    const cpu::Grid grid = one_row(where.positions);

    Results results(isa, outlet, finished, count);
    if (traits.keyed && outlet.if_empty != IfEmpty::kFinish &&
        results.replace_missing_indices(outlet.fill) && fails) {
      return false;
    }
    if (outlet.result != outlet.out.dtype) results.convert_to(outlet.result);
    if (outlet.accumulate) results.add_stored(outlet.out, base, grid);
    results.store(outlet.out, base, grid);

    finished.states = advanced(finished.states, count, traits);
    if (finished.counts != nullptr) finished.counts += 8 * count;
  }
  return true;
}

void ResultWriter::take(const TileStates& states, plan::OutputRange outputs) {
  for (std::size_t i = 0; i < outlets_.size(); ++i) {
    const std::size_t member = outlets_[i].member - first_member_;
    if (member >= pass_.members.size()) continue;
    MemberStates own = states.of(member);
    own.own.data += outlets_[i].first_slot * own.own.pitch;
    if (!write_results(pass_.isa, outlets_[i], {own.own, pass_.nest.reduced, own.tally.data},
                       outputs, outs_[i])) {
      failures_.fetch_or(std::uint64_t{1} << i, std::memory_order_relaxed);
    }
  }
}

std::size_t ResultWriter::first_failure() const {
  const auto first = std::countr_zero(failures_.load(std::memory_order_relaxed));
  return std::min(static_cast<std::size_t>(first), outlets_.size());
}

}  // namespace tenfold::exec
