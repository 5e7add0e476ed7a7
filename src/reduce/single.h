// The private plan of a reduction with one result.
#pragma once

#include <optional>
#include <span>

#include "numerics/requantization.h"
#include "reduce/recipe.h"
#include "reduce/request.h"

namespace tenfold::ops {

class SingleReduction {
 public:
  // `op` outlives the plan. The caller then sets `inputs`.
  Status plan(const OpInfo& op, DType in, const ReduceRequest& request, const Layout& out,
              const ReduceOptions& options);

  [[nodiscard]] std::int64_t workspace_bytes() const { return nest_.workspace_bytes(); }
  [[nodiscard]] Explanation explain() const;
  Status run(const ReduceArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const;

  ExpectedInputs inputs;
  Expected output;
  std::optional<numerics::Requantization> requantization;

 private:
  [[nodiscard]] exec::Pass pass_over(const plan::PerOperand<const std::byte*>& data) const;
  Status plan_counts(const ReduceRequest& request, const Layout& counts);

  const OpInfo* op_;
  const cpu::Kernels* isa_;
  plan::PerOperand<Encoding> encoding_;
  exec::Recipe recipe_;
  std::array<exec::Outlet, 2> outlets_;  // for the result, and maybe for the counts
  std::optional<Expected> counts_;
  plan::ReduceNest nest_;
  bool all_zero_;  // each result is the index of an only element
};

}  // namespace tenfold::ops
