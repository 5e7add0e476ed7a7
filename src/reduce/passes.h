// Deals several reductions of one input into as few passes over it as keep each one's bits.
#pragma once

#include <array>
#include <span>

#include "reduce/run/output.h"
#include "tenfold/stats.h"

namespace tenfold::ops {

class ReducePasses {
 public:
  // `wanted` has a recipe for each outlet, and `outs` a layout. Sets the outlets' `recipe` and
  // `order`. Outlets whose recipes are alike share one.
  void plan(const plan::ReduceOperands& operands, bool masked, std::span<const exec::Recipe> wanted,
            std::span<const Layout> outs, std::span<exec::Outlet> outlets);

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  // Calls run(pass, the index of its first recipe) on each. Their nests are planned again here, as
  // keeping them would take 3 KiB each.
  template <class Run>
  void for_each(const cpu::Kernels& isa, const plan::PerOperand<const std::byte*>& data,
                const Run& run) const {
    plan::ReduceNest nest;
    for (std::size_t pass = 0, first = 0; pass < passes_; first = ends_[pass++]) {
      const std::span recipes(recipes_.data() + first, ends_[pass] - first);
      plan_nest(recipes, nest);
      run(exec::Pass{isa, nest, recipes, operands_.encoding, data}, first);
    }
  }

 private:
  void plan_nest(std::span<const exec::Recipe> recipes, plan::ReduceNest& nest) const;
  [[nodiscard]] bool can_share_a_pass(std::span<const exec::Recipe> recipes) const;

  plan::ReduceOperands operands_;
  bool masked_;
  std::array<exec::Recipe, kMaxStats> recipes_;
  std::array<std::size_t, kMaxStats> ends_;  // of each pass's recipes
  std::size_t passes_;
  std::size_t workspace_bytes_;
};

}  // namespace tenfold::ops
