#include "reduce/single.h"

#include "engine/dispatch.h"
#include "engine/zero.h"
#include "reduce/explain.h"
#include "reduce/passes.h"

namespace tenfold::ops {

Status SingleReduction::plan(const OpInfo& op, DType in, const ReduceRequest& request,
                             const Layout& out, const ReduceOptions& options) {
  op_ = &op;
  exec::Outlet& outlet = outlets_[0];
  isa_ = cpu::active_kernels();
  if (isa_ == nullptr) return cpu::dispatch_error();
  TENFOLD_RETURN_IF_ERROR(request.check_not_empty(op, options));
  TENFOLD_RETURN_IF_ERROR(
      choose_recipe(*isa_, {op, options, in, encoding_of(out), request.reduced}, recipe_, outlet));
  TENFOLD_RETURN_IF_ERROR(check_output(op.name, out, request.shape()));

  const plan::ReduceOperands& operands = request.operands;
  encoding_ = operands.encoding;
  plan_pass(operands, options.where != nullptr, {&recipe_, 1}, nest_);
  outlet.recipe = 0;
  plan::plan_output(operands, nest_, out, outlet.order);
  all_zero_ = op.gives == Gives::kIndex && request.reduced == 1 && out.size() > 0 &&
              outlet.if_empty == exec::IfEmpty::kFinish && !options.accumulate;
  output.remember(out);
  return options.counts != nullptr ? plan_counts(request, *options.counts) : Status();
}

// The counts are the tally's states. Their slot follows the mean's own slots, and is as wide.
Status SingleReduction::plan_counts(const ReduceRequest& request, const Layout& counts) {
  TENFOLD_RETURN_IF_ERROR(check_numeric(op_->name, "counts", counts));
  TENFOLD_RETURN_IF_ERROR(check_output(op_->name, counts, request.shape()));
  exec::Outlet& outlet = outlets_[1] = outlets_[0];
  outlet.kernels = recipe_.tally;
  outlet.first_slot = recipe_.kernels->traits.slots;
  outlet.out = encoding_of(counts);
  outlet.result = counts.dtype();
  outlet.accumulate = false;
  plan::plan_output(request.operands, nest_, counts, outlet.order);
  counts_.emplace().remember(counts);
  return {};
}

exec::Pass SingleReduction::pass_over(const plan::PerOperand<const std::byte*>& data) const {
  const std::span outlets(outlets_.data(), counts_ ? 2 : 1);
  const numerics::Requantization* scaling = requantization ? &*requantization : nullptr;
  return {*isa_, nest_, {&recipe_, 1}, 0, outlets, encoding_, data, scaling};
}

Explanation SingleReduction::explain() const {
  return all_zero_ ? Explanation() : explain_pass(pass_over({}));
}

Status SingleReduction::run(const ReduceArgs& args, std::span<std::byte> workspace,
                            const Executor& executor) const {
  const char* name = op_->name;
  OperandCheck check(name, workspace, workspace_bytes());
  std::byte* const out = check.output("the output", output, args.out);
  if (counts_)
    check.output("counts", *counts_, args.counts);
  else
    check.absent("counts", args.counts.data);
  const exec::Pass pass =
      pass_over(inputs.show(check, args.in, args.where, args.weights, args.mean));
  if (!check.passed()) return check.error();
  if (all_zero_) {
    exec::set_to_zero(*isa_, outlets_[0].order.loops, size_of(outlets_[0].out.dtype),
                      out + outlets_[0].order.origin, executor);
    return unless_cancelled(name, executor);
  }
  const std::array outs = {out, static_cast<std::byte*>(args.counts.data)};
  exec::ResultWriter writer(outs);
  exec::run_pass(pass, workspace.data(), executor, writer);
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(name, executor));
  return writer.first_failure() == 0U ? empty_slice(*op_) : Status();
}

}  // namespace tenfold::ops
