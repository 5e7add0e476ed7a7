// The kernels that order elements. AVX-512 borrows them all.
#ifndef TENFOLD_ISA_AVX512
#include "lines/select/kernels/buckets.h"
#include "lines/select/kernels/candidates.h"
#include "lines/select/kernels/interpolation.h"
#include "lines/select/kernels/lanes.h"
#include "lines/select/kernels/sieve.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class Key>
constexpr KeyKernels kKernelsFor = [] {
  KeyKernels kernels = {};
  kernels.lanes = kLanes<Full<Key>>;
  kernels.spread = spread<Key>;
  kernels.sort_lanes = LaneSort<Key>::run;
  kernels.pick = pick<Key>;
  kernels.pick_each = pick_each<Key>;
  kernels.restore = restore<Key>;
  if constexpr (sizeof(Key) >= 4) {
    kernels.least_in_lanes = least_in_lanes<Key>;
    kernels.make_keys = make_keys<Key>;
    kernels.split = split<Key>;
    kernels.find_buckets = find_buckets<Key>;
    kernels.tally_buckets = tally_buckets<Key>;
    kernels.select = Selection<Key>::run;
    kernels.least_of_groups = least_of_groups<Key>;
    kernels.gather_up_to = gather_up_to<Key>;
    kernels.keep_least = keep_least<Key>;
    kernels.order_members = order_members<Key>;
  }
  return kernels;
}();

const KeyKernels& for_width(std::int64_t key_bytes) {
  if (key_bytes == 2) return kKernelsFor<std::int16_t>;
  return key_bytes == 4 ? kKernelsFor<std::int32_t> : kKernelsFor<std::int64_t>;
}

}  // namespace

extern constinit const SelectKernels kSelectKernels = {find_sift, for_width, interpolate};

}  // namespace tenfold::cpu::TENFOLD_ISA
#endif
