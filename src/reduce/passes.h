// Deals several reductions of one input into as few passes over it as keep each one's bits.
#pragma once

#include <array>
#include <span>

#include "reduce/run/output.h"
#include "tenfold/stats.h"

namespace tenfold::ops {

class ReducePasses {
 public:
  // `wanted` has a member for each outlet, and `outs` a layout. Sets the outlets' `member` and
  // `order`. Outlets whose members are alike share one.
  void plan(const plan::ReduceOperands& operands, bool masked, std::span<const exec::Member> wanted,
            std::span<const Layout> outs, std::span<exec::Outlet> outlets);

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  // Calls run(pass, the index of its first member) on each. Their nests are planned again here, as
  // keeping them would take 3 KiB each.
  template <class Run>
  void for_each(const cpu::Kernels& isa, const plan::PerOperand<const std::byte*>& data,
                const Run& run) const {
    plan::ReduceNest nest;
    for (std::size_t pass = 0, first = 0; pass < passes_; first = ends_[pass++]) {
      const std::span members(members_.data() + first, ends_[pass] - first);
      plan_nest(members, nest);
      run(exec::Pass{isa, nest, members, operands_.encoding, data}, first);
    }
  }

 private:
  void plan_nest(std::span<const exec::Member> members, plan::ReduceNest& nest) const;
  [[nodiscard]] bool can_share_a_pass(std::span<const exec::Member> members) const;

  plan::ReduceOperands operands_;
  bool masked_;
  std::array<exec::Member, kMaxStats> members_;
  std::array<std::size_t, kMaxStats> ends_;  // of each pass's members
  std::size_t passes_;
  std::size_t workspace_bytes_;
};

}  // namespace tenfold::ops
