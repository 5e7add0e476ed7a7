// Keeps memory busy while a kernel computes.
#pragma once

#include "lines/kernels/kernels.h"
#include "simd/memory.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Asks for a tile's upcoming memory, a cache line at a time.
class Fetcher {
 public:
  HWY_INLINE explicit Fetcher(const NextMoved (&upcoming)[2]) : streams_{upcoming[0], upcoming[1]} {}

  // For a step that takes this many bytes of the tile.
  template <std::int64_t kTaken>
  HWY_INLINE void step() {
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < 2 * ((kTaken + kCacheLine - 1) / kCacheLine); ++i) {
      NextMoved& stream = streams_[i % 2];
      std::int64_t& at = at_[i % 2];
      if (stream.runs == 0) continue;
      prefetch<Cache::kL2>(stream.base, stream.first + at);
      at += kCacheLine;
      if (HWY_LIKELY(at < stream.bytes)) continue;
      stream.first += stream.pitch;
      at = 0;
      --stream.runs;
    }
  }

 private:
  NextMoved streams_[2];
  std::int64_t at_[2] = {};
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
