#include "tenfold/quantile.h"

#include <cinttypes>
#include <limits>

#include "engine/dispatch.h"
#include "engine/tasks.h"
#include "lines/select/quantile/groups.h"
#include "lines/select/quantile/run.h"
#include "reduce/group/request.h"

namespace tenfold {
namespace {

using exec::QuantileFault;

constexpr const char* kQuantileName = "quantile";

bool is_real(DType dtype) { return kind_of(dtype) < Kind::kComplex; }

struct QuantileRequest {
  Status parse(const Layout& in, const Layout& levels, const Layout* labels, std::int64_t groups,
               const Axes& axes, const QuantileOptions& options) {
    const char* name = kQuantileName;
    TENFOLD_RETURN_IF_ERROR(of_lines.parse(
        name, in, axes,
        {.keepdims = options.keepdims, .where = options.where, .weights = options.weights}));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(name, "the array of levels", levels));
    for (const Layout* layout : {&in, &levels}) {
      if (is_real(layout->dtype())) continue;
      return fail(StatusCode::kInvalidType, name, "%s must be real numbers, not %s",
                  layout == &in ? "the elements" : "the levels", name_of(layout->dtype()));
    }
    TENFOLD_RETURN_IF_ERROR(check_options(in, labels != nullptr, options));
    if (labels != nullptr) {
      if (groups < 0) {
        return fail(StatusCode::kInvalidArgument, name,
                    "num_groups is %" PRId64 ", which is negative", groups);
      }
      TENFOLD_RETURN_IF_ERROR(ops::parse_labels(*labels, groups, axes, of_lines));
    }

    std::array<std::int64_t, 2 * kMaxRank> shape;
    const auto* const end =
        std::ranges::copy(of_lines.shape(), std::ranges::copy(levels.shape(), shape.data()).out)
            .out;
    const bool keeps_type =
        !is_exact(in.dtype()) || options.dates || options.method >= QuantileMethod::kInvertedCdf;
    result = Layout(keeps_type ? in.dtype() : DType::kFloat64,
                    {shape.data(), static_cast<std::size_t>(end - shape.data())});
    return ops::check_layout(name, "the result", result);
  }

  static Status check_options(const Layout& in, bool grouped, const QuantileOptions& options) {
    const char* fault = nullptr;
    if (options.method > QuantileMethod::kNearest) fault = "that is not a method";
    if (options.weights != nullptr && options.method != QuantileMethod::kInvertedCdf)
      fault = "only the method 'inverted_cdf' takes weights";
    if (options.keepdims && grouped) fault = "keepdims does not apply to groups";
    if (options.dates && in.dtype() != DType::kInt64) fault = "dates must be int64";
    if (options.dates && options.weights != nullptr) fault = "dates take no weights";
    if (options.invert_where && options.where == nullptr) fault = "invert_where needs where";
    return fault == nullptr ? Status()
                            : fail(StatusCode::kInvalidArgument, kQuantileName, "%s", fault);
  }

  ops::ReduceRequest of_lines;
  Layout result;
};

class PlannedQuantile {
 public:
  Status plan(const Layout& in, const Layout& levels, const Layout* labels, std::int64_t groups,
              const Layout& out, const Axes& axes, const QuantileOptions& options) {
    const char* name = kQuantileName;
    QuantileRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(in, levels, labels, groups, axes, options));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(name, out, request.result.shape()));
    TENFOLD_RETURN_IF_ERROR(
        ops::check_cast(name, "result", request.result.dtype(), "an output", out.dtype()));
    if (options.dates && out.dtype() != DType::kInt64)
      return fail(StatusCode::kInvalidType, name, "%s", "dates need an int64 output");
    work_.isa = cpu::active_kernels();
    if (work_.isa == nullptr) return cpu::dispatch_error();

