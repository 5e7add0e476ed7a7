#include "tenfold/take_gradient.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "index/request.h"
#include "index/scatter/request.h"

namespace tenfold {
namespace {

constexpr const char* kName = "take_gradient";
constexpr ops::ScatterNames kNames = {kName, "the output", "grad", "grad"};
constexpr const char* kRowsRole = "the output of rows";

struct PlannedDense : ops::PlannedScatter {
  Status run(const TakeGradientArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const {
    ops::OperandCheck check(kName, workspace, workspace_bytes());
    exec::ScatterData data = show(check, {args.out, args.indices, args.grad}, workspace);
    if (!check.passed()) return check.error();
    if (!accumulate) data.to_clear = &elements;
    return run_checked(data, executor);
  }

  bool accumulate;
  plan::Nest<1> elements;  // of the output
};

struct PlannedSparse : ops::PlannedScatter {
  Result<std::int64_t> run(const SparseTakeGradientArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(kName, workspace, workspace_bytes());
    exec::SlotList list = {check.output(kRowsRole, rows, args.rows), row_stride, row_encoding};
    exec::ScatterData data = show(check, {args.values, args.indices, args.grad}, workspace);
    if (!check.passed()) return check.error();
    data.list = &list;
    if (target.footprint().empty()) data.target = nullptr;
    TENFOLD_RETURN_IF_ERROR(run_checked(data, executor));
    return list.count;
  }

  ops::Expected rows;
  std::int64_t row_stride;
  Encoding row_encoding;
};

// The table that `grad` was taken from.
class Request {
 public:
  Status parse(const Layout& grad, const Layout& indices, std::int64_t size, std::int64_t given) {
    TENFOLD_RETURN_IF_ERROR(find_axis(grad, indices, given));
    if (size < 0) {
      return fail(StatusCode::kInvalidArgument, kName, "size is %" PRId64 ", which is negative",
                  size);
    }
    const std::size_t after = axis + indices.shape().size();
    if (!std::ranges::equal(grad.shape().subspan(axis, indices.shape().size()), indices.shape())) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "grad of shape %s does not have the indices' shape %s at axis %zu",
                  TupleText(grad.shape()).c_str(), TupleText(indices.shape()).c_str(), axis);
    }
    std::ranges::copy(grad.shape().first(axis), shape_.begin());
    std::ranges::copy(grad.shape().subspan(after), shape_.begin() + axis + 1);
    resize(size);
    return ops::parse_indexing(kName, {ops::Gather::kTake, given}, shape(), indices, indexing);
  }

  Status find_axis(const Layout& grad, const Layout& indices, std::int64_t given) {
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, kNames.values, grad));
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the index array", indices));
    const int rank = grad.rank() - indices.rank() + 1;
    if (rank < 1 || rank > kMaxRank) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "no table gives a grad of shape %s with indices of shape %s",
                  TupleText(grad.shape()).c_str(), TupleText(indices.shape()).c_str());
    }
    TENFOLD_RETURN_IF_ERROR(ops::check_axis(kName, given, rank));
    rank_ = static_cast<std::size_t>(rank);
    axis = static_cast<std::size_t>(given < 0 ? given + rank : given);
    return {};
  }

  void resize(std::int64_t size) { shape_[axis] = size; }
  [[nodiscard]] Dims shape() const { return {shape_.data(), rank_}; }

  std::size_t axis = 0;
  plan::Indexing indexing;

 private:
  std::array<std::int64_t, kMaxRank> shape_;
  std::size_t rank_ = 0;
};

ScatterOptions options_of(const TakeGradientOptions& options) {
  return {.mode = options.mode, .float_indices = options.float_indices};
}

