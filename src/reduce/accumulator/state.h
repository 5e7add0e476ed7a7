// What an Accumulator holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "reduce/accumulator/run_store.h"
#include "reduce/group/request.h"
#include "reduce/passes.h"
#include "tenfold/accumulator.h"

namespace tenfold {

inline constexpr const char* kAccumulatorName = "Accumulator";  // for errors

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

  // Where the pieces lie along the reduced axes, which count as one flat axis.
  struct Extent {
    std::int64_t elements = 0;  // behind each output
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t next = 0;  // for a piece with no offset
    bool anchored = false;  // some piece had an offset

    // Returns this extent together with another, which is first moved by `shift`.
    [[nodiscard]] Extent with(const Extent& added, std::int64_t shift) const;
  };

  struct Groups {
    std::int64_t count;
    std::optional<Scalar> fill_value;
  };

  State(Ops listed, const Axes& axes, const ReduceOptions& options,
        const std::optional<Groups>& groups = std::nullopt);
  State(Op op, std::int64_t num_groups, const Axes& axes, const GroupOptions& options);

  void update(const View& view, const UpdateOptions& given, const Executor& executor);
  void merge(const State& other);
  [[nodiscard]] Layout result_layout(std::size_t which) const;
  void result_into(const MutableView& out, std::size_t which) const;

  [[nodiscard]] std::vector<std::int64_t> sizes() const;
  [[nodiscard]] std::size_t state_bytes() const noexcept;

  [[nodiscard]] std::vector<std::byte> serialize() const;
  [[nodiscard]] static State deserialize(std::span<const std::byte> bytes);

 private:
  // How a piece is reduced. The last one is kept, as most pieces have the layouts of the one
  // before.
  struct PiecePlan {
    std::vector<std::int64_t> layouts;  // all the numbers that it was planned from
    ops::ReducePasses passes;           // if there are no groups
    exec::Group group;                  // if there are
    ops::ExpectedIndices labels;
  };

  // A piece whose operands have been checked.
  struct Piece {
    const View& view;
    const UpdateOptions& given;
    ReduceOptions options;  // with the layouts of its operands
    Pieces kind = {};
  };

  [[noreturn]] static void refuse(const char* text);
  static const cpu::Kernels& active_kernels();
  static ops::ReduceRequest parsed(const Layout& in, const Axes& axes,
                                   const ReduceOptions& options);

  void check_options(const ReduceOptions& options) const;
  // Whether exact sums may need more memory for their digits. Taking in a piece may then run out of
  // memory halfway, so it is done on a copy.
  [[nodiscard]] bool can_spill() const;
  static void check_not_spoilt(const std::vector<exec::Store>& totals);

  void check_operands(const UpdateOptions& given) const;
  [[nodiscard]] std::shared_ptr<const PiecePlan> plan_for(const Piece& piece,
                                                          const ops::ReduceRequest& request) const;
  void plan_passes(const Piece& piece, const ops::ReduceRequest& request, PiecePlan& plan) const;
  void plan_groups(const Piece& piece, PiecePlan& plan) const;

  [[nodiscard]] ops::GroupRequest group_request(const ReduceOptions& options) const;
  [[nodiscard]] Layout grouped_layout(const Pieces& pieces) const;
  void write_groups(exec::GroupRecipe & group, const MutableView& out) const;

  // How one operation is reduced and finished. Only whether `options` has a mask and weights
  // matters, not their layouts. Without groups, it sets only `recipe` and `outlet`.
  [[nodiscard]] exec::GroupRecipe recipe_for(std::size_t which, DType in,
                                             const ReduceOptions& options) const;
  // The same for the stored states, which allow for the mask that any piece may bring.
  [[nodiscard]] exec::GroupRecipe recipe_for(std::size_t which, const Pieces& pieces) const;
  [[nodiscard]] std::int64_t count_states(const Pieces& pieces) const;
  [[nodiscard]] std::vector<exec::Store> empty_totals(const Pieces& pieces) const;
  [[nodiscard]] const Pieces& pieces_for_result(std::size_t which) const;
  [[nodiscard]] std::vector<std::byte> serialized_options() const;

  std::vector<Op> ops_;
  Axes axes_;
  ReduceOptions options_;
  std::optional<Groups> groups_;
  std::optional<Pieces> pieces_;
  Extent extent_;
  std::vector<exec::Store> totals_;  // one for each operation
  std::shared_ptr<const PiecePlan> last_plan_;
};

}  // namespace tenfold
