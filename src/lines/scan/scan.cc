#include "tenfold/scan.h"

#include <limits>
#include <numeric>

#include "lines/request.h"
#include "lines/run_chain.h"
#include "lines/scan/kernels/kernels.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

constexpr bool is_extreme(ScanOp op) { return op == ScanOp::kMin || op == ScanOp::kMax; }

DType compared_as(DType in) {
  if (size_of(in) >= 4) return in;
  return is_exact(in) ? DType::kInt32 : DType::kFloat32;
}

DType added_as(DType in, DType out) {
  // A negative float then wraps into a narrow unsigned result, as a negative integer does.
  if (!is_exact(in) && is_exact(out) && size_of(out) < 8) return DType::kInt64;
  if (kind_of(out) != Kind::kFloat) return widest_of(out);
  return fits_float32(in) && size_of(out) <= 4 ? DType::kFloat32 : DType::kFloat64;
}

struct ScanRequest {
  Status parse(ScanOp op, const Layout& in, std::optional<std::int64_t> given,
               const ScanOptions& options) {
    name = name_of(op);
    if (name == nullptr) return fail(StatusCode::kInvalidArgument, "scan", "%s", "unknown op");
    if (options.skip_nan && !is_extreme(op)) name = op == ScanOp::kSum ? "nancumsum" : "nancumprod";
    const Axes axes = given ? Axes{*given} : Axes::all();
    TENFOLD_RETURN_IF_ERROR(of_lines.parse(name, in, axes, {.where = options.where}));
    TENFOLD_RETURN_IF_ERROR(ops::check_inversion(name, options));
    DType dtype = in.dtype();
    if (is_extreme(op)) {
      TENFOLD_RETURN_IF_ERROR(ops::check_real(name, "the input", in));
      if (options.dtype)
        return fail(StatusCode::kInvalidArgument, name, "%s", "dtype is for sums and products");
    } else {
      dtype = options.dtype.value_or(is_exact(dtype) ? widest_of(dtype) : dtype);
      // NumPy would drop imaginary parts, or make a number of NaN that it was told to skip.
      if (is_complex(in.dtype()) || dtype == DType::kBool ||
          (options.skip_nan && !is_exact(in.dtype())))
        TENFOLD_RETURN_IF_ERROR(ops::check_cast(name, "input", in.dtype(), "a result", dtype));
    }
    axis = given ? of_lines.listed_axis(axes, 0) : 0;
    result = given ? Layout(dtype, in.shape()) : Layout(dtype, {in.size()});
    return ops::check_numeric(name, "the result", result);
  }

  const char* name = nullptr;
  ops::ReduceRequest of_lines;
  std::size_t axis = 0;  // in the result
  Layout result;
};

