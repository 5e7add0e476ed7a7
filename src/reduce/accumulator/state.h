// What an Accumulator holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "reduce/accumulator/run_store.h"
#include "reduce/group/request.h"
#include "tenfold/accumulator.h"

namespace tenfold {

class [[gnu::visibility("hidden")]] Accumulator::State {
 public:
  // What the first piece settles for all.
  struct Pieces {
    DType dtype;
    bool weighted;
    std::vector<std::int64_t> shape;  // with 1 on the reduced axes
    std::vector<std::int64_t> whole;  // the reduced extents of whole_shape, if it was given

    // Offsets in this layout count outputs, of one group.
    [[nodiscard]] Layout outputs() const { return {DType::kBool, shape}; }
    void check_alike(const Pieces& added) const;
  };

  // Where the pieces lie along the reduced axes, flat.
  struct Extent {
    std::int64_t elements = 0;  // behind each output
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t next = 0;  // for a piece with no offset
    bool anchored = false;  // some piece had an offset

    // Takes in another, moved by `shift`.
    [[nodiscard]] Extent with(const Extent& added, std::int64_t shift) const;
  };

  struct Groups {
    std::int64_t count;
    std::optional<Scalar> fill_value;
  };

  // One operation's states, which do not depend on the instruction set.
  struct Totals {
    mutable exec::StoredStates states;
    std::vector<std::int64_t> counts = {};  // empty unless its result depends on them
    std::vector<std::int64_t> sizes = {};   // of the groups

    [[nodiscard]] exec::Store store() const;
  };

  // How one operation is reduced and finished, whatever the piece.
  struct Operation {
    const ops::OpInfo* op;
    exec::Recipe recipe;
    exec::Outlet outlet;
  };

  State(Ops listed, const Axes& axes, const ReduceOptions& options,
        const std::optional<Groups>& groups = std::nullopt);
  State(Op op, std::int64_t num_groups, const Axes& axes, const GroupOptions& options);

  void update(const View& view, const UpdateOptions& given, const Executor& executor);
  void merge(const State& other);
  [[nodiscard]] Layout result_layout(std::size_t which) const;
  void result_into(const MutableView& out, std::size_t which) const;

  [[nodiscard]] std::size_t state_bytes() const noexcept;

  [[nodiscard]] std::vector<std::byte> serialize() const;
  [[nodiscard]] static State deserialize(std::span<const std::byte> bytes);

 private:
  static constexpr const char* kName = "Accumulator";

  // One that has passed its checks.
  struct Piece {
    const View& view;
    const UpdateOptions& given;
    ReduceOptions options;  // with the layouts of its operands
    plan::PerOperand<const std::byte*> data = {};
    Pieces kind = {};
    exec::KeyMap keys = {};
  };

  [[noreturn]] static void refuse(const char* text);
  static const cpu::Kernels& active_kernels();
  // Stands for a mask or weights where only their presence matters.
  static const Layout& some_operand();
  static ops::ReduceRequest parsed(const Layout& in, const Axes& axes,
                                   const ReduceOptions& options);

  void check_options(const ReduceOptions& options) const;
  // Taking in a piece may then run out of memory halfway, so that is done on a copy.
  [[nodiscard]] bool can_spill() const;
  static void check_not_spoilt(const std::vector<Totals>& totals);
  void merge_totals(const State& other, std::int64_t shift, std::vector<Totals>& totals) const;

  void check_operands(const UpdateOptions& given) const;
  // These two throw only before they change the totals.
  void add_whole(const Piece& piece, const ops::ReduceRequest& request, std::vector<Totals>& totals,
                 const Executor& executor) const;
  void add_to_groups(const Piece& piece, Totals& totals, const Executor& executor) const;

  void parse_group_options(const ReduceOptions& operands, ops::GroupRequest& request) const;
  // The states, and so the results, allow for a mask, which any piece may bring.
  [[nodiscard]] std::unique_ptr<exec::Group> group_kernels(const Pieces& pieces) const;
  [[nodiscard]] Layout grouped_layout(const Pieces& pieces) const;
  void write_groups(const MutableView& out) const;

  // `operands` has the layouts that say whether there are a mask and weights.
  [[nodiscard]] Operation operation(std::size_t which, DType in, const ReduceOptions& operands)
      const;
  [[nodiscard]] Operation operation(std::size_t which, const Pieces& pieces) const;
  [[nodiscard]] std::int64_t count_states(const Pieces& pieces) const;
  [[nodiscard]] std::vector<Totals> empty_totals(const Pieces& pieces) const;
  [[nodiscard]] const Pieces& pieces_for_result(std::size_t which) const;
  [[nodiscard]] std::vector<std::byte> serialized_options() const;

  std::vector<Op> ops_;
  Axes axes_;
  ReduceOptions options_;
  std::optional<Groups> groups_;
  std::optional<Pieces> pieces_;
  Extent extent_;
  std::vector<Totals> totals_;
};

}  // namespace tenfold
