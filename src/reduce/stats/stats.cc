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
  const cpu::Kernels* isa;
  std::size_t count;
  std::array<Op, kMaxStats> ops;
  ops::ExpectedInputs inputs;
  std::array<ops::Expected, kMaxStats> outputs;
  std::array<exec::Outlet, kMaxStats> outlets;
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
  planned.isa = cpu::active_kernels();
  if (planned.isa == nullptr) return cpu::dispatch_error();

  std::array<exec::Recipe, kMaxStats> recipes;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const OpInfo& op = *ops::info_of(listed[i]);
    const ReduceOptions own = ops::options_for(op, options);
    TENFOLD_RETURN_IF_ERROR(request.check_not_empty(op, own));
    TENFOLD_RETURN_IF_ERROR(ops::choose_recipe(
        *planned.isa, {op, own, in.dtype(), encoding_of(outs[i]), request.reduced}, recipes[i],
        planned.outlets[i]));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(op.name, outs[i], request.shape()));
    planned.ops[i] = listed[i];
    planned.outputs[i].remember(outs[i]);
  }
  planned.count = listed.size();
  planned.inputs.remember(in, options);
  const std::span wanted(recipes.data(), listed.size());
  ops::fuse_recipes(*planned.isa, listed, in.dtype(), wanted, planned.outlets);
  planned.passes.plan(request.operands, options.where != nullptr, wanted, outs, planned.outlets);
  return {};
}

Status check_memory(const PlannedStats& planned, std::span<const Output> outs,
                    const plan::PerOperand<const std::byte*>& data,
                    std::span<const std::byte> workspace) {
  ops::UsedWorkspace used;
  TENFOLD_RETURN_IF_ERROR(used.check_size(kName, workspace, planned.passes.workspace_bytes()));
  TENFOLD_RETURN_IF_ERROR(planned.inputs.check_apart(data, used));
  TENFOLD_RETURN_IF_ERROR(check_count_of_outputs(outs.size(), planned.count));
  for (std::size_t i = 0; i < outs.size(); ++i) {
    const ops::Expected& expected = planned.outputs[i];
    TENFOLD_RETURN_IF_ERROR(expected.check(kName, "an output", outs[i]));
    TENFOLD_RETURN_IF_ERROR(planned.inputs.check_apart(kName, data, outs[i].data, expected));
    TENFOLD_RETURN_IF_ERROR(used.check_apart("an output", outs[i].data, expected));
    for (std::size_t j = 0; j < i; ++j) {
      TENFOLD_RETURN_IF_ERROR(ops::check_apart(kName, "another output", outs[j].data,
                                               planned.outputs[j], outs[i].data, expected));
    }
  }
  return {};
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

std::size_t StatsPlan::workspace_bytes() const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedStats>(*this);
  return planned == nullptr ? 0 : planned->passes.workspace_bytes();
}

Status StatsPlan::run(const StatsArgs& args, std::span<std::byte> workspace,
                      const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedStats>(*this);
  if (planned == nullptr) return ops::unplanned(kName);
  plan::PerOperand<const std::byte*> data;
  TENFOLD_RETURN_IF_ERROR(
      planned->inputs.check(kName, args.in, args.where, args.weights, args.mean, data));
  TENFOLD_RETURN_IF_ERROR(check_memory(*planned, args.outs, data, workspace));

  std::array<std::byte*, kMaxStats> outs;
  std::ranges::transform(args.outs, outs.begin(),
                         [](const Output& out) { return static_cast<std::byte*>(out.data); });
  std::size_t failed = planned->count;
  planned->passes.for_each(*planned->isa, data, [&](const exec::Pass& pass, std::size_t first) {
    exec::ResultWriter writer(pass, first, {planned->outlets.data(), planned->count}, outs);
    exec::run_pass(pass, workspace.data(), executor, writer);
    failed = std::min(failed, writer.first_failure());
  });
  TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(kName, executor));
  return failed < planned->count ? ops::empty_slice(*ops::info_of(planned->ops[failed])) : Status();
}

}  // namespace tenfold
