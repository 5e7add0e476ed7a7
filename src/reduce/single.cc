#include "reduce/single.h"

#include <atomic>

#include "engine/strategies.h"
#include "engine/zero.h"
#include "reduce/passes.h"

namespace tenfold::ops {

Status SingleReduction::plan(const OpInfo& op, DType in, const ReduceRequest& request,
                             const Layout& out, const ReduceOptions& options) {
  op_ = op;
  TENFOLD_RETURN_IF_ERROR(request.check_not_empty(op, options));
  const Wanted wanted = {op, options, in, encoding_of(out), request.reduced};
  TENFOLD_RETURN_IF_ERROR(choose_recipe(wanted, recipe_, outlet_));
  allow_estimates(wanted, recipe_, outlet_);
  TENFOLD_RETURN_IF_ERROR(check_output(op.name, out, request.shape()));

  plan_pass(request.operands, {&recipe_, 1}, nest_);
  plan::plan_output(request.operands, nest_, out, order_);
  all_zero_ = op.gives == Gives::kIndex && request.reduced == 1 && out.size() > 0 &&
              outlet_.if_empty == exec::IfEmpty::kFinish && !options.accumulate;
  stops_early_ = recipe_.kernels->are_settled != nullptr && recipe_.tally == nullptr &&
                 plan::may_stop_early(nest_, recipe_.kernels->traits.keyed);
  plan_brief();
  output.remember(out);
  return options.counts != nullptr ? plan_counts(request, *options.counts) : Status();
}

// Brief kernels take every element as it is stored, and write results of one type.
void SingleReduction::plan_brief() {
  brief_.reset();
  const ReduceTraits& traits = recipe_.kernels->traits;
  const DType result = traits.keyed ? DType::kInt64 : traits.input;
  if (nest_.outputs == 0 || recipe_.masked || recipe_.has_initial || outlet_.accumulate ||
      recipe_.partner != exec::PartnerIs::kNone || recipe_.screens() ||
      !nest_.stored[plan::kInput].is_native(traits.input) || outlet_.result != result ||
      !outlet_.out.is_native(result))
    return;
  const bool skips_nan = op_.has(kSkipsNan) && !is_exact(traits.input);
  const cpu::BriefKernel* kernel = recipe_.isa->reduce.find_brief(
      recipe_.reducer, skips_nan ? cpu::Gate::kNumbers : cpu::Gate::kOpen, traits.input);
  if (kernel == nullptr) return;
  if (const auto plan = plan::plan_brief(nest_, traits, order_, size_of(result), kernel->longest))
    brief_ = {kernel, *plan, size_of(result)};
}

Status SingleReduction::plan_counts(const ReduceRequest& request, const Layout& layout) {
  TENFOLD_RETURN_IF_ERROR(check_numeric(op_.name, "counts", layout));
  TENFOLD_RETURN_IF_ERROR(check_output(op_.name, layout, request.shape()));
  Counts& counts = counts_.emplace();
  counts.output.remember(layout);
  counts.outlet = outlet_;
  if (recipe_.tally != nullptr) {
    // Its one slot follows the mean's own slots, and is as wide.
    counts.outlet.kernels = recipe_.tally;
    counts.outlet.first_slot = recipe_.kernels->traits.slots;
  } else {
    counts.outlet.kernels = recipe_.isa->reduce.find(cpu::Reducer::kCountOfCheckedMean,
                                                     cpu::Gate::kMask, DType::kFloat32);
  }
  counts.outlet.result = layout.dtype();
  counts.outlet.out = encoding_of(layout);
  counts.outlet.accumulate = false;
  plan::plan_output(request.operands, nest_, layout, counts.order);
  return {};
}

Explanation SingleReduction::explain() const {
  if (all_zero_) return {};
  if (!brief_) return explain_pass(nest_, {&recipe_, 1});
  return {.strategy = strategy::kFewElements,
          .packs = false,
          .parts = 1,
          .tasks = brief_->plan.tasks.count,
          .parallel = nest_.parallel};
}

Status SingleReduction::run(const ReduceArgs& args, std::span<std::byte> workspace,
                            const Executor& executor) const {
  const char* name = op_.name;
  OperandCheck check(name, workspace, workspace_bytes());
  std::byte* const out = check.output("the output", output, args.out);
  std::byte* const counts =
      counts_ ? check.output("counts", counts_->output, args.counts) : nullptr;
  if (!counts_) check.absent("counts", args.counts.data);
  const auto data = inputs.show(check, args.in, args.where, args.weights, args.mean);
  if (!check.passed()) return check.error();
  if (all_zero_) {
    exec::set_to_zero(*recipe_.isa, order_.loops, size_of(outlet_.out.dtype), out + order_.origin,
                      executor);
    return unless_cancelled(name, executor);
  }

  exec::Outlet outlet = outlet_;  // a plan may be copied, so it cannot point into itself
  if (requantization) outlet.finishing.requantization = &*requantization;
  std::atomic<bool> found_empty = false;
  const auto write = [&](const exec::Finished& finished, plan::Range outputs) {
    if (!exec::write_results(outlet, order_, finished, outputs, out)) found_empty = true;
    if (counts_) exec::write_results(counts_->outlet, counts_->order, finished, outputs, counts);
  };
  const std::int32_t zero_point = requantization ? requantization->zero_point : 0;
  const cpu::Finishing* const checked =
      recipe_.kernels->are_certain != nullptr ? &outlet.finishing : nullptr;
  const exec::Pass pass = {nest_, {&recipe_, 1}, data, zero_point, stops_early_, checked};
  brief_ ? exec::run_brief(pass, *brief_, outlet.finishing, out + order_.origin, workspace.data(),
                           executor, write)
         : exec::run_pass(pass, workspace.data(), executor, write);
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(name, executor));
  return found_empty ? empty_slice(op_) : Status();
}

}  // namespace tenfold::ops
