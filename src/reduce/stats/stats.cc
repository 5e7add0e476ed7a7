#include "tenfold/stats.h"

#include <atomic>
#include <bit>

#include "reduce/fusion.h"
#include "reduce/passes.h"
#include "reduce/recipe.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

using ops::OpInfo;

constexpr const char* kName = "stats";

struct PlannedStats : ops::ReducePasses {
  Status run(const StatsArgs& args, std::span<std::byte> workspace, const Executor& executor) const;

  ops::ExpectedInputs inputs;
  std::array<Op, kMaxStats> ops;
  std::array<exec::Outlet, kMaxStats> outlets;
  std::array<ops::Expected, kMaxStats> outputs;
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

  std::array<exec::Recipe, kMaxStats> recipes;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const OpInfo& op = *ops::info_of(listed[i]);
    const ReduceOptions own = ops::options_for(op, options);
    TENFOLD_RETURN_IF_ERROR(request.check_not_empty(op, own));
    TENFOLD_RETURN_IF_ERROR(
        ops::choose_recipe({op, own, in.dtype(), encoding_of(outs[i]), request.reduced}, recipes[i],
                           planned.outlets[i]));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(op.name, outs[i], request.shape()));
    planned.ops[i] = listed[i];
    planned.outputs[i].remember(outs[i]);
  }
  planned.inputs.remember(in, options);
  const std::span wanted(recipes.data(), listed.size());
  ops::fuse_recipes(listed, wanted, planned.outlets);
  return planned.plan(kName, request.operands, wanted, outs);
}

Status PlannedStats::run(const StatsArgs& args, std::span<std::byte> workspace,
                         const Executor& executor) const {
  TENFOLD_RETURN_IF_ERROR(check_count_of_outputs(args.outs.size(), result_count()));
  static_assert(kMaxStats <= ops::OperandCheck::kMostOutputs);
  ops::OperandCheck check(kName, workspace, workspace_bytes());
  std::array<std::byte*, kMaxStats> outs;
  for (std::size_t i = 0; i < result_count(); ++i)
    outs[i] = check.output("an output", outputs[i], args.outs[i]);
  const auto data = inputs.show(check, args.in, args.where, args.weights, args.mean);
  if (!check.passed()) return check.error();

  std::atomic<std::uint64_t> found_empty = 0;  // a bit for each result
  read(data, workspace.data(), executor,
       [&](std::size_t i, const plan::OutputLoops& order, const exec::Finished& finished,
           plan::Range tile) {
         if (!exec::write_results(outlets[i], order, finished, tile, outs[i]))
           found_empty |= std::uint64_t{1} << i;
       });
  TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(kName, executor));
  if (found_empty == 0) return {};
  const auto first = static_cast<std::size_t>(std::countr_zero(found_empty.load()));
  return ops::empty_slice(*ops::info_of(ops[first]));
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
