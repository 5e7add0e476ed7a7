// Runs a pass through a Brief kernel. What that declines goes the usual way, to the sink.
#pragma once

#include "reduce/plan/brief.h"
#include "reduce/run/run.h"

namespace tenfold::exec {

struct Brief {
  const cpu::BriefKernel* kernel;
  plan::BriefPlan plan;
  std::int64_t result_bytes;
};

// `results` is where the first output goes.
void run_brief(const Pass& pass, const Brief& brief, const cpu::Finishing& how, std::byte* results,
               std::byte* workspace, const Executor& executor, Sink sink);

}  // namespace tenfold::exec
