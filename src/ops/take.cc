#include "tenfold/take.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "core/dtypes.h"
#include "cpu/dispatch.h"
#include "exec/take.h"
#include "ops/checks.h"

namespace tenfold {
namespace {

constexpr const char* kName = "take";

struct PlannedTake {
  ops::Expected in;
  ops::Expected indices;
  ops::Expected out;
  // For error messages.
  std::optional<std::size_t> axis;
  std::size_t index_rank;
  std::array<std::int64_t, kMaxRank> index_shape;
  exec::Take take;
};

// A call's arguments, checked as far as they can be without the output.
class Request {
 public:
  Status parse(const Layout& in, const Layout& indices, std::optional<std::int64_t> given) {
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the input", in));
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the index array", indices));
    if (!is_integer(indices.dtype())) {
      return fail(StatusCode::kInvalidType, kName, "indices must be integers, not %s",
                  name_of(indices.dtype()));
    }
    if (!given) {
      append(indices.shape());
      return {};
    }
    TENFOLD_RETURN_IF_ERROR(ops::check_axis(kName, *given, in.rank()));
    if (const int rank = in.rank() - 1 + indices.rank(); rank > kMaxRank) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "the result would have %d axes, more than %d", rank, kMaxRank);
    }
    axis = static_cast<std::size_t>(*given < 0 ? *given + in.rank() : *given);
    append(in.shape().first(*axis));
    append(indices.shape());
    append(in.shape().subspan(*axis + 1));
    return {};
  }

  [[nodiscard]] Dims shape() const { return {shape_.data(), rank_}; }

  std::optional<std::size_t> axis;

 private:
  void append(std::span<const std::int64_t> extents) {
    for (const std::int64_t extent : extents) shape_[rank_++] = extent;
  }

  std::array<std::int64_t, kMaxRank> shape_;
  std::size_t rank_ = 0;
};

Status set_fill(const Layout& in, const TakeOptions& options, exec::Take& take) {
  take.fill = {};
  if (!options.fill_value) return {};
  if (options.mode != IndexMode::kFill) {
    return fail(StatusCode::kInvalidArgument, kName, "fill_value applies only to the mode 'fill'");
  }
  if (in.dtype() == DType::kOpaque) {
    return fail(StatusCode::kInvalidType, kName,
                "opaque elements take fill_element, not fill_value");
  }
  TENFOLD_RETURN_IF_ERROR(ops::convert_scalar(kName, "fill_value", *take.isa, *options.fill_value,
                                              in.dtype(), take.fill.data()));
  if (in.byte_order() == ByteOrder::kSwapped)
    take.isa->pack.swap_bytes(in.dtype(), take.fill.data(), 1);
  return {};
}

Status fill_plan(const Layout& in, const Layout& indices, const Layout& out,
                 std::optional<std::int64_t> axis, const TakeOptions& options,
                 PlannedTake& planned) {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(in, indices, axis));
  if (options.mode > IndexMode::kFill) {
    return fail(StatusCode::kInvalidArgument, kName, "%d is not a mode",
                static_cast<int>(options.mode));
  }
  TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out, request.shape()));
  if (out.dtype() != in.dtype() || out.element_bytes() != in.element_bytes() ||
      out.byte_order() != in.byte_order()) {
    return fail(StatusCode::kInvalidType, kName,
                "the output (%s) must have the type, element size and byte order of the input (%s)",
                name_of(out.dtype()), name_of(in.dtype()));
  }
  if (in.size() == 0 && out.size() > 0 && options.mode != IndexMode::kFill) {
    return fail(StatusCode::kIndexOutOfRange, kName, "cannot take from an empty axis of shape %s",
                TupleText(in.shape()).c_str());
  }

  exec::Take& take = planned.take;
  take.isa = cpu::active_kernels();
  if (take.isa == nullptr) return cpu::dispatch_error();
  take.indices = encoding_of(indices);
  take.mode = options.mode;
  take.element_bytes = in.element_bytes();
  TENFOLD_RETURN_IF_ERROR(set_fill(in, options, take));
  plan::plan_take_nest(in, indices, out, request.axis, take.nest);

  planned.in.remember(in);
  planned.indices.remember(indices);
  planned.out.remember(out);
  planned.axis = request.axis;
  planned.index_rank = indices.shape().size();
  std::ranges::copy(indices.shape(), planned.index_shape.begin());
  return {};
}

