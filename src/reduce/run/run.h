// Runs one pass on the CPU. A pass is one planned read of a reduction's operands, which serves one
// recipe or several, and hands the final states of each tile to a sink.
#pragma once

#include <cstddef>
#include <span>

#include "reduce/plan/plan.h"
#include "reduce/run/recipe.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

// What becomes of an output that NaN or a mask has left with no element.
enum class IfEmpty : std::uint8_t { kFinish, kFail, kFill };

// How one result comes from a recipe's states. Several outlets may share a recipe.
struct Outlet {
  const cpu::ReduceKernels* kernels;  // they finish the states
  std::size_t recipe;                 // its index among the recipes of all the passes
  std::int64_t first_slot;            // where the states of `kernels` begin among the recipe's
  Encoding out;
  DType result;  // results are rounded to this type before they are stored
  bool accumulate;
  bool needs_freedom;  // see cpu::Finishing
  IfEmpty if_empty;
  double ddof;
  std::int64_t fill;  // the index that IfEmpty::kFill gives
  plan::OutputLoops order;
};

struct Pass {
  const cpu::Kernels& isa;
  const plan::ReduceNest& nest;
  std::span<const Recipe> recipes;
  std::size_t first_recipe;         // the index of the first among those of all the passes
  std::span<const Outlet> outlets;  // of all the passes
  plan::PerOperand<Encoding> encoding;
  plan::PerOperand<const std::byte*> data;
  const numerics::Requantization* requantization = nullptr;
};

// The final states of some outputs. The other fields are as in cpu::Finishing.
struct Finished {
  cpu::States states;
  std::int64_t reduced;
  const std::byte* counts;
  const numerics::Requantization* requantization = nullptr;
};

// Is handed each tile's final states once for each outlet of the pass, from any thread.
class Sink {
 public:
  virtual void take(const Pass& pass, std::size_t outlet, const Finished& finished,
                    Range outputs) = 0;

 protected:
  ~Sink() = default;
};

// `workspace` has the nest's workspace_bytes. If it is cancelled, some tiles never reach the sink.
void run_pass(const Pass& pass, std::byte* workspace, const Executor& executor, Sink& sink);

}  // namespace tenfold::exec
