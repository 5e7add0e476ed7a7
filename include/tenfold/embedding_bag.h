// Reduces bags of a table's rows, which lie along its axis 0, with no gathered temporary.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/reduce.h"

namespace tenfold {

struct EmbeddingBagOptions {
  // The layouts of further operands, borrowed only while planning. Their data goes in the Args.
  // Where each bag starts in 1-D indices: integers that begin at 0 and never decrease. The last bag
  // runs to the end. Without them the indices are 2-D, with a bag in each row.
  const Layout* offsets = nullptr;
  // A real factor for each index. A mean then divides by their total. Not with kMax.
  const Layout* weights = nullptr;
  // This row is left out of every bag, and out of a mean's count. Negative counts from the end.
  std::optional<std::int64_t> padding_index = std::nullopt;
  // As in TakeOptions. Offsets stay integers.
  bool float_indices = false;
  // As in TakeOptions.
  bool disposable_out = false;
};

struct EmbeddingBagArgs {
  Input table = {};
  Input indices = {};
  Output out = {};
  Input offsets = {};
  Input weights = {};
};

// An empty bag gives zeros. After a bad index or offset the output is unchanged, unless it is
// disposable.
class EmbeddingBagPlan : public Plan<EmbeddingBagArgs> {};

// `op` is kSum, kMean or kMax. The result has a row for each bag, is dense and row-major, and has
// the type that the reduction gives; integers with weights give float64.
TENFOLD_API Result<Layout> embedding_bag_result(Op op, const Layout& table, const Layout& indices,
                                                const EmbeddingBagOptions& options = {}) noexcept;

// Indices are as for take with kRaise. `out` has a type of the result's kind or a higher one.
TENFOLD_API Result<EmbeddingBagPlan> plan_embedding_bag(
    Op op, const Layout& table, const Layout& indices, const Layout& out,
    const EmbeddingBagOptions& options = {}) noexcept;

}  // namespace tenfold
