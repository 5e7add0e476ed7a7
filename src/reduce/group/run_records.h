// Groups of single elements, or of a few, without a sort: each element is absorbed into its group's
// record in its part's private table.
#pragma once

#include "engine/scratch.h"
#include "reduce/group/run_output.h"

namespace tenfold::exec {

// The method is kRecords. Returns as run_group does.
bool run_with_records(const Group& group, const GroupData& data, const IndexReader& reader,
                      const Scratch& slots, const Executor& executor, GroupSink& sink);

}  // namespace tenfold::exec
