#include "tenfold/top_k.h"

#include <cinttypes>
#include <limits>
#include <numeric>

#include "engine/dispatch.h"
#include "lines/select/top_k/run.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

constexpr const char* kTopKName = "top_k";
constexpr std::int64_t kLongestForInt32 = std::numeric_limits<std::int32_t>::max();

struct TopKRequest {
  Status parse(const Layout& in, std::int64_t k, std::optional<std::int64_t> given,
               const TopKOptions& options) {
    const char* name = kTopKName;
    const Axes axes = given ? Axes{*given} : Axes::all();
    TENFOLD_RETURN_IF_ERROR(of_lines.parse(name, in, axes, {.where = options.where}));
    if (is_complex(in.dtype())) {
      return fail(StatusCode::kInvalidType, name, "the elements must be real numbers, not %s",
                  name_of(in.dtype()));
    }
    if (options.dates && in.dtype() != DType::kInt64)
      return fail(StatusCode::kInvalidArgument, name, "%s", "dates must be int64");
    if (options.invert_where && options.where == nullptr)
      return fail(StatusCode::kInvalidArgument, name, "%s", "invert_where needs where");
    if (k < 0 || k > of_lines.reduced) {
      return fail(StatusCode::kInvalidArgument, name,
                  "k is %" PRId64 ", but must be from 0 to %" PRId64 ", the %s", k,
                  of_lines.reduced, given ? "length of the axis" : "number of elements");
    }
    axis = given ? of_lines.listed_axis(axes, 0) : 0;
    std::array<std::int64_t, kMaxRank> shape;
    std::ranges::copy(in.shape(), shape.begin());
    shape[axis] = k;
    result = Layout(in.dtype(), {shape.data(), given ? in.shape().size() : 1});
    return {};
  }

  ops::ReduceRequest of_lines;
  std::size_t axis = 0;  // in the result
  Layout result;
};

class PlannedTopK {
 public:
  Status plan(const Layout& in, const Layout& values, const Layout& indices, std::int64_t k,
              std::optional<std::int64_t> axis, const TopKOptions& options) {
    const char* name = kTopKName;
    TopKRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(in, k, axis, options));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(name, values, request.result.shape(), "values"));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(name, indices, request.result.shape(), "indices"));
    if (values.dtype() != in.dtype()) {
      return fail(StatusCode::kInvalidType, name, "values must be %s, as the input is, not %s",
                  name_of(in.dtype()), name_of(values.dtype()));
    }
    const bool is_long = request.of_lines.reduced > kLongestForInt32 - kCacheLine;
    if (indices.dtype() != DType::kInt64 && (indices.dtype() != DType::kInt32 || is_long)) {
      return fail(StatusCode::kInvalidType, name,
                  "indices must be int64, or int32 if that holds them all, not %s",
                  name_of(indices.dtype()));
    }
    work_.isa = cpu::active_kernels();
    if (work_.isa == nullptr) return cpu::dispatch_error();
    inputs_.remember(in, {.where = options.where});
    outs_[0].remember(values);
    outs_[1].remember(indices);
    is_empty_ = values.size() == 0;
    if (is_empty_) return {};

    work_.masked = options.where != nullptr;
    work_.inverts_mask = options.invert_where;
    work_.keys.choose(*work_.isa, in.dtype(), is_long ? 8 : 4, options.dates);
    work_.keys.order.ties_zeros = !is_exact(in.dtype());
    work_.keys.order.descends = !options.smallest;
    work_.keys.order.lowers = options.dates && options.smallest;
    work_.keys.order.nan_leads =
        options.nan_is_greatest && !options.smallest && !is_exact(in.dtype());
    work_.k = k;
    work_.sorted = options.sorted;
    work_.outs = {encoding_of(values), encoding_of(indices)};
    work_.strides = {values.strides()[request.axis], indices.strides()[request.axis]};

    std::array<std::array<std::int64_t, 2>, kMaxRank> strides = {};
    for (std::size_t i = 0; i < values.shape().size(); ++i)
      strides[i] = {values.strides()[i], indices.strides()[i]};
    std::array<std::size_t, kMaxRank> member_axes;
    std::iota(member_axes.begin(), member_axes.end(), request.axis);
    work_.nest.plan(request.of_lines.operands, {true, work_.masked, false}, strides,
                    {member_axes.data(), axis ? 1 : in.shape().size()});
    work_.schedule();
    return {};
  }

  [[nodiscard]] std::int64_t workspace_bytes() const {
    return is_empty_ ? 0 : work_.workspace_bytes();
  }

  [[nodiscard]] Explanation explain() const {
    if (is_empty_) return {};
    return {.strategy = work_.in_lanes ? strategy::kBestInLanes : strategy::kCandidates,
            .packs = true,
            .parts = work_.part_cut.count,
            .tasks = work_.line_cut.count * work_.part_cut.count,
            .parallel = work_.parallel};
  }

  [[nodiscard]] Status run(const TopKArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(kTopKName, workspace, workspace_bytes());
    const std::array outs = {check.output("values", outs_[0], args.values),
                             check.output("indices", outs_[1], args.indices)};
    const auto data = inputs_.show(check, args.in, args.where, {}, {});
    if (!check.passed()) return check.error();
    if (!is_empty_) exec::run_top_k({work_, data, outs, executor}, workspace.data());
    return ops::unless_cancelled(kTopKName, executor);
  }

 private:
  exec::TopK work_;
  ops::ExpectedInputs inputs_;
  std::array<ops::Expected, 2> outs_;
  bool is_empty_;
};

}  // namespace

Result<Layout> top_k_result(const Layout& in, std::int64_t k, std::optional<std::int64_t> axis,
                            const TopKOptions& options) noexcept {
  TopKRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(in, k, axis, options));
  return request.result;
}

Result<TopKPlan> plan_top_k(const Layout& in, const Layout& values, const Layout& indices,
                            std::int64_t k, std::optional<std::int64_t> axis,
                            const TopKOptions& options) noexcept {
  return ops::make_plan<TopKPlan, PlannedTopK>(
      [&](PlannedTopK& planned) { return planned.plan(in, values, indices, k, axis, options); });
}

}  // namespace tenfold
