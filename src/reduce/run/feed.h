// Brings the operands to one recipe's kernels: where they lie if it can, and else packed,
// converted and screened in L1, a little at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reduce/run/route.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

// Some outputs, by a stretch of the run.
struct Patch {
  plan::PerOperand<const std::byte*> data;
  plan::PerOperand<Positions> kept;
  std::int64_t length;
  std::int64_t key;
  bool first;  // the states hold nothing yet
  // As many outputs again follow, until there are `count` such slabs. See Feeder::takes_slabs.
  Positions slabs = {1, 0};

  [[nodiscard]] std::int64_t outputs() const { return kept[plan::kInput].count; }
};

class Feeder {
 public:
  Feeder(const Pass& pass, std::byte* pack_area, std::byte* column_area)
      : pass_(pass), nest_(pass.nest), pack_area_(pack_area), column_area_(column_area) {}

  // Whether a step may have several slabs, which then share the cost of setting up a call.
  [[nodiscard]] bool takes_slabs();
  void feed(const Recipe& recipe, const Patch& step, const RecipeStates& states);

 private:
  // What the input's buffer holds, so that the next recipe need not pack it again.
  struct Held {
    const std::byte* data;
    const std::int64_t* listed;
    std::int64_t outputs;
    std::int64_t length;
    DType dtype;

    bool operator==(const Held&) const = default;
  };

  const Route& route_of(const Recipe& recipe);
  [[nodiscard]] Patch slice_of(const Patch& step, plan::OutputRange outputs, std::int64_t first,
                               std::int64_t length) const;
  [[nodiscard]] std::byte* buffer_for(std::size_t operand, const Recipe& recipe,
                                      const Route& route) const;
  [[nodiscard]] cpu::Grid grid_of(std::size_t operand, const Patch& patch) const;
  cpu::Rows fetch(std::size_t operand, Access how, DType dtype, const Patch& patch,
                  std::byte* buffer);
  void absorb(const Recipe& recipe, const Route& route, const Patch& patch,
              const RecipeStates& states);
  [[nodiscard]] cpu::Upcoming upcoming(const Patch& patch, bool packed) const;
  [[nodiscard]] std::int64_t to_next_source(const Patch& patch, const std::byte* packed) const;
  void call(const cpu::ReduceKernels& kernels, cpu::Tile& tile, cpu::States states) const;
  void call_narrow(const cpu::ReduceKernels& kernels, cpu::Tile tile, cpu::States states) const;

  const Pass& pass_;
  const plan::ReduceNest& nest_;
  std::byte* pack_area_;
  std::byte* column_area_;
  Held held_ = {};
  const Recipe* routed_ = nullptr;
  Route route_ = {};
};

}  // namespace tenfold::exec
