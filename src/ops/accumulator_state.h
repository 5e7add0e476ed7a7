// What an Accumulator holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "exec/reduce_store.h"
#include "ops/reduce_table.h"
#include "tenfold/accumulator.h"

namespace tenfold {

class [[gnu::visibility("hidden")]] Accumulator::State {
 public:
  // What the first piece settles for all.
  struct Pieces {
    DType dtype;
    bool weighted;
    std::vector<std::int64_t> shape;  // with 1 on the reduced axes
  };

  // Where the pieces lie along the reduced axes, flat.
  struct Extent {
    std::int64_t elements = 0;  // behind each output
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t next = 0;  // for a piece with no offset
    bool anchored = false;  // some piece had an offset
  };

  // One operation's states, which do not depend on the instruction set.
  struct Totals {
    std::vector<std::byte> states;
    std::vector<std::int64_t> counts;  // empty unless its result depends on them
  };

  // How one operation is reduced and finished, whatever the piece.
  struct Recipe {
    const ops::OpInfo* op;
    exec::Member member;
    exec::Outlet outlet;
  };

  State(Ops listed, const Axes& axes, const ReduceOptions& options);

  void update(const View& piece, const UpdateOptions& given, const Executor& executor);
  void merge(const State& other);
  [[nodiscard]] Layout result_layout(std::size_t which) const;
  void result_into(const MutableView& out, std::size_t which) const;

  [[nodiscard]] std::vector<std::byte> serialize() const;
  [[nodiscard]] static State deserialize(std::span<const std::byte> bytes);

 private:
  // `operands` has the layouts that say whether there are a mask and weights.
  [[nodiscard]] Recipe recipe(std::size_t which, DType in, ReduceOptions operands,
                              std::optional<Encoding> out = std::nullopt) const;
  [[nodiscard]] Recipe recipe(std::size_t which, const Pieces& pieces,
                              std::optional<Encoding> out = std::nullopt) const;
  [[nodiscard]] std::vector<Totals> empty_totals(const Pieces& pieces) const;
  [[nodiscard]] const Pieces& pieces_for_result(std::size_t which) const;
  [[nodiscard]] std::vector<std::byte> serialized_options() const;

  std::vector<Op> ops_;
  Axes axes_;
  ReduceOptions options_;
  std::optional<Pieces> pieces_;
  Extent extent_;
  std::vector<Totals> totals_;
};

}  // namespace tenfold
