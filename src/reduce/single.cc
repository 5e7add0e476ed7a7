#include "reduce/single.h"

#include "engine/dispatch.h"
#include "engine/zero.h"
#include "reduce/explain.h"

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
  plan::plan_reduce_nest(operands, needs_of({&recipe_, 1}, operands, options.where != nullptr),
                         nest_);
  outlet.recipe = 0;
  plan::plan_output(operands, nest_, out, outlet.order);
  all_zero_ = op.gives == Gives::kIndex && request.reduced == 1 && out.size() > 0 &&
              outlet.if_empty == exec::IfEmpty::kFinish && !options.accumulate;
  output.remember(out);
  gives_counts_ = options.counts != nullptr;
  return gives_counts_ ? plan_counts(request, *options.counts) : Status();
}

// They are the tally's states, whose slot follows the mean's own and is as wide.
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
  counts_.remember(counts);
  return {};
}

Explanation SingleReduction::explain() const {
  return all_zero_ ? Explanation() : explain_pass({*isa_, nest_, {&recipe_, 1}, encoding_, {}});
}

Status SingleReduction::run(const ReduceArgs& args, std::span<std::byte> workspace,
                            const Executor& executor) const {
  const char* name = op_->name;
  OperandCheck check(name, workspace, workspace_bytes());
  std::byte* const out = check.output("the output", output, args.out);
  if (gives_counts_)
    check.output("counts", counts_, args.counts);
  else
    check.absent("counts", args.counts.data);
  const exec::Pass pass = {*isa_,
                           nest_,
                           {&recipe_, 1},
                           encoding_,
                           inputs.show(check, args.in, args.where, args.weights, args.mean),
                           requantization ? &*requantization : nullptr};
  if (!check.passed()) return check.error();
  if (all_zero_) {
    exec::set_to_zero(*isa_, outlets_[0].order.loops, size_of(outlets_[0].out.dtype),
                      out + outlets_[0].order.origin, executor);
    return unless_cancelled(name, executor);
  }
  const std::array outs = {out, static_cast<std::byte*>(args.counts.data)};
  exec::ResultWriter writer(pass, 0, {outlets_.data(), gives_counts_ ? 2U : 1U}, outs);
  exec::run_pass(pass, workspace.data(), executor, writer);
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(name, executor));
  return writer.first_failure() == 0 ? empty_slice(*op_) : Status();
}

}  // namespace tenfold::ops
