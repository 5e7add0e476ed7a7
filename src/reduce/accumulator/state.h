// What an Accumulator holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/throwing.h"
#include "reduce/accumulator/run_store.h"
#include "reduce/group/request.h"
#include "reduce/recipe.h"
#include "tenfold/accumulator.h"

namespace tenfold::ops {

inline constexpr const char* kAccumulatorName = "Accumulator";  // for errors

[[noreturn]] void refuse_use(const char* text);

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

struct PiecePlan;

struct Accumulation {
  // Here and below, `given` is `options` with the layouts of a piece's operands.
  void check(const ReduceOptions& given) const;
  [[nodiscard]] ReduceRequest parsed(const Layout& in, const ReduceOptions& given) const;
  // Chooses how one operation is reduced, and returns how it is finished.
  exec::Outlet choose(std::size_t which, DType in, const ReduceOptions& given,
                      exec::Recipe& recipe) const;

  [[nodiscard]] std::vector<exec::Store> empty_totals(const Pieces& kind) const;
  [[nodiscard]] std::size_t state_bytes() const noexcept;
  // Exact sums may need more memory for their digits. Unless that can be reserved, merging may run
  // out of memory halfway, so it is done on a copy of the totals, which is adopted if it did not.
  [[nodiscard]] bool reserve_digits();
  void release_unused_digits();
  void adopt(std::vector<exec::Store> copy);

  void update(const View& piece, const UpdateOptions& given, const Executor& executor);
  void merge(const Accumulation& other);

  [[nodiscard]] bool has_options_of(const Accumulation& other) const;
  [[nodiscard]] std::vector<std::byte> serialize() const;
  // For one that is new.
  void deserialize(std::span<const std::byte> bytes);

  std::vector<Op> ops;
  Axes axes;
  ReduceOptions options;
  std::optional<std::int64_t> groups;  // their number

  std::optional<Pieces> pieces;
  Extent extent;
  std::vector<exec::Store> totals;  // one for each operation, from the first piece on
  // Most pieces have the layouts of the one before.
  std::shared_ptr<const PiecePlan> last_plan;
};

}  // namespace tenfold::ops
