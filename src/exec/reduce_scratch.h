// The stack space in which one task reduces its tile of outputs.
#pragma once

#include <new>

#include "exec/reduce_states.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {

// The states come first. Where the plan lets them run into an area, that area is not used.
class ReduceScratch {
 public:
  ReduceScratch(const Pass& pass, plan::OutputRange outputs)
      : pass_(pass), lanes_(outputs.count * pass.nest.spread.lanes * pass.nest.ways) {}

  TileStates total() { return {pass_.members, buffer_.data(), lanes_}; }
  TileStates later_part() {
    return {pass_.members, buffer_.data() + pass_.nest.scratch.states_bytes, lanes_};
  }

  std::int64_t* listed() { return new (buffer_.data() + kListedAt) std::int64_t[plan::kMaxListed]; }
  std::byte* pack_area() { return buffer_.data() + kPackedAt; }

 private:
  static constexpr std::int64_t kPackedAt = plan::kScratchBytes - plan::kPackAreaBytes;
  static constexpr std::int64_t kListedAt = kPackedAt - plan::kListAreaBytes;

  const Pass& pass_;
  std::int64_t lanes_;
  Buffer<plan::kScratchBytes> buffer_;
};

}  // namespace tenfold::exec