    inputs_.remember(in, {.where = options.where, .weights = options.weights});
    levels_.remember(levels);
    out_.remember(out);
    stored_levels_ = encoding_of(levels);
    percent_ = options.percent;
    is_empty_ = out.size() == 0;
    work_.grouped = labels != nullptr;
    work_.groups = work_.grouped ? groups : 1;
    if (work_.grouped) groups_.plan(*labels, groups, !is_empty_);
    TENFOLD_RETURN_IF_ERROR(choose_types(in.dtype(), out, options));
    list_loops(request.of_lines, levels, out, axes, options.keepdims);
    work_.slots = work_.scanners = {};
    if (!is_empty_) work_.schedule();
    return {};
  }

  [[nodiscard]] std::int64_t workspace_bytes() const {
    return kCacheLine + levels_bytes() + groups_bytes() + work_.slots.bytes() +
           work_.scanners.bytes();
  }

  [[nodiscard]] Explanation explain() const {
    if (is_empty_ || work_.nest.members.size() == 0) return {};
    const std::int64_t usual = std::max<std::int64_t>(work_.nest.members.size() / work_.groups, 1);
    const Strategy of_rows =
        usual > work_.longest_held() ? strategy::kNarrowing : strategy::kRowSelection;
    const Strategy unweighted = work_.in_lanes(usual) ? strategy::kSortedLanes : of_rows;
    return {.strategy = work_.weighted ? strategy::kWeightedSelection : unweighted,
            .packs = true,
            .tasks = work_.line_cut.count * work_.group_cut.count,
            .parallel = work_.parallel};
  }

  [[nodiscard]] Status run(const QuantileArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    const char* name = kQuantileName;
    ops::OperandCheck check(name, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    const auto data = inputs_.show(check, args.in, args.where, args.weights, {});
    const std::byte* const given_levels = check.input("the array of levels", levels_, args.levels);
    const std::byte* const labels = work_.grouped ? groups_.show(check, args.labels) : nullptr;
    if (!work_.grouped) check.absent("labels", args.labels);
    if (!check.passed()) return check.error();

    std::byte* const memory = exec::aligned(workspace.data());
    const std::span levels(reinterpret_cast<double*>(memory),
                           static_cast<std::size_t>(work_.level_count));
    auto* const offsets = reinterpret_cast<std::int64_t*>(levels.data() + levels.size());
    TENFOLD_RETURN_IF_ERROR(read_levels(given_levels, levels, offsets));
    std::byte* const of_groups = memory + levels_bytes();
    if (work_.grouped)
      TENFOLD_RETURN_IF_ERROR(groups_.sort(*work_.isa, labels, of_groups, executor));
    if (is_empty_) return ops::unless_cancelled(name, executor);

    std::atomic<QuantileFault> fault = QuantileFault::kNone;
    exec::run_quantiles(
        {work_, data, out, levels, offsets, work_.grouped ? groups_.members(of_groups) : nullptr,
         work_.grouped ? groups_.starts(of_groups) : nullptr, executor, fault},
        of_groups + groups_bytes());
    TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(name, executor));
    return status_of(fault);
  }

 private:
  Status choose_types(DType element, const Layout& out, const QuantileOptions& options) {
    const cpu::Kernels& isa = *work_.isa;
    work_.of_lanes.choose(isa, element, 2, options.dates);
    work_.of_rows.choose(isa, element, 4, options.dates);
    const bool chooses = options.method >= QuantileMethod::kInvertedCdf;
    const bool keeps_type =
        options.dates || (chooses && is_exact(element) == is_exact(out.dtype()));
    work_.sift =
        options.dates || options.where != nullptr ? nullptr : isa.select.find_sift(element);
    work_.element = element;
    work_.working = keeps_type ? element : DType::kFloat64;
    work_.out = encoding_of(out);
    work_.method = options.method;
    work_.single_precision = stored_levels_.dtype == DType::kFloat32;
    work_.skips_nan = options.skip_nan;
    work_.masked = options.where != nullptr;
    work_.inverts_mask = options.invert_where;
    work_.weighted = options.weights != nullptr;
    work_.has_nan = options.dates || !is_exact(work_.working);
    work_.nan = exec::identity_in(isa,
                                  options.dates ? -std::numeric_limits<double>::infinity()
                                                : std::numeric_limits<double>::quiet_NaN(),
                                  work_.working);
    work_.has_fill = options.fill_value.has_value();
    work_.fill = work_.nan;
    if (!work_.has_fill) return {};
    for (const DType dtype : {out.dtype(), work_.working}) {
      TENFOLD_RETURN_IF_ERROR(ops::convert_scalar(kQuantileName, "fill_value", isa,
                                                  *options.fill_value, dtype, work_.fill.data()));
    }
    return {};
  }

  void list_loops(const ops::ReduceRequest& request, const Layout& levels, const Layout& out,
                  const Axes& axes, bool keepdims) {
    const plan::ReduceOperands& operands = request.operands;
    const auto stride = [&](std::size_t axis) { return is_empty_ ? 0 : out.strides()[axis]; };
    std::size_t next = 0;  // among the output's axes
    level_loops_.clear();
    for (; next < levels.shape().size(); ++next)
      level_loops_.push_merging(
          {levels.shape()[next], {levels.size() > 0 ? levels.strides()[next] : 0, stride(next)}});
    work_.level_count = levels.size();

    std::array<std::array<std::int64_t, 2>, kMaxRank> strides = {};
    std::array<std::size_t, kMaxRank> grouped;
    std::size_t grouped_count = 0;
    work_.group_stride = 0;
    for (std::size_t axis = 0; axis < operands.rank; ++axis) {
      if (!operands.reduces(axis) || keepdims) strides[axis][0] = stride(next++);
      if (!operands.reduces(axis) || !work_.grouped) continue;
      if (grouped_count == 0) work_.group_stride = stride(next++);
      grouped[grouped_count] = request.listed_axis(axes, grouped_count);
      ++grouped_count;
    }
    work_.nest.plan(operands, {true, work_.masked, work_.weighted}, strides,
                    {grouped.data(), grouped_count});
  }

  [[nodiscard]] std::int64_t levels_bytes() const {
    return round_up(16 * work_.level_count, kCacheLine);
  }
  [[nodiscard]] std::int64_t groups_bytes() const {
    return work_.grouped ? groups_.workspace_bytes() : 0;
  }

  // Also lists where each level's results start.
  Status read_levels(const std::byte* given, std::span<double> levels,
                     std::int64_t* offsets) const {
    if (levels.empty()) return {};
    const runtime::DefaultFloatMode mode;
    plan::Cursor cursor(level_loops_, 0);
    for (std::size_t i = 0; i < levels.size(); ++i, cursor.advance()) offsets[i] = cursor.offset(0);
    exec::Transfer(*work_.isa, stored_levels_, DType::kFloat64)
        .read(given, exec::one_row({work_.level_count, 0, offsets}),
              reinterpret_cast<std::byte*>(levels.data()));
    const int most = percent_ ? 100 : 1;
    for (double& level : levels) {
      if (!(level >= 0 && level <= most)) {
        return fail(StatusCode::kInvalidArgument, kQuantileName,
                    "%s must be in the range [0, %d], but one is %s",
                    percent_ ? "Percentiles" : "Quantiles", most, NumberText(level).c_str());
      }
      if (percent_) level = work_.single_precision ? static_cast<float>(level) / 100 : level / 100;
      *offsets++ = cursor.offset(1);
      cursor.advance();
    }
    return {};
  }

  [[nodiscard]] Status status_of(QuantileFault fault) const {
    if (fault == QuantileFault::kNone) return {};
    if (fault == QuantileFault::kEmptyLine) {
      return fail(StatusCode::kEmptySlice, kQuantileName,
                  "a %s has no element, which an integer result cannot show; %s",
                  work_.grouped ? "group" : "slice",
                  work_.grouped ? "give a fill_value" : "pass floats, or a floating output");
    }
    return fail(StatusCode::kInvalidArgument, kQuantileName, "%s",
                fault == QuantileFault::kNoWeight
                    ? "the weights of a slice are all zero, or lie on NaN; leave such elements out "
                      "with where, and it gives NaN"
                    : "weights must be non-negative and finite, and so must their total");
  }

  exec::Quantiles work_;
  ops::ExpectedInputs inputs_;
  ops::Expected levels_;
  ops::Expected out_;
  ops::SortedGroups groups_;
  plan::Nest<2> level_loops_;  // over the levels and the output
  Encoding stored_levels_;
  bool percent_;
  bool is_empty_;
};