Status describe(const PlannedTake& planned, exec::BadIndex bad) {
  std::array<std::int64_t, kMaxRank> position;
  for (std::size_t axis = planned.index_rank; axis-- > 0;) {
    position[axis] = bad.position % planned.index_shape[axis];
    bad.position /= planned.index_shape[axis];
  }
  std::array<char, 24> value;
  std::array<char, 24> axis = {"the flattened array"};
  std::array<char, 24> flat;
  if (planned.take.indices.dtype == DType::kUInt64) {
    std::snprintf(value.data(), value.size(), "%" PRIu64, static_cast<std::uint64_t>(bad.value));
  } else {
    std::snprintf(value.data(), value.size(), "%" PRId64, bad.value);
  }
  if (planned.axis)
    std::snprintf(axis.data(), axis.size(), "axis %d", static_cast<int>(*planned.axis));
  std::snprintf(flat.data(), flat.size(), "%" PRId64, planned.index_rank == 1 ? position[0] : 0);
  return fail(StatusCode::kIndexOutOfRange, kName,
              "index %s at position %s is out of bounds for %s with size %" PRId64, value.data(),
              planned.index_rank <= 1 ? flat.data()
                                      : TupleText({position.data(), planned.index_rank}).c_str(),
              axis.data(), planned.take.nest.length);
}

}  // namespace

Result<Layout> take_result(const Layout& in, const Layout& indices,
                           std::optional<std::int64_t> axis) noexcept {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(in, indices, axis));
  const Layout result = dense_like(in, request.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result));
  return result;
}

Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                           std::optional<std::int64_t> axis, const TakeOptions& options) noexcept {
  return ops::make_plan<TakePlan, PlannedTake>(
      [&](PlannedTake& planned) { return fill_plan(in, indices, out, axis, options, planned); });
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): plans share one interface
std::size_t TakePlan::workspace_bytes() const noexcept { return 0; }

Status TakePlan::run(const TakeArgs& args, std::span<std::byte> /*workspace*/,
                     const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedTake>(*this);
  if (planned == nullptr) return ops::unplanned(kName);
  TENFOLD_RETURN_IF_ERROR(planned->in.check(kName, "the input", args.in));
  TENFOLD_RETURN_IF_ERROR(planned->indices.check(kName, "the index array", args.indices));
  TENFOLD_RETURN_IF_ERROR(planned->out.check(kName, "the output", args.out));
  TENFOLD_RETURN_IF_ERROR(
      ops::check_apart(kName, "the input", args.in.data, planned->in, args.out.data, planned->out));
  TENFOLD_RETURN_IF_ERROR(ops::check_apart(kName, "the index array", args.indices.data,
                                           planned->indices, args.out.data, planned->out));
  if (const auto given = std::ssize(args.fill_element); given != 0) {
    if (planned->take.mode != IndexMode::kFill) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "a fill value applies only to the mode 'fill'");
    }
    if (given != planned->take.element_bytes) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "fill_element has %td bytes, but an element has %" PRId64, given,
                  planned->take.element_bytes);
    }
  }
  const exec::TakeData data = {static_cast<const std::byte*>(args.in.data),
                               static_cast<const std::byte*>(args.indices.data),
                               static_cast<std::byte*>(args.out.data),
                               args.fill_element.empty() ? nullptr : args.fill_element.data()};
  const auto bad = exec::run_take(planned->take, data, executor);
  return bad ? describe(*planned, *bad) : Status();
}

}  // namespace tenfold
