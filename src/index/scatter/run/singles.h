// Spares a sparse scatter most of its sort. An element that receives only one value is rounded only
// once anyway, so that value is combined in place.
#pragma once

#include "index/scatter/run/run.h"

namespace tenfold::exec {

enum class Singles : std::uint8_t { kRefused, kAllDone, kSomeLeft };

// Writes nothing if an index is refused, or on cancellation. `workspace` is aligned, and has the
// filter's. If some positions are left, `left` has a byte for each that is non-zero if it is one.
Singles combine_singles(const ScatterRun& run, std::byte* workspace, std::uint8_t* left);

}  // namespace tenfold::exec
