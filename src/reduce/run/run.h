// Runs one pass on the CPU. A pass is one planned read of a reduction's operands, which serves one
// recipe or several, and hands the final states of each tile to a sink.
#pragma once

#include <cstddef>
#include <span>

#include "reduce/plan/plan.h"
#include "reduce/run/recipe.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

// A borrowed function.
template <class... Args>
class Callback {
 public:
  template <class F>
  Callback(const F& function)
      : function_(&function),
        call_([](const void* f, Args... args) { (*static_cast<const F*>(f))(args...); }) {}

  void operator()(Args... args) const { call_(function_, args...); }

 private:
  const void* function_;
  void (*call_)(const void*, Args...);
};

struct Pass {
  const plan::ReduceNest& nest;
  std::span<const Recipe> recipes;
  plan::PerOperand<const std::byte*> data;
  std::int32_t zero_point = 0;  // of quantized codes
  bool stops_early = false;     // once the results of its only recipe are settled
  // If not null, its only recipe may estimate. What is then not certain to finish right in this way
  // is reduced again, so the sink may get the same outputs twice.
  const cpu::Finishing* checked = nullptr;
};

// Is called from any thread, with the states that one of the pass's recipes has for some outputs.
using Sink = Callback<const Finished&, Range>;

// `workspace` has the nest's workspace_bytes. If it is cancelled, some tiles never reach the sink.
void run_pass(const Pass& pass, std::byte* workspace, const Executor& executor, Sink sink);

}  // namespace tenfold::exec
