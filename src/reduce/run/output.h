// The last stage of a reduction: finishes states and stores the results.
#pragma once

#include <cstddef>

#include "reduce/run/run.h"

namespace tenfold::exec {

// What becomes of an output that has no element.
enum class IfEmpty : std::uint8_t { kFinish, kFail, kFill };

// How one result comes from a recipe's states. Several outlets may share a recipe.
struct Outlet {
  const cpu::ReduceKernels* kernels;  // they finish the states
  std::int64_t first_slot;            // where the states of `kernels` begin among the recipe's
  cpu::Finishing finishing;           // but for its counts
  DType result;                       // results are rounded to this type before they are stored
  Encoding out;
  bool accumulate;
  IfEmpty if_empty;      // because of NaN or a mask
  IfEmpty if_no_member;  // for a group
  Element fill;          // in the type `result`

  void finish(const Finished& finished, std::int64_t count, std::byte* results) const {
    const auto [data, pitch] = finished.states;
    cpu::Finishing how = finishing;
    how.counts = finished.counts;
    kernels->finish({data + first_slot * pitch, pitch}, count, how, results);
  }
};

// Returns false if an output was empty and that is a failure.
bool write_results(const Outlet& outlet, const plan::OutputLoops& order, const Finished& finished,
                   Range outputs, std::byte* out);

}  // namespace tenfold::exec
