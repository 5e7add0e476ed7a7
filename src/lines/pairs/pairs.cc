#include "tenfold/pairs.h"

#include <cmath>
#include <limits>

#include "lines/pairs/kernels/kernels.h"
#include "lines/request.h"
#include "lines/run_chain.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

struct PairRequest {
  Status parse(PairOp op, const Layout& x, const Layout& y, const Axes& axes,
               const PairOptions& options) {
    name = name_of(op);
    if (name == nullptr) return fail(StatusCode::kInvalidArgument, "pair", "%s", "unknown op");
    TENFOLD_RETURN_IF_ERROR(ops::check_real(name, "x", x));
    TENFOLD_RETURN_IF_ERROR(ops::check_real(name, "y", y));
    TENFOLD_RETURN_IF_ERROR(ops::check_inversion(name, options));
    if (!std::isfinite(options.ddof))
      return fail(StatusCode::kInvalidArgument, name, "%s", "ddof must be finite");
    BroadcastShape both;
    TENFOLD_RETURN_IF_ERROR(ops::check_broadcast(name, x.shape(), y.shape(), both));
    TENFOLD_RETURN_IF_ERROR(of_lines.parse(name, Layout(DType::kBool, both.shape()), axes,
                                           {.keepdims = options.keepdims, .where = options.where}));
    // The first operand decides the order of the loops, so that is the larger one.
    is_swapped = y.size() > x.size();
    of_lines.set_operand(plan::kInput, is_swapped ? y : x);
    of_lines.set_operand(plan::kOther, is_swapped ? x : y);

    added_axes = op == PairOp::kLinearFit ? 1 : 0;
    std::array<std::int64_t, kMaxRank + 1> shape = {2};
    std::ranges::copy(of_lines.shape(), shape.begin() + added_axes);
    const DType common = promote(x.dtype(), y.dtype());
    result = Layout(is_exact(common) ? DType::kFloat64 : common,
                    {shape.data(), of_lines.shape().size() + added_axes});
    return ops::check_layout(name, "the result", result);
  }

  const char* name = nullptr;
  ops::ReduceRequest of_lines;
  bool is_swapped = false;
  std::size_t added_axes = 0;
  Layout result;
};

class PlannedPair {
 public:
  Status plan(PairOp op, const Layout& x, const Layout& y, const Layout& out, const Axes& axes,
              const PairOptions& options) {
    PairRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, x, y, axes, options));
    name_ = request.name;
    TENFOLD_RETURN_IF_ERROR(ops::check_result_fits(name_, request.result, out));
    TENFOLD_RETURN_IF_ERROR(ops::prepare_lines(options, out, work_));
    inputs_.remember(x, {.where = options.where});
    inputs_.remember(plan::kInput, "x", &x);
    inputs_.remember(plan::kOther, "y", &y);
    out_.remember(out);

    const plan::ReduceOperands& operands = request.of_lines.operands;
    std::array<std::int64_t, kMaxRank> strides = {};
    for (std::size_t axis = 0, own = request.added_axes; axis < operands.rank; ++axis) {
      if (out.size() > 0 && (options.keepdims || !operands.reduces(axis)))
        strides[axis] = out.strides()[own++];
    }
    work_.saved_bytes = kPairStateBytes;
    work_.nest.plan(operands, {true, work_.masked, true},
                    exec::with_saved_states(operands, strides, work_.saved_bytes), {});
    work_.length = request.of_lines.reduced;
    work_.lines = work_.nest.lines.size();
    if (work_.lines == 0) return {};

    // The narrow sums are exact for integers, and else have too few digits for a wide result.
    const bool is_narrow =
        fits_float32(x.dtype()) && fits_float32(y.dtype()) &&
        (size_of(out.dtype()) <= 4 || (is_exact(x.dtype()) && is_exact(y.dtype())));
    work_.is_paired = true;
    work_.swaps_pair = request.is_swapped;
    work_.splits = is_wide_integer(x.dtype()) || is_wide_integer(y.dtype());
    work_.working = is_narrow ? DType::kFloat32 : DType::kFloat64;
    work_.filler =
        exec::identity_in(*work_.isa, std::numeric_limits<double>::quiet_NaN(), work_.working);
    work_.fold = &work_.isa->pairs.folds[is_narrow ? 0 : (work_.splits ? 2 : 1)];
    work_.fixed_rows = cpu::kPairRows;
    work_.finish = work_.isa->pairs.finishes[static_cast<std::size_t>(op)];
    work_.options = {.ddof = options.ddof};
    work_.result = DType::kFloat64;
    work_.results = request.added_axes > 0 ? 2 : 1;
    work_.out_step = request.added_axes > 0 ? out.strides()[0] : 0;
    work_.schedule();
    return {};
  }

  [[nodiscard]] std::int64_t workspace_bytes() const {
    return work_.lines == 0 ? 0 : work_.workspace_bytes();
  }

  [[nodiscard]] Explanation explain() const {
    return work_.lines == 0 || work_.length == 0 ? Explanation() : work_.explain();
  }

  [[nodiscard]] Status run(const PairArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(name_, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    exec::SavedStates saved = {args.earlier, args.later};
    TENFOLD_RETURN_IF_ERROR(saved.show(name_, check, work_));
    exec::TrackRun run = {inputs_.show(check, args.x, args.where, args.y, {}), out, executor};
    if (!check.passed()) return check.error();
    if (work_.swaps_pair) std::swap(run.data[plan::kInput], run.data[plan::kOther]);
    if (work_.lines > 0) exec::run_chain(work_, run, saved, workspace.data());
    return ops::unless_cancelled(name_, executor);
  }

 private:
  const char* name_;
  exec::Chain work_;
  ops::ExpectedInputs inputs_;
  ops::Expected out_;
};

}  // namespace

const char* name_of(PairOp op) noexcept {
  constexpr std::array kNames = {"covariance", "correlation", "linear_fit"};
  const auto number = static_cast<std::size_t>(op);
  return number < kNames.size() ? kNames[number] : nullptr;
}

Result<Layout> pair_result(PairOp op, const Layout& x, const Layout& y, const Axes& axes,
                           const PairOptions& options) noexcept {
  PairRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, x, y, axes, options));
  return request.result;
}

Result<PairPlan> plan_pair(PairOp op, const Layout& x, const Layout& y, const Layout& out,
                           const Axes& axes, const PairOptions& options) noexcept {
  return ops::make_plan<PairPlan, PlannedPair>(
      [&](PlannedPair& planned) { return planned.plan(op, x, y, out, axes, options); });
}

}  // namespace tenfold
