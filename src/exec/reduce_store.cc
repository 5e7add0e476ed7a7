#include "exec/reduce_store.h"

#include <algorithm>
#include <cstring>

#include "exec/reduce_states.h"
#include "exec/transfer.h"
#include "runtime/float_mode.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kMostLanes = 256;

// Kernels write whole vectors, so they work on a copy and not among other tiles' states.
class LocalCopy {
 public:
  explicit LocalCopy(const ReduceTraits& traits)
      : lanes_(std::min(kMostLanes,
                        (kBytes - traits.slots * plan::kSlotPaddingBytes) / traits.state_bytes())),
        pitch_(padded_pitch(lanes_, traits)) {}

  [[nodiscard]] std::int64_t lanes() const { return lanes_; }
  cpu::States states() { return {buffer_.data(), pitch_}; }

 private:
  static constexpr std::int64_t kBytes = 20 << 10;

  std::int64_t lanes_;
  std::int64_t pitch_;
  Buffer<kBytes> buffer_;
};

void add_counts(std::int64_t* counts, const Stretch& where, const std::byte* tally,
                std::int64_t otherwise) {
  for (std::int64_t i = 0; i < where.positions.count; ++i) {
    std::int64_t kept = otherwise;
    if (tally != nullptr) std::memcpy(&kept, tally + 8 * i, 8);
    counts[where.origin + where.positions[i]] += kept;
  }
}

void merge_tile(const Pass& pass, const Outlet& outlet, const Store& store, MemberStates from,
                plan::OutputRange outputs, std::int64_t key_shift) {
  const ReduceTraits& traits = outlet.kernels->traits;
  const std::int64_t width = traits.slot_bytes;
  LocalCopy local(traits);
  const cpu::States copy = local.states();
  std::array<std::int64_t, kMostLanes> listed;
  for (std::int64_t done = 0; done < outputs.count; done += local.lanes()) {
    const std::int64_t count = std::min(local.lanes(), outputs.count - done);
    Stretch where = stretch_of(outlet.order.loops, 0, outputs.first + done, count, listed.data());
    where.origin += outlet.order.origin;
    if (store.counts != nullptr) {
      add_counts(store.counts, where,
                 from.tally.data != nullptr ? from.tally.data + 8 * done : nullptr,
                 pass.nest.reduced);
    }
    where.positions.stride *= width;
    for (std::int64_t i = 0; where.positions.listed != nullptr && i < count; ++i) {
      listed[static_cast<std::size_t>(i)] *= width;
    }
    const cpu::Grid grid = one_row(where.positions);
    const cpu::States stored = advanced(store.states, where.origin, traits);
    for (std::int64_t slot = 0; slot < traits.slots; ++slot) {
      pass.isa.pack.gather(stored.data + slot * stored.pitch, grid, width,
                           copy.data + slot * copy.pitch);
    }
    outlet.kernels->merge(copy, advanced(from.own, done, traits), count, key_shift);
    for (std::int64_t slot = 0; slot < traits.slots; ++slot) {
      pass.isa.pack.scatter(copy.data + slot * copy.pitch, width, stored.data + slot * stored.pitch,
                            grid);
    }
  }
}

}  // namespace

void StoreMerger::take(const TileStates& states, plan::OutputRange outputs) {
  for (std::size_t i = 0; i < outlets_.size(); ++i) {
    const std::size_t member = outlets_[i].member - first_member_;
    if (member >= pass_.members.size()) continue;
    merge_tile(pass_, outlets_[i], stores_[i], states.of(member), outputs, key_shift_);
  }
}

bool write_stored(const cpu::Kernels& isa, const Member& member, const Outlet& outlet,
                  const Store& store, std::int64_t reduced, std::byte* out) {
  const runtime::DefaultFloatMode mode;
  const cpu::ReduceKernels& kernels = *outlet.kernels;
  const std::int64_t outputs = outlet.order.loops.size();
  LocalCopy local(kernels.traits);
  for (std::int64_t done = 0; done < outputs; done += local.lanes()) {
    const std::int64_t count = std::min(local.lanes(), outputs - done);
    Finished finished = {advanced(store.states, done, kernels.traits), reduced, nullptr};
    if (store.counts != nullptr)
      finished.counts = reinterpret_cast<std::byte*>(store.counts + done);
    if (member.has_initial) {
      kernels.start(local.states(), count, member.initial.data());
      kernels.merge(local.states(), finished.states, count, 0);
      finished.states = local.states();
    }
    if (!write_results(isa, outlet, finished, {done, count}, out)) return false;
  }
  return true;
}

}  // namespace tenfold::exec
