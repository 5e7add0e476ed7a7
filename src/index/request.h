// The shapes of the three gathers, which their scatters share.
#pragma once

#include <cstdint>
#include <optional>

#include "index/plan.h"
#include "index/run_indices.h"
#include "tenfold/index_mode.h"
#include "tenfold/status.h"

namespace tenfold::ops {

struct Gather {
  enum Form : std::uint8_t { kTake, kAlongAxis, kCoordinates };
  Form form;
  std::optional<std::int64_t> axis;  // for kCoordinates, the number of batch axes
};

Status check_integers(const char* name, const char* role, const Layout& layout);
// Refuses so many elements that the size of a workspace for them could overflow.
Status check_count(const char* name, const char* role, Dims shape);

Status parse_index_kind(const char* name, const Layout& indices, IndexMode mode, bool float_indices,
                        exec::IndexKind& kind);

// It lets floats pass, since a result's shape does not depend on whether they were asked for.
Status parse_indexing(const char* name, Gather gather, Dims table, const Layout& indices,
                      plan::Indexing& indexing);

}  // namespace tenfold::ops