Status check_rows(const Layout& rows, std::int64_t capacity, std::int64_t size) {
  TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, rows, Dims{capacity}, kRowsRole));
  if (rows.dtype() != DType::kInt32 && rows.dtype() != DType::kInt64) {
    return fail(StatusCode::kInvalidType, kName, "rows are int32 or int64, not %s",
                name_of(rows.dtype()));
  }
  if (rows.dtype() == DType::kInt32 && size - 1 > std::numeric_limits<std::int32_t>::max()) {
    return fail(StatusCode::kOverflow, kName, "int32 cannot number %" PRId64 " rows", size);
  }
  return {};
}

}  // namespace

Result<Layout> take_gradient_result(const Layout& grad, const Layout& indices, std::int64_t size,
                                    std::int64_t axis) noexcept {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(grad, indices, size, axis));
  const Layout result(grad.dtype(), request.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result));
  return result;
}

Result<TakeGradientPlan> plan_take_gradient(const Layout& grad, const Layout& indices,
                                            const Layout& out, std::int64_t axis,
                                            const TakeGradientOptions& options) noexcept {
  return ops::make_plan<TakeGradientPlan, PlannedDense>([&](PlannedDense& planned) {
    Request request;
    TENFOLD_RETURN_IF_ERROR(request.find_axis(grad, indices, axis));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, kNames.target, out));
    const std::int64_t size = request.axis < out.shape().size() ? out.shape()[request.axis] : 0;
    TENFOLD_RETURN_IF_ERROR(request.parse(grad, indices, size, axis));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out, request.shape()));
    planned.accumulate = options.accumulate;
    plan::walk_row_major(out, planned.elements);
    planned.elements.follow_memory_of(0);
    planned.names = kNames;
    return planned.plan({ScatterOp::kSum, options_of(options), request.indexing, out, indices, grad,
                         !options.accumulate});
  });
}

Result<SparseLayouts> sparse_take_gradient_result(const Layout& grad, const Layout& indices,
                                                  std::int64_t size, std::int64_t axis) noexcept {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(grad, indices, size, axis));
  const std::int64_t capacity = std::min(size, indices.size());
  request.resize(capacity);
  const SparseLayouts result = {Layout(DType::kInt64, {capacity}),
                                Layout(grad.dtype(), request.shape())};
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result.rows));
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result.values));
  return result;
}

Result<SparseTakeGradientPlan> plan_sparse_take_gradient(
    const Layout& grad, const Layout& indices, const SparseLayouts& out, std::int64_t size,
    std::int64_t axis, const TakeGradientOptions& options) noexcept {
  return ops::make_plan<SparseTakeGradientPlan, PlannedSparse>([&](PlannedSparse& planned) {
    Request request;
    TENFOLD_RETURN_IF_ERROR(request.parse(grad, indices, size, axis));
    if (options.accumulate) {
      return fail(StatusCode::kInvalidArgument, kName, "a sparse gradient cannot accumulate");
    }
    request.resize(std::min(size, indices.size()));
    TENFOLD_RETURN_IF_ERROR(check_rows(out.rows, request.shape()[request.axis], size));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, kNames.target, out.values));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out.values, request.shape()));
    request.resize(size);
    planned.rows.remember(out.rows);
    planned.row_stride = out.rows.strides()[0];
    planned.row_encoding = encoding_of(out.rows);

    // Rows are listed even if they have no elements, so those are planned as if they had one.
    plan::Indexing& indexing = request.indexing;
    for (std::size_t i = 0; i < indexing.rank; ++i) {
      if (grad.size() == 0 && indexing.sources[i].table != plan::Indexing::kNone)
        indexing.extents[i] = 1;
    }
    std::array<std::int64_t, kMaxRank> extents;
    for (std::size_t i = 0; i < request.shape().size(); ++i) {
      extents[i] = grad.size() == 0 && i != request.axis ? 1 : request.shape()[i];
    }
    const Dims shape(extents.data(), request.shape().size());
    planned.names = kNames;
    return planned.plan(
        {ScatterOp::kSum, options_of(options), indexing, out.values, indices, grad, true, &shape});
  });
}

}  // namespace tenfold
