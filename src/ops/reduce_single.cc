#include "ops/reduce_single.h"

#include "cpu/dispatch.h"
#include "exec/zero.h"

namespace tenfold::ops {

Status SingleReduction::plan(const OpInfo& op, DType in, const ReduceRequest& request,
                             const Layout& out, const ReduceOptions& options) {
  op_ = &op;
  isa_ = cpu::active_kernels();
  if (isa_ == nullptr) return cpu::dispatch_error();
  TENFOLD_RETURN_IF_ERROR(request.check_not_empty(op, options));
  TENFOLD_RETURN_IF_ERROR(
      choose_member(*isa_, {op, options, in, encoding_of(out), request.reduced}, member_, outlet_));
  TENFOLD_RETURN_IF_ERROR(check_output(op.name, out, request.shape()));

  const plan::ReduceOperands& operands = request.operands;
  encoding_ = operands.encoding;
  plan::plan_reduce_nest(operands, needs_of({&member_, 1}, operands, options.where != nullptr),
                         nest_);
  outlet_.member = 0;
  plan::plan_output(operands, nest_, out, outlet_.order);
  all_zero_ = op.family == Family::kArg && request.reduced == 1 && out.size() > 0 &&
              outlet_.if_empty == exec::IfEmpty::kFinish && !options.accumulate;
  output.remember(out);
  return {};
}

Status SingleReduction::run(const ReduceArgs& args, std::span<std::byte> workspace,
                            const Executor& executor) const {
  const char* name = op_->name;
  exec::Pass pass = {*isa_,     nest_, {&member_, 1},
                     encoding_, {},    requantization ? &*requantization : nullptr};
  TENFOLD_RETURN_IF_ERROR(
      inputs.check(name, args.in, args.where, args.weights, args.mean, pass.data));
  TENFOLD_RETURN_IF_ERROR(output.check(name, "the output", args.out));
  if (workspace_bytes() > 0) {
    UsedWorkspace used;
    TENFOLD_RETURN_IF_ERROR(used.check_size(name, workspace, workspace_bytes()));
    TENFOLD_RETURN_IF_ERROR(inputs.check_apart(pass.data, used));
    TENFOLD_RETURN_IF_ERROR(used.check_apart("the output", args.out.data, output));
  }
  TENFOLD_RETURN_IF_ERROR(inputs.check_apart(name, pass.data, args.out.data, output));
  auto* const out = static_cast<std::byte*>(args.out.data);
  if (all_zero_) {
    exec::set_to_zero(*isa_, outlet_.order.loops, size_of(outlet_.out.dtype),
                      out + outlet_.order.origin, executor);
    return unless_cancelled(name, executor);
  }
  exec::ResultWriter writer(pass, 0, {&outlet_, 1}, {&out, 1});
  exec::run_pass(pass, workspace.data(), executor, writer);
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(name, executor));
  return writer.first_failure() == 0 ? empty_slice(*op_) : Status();
}

}  // namespace tenfold::ops
