// A scatter's minimum or maximum of integers that its target's type might not hold.
//
// Usually all do fit, which one pass over the values shows. Otherwise each element's winner is
// found before anything is written.
#pragma once

#include <optional>

#include "index/scatter/run/run.h"

namespace tenfold::exec {

// Whether there is anything to combine, and the values' type has integers that the target's lacks.
bool narrows(const Scatter& scatter);

struct NarrowTarget {
  NarrowTarget(const Scatter& scatter, const Layout& layout_of_values, bool takes_greatest);

  [[nodiscard]] std::int64_t workspace_bytes() const { return sort.workspace_bytes + kCacheLine; }

  bool greatest;
  plan::Nest<1> values;  // each once, however they broadcast
  plan::SortPlan sort;
};

// Also false on cancellation.
bool all_values_fit(const Scatter& scatter, const NarrowTarget& narrowing, const ScatterData& data,
                    const Executor& executor);

// A winner that does not fit, widened to 64 bits. There is none if an index was refused, which the
// scatter will then report, or on cancellation.
std::optional<std::int64_t> find_misfit(const Scatter& scatter, const NarrowTarget& narrowing,
                                        const ScatterData& data, const Executor& executor);

}  // namespace tenfold::exec
