// The private plan of a reduction with one result.
#pragma once

#include <optional>
#include <span>

#include "numerics/requantization.h"
#include "reduce/recipe.h"
#include "reduce/request.h"
#include "reduce/run/brief.h"

namespace tenfold::ops {

class SingleReduction {
 public:
  // The caller then sets `inputs`.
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
  // A masked mean's second output.
  struct Counts {
    Expected output;
    exec::Outlet outlet;
    plan::OutputLoops order;
  };

  Status plan_counts(const ReduceRequest& request, const Layout& layout);
  void plan_brief();

  OpInfo op_;
  exec::Recipe recipe_;
  exec::Outlet outlet_;
  plan::OutputLoops order_;
  std::optional<Counts> counts_;
  plan::ReduceNest nest_;
  std::optional<exec::Brief> brief_;
  bool stops_early_;
  bool all_zero_;  // each result is the index of an only element
};

}  // namespace tenfold::ops
