// The last stage of a reduction: finishes states and stores the results.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "reduce/run/run.h"

namespace tenfold::exec {

// What becomes of an output that NaN or a mask has left with no element.
enum class IfEmpty : std::uint8_t { kFinish, kFail, kFill };

// How one result comes from a recipe's states.
struct Outlet {
  const cpu::ReduceKernels* kernels;  // for their finish
  std::size_t recipe;                 // among those of all passes
  std::int64_t first_slot;            // of their states, among the recipe's
  Encoding out;
  DType result;  // results pass through this type on their way out
  bool accumulate;
  bool needs_freedom;
  IfEmpty if_empty;
  double ddof;
  std::int64_t fill;
  plan::OutputLoops order;
};

// The states of some outputs. The rest is as in cpu::Finishing.
struct Finished {
  cpu::States states;
  std::int64_t reduced;
  const std::byte* counts;
  const numerics::Requantization* requantization = nullptr;
};

// Returns false if an output was empty and that is a failure.
[[nodiscard]] bool write_results(const cpu::Kernels& isa, const Outlet& outlet,
                                 const Finished& given, plan::OutputRange outputs, std::byte* out);

// Writes the results of a pass's recipes, the first of which is `first_recipe` of all.
class ResultWriter final : public Sink {
 public:
  ResultWriter(const Pass& pass, std::size_t first_recipe, std::span<const Outlet> outlets,
               std::span<std::byte* const> outs)
      : pass_(pass), first_recipe_(first_recipe), outlets_(outlets), outs_(outs) {}

  void take(const TileStates& states, plan::OutputRange outputs) override;

  // The first outlet that had an empty output, or their number if none had.
  [[nodiscard]] std::size_t first_failure() const;

 private:
  const Pass& pass_;
  std::size_t first_recipe_;
  std::span<const Outlet> outlets_;
  std::span<std::byte* const> outs_;
  std::atomic<std::uint64_t> failures_ = 0;
};

}  // namespace tenfold::exec
