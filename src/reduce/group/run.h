// Runs a planned grouped reduction on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "index/run_indices.h"
#include "reduce/group/plan.h"
#include "reduce/run/output.h"

namespace tenfold::exec {

struct Group {
  const cpu::Kernels* isa;
  IndexKind labels;
  plan::PerOperand<Encoding> stored;
  Recipe recipe;
  Outlet outlet;  // but for its order
  bool last;
  IfEmpty if_no_member;  // also where a mask leaves an extreme with no element
  Element fill;          // in the output's type
  plan::GroupNest nest;
};

struct GroupData {
  plan::PerOperand<const std::byte*> operands;
  const std::byte* labels;
  std::byte* workspace;
};

struct GroupOutcome {
  enum Kind : std::uint8_t { kDone, kNoMember, kNoneKept };
  Kind kind;
  std::int64_t group;  // the lowest that failed
};

class GroupSink;

// Returns false on cancellation, or if a label was refused. In the latter case the sink got
// nothing.
[[nodiscard]] bool run_group(const Group& group, const GroupData& data, const Executor& executor,
                             GroupSink& sink);

}  // namespace tenfold::exec
