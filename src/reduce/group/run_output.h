// Finishes tiles of groups and stores their results.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "reduce/group/run.h"
#include "reduce/run/output.h"

namespace tenfold::exec {

// It is a GroupSink.
struct GroupWriter {
  static constexpr std::int64_t kNoGroup = std::numeric_limits<std::int64_t>::max();

  void operator()(GroupTile tile, const Finished& finished, const std::int64_t* sizes) const;

  const Outlet& outlet;
  const plan::Nest<1>& order;  // of the outputs of one group
  std::int64_t group_stride;
  std::byte* out;
  // The lowest groups that have no result: for want of members, and for want of elements to keep.
  mutable std::atomic<std::int64_t> without_members = kNoGroup;
  mutable std::atomic<std::int64_t> with_empty_slice = kNoGroup;
};

}  // namespace tenfold::exec
