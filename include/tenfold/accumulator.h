// Reductions over data that arrives in pieces, with partial results that merge.
//
// Pieces agree in type, rank and kept extents, and may differ along the reduced axes. An
// accumulator holds some tens of bytes for each output, so it allocates, and it throws
// tenfold::Error. A call that throws leaves it as it was. It is not for several threads at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tenfold/eager.h"
#include "tenfold/group_reduce.h"

namespace tenfold {

struct UpdateOptions {
  // The index of the piece's first element, as the arg forms count: flat over the reduced axes.
  // By default the piece follows the one before. Its elements are consecutive in that count,
  // unless there is a `whole_shape`.
  std::optional<std::int64_t> offset = std::nullopt;
  // Views, as in ReduceOperands. Either every piece has weights or none has.
  Input where = {};
  Input weights = {};
  // With an offset: the piece is a block of an array of this shape, and may be cut along any axes.
  // Every piece must then give the same reduced extents.
  std::vector<std::int64_t> whole_shape = {};
  // A view, as in GroupArgs: for an accumulator with groups, and for no other.
  Input labels = {};
  // As in ReduceOptions, for this piece's `where`.
  bool invert_where = false;
};

class TENFOLD_API Accumulator {
 public:
  // Options apply as in plan_stats. `accumulate` and the layouts of operands are refused.
  Accumulator(Ops ops, const Axes& axes, const ReduceOptions& options = {});
  Accumulator(Op op, const Axes& axes, const ReduceOptions& options = {})
      : Accumulator(Ops{op}, axes, options) {}

  // For group_reduce. The layouts of operands are refused.
  [[nodiscard]] static Accumulator by_group(Op op, std::int64_t num_groups, const Axes& axes,
                                            const GroupOptions& options = {});

  // A move copies, so that no accumulator is ever left unusable.
  Accumulator(const Accumulator& other);
  Accumulator& operator=(const Accumulator& other);
  ~Accumulator();

  void update(const View& piece, const UpdateOptions& options = {},
              const Executor& executor = PoolExecutor());

  // Takes in the pieces of `other`, which has the same operations, axes and options. If it was
  // never given an offset, they start at 0 if they all fit before this one's first, and else follow
  // its last. The arg forms refuse to follow pieces that have gaps between them.
  void merge(const Accumulator& other);

  // The result so far for one of the operations; more pieces may follow. It needs at least one
  // piece, which may be empty.
  [[nodiscard]] Array result(std::size_t which = 0) const;

  // The same, into memory of the caller's, with any strides and result_layout()'s shape and type.
  [[nodiscard]] Layout result_layout(std::size_t which = 0) const;
  void result_into(const MutableView& out, std::size_t which = 0) const;

  // How many elements each slice has been given, counting those that a mask left out. There is a
  // number for each group, or without groups one for all slices. Before the first piece it is
  // empty.
  [[nodiscard]] std::vector<std::int64_t> sizes() const;

  // The memory that its states take.
  [[nodiscard]] std::size_t state_bytes() const noexcept;

  // For transport only: another version of tenfold refuses these bytes, as it does damaged ones.
  [[nodiscard]] std::vector<std::byte> serialize() const;
  [[nodiscard]] static Accumulator deserialize(std::span<const std::byte> bytes);

 private:
  class State;
  explicit Accumulator(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace tenfold
