#include "tenfold/stats.h"

#include <algorithm>

#include "engine/dispatch.h"
#include "reduce/fusion.h"
#include "reduce/passes.h"
#include "reduce/recipe.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

using ops::OpInfo;

constexpr const char* kName = "stats";

struct PlannedStats {
  [[nodiscard]] std::int64_t workspace_bytes() const { return passes.workspace_bytes(); }
  [[nodiscard]] Explanation explain() const { return passes.explain(); }
  Status run(const StatsArgs& args, std::span<std::byte> workspace, const Executor& executor) const;

  std::array<Op, kMaxStats> ops;
  ops::ExpectedInputs inputs;
  std::array<ops::Expected, kMaxStats> outputs;
  ops::ReducePasses passes;
};

Status check_count_of_outputs(std::size_t given, std::size_t needed) {
  if (given == needed) return {};
  return fail(StatusCode::kInvalidArgument, kName, "there are %zu outputs for %zu operations",
              given, needed);
}

Status parse(Ops listed, const Layout& in, std::size_t outputs, const Axes& axes,
             const ReduceOptions& options, ops::ReduceRequest& request) {
  TENFOLD_RETURN_IF_ERROR(ops::check_shared_options(kName, listed, options));
  TENFOLD_RETURN_IF_ERROR(check_count_of_outputs(outputs, listed.size()));
  return request.parse(kName, in, axes, options);
}

Status fill_plan(Ops listed, const Layout& in, std::span<const Layout> outs, const Axes& axes,
                 const ReduceOptions& options, PlannedStats& planned) {
  ops::ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(listed, in, outs.size(), axes, options, request));
  const cpu::Kernels* const isa = cpu::active_kernels();
  if (isa == nullptr) return cpu::dispatch_error();

  std::array<exec::Recipe, kMaxStats> recipes;
  const std::span<exec::Outlet> outlets = planned.passes.make_outlets(listed.size());
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const OpInfo& op = *ops::info_of(listed[i]);
    const ReduceOptions own = ops::options_for(op, options);
    TENFOLD_RETURN_IF_ERROR(request.check_not_empty(op, own));
    TENFOLD_RETURN_IF_ERROR(
        ops::choose_recipe(*isa, {op, own, in.dtype(), encoding_of(outs[i]), request.reduced},
                           recipes[i], outlets[i]));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(op.name, outs[i], request.shape()));
    planned.ops[i] = listed[i];
    planned.outputs[i].remember(outs[i]);
  }
  planned.inputs.remember(in, options);
  const std::span wanted(recipes.data(), listed.size());
  ops::fuse_recipes(*isa, listed, in.dtype(), wanted, outlets);
  planned.passes.plan(*isa, request.operands, options.where != nullptr, wanted, outs);
  return {};
}

Status PlannedStats::run(const StatsArgs& args, std::span<std::byte> workspace,
                         const Executor& executor) const {
  const std::size_t count = passes.outlet_count();
  TENFOLD_RETURN_IF_ERROR(check_count_of_outputs(args.outs.size(), count));
  static_assert(kMaxStats <= ops::OperandCheck::kMostOutputs);
  ops::OperandCheck check(kName, workspace, workspace_bytes());
  std::array<std::byte*, kMaxStats> outs;
  for (std::size_t i = 0; i < count; ++i)
    outs[i] = check.output("an output", outputs[i], args.outs[i]);
  const auto data = inputs.show(check, args.in, args.where, args.weights, args.mean);
  if (!check.passed()) return check.error();

  exec::ResultWriter writer(outs);
  passes.run(data, workspace.data(), executor, writer);
  TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(kName, executor));
  const std::optional<std::size_t> failed = writer.first_failure();
  return failed ? ops::empty_slice(*ops::info_of(ops[*failed])) : Status();
}

}  // namespace

Status stats_results(Ops ops, const Layout& in, const Axes& axes, const ReduceOptions& options,
                     std::span<Layout> results) noexcept {
  ops::ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(ops, in, results.size(), axes, options, request));
  for (std::size_t i = 0; i < ops.size(); ++i) {
    const OpInfo& op = *ops::info_of(ops[i]);
    const Result<Layout> result = request.result(op, in.dtype(), ops::options_for(op, options));
    if (!result) return result.error();
    results[i] = *result;
  }
  return {};
}

Result<StatsPlan> plan_stats(Ops ops, const Layout& in, std::span<const Layout> outs,
                             const Axes& axes, const ReduceOptions& options) noexcept {
  return ops::make_plan<StatsPlan, PlannedStats>(
      [&](PlannedStats& planned) { return fill_plan(ops, in, outs, axes, options, planned); });
}

}  // namespace tenfold
