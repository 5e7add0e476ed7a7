// The whole plan interface, for what must hold of all of it. A new operation adds to both lists.
#pragma once

#include <vector>

#include "support/harness/job.h"

namespace tenfold::test {

// Every plan_* function, the indexed ones with float indices too, each large enough to be shared
// among threads. Some have no judge: compare their bits.
std::vector<Job> jobs_of_every_kind();

struct PlanningCall {
  const char* name;
  Status (*call)(const Layout& in);  // succeeds for a dense int8 of shape (6, 6)
};

// Every plan_* and *_result function.
std::vector<PlanningCall> every_planning_call();

}  // namespace tenfold::test
