#include "tenfold/window.h"

#include <cinttypes>
#include <cmath>
#include <limits>

#include "engine/scratch.h"
#include "engine/tasks.h"
#include "lines/request.h"
#include "lines/window/run.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

constexpr bool is_variance(WindowOp op) { return op == WindowOp::kVar || op == WindowOp::kStd; }

struct WindowRequest {
  Status parse(WindowOp op, const Layout& in, std::int64_t window, std::int64_t given_axis,
               const WindowOptions& options) {
    name = name_of(op);
    if (name == nullptr) return fail(StatusCode::kInvalidArgument, "window", "%s", "unknown op");
    const Axes axes = {given_axis};
    TENFOLD_RETURN_IF_ERROR(of_lines.parse(name, in, axes, {.where = options.where}));
    TENFOLD_RETURN_IF_ERROR(ops::check_real(name, "the input", in));
    TENFOLD_RETURN_IF_ERROR(ops::check_inversion(name, options));
    if (window < 1) {
      return fail(StatusCode::kInvalidArgument, name, "window must be at least 1, not %" PRId64,
                  window);
    }
    min_count = options.min_count.value_or(window);
    if (min_count < 1 || min_count > window) {
      return fail(StatusCode::kInvalidArgument, name,
                  "min_count must be from 1 to the window, %" PRId64 ", not %" PRId64, window,
                  min_count);
    }
    if (!std::isfinite(options.ddof))
      return fail(StatusCode::kInvalidArgument, name, "%s", "ddof must be finite");
    if (options.ddof != 0 && !is_variance(op))
      return fail(StatusCode::kInvalidArgument, name, "%s", "ddof is for move_var and move_std");
    axis = of_lines.listed_axis(axes, 0);
    result = Layout(is_exact(in.dtype()) ? DType::kFloat64 : in.dtype(), in.shape());
    return ops::check_layout(name, "the result", result);
  }

  const char* name = nullptr;
  ops::ReduceRequest of_lines;
  std::size_t axis = 0;
  std::int64_t min_count = 0;
  Layout result;
};

