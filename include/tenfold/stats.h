// Several reductions of one array for one read of it, each with the bits of its own plan.
//
// A reduction whose order of arithmetic cannot be shared gets a read of its own.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "tenfold/reduce.h"

namespace tenfold {

inline constexpr std::size_t kMaxStats = 32;

// A borrowed list of operations, for use as an argument: `{Op::kMin, Op::kMax}`, a vector, a span.
class Ops : public std::span<const Op> {
 public:
  using span::span;  // NOLINT(modernize-use-equals-default): a false report
  constexpr Ops(std::span<const Op> ops) noexcept : span(ops) {}
  constexpr Ops(std::initializer_list<Op> ops) noexcept : span(ops.begin(), ops.size()) {}
};

struct StatsArgs {
  Input in = {};
  std::span<const Output> outs = {};  // one for each operation; they must not overlap one another
  Input where = {};
  Input weights = {};
  Input mean = {};
};

class StatsPlan : public Plan<StatsArgs, 30 << 10> {};

// Sets `results`, one for each operation, as reduce_result would.
TENFOLD_API Status stats_results(Ops ops, const Layout& in, const Axes& axes,
                                 const ReduceOptions& options, std::span<Layout> results) noexcept;

// Each option goes to the operations that take it, and is an error if none does; `dtype` leaves
// extremes, indices, counts and truths alone. With `where`, min and max need no `initial`, but
// without one a slice that keeps no element is kEmptySlice.
TENFOLD_API Result<StatsPlan> plan_stats(Ops ops, const Layout& in, std::span<const Layout> outs,
                                         const Axes& axes,
                                         const ReduceOptions& options = {}) noexcept;

}  // namespace tenfold