Result<Layout> result_of(const Layout& in, const Layout& levels, const Layout* labels,
                         std::int64_t groups, const Axes& axes, const QuantileOptions& options) {
  QuantileRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(in, levels, labels, groups, axes, options));
  return request.result;
}

}  // namespace

Result<Layout> quantile_result(const Layout& in, const Layout& levels, const Axes& axes,
                               const QuantileOptions& options) noexcept {
  return result_of(in, levels, nullptr, 0, axes, options);
}

Result<Layout> group_quantile_result(const Layout& in, const Layout& levels, const Layout& labels,
                                     std::int64_t num_groups, const Axes& axes,
                                     const QuantileOptions& options) noexcept {
  return result_of(in, levels, &labels, num_groups, axes, options);
}

Result<QuantilePlan> plan_quantile(const Layout& in, const Layout& levels, const Layout& out,
                                   const Axes& axes, const QuantileOptions& options) noexcept {
  return ops::make_plan<QuantilePlan, PlannedQuantile>([&](PlannedQuantile& planned) {
    return planned.plan(in, levels, nullptr, 0, out, axes, options);
  });
}

Result<QuantilePlan> plan_group_quantile(const Layout& in, const Layout& levels,
                                         const Layout& labels, const Layout& out,
                                         std::int64_t num_groups, const Axes& axes,
                                         const QuantileOptions& options) noexcept {
  return ops::make_plan<QuantilePlan, PlannedQuantile>([&](PlannedQuantile& planned) {
    return planned.plan(in, levels, &labels, num_groups, out, axes, options);
  });
}

}  // namespace tenfold
