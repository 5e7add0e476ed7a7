// Plans the passes of a reduction. A pass reads the operands once, for one recipe or several.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "reduce/run/run.h"
#include "tenfold/explain.h"
#include "tenfold/stats.h"

namespace tenfold::ops {

plan::ReduceNeeds needs_of(std::span<const exec::Recipe> recipes,
                           const plan::ReduceOperands& operands);

// Plans the nest of one pass, and sets the route of each of its recipes.
void plan_pass(const plan::ReduceOperands& operands, std::span<exec::Recipe> recipes,
               plan::ReduceNest& nest);

Explanation explain_pass(const plan::ReduceNest& nest, std::span<const exec::Recipe> recipes);

// Deals several reductions of one input into as few passes as keep each one's bits.
class ReducePasses {
 public:
  // `wanted` has a recipe for each result, and `outs` a layout. Recipes that are alike run once.
  Status plan(const char* name, const plan::ReduceOperands& operands,
              std::span<const exec::Recipe> wanted, std::span<const Layout> outs);

  [[nodiscard]] std::size_t result_count() const { return result_count_; }
  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_bytes_; }
  // Describes the first pass, and counts them all.
  [[nodiscard]] Explanation explain() const { return explanation_; }

  // Is called from any thread, with a result's number and order and its states for some outputs.
  using Sink =
      exec::Callback<std::size_t, const plan::OutputLoops&, const exec::Finished&, plan::Range>;
  void read(const plan::PerOperand<const std::byte*>& data, std::byte* workspace,
            const Executor& executor, Sink sink) const;

 private:
  // Where some loops lie in `room_`.
  struct Place {
    std::uint16_t at;
    std::uint16_t count;
  };
  struct StoredPass {
    Place kept, steps;
    std::uint8_t first_recipe, recipes;
  };
  struct StoredResult {
    std::int64_t origin;
    Place loops;
    std::uint8_t recipe;
  };

  // If they do not fit, it only adds their size to `used_`.
  template <std::size_t N>
  Place store(const plan::Nest<N>& loops);
  template <std::size_t N>
  void load(Place place, plan::Nest<N>& loops) const;
  [[nodiscard]] std::size_t schedule_at(std::size_t pass) const {
    return room_.size() - (pass + 1) * sizeof(plan::ReduceSchedule);
  }

  std::int64_t workspace_bytes_;
  Explanation explanation_;
  std::size_t pass_count_;
  std::size_t result_count_;
  std::array<StoredPass, kMaxStats> passes_;
  std::array<StoredResult, kMaxStats> results_;
  std::array<exec::Recipe, kMaxStats> recipes_;

  // A nest takes 3 KiB, as it has room for the highest rank, and a StatsPlan has only 30 KiB. So
  // only the loops in use are stored, from the front, and those that passes or results have in
  // common only once. The schedules of the passes are stored from the back.
  std::size_t used_;
  std::array<std::byte, 19'000> room_;
};

}  // namespace tenfold::ops
