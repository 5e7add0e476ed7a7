#include "tenfold/histogram.h"

#include <cinttypes>
#include <cmath>
#include <numeric>

#include "engine/strategies.h"
#include "lines/histogram/run.h"
#include "lines/request.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

// Each of the three kinds starts its own way, and the rest is the same.
struct HistogramRequest {
  Status parse(const Layout& in, const Bins& bins, const Axes& axes,
               const HistogramOptions& options) {
    name = "histogram";
    TENFOLD_RETURN_IF_ERROR(add_axis("the input", in, bins));
    return finish(in, axes, options);
  }

  Status parse(const Layout& x, const Layout& y, const Bins& x_bins, const Bins& y_bins,
               const HistogramOptions& options) {
    name = "histogram2d";
    TENFOLD_RETURN_IF_ERROR(add_axis("x", x, x_bins));
    TENFOLD_RETURN_IF_ERROR(add_axis("y", y, y_bins));
    if (!std::ranges::equal(x.shape(), y.shape())) {
      return fail(StatusCode::kInvalidArgument, name, "x has shape %s, but y has shape %s",
                  TupleText(x.shape()).c_str(), TupleText(y.shape()).c_str());
    }
    other = &y;
    return finish(x, Axes::all(), options);
  }

  Status parse(const Layout& in, std::int64_t length, const HistogramOptions& options) {
    name = "bincount";
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(name, "the input", in));
    if (!is_exact(in.dtype())) {
      return fail(StatusCode::kInvalidType, name, "the input must hold integers, not %s",
                  name_of(in.dtype()));
    }
    if (length < 0)
      return fail(StatusCode::kInvalidArgument, name,
                  "length must not be negative, but is %" PRId64, length);
    TENFOLD_RETURN_IF_ERROR(check_limit(length));
    bin_axes[0].elements = in.dtype();
    bin_axes[0].bins = total = length;
    return finish(in, Axes::all(), options);
  }

  const char* name = nullptr;
  std::size_t dimensions = 0;
  std::array<exec::BinAxis, 2> bin_axes = {};
  std::array<const Layout*, 2> edges = {};
  const Layout* other = nullptr;
  std::int64_t total = 1;
  ops::ReduceRequest of_lines;
  DType counter = DType::kInt64;
  Layout result;

 private:
  [[nodiscard]] Status check_limit(std::int64_t bins) const {
    if (bins <= kMaxBins) return {};
    return fail(StatusCode::kInvalidArgument, name,
                "%" PRId64 " bins are more than the limit of %" PRId64, bins, kMaxBins);
  }

  Status add_axis(const char* role, const Layout& in, const Bins& bins) {
    TENFOLD_RETURN_IF_ERROR(ops::check_real(name, role, in));
    exec::BinAxis& axis = bin_axes[dimensions];
    axis = {in.dtype(), bins.count, bins.edges != nullptr, bins.low, bins.high, {}, 0};
    if (bins.edges != nullptr) {
      TENFOLD_RETURN_IF_ERROR(ops::check_real(name, "the edges", *bins.edges));
      if (bins.count != 0 || bins.low != 0 || bins.high != 0)
        return fail(StatusCode::kInvalidArgument, name, "%s",
                    "bins have edges, or a count and a range, but not both");
      if (bins.edges->rank() != 1 || bins.edges->size() < 2) {
        return fail(StatusCode::kInvalidArgument, name,
                    "the edges must have one axis and at least two elements, not the shape %s",
                    TupleText(bins.edges->shape()).c_str());
      }
      axis.bins = bins.edges->size() - 1;
      axis.edges = encoding_of(*bins.edges);
      axis.edge_stride = bins.edges->strides()[0];
    } else if (bins.count < 1) {
      return fail(StatusCode::kInvalidArgument, name, "there must be at least 1 bin, not %" PRId64,
                  bins.count);
    } else if (!std::isfinite(bins.high - bins.low) || bins.low >= bins.high) {
      return fail(StatusCode::kInvalidArgument, name,
                  "the range must be finite and rise, but is [%s, %s]",
                  NumberText(bins.low).c_str(), NumberText(bins.high).c_str());
    }
    edges[dimensions++] = bins.edges;
    TENFOLD_RETURN_IF_ERROR(check_limit(axis.bins));
    return check_limit(total *= axis.bins);
  }

  Status finish(const Layout& in, const Axes& axes, const HistogramOptions& options) {
    TENFOLD_RETURN_IF_ERROR(
        of_lines.parse(name, in, axes, {.where = options.where, .weights = options.weights}));
    TENFOLD_RETURN_IF_ERROR(ops::check_inversion(name, options));
    DType dtype = counter;
    if (options.weights != nullptr) {
      dtype = dimensions == 0 ? DType::kFloat64 : options.weights->dtype();
      counter = widest_of(dtype);
      if (is_exact(dtype)) dtype = counter;
    }
    std::array<std::int64_t, kMaxRank + 2> shape;
    auto* end = std::ranges::copy(of_lines.shape(), shape.begin()).out;
    for (std::size_t k = 0; k < std::max<std::size_t>(dimensions, 1); ++k)
      *end++ = bin_axes[k].bins;
    result = Layout(dtype, {shape.begin(), end});
    return ops::check_layout(name, "the result", result);
  }
};

