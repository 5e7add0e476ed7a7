// A shortcut for gathers and scatters along an axis, which have an index for each element.
// Listing and resolving their offsets would take most of their time.
#pragma once

#include "index/run_indices.h"

namespace tenfold::exec {

// For elements of this width, which are not converted.
bool can_copy_along(const plan::IndexMap& map, const IndexKind& kind, std::int64_t width);

struct Along {
  std::byte* table;
  std::byte* dense;
  std::int64_t width;
  bool into_table;  // the other side is only read
};

// Returns how many of the positions it copied before it met an index that needs resolving.
std::int64_t copy_along(const IndexReader& reader, const Along& along, Range positions);

}  // namespace tenfold::exec
