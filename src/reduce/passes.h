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
                           const plan::ReduceOperands& operands, bool masked);

// Plans the nest of one pass, and sets the route of each of its recipes.
void plan_pass(const plan::ReduceOperands& operands, bool masked, std::span<exec::Recipe> recipes,
               plan::ReduceNest& nest);

// Deals several reductions of one input into as few passes as keep each one's bits.
class ReducePasses {
 public:
  // Call this first, and fill in the outlets that it returns.
  std::span<exec::Outlet> make_outlets(std::size_t count);
  // `wanted` has a recipe for each outlet, and `outs` a layout. It sets the outlets' `recipe` and
  // `order`. Outlets whose recipes are alike share one.
  void plan(const cpu::Kernels& isa, const plan::ReduceOperands& operands, bool masked,
            std::span<const exec::Recipe> wanted, std::span<const Layout> outs);

  [[nodiscard]] std::size_t outlet_count() const { return outlet_count_; }
  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_bytes_; }
  // Describes the first pass, and counts them all.
  [[nodiscard]] Explanation explain() const;
  void run(const plan::PerOperand<const std::byte*>& data, std::byte* workspace,
           const Executor& executor, exec::Sink& sink) const;

 private:
  [[nodiscard]] bool can_share_a_pass(std::span<const exec::Recipe> recipes) const;
  template <class Use>
  void for_each(const plan::PerOperand<const std::byte*>& data, const Use& use) const;

  const cpu::Kernels* isa_;
  plan::ReduceOperands operands_;
  bool masked_;
  std::array<exec::Recipe, kMaxStats> recipes_;
  std::array<std::uint8_t, kMaxStats> ends_;  // of each pass's recipes
  std::size_t passes_;
  std::int64_t workspace_bytes_;

  // A whole nest takes 3 KiB, as it has room for the highest rank, and a StatsPlan has only 30 KiB.
  // So the nests are stored without their unused loops, after the outlets that are in use. Those of
  // up to eight reductions always fit. If very many reductions of very many axes fill the room, the
  // last nests are not stored, and each run plans them again.
  std::size_t outlet_count_;
  std::size_t stored_nests_;
  alignas(exec::Outlet) std::array<std::byte, kMaxStats * sizeof(exec::Outlet) + (3 << 10)> room_;
};

}  // namespace tenfold::ops