class PlannedHistogram {
 public:
  Status plan(HistogramRequest& request, const Layout& in, const Layout& out,
              const HistogramOptions& options) {
    work_.name = request.name;
    TENFOLD_RETURN_IF_ERROR(ops::check_result_fits(work_.name, request.result, out));
    TENFOLD_RETURN_IF_ERROR(ops::prepare_lines(options, out, work_));
    inputs_.remember(in, {.where = options.where, .weights = options.weights});
    out_.remember(out);
    for (std::size_t k = 0; k < further_.size(); ++k) {
      const Layout* const layout = k < 2 ? request.edges[k] : request.other;
      has_further_[k] = layout != nullptr;
      if (layout != nullptr) further_[k].remember(*layout);
    }
    work_.dimensions = request.dimensions;
    work_.axes = request.bin_axes;
    work_.bins = request.total;
    work_.weighted = options.weights != nullptr;
    work_.counter = request.counter;
    work_.out_steps = {out.strides().front(), out.strides().back()};

    const plan::ReduceOperands& operands = request.of_lines.operands;
    std::array<std::array<std::int64_t, 2>, kMaxRank> strides = {};
    for (std::size_t axis = 0, own = 0; axis < operands.rank; ++axis) {
      if (!operands.reduces(axis) && out.size() > 0) strides[axis][0] = out.strides()[own++];
    }
    // Two nests must number their members alike.
    std::array<std::size_t, kMaxRank> in_order;
    std::iota(in_order.begin(), in_order.end(), 0);
    const std::span member_axes(in_order.data(), request.other != nullptr ? operands.rank : 0);
    work_.nests[0].plan(operands, {true, work_.masked, work_.weighted}, strides, member_axes);
    if (request.other != nullptr) {
      request.of_lines.set_operand(plan::kInput, *request.other);
      work_.nests[1].plan(operands, {true, false, false}, strides, member_axes);
    }
    is_empty_ = work_.nests[0].lines.size() == 0;
    if (!is_empty_) work_.schedule();
    return {};
  }

  [[nodiscard]] std::int64_t workspace_bytes() const {
    return is_empty_ ? 0 : work_.workspace_bytes();
  }

  [[nodiscard]] Explanation explain() const {
    if (is_empty_) return {};
    return {.strategy = strategy::kBinTables,
            .packs = true,
            .parts = work_.part_cut.count,
            .tasks = work_.task_count(),
            .parallel = work_.parallel};
  }

  [[nodiscard]] Status run(const HistogramArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(work_.name, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    const auto further = [&](std::size_t k, const char* role,
                             const Input& given) -> const std::byte* {
      if (has_further_[k]) return check.input(role, further_[k], given);
      check.absent(role, given);
      return nullptr;
    };
    const exec::HistogramRun run = {
        work_,
        inputs_.show(check, args.in, args.where, args.weights, {}),
        further(2, "y", args.other),
        {further(0, "the edges", args.edges), further(1, "the edges of y", args.other_edges)},
        out,
        executor};
    if (!check.passed()) return check.error();
    if (!is_empty_) TENFOLD_RETURN_IF_ERROR(exec::run_histogram(run, workspace.data()));
    return ops::unless_cancelled(work_.name, executor);
  }

 private:
  exec::Histogram work_;
  ops::ExpectedInputs inputs_;
  ops::Expected out_;
  std::array<ops::Expected, 3> further_;  // the edges of each axis, and y
  std::array<bool, 3> has_further_;
  bool is_empty_;
};

template <class... Arguments>
Result<Layout> counted_result(const Arguments&... arguments) {
  HistogramRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(arguments...));
  return request.result;
}

template <class... Arguments>
Result<HistogramPlan> plan_counting(const Layout& in, const Layout& out,
                                    const HistogramOptions& options,
                                    const Arguments&... arguments) {
  return ops::make_plan<HistogramPlan, PlannedHistogram>([&](PlannedHistogram& planned) {
    HistogramRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(in, arguments..., options));
    return planned.plan(request, in, out, options);
  });
}

}  // namespace

Result<Layout> histogram_result(const Layout& in, const Bins& bins, const Axes& axes,
                                const HistogramOptions& options) noexcept {
  return counted_result(in, bins, axes, options);
}

Result<HistogramPlan> plan_histogram(const Layout& in, const Layout& out, const Bins& bins,
                                     const Axes& axes, const HistogramOptions& options) noexcept {
  return plan_counting(in, out, options, bins, axes);
}

Result<Layout> histogram2d_result(const Layout& x, const Layout& y, const Bins& x_bins,
                                  const Bins& y_bins, const HistogramOptions& options) noexcept {
  return counted_result(x, y, x_bins, y_bins, options);
}

Result<HistogramPlan> plan_histogram2d(const Layout& x, const Layout& y, const Layout& out,
                                       const Bins& x_bins, const Bins& y_bins,
                                       const HistogramOptions& options) noexcept {
  return plan_counting(x, out, options, y, x_bins, y_bins);
}

Result<Layout> bincount_result(const Layout& in, std::int64_t length,
                               const HistogramOptions& options) noexcept {
  return counted_result(in, length, options);
}

Result<HistogramPlan> plan_bincount(const Layout& in, const Layout& out, std::int64_t length,
                                    const HistogramOptions& options) noexcept {
  return plan_counting(in, out, options, length);
}

}  // namespace tenfold
