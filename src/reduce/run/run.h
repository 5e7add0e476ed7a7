// Runs a planned read of a reduction's operands on the CPU, for one set of kernels or several.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "engine/kernels.h"
#include "engine/memory.h"
#include "reduce/kernels/kernels.h"
#include "reduce/plan/plan.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

enum class PartnerIs : std::uint8_t {
  kNone,
  kMask,
  kOther,
  kKept,  // 1 for each element that is kept and 0 for the others, as weights
};

// One reduction's kernels, and how the operands reach them. Where kernels have no gate for what
// must be left out, those elements are screened: replaced, in L1, by ones that change nothing.
struct Recipe {
  const cpu::ReduceKernels* kernels;
  // Null, or reduces a bool for each element, true if it is kept. An ordinary tally counts them. A
  // keyed one finds the first, as a screened element may tie with the best.
  const cpu::ReduceKernels* tally;
  PartnerIs partner;
  bool screens_input;    // with `neutral`
  bool screens_partner;  // with zero
  bool screens_nan;      // besides what the mask leaves out
  bool inverts_mask;     // so that true leaves an element out
  bool has_initial;
  Element neutral;  // in the kernels' input type
  Element initial;  // in the type of their results

  [[nodiscard]] bool screens() const {
    return screens_input || screens_partner || screens_nan || partner == PartnerIs::kKept;
  }
  // Once states have seen all their elements: takes back what screened ones won.
  void settle(cpu::States own, cpu::States of_tally, std::int64_t count) const {
    if (tally != nullptr && tally->traits.keyed) kernels->prefer_kept(own, of_tally, count);
  }
  [[nodiscard]] const void* initial_or_null() const {
    return has_initial ? initial.data() : nullptr;
  }
};

struct Pass {
  const cpu::Kernels& isa;
  const plan::ReduceNest& nest;
  std::span<const Recipe> recipes;
  plan::PerOperand<Encoding> encoding;
  plan::PerOperand<const std::byte*> data;
  const numerics::Requantization* requantization = nullptr;
};

class TileStates;

// Is handed each tile's final states, from any thread.
class Sink {
 public:
  virtual void take(const TileStates& states, plan::OutputRange outputs) = 0;

 protected:
  ~Sink() = default;
};

// `workspace` has the nest's workspace_bytes. If it is cancelled, some tiles never reach the sink.
void run_pass(const Pass& pass, std::byte* workspace, const Executor& executor, Sink& sink);

}  // namespace tenfold::exec