class PlannedScan {
 public:
  Status plan(ScanOp op, const Layout& in, const Layout& out, std::optional<std::int64_t> axis,
              const ScanOptions& options) {
    ScanRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axis, options));
    name_ = request.name;
    TENFOLD_RETURN_IF_ERROR(ops::check_result_fits(name_, request.result, out));
    if (options.dtype && *options.dtype != out.dtype()) {
      return fail(StatusCode::kInvalidType, name_, "the output is %s, but dtype is %s",
                  name_of(out.dtype()), name_of(*options.dtype));
    }
    TENFOLD_RETURN_IF_ERROR(ops::prepare_lines(options, out, work_));
    inputs_.remember(in, {.where = options.where});
    out_.remember(out);

    const plan::ReduceOperands& operands = request.of_lines.operands;
    std::array<std::int64_t, kMaxRank> strides = {};
    if (out.size() > 0) std::ranges::copy(out.strides(), strides.begin());
    std::array<std::size_t, kMaxRank> member_axes;
    std::iota(member_axes.begin(), member_axes.end(), request.axis);
    work_.saved_bytes = kScanStateBytes;
    work_.nest.plan(operands, {true, work_.masked, false},
                    exec::with_saved_states(operands, strides, work_.saved_bytes),
                    {member_axes.data(), axis ? 1 : in.shape().size()});
    work_.length = request.of_lines.reduced;
    work_.out_step = work_.length > 1 ? strides[request.axis] : 0;
    work_.lines = work_.nest.lines.size();
    if (work_.lines == 0) return {};
    choose_kernels(op, in.dtype(), out.dtype(), options.skip_nan);
    work_.schedule();
    return {};
  }

  [[nodiscard]] std::int64_t workspace_bytes() const {
    return work_.lines == 0 ? 0 : work_.workspace_bytes();
  }

  [[nodiscard]] Explanation explain() const {
    return work_.lines == 0 || work_.length == 0 ? Explanation() : work_.explain();
  }

  [[nodiscard]] Status run(const ScanArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(name_, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    exec::SavedStates saved = {args.earlier, args.later};
    TENFOLD_RETURN_IF_ERROR(saved.show(name_, check, work_));
    exec::TrackRun run = {inputs_.show(check, args.in, args.where, {}, {}), out, executor};
    if (!check.passed()) return check.error();
    if (work_.lines > 0 && (work_.length > 0 || !args.later.empty()))
      exec::run_chain(work_, run, saved, workspace.data());
    return ops::unless_cancelled(name_, executor);
  }

 private:
  void choose_kernels(ScanOp op, DType in, DType out, bool skips_nan) {
    // A sum of bools says whether any is true, and a product whether all are.
    if (out == DType::kBool && !is_extreme(op))
      op = op == ScanOp::kSum ? ScanOp::kMax : ScanOp::kMin;
    const DType working = is_extreme(op) ? compared_as(in) : added_as(in, out);
    const std::size_t kind = is_exact(working)
                                 ? (size_of(working) == 8 ? 0 : 3)
                                 : (is_complex(working) ? 3 : (size_of(working) == 4 ? 1 : 2));
    const cpu::ScanCatalogue& catalogue = work_.isa->scan;
    const cpu::ScanKernels& kernels = (is_extreme(op)       ? catalogue.extremes
                                       : op == ScanOp::kSum ? catalogue.sums
                                                            : catalogue.products)[kind];
    work_.fold = &kernels.fold;
    work_.scan = kernels.scan;
    work_.result = work_.working = working;
    work_.options = {.greatest = op == ScanOp::kMax,
                     .is_unsigned = kind_of(working) == Kind::kUnsigned,
                     .skips_nan = skips_nan};
    work_.drops_nan = skips_nan && !is_exact(in) && !is_exact(working) && !is_extreme(op);
    work_.may_overflow = op == ScanOp::kSum && !is_exact(working) && real_of(in) == DType::kFloat64;

    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const double identity =
        std::array{0.0, 1.0, kInfinity, -kInfinity}[static_cast<std::size_t>(op)];
    const DType ranged = is_extreme(op) && is_exact(in) ? in : working;
    work_.isa->pack.convert(ranged, exec::identity_in(*work_.isa, identity, ranged).data(), working,
                            work_.filler.data(), 1);
  }

  const char* name_;
  exec::Chain work_;
  ops::ExpectedInputs inputs_;
  ops::Expected out_;
};

}  // namespace

const char* name_of(ScanOp op) noexcept {
  constexpr std::array kNames = {"cumsum", "cumprod", "cummin", "cummax"};
  const auto number = static_cast<std::size_t>(op);
  return number < kNames.size() ? kNames[number] : nullptr;
}

Result<Layout> scan_result(ScanOp op, const Layout& in, std::optional<std::int64_t> axis,
                           const ScanOptions& options) noexcept {
  ScanRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axis, options));
  return request.result;
}

Result<ScanPlan> plan_scan(ScanOp op, const Layout& in, const Layout& out,
                           std::optional<std::int64_t> axis, const ScanOptions& options) noexcept {
  return ops::make_plan<ScanPlan, PlannedScan>(
      [&](PlannedScan& planned) { return planned.plan(op, in, out, axis, options); });
}

}  // namespace tenfold