class PlannedWindow {
 public:
  Status plan(WindowOp op, const Layout& in, const Layout& out, std::int64_t window,
              std::int64_t axis, const WindowOptions& options) {
    WindowRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, in, window, axis, options));
    name_ = request.name;
    TENFOLD_RETURN_IF_ERROR(ops::check_result_fits(name_, request.result, out));
    TENFOLD_RETURN_IF_ERROR(ops::prepare_lines(options, out, work_));
    inputs_.remember(in, {.where = options.where});
    out_.remember(out);
    is_empty_ = out.size() == 0;
    if (is_empty_) return {};

    std::array<std::array<std::int64_t, 2>, kMaxRank> strides = {};
    for (std::size_t i = 0; i < out.shape().size(); ++i) strides[i][0] = out.strides()[i];
    work_.nest.plan(request.of_lines.operands, {true, work_.masked, false}, strides,
                    {&request.axis, 1});
    work_.out_step = out.shape()[request.axis] > 1 ? out.strides()[request.axis] : 0;
    work_.length = request.of_lines.reduced;
    work_.lines = in.size() / work_.length;

    const std::int64_t after = options.center ? (window - 1) / 2 : 0;
    work_.shift = std::min(after, work_.length - 1);
    work_.window = std::min(window - 1 - after, work_.length - 1) + 1 + work_.shift;
    constexpr std::int64_t kLongestWindow = std::int64_t{1}
                                            << 30;  // for counts and ranks of 32 bits
    if (work_.window > kLongestWindow) {
      return fail(StatusCode::kUnsupported, name_,
                  "a window may have at most %" PRId64 " elements, not %" PRId64, kLongestWindow,
                  window);
    }
    const double least =
        std::max(static_cast<double>(request.min_count), std::floor(options.ddof) + 1);
    work_.options = {.min_count = std::min(least, static_cast<double>(work_.window + 1)),
                     .ddof = options.ddof,
                     .divides = op == WindowOp::kMean,
                     .roots = op == WindowOp::kStd,
                     .greatest = op == WindowOp::kMax};
    choose_kernels(op, in.dtype(), out.dtype());
    schedule(in.size());
    return {};
  }

  [[nodiscard]] std::int64_t workspace_bytes() const { return is_empty_ ? 0 : work_.slots.bytes(); }

  [[nodiscard]] Explanation explain() const {
    if (is_empty_) return {};
    return {.strategy = *work_.strategy,
            .packs = true,
            .tasks = work_.task_count,
            .parallel = work_.parallel};
  }

  [[nodiscard]] Status run(const WindowArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(name_, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    exec::TrackRun run = {inputs_.show(check, args.in, args.where, {}, {}), out, executor};
    if (!check.passed()) return check.error();
    if (is_empty_) return {};
    const exec::Scratch scratch(work_.slots, workspace.data(), executor);
    run.with_rescues([&] {
      exec::run_tasks_until_cancelled(
          executor, work_.parallel, work_.task_count, [&](std::int64_t task) {
            const exec::Slot slot(scratch);
            run.watch(work_, [&] { work_.run_task(work_, run, task, slot.data()); });
          });
    });
    return ops::unless_cancelled(name_, executor);
  }

 private:
  void choose_kernels(WindowOp op, DType in, DType out) {
    work_.is_median = op == WindowOp::kMedian;
    const bool adds = op == WindowOp::kSum || op == WindowOp::kMean || is_variance(op);
    const bool is_exact_in_float32 = !adds && (!work_.is_median || is_exact(in));
    // A midpoint must be rounded once, as the median has two ways that must agree.
    const bool rounds_twice = work_.is_median && out != DType::kFloat32 && out != in;
    const bool is_narrow = fits_float32(in) &&
                           ((out != DType::kFloat64 && !rounds_twice) || is_exact_in_float32) &&
                           !(is_variance(op) && work_.window > exec::kLongestWindowInBlocks);
    work_.result = work_.working = is_narrow ? DType::kFloat32 : DType::kFloat64;
    work_.filler =
        exec::identity_in(*work_.isa, std::numeric_limits<double>::quiet_NaN(), work_.working);
    work_.splits = adds && is_wide_integer(in);
    work_.may_overflow = adds && in == DType::kFloat64;
    work_.may_underflow = is_variance(op);
    work_.power = op == WindowOp::kVar ? 2 : 1;
    work_.options.skips_nan = work_.options.min_count == 1;
    work_.kernels = &kernels_for(op, in, is_narrow ? 0 : (work_.splits ? 2 : 1));
  }

  // `kind` is an index into the catalogue's lists.
  [[nodiscard]] const cpu::WindowKernels& kernels_for(WindowOp op, DType in, int kind) const {
    const cpu::WindowCatalogue& catalogue = work_.isa->window;
    const bool needs_all = work_.options.min_count == static_cast<double>(work_.window) &&
                           work_.window <= exec::kLongestWindowInBlocks;
    if (op == WindowOp::kMedian) return catalogue.medians[kind];
    if (op == WindowOp::kMin || op == WindowOp::kMax)
      return (work_.options.skips_nan || needs_all ? catalogue.uncounted
                                                   : catalogue.extremes)[kind];
    if (is_variance(op))
      return needs_all && kind == 0 ? catalogue.whole_variance : catalogue.variances[kind];
    if (!needs_all) return catalogue.sums[kind];
    return is_exact(in) && kind == 1 ? catalogue.whole_integer_sum : catalogue.whole_sums[kind];
  }

  void schedule(std::int64_t elements) {
    const std::int64_t cost =
        work_.is_median ? std::min<std::int64_t>(1 + work_.window / 8, 16) : 1;
    work_.parallel = elements >= 2 * plan::kTrackTaskElements / cost;
    if (!work_.is_median) {
      if (work_.window > exec::kLongestWindowInBlocks) return exec::schedule_pieces(work_);
      if (!exec::schedule_doubling(work_)) exec::schedule_blocks(work_);
      return;
    }
    // Both ways are exact, so the choice may follow the instruction set. A sorted window takes a
    // step for each of its ranks, in idle lanes too. Ranking an element took as long as this many.
    constexpr double kStepsToRank = 40;
    if (work_.window <= exec::kLongestWindowInBlocks) {
      exec::schedule_blocks(work_);
      const auto tracks = round_up(work_.lines * work_.stretches.count, cpu::kTrackGroup);
      const std::int64_t steps =
          work_.stretches.size + (work_.stretches.count > 1 ? work_.window / 2 : 0);
      const auto lanes = work_.isa->window.vector_bytes / size_of(work_.working);
      const std::int64_t vectors = tracks / lanes;
      const double in_lanes =
          static_cast<double>(vectors) * static_cast<double>(steps * work_.window);
      if (in_lanes <= kStepsToRank * static_cast<double>(elements)) return;
    }
    exec::schedule_ranks(work_);
  }

  const char* name_;
  exec::MovingWindow work_;
  ops::ExpectedInputs inputs_;
  ops::Expected out_;
  bool is_empty_;
};

}  // namespace

const char* name_of(WindowOp op) noexcept {
  constexpr std::array kNames = {"move_sum", "move_mean", "move_var",   "move_std",
                                 "move_min", "move_max",  "move_median"};
  const auto number = static_cast<std::size_t>(op);
  return number < kNames.size() ? kNames[number] : nullptr;
}

Result<Layout> window_result(WindowOp op, const Layout& in, std::int64_t window, std::int64_t axis,
                             const WindowOptions& options) noexcept {
  WindowRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, in, window, axis, options));
  return request.result;
}

Result<WindowPlan> plan_window(WindowOp op, const Layout& in, const Layout& out,
                               std::int64_t window, std::int64_t axis,
                               const WindowOptions& options) noexcept {
  return ops::make_plan<WindowPlan, PlannedWindow>(
      [&](PlannedWindow& planned) { return planned.plan(op, in, out, window, axis, options); });
}

}  // namespace tenfold
