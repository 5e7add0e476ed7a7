// Turns a tile of indices, however they are stored, into offsets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/dtypes.h"
#include "engine/cut.h"
#include "engine/kernels.h"
#include "index/kernels/kernels.h"
#include "index/plan.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

using plan::kDenseSide;
using plan::kTableSide;
using plan::Range;

// What a plan knows about its indices.
struct IndexKind {
  Encoding stored;
  IndexMode mode;
  bool labels;  // a negative one selects nothing, and is no error

  [[nodiscard]] bool floats() const { return kind_of(stored.dtype) == Kind::kFloat; }
};

enum class Resolved : std::uint8_t { kAll, kSomeMissing, kRefused };

struct IndexReader {
  // Writes the offset of each position's slice, or cpu::kMissing.
  Resolved resolve(Range positions, std::int64_t* offsets) const;
  // Likewise, without what the positions themselves add.
  Resolved resolve_chosen(Range positions, std::int64_t* offsets) const;

  // Whether any index at all could be refused.
  [[nodiscard]] bool may_refuse() const;
  // Where the indices from this position on lie, if that is worth prefetching.
  [[nodiscard]] const std::byte* upcoming(std::int64_t position) const;

  const cpu::Kernels& isa;
  const IndexKind& kind;
  const plan::IndexMap& map;
  const std::byte* data;
};

// For work that must not begin to write otherwise. Also false on cancellation.
[[nodiscard]] bool all_indices_pass(const IndexReader& reader, const Executor& executor);

// Moves the places for which keeps(i, places[i]) holds to the front. Returns the `sources` that go
// with them, which it may list in `listed`.
template <class Keeps>
Positions keep_if(std::int64_t* places, Positions sources, std::int64_t* listed, Keeps keeps) {
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < sources.count; ++i) {
    const std::int64_t place = places[kept] = places[i];
    listed[kept] = sources[i];
    kept += keeps(i, place) ? 1 : 0;
  }
  return kept == sources.count ? sources : Positions{kept, 0, listed};
}

// Turns row-major positions in a strided array into offsets. cpu::kMissing stays.
void unravel(const plan::Nest<1>& axes, std::span<std::int64_t> positions);

}  // namespace tenfold::exec
