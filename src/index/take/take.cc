#include "tenfold/take.h"

#include <cinttypes>

#include "core/dtypes.h"
#include "engine/dispatch.h"
#include "index/request.h"
#include "index/run_along.h"
#include "index/take/request.h"

namespace tenfold {
namespace {

using ops::Gather;
using ops::PlannedTake;

const char* function_of(Gather gather) {
  if (gather.form == Gather::kAlongAxis) return "take_along_axis";
  return gather.form == Gather::kTake ? "take" : "gather_nd";
}

Status parse(Gather gather, const Layout& in, const Layout& indices, plan::Indexing& indexing) {
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(function_of(gather), "the input", in));
  return ops::parse_indexing(function_of(gather), gather, in.shape(), indices, indexing);
}

Status set_fill(const char* name, const Layout& in, const TakeOptions& options, exec::Take& take) {
  take.fill = {};
  if (!options.fill_value) return {};
  if (options.mode != IndexMode::kFill) {
    return fail(StatusCode::kInvalidArgument, name, "fill_value applies only to the mode 'fill'");
  }
  if (in.dtype() == DType::kOpaque) {
    return fail(StatusCode::kInvalidType, name,
                "opaque elements take fill_element, not fill_value");
  }
  TENFOLD_RETURN_IF_ERROR(ops::convert_scalar(name, "fill_value", *take.isa, *options.fill_value,
                                              in.dtype(), take.fill.data()));
  if (in.byte_order() == ByteOrder::kSwapped)
    take.isa->pack.swap_bytes(in.dtype(), take.fill.data(), 1);
  return {};
}

Result<Layout> result_of(Gather gather, const Layout& in, const Layout& indices) {
  plan::Indexing indexing;
  TENFOLD_RETURN_IF_ERROR(parse(gather, in, indices, indexing));
  const Layout result = dense_like(in, indexing.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(function_of(gather), "the result", result));
  return result;
}

Result<TakePlan> plan_of(Gather gather, const Layout& in, const Layout& indices, const Layout& out,
                         const TakeOptions& options) {
  return ops::make_plan<TakePlan, PlannedTake>([&](PlannedTake& planned) -> Status {
    const char* name = planned.name = function_of(gather);
    plan::Indexing indexing;
    TENFOLD_RETURN_IF_ERROR(parse(gather, in, indices, indexing));
    TENFOLD_RETURN_IF_ERROR(ops::parse_index_kind(name, indices, options.mode,
                                                  options.float_indices, planned.take.indices));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(name, out, indexing.shape()));
    if (out.dtype() != in.dtype() || out.element_bytes() != in.element_bytes() ||
        out.byte_order() != in.byte_order()) {
      return fail(
          StatusCode::kInvalidType, name,
          "the output (%s) must have the type, element size and byte order of the input (%s)",
          name_of(out.dtype()), name_of(in.dtype()));
    }
    if (gather.form == Gather::kTake && in.size() == 0 && out.size() > 0 &&
        options.mode != IndexMode::kFill) {
      return fail(StatusCode::kIndexOutOfRange, name, "cannot take from an empty axis of shape %s",
                  TupleText(in.shape()).c_str());
    }

    exec::Take& take = planned.take;
    take.isa = cpu::active_kernels();
    if (take.isa == nullptr) return cpu::dispatch_error();
    take.element_bytes = in.element_bytes();
    TENFOLD_RETURN_IF_ERROR(set_fill(name, in, options, take));
    plan::plan_take_nest(indexing, in, indices, out, take.nest);
    // A single tile of indices must be resolved first, as nothing else checks it.
    take.copies_along = take.nest.tasks > 0 && take.nest.index_cut.count > 1 && in.size() > 0 &&
                        take.nest.outer.rank() == 0 && take.nest.rows.extent == 1 &&
                        exec::can_copy_along(take.nest.map, take.indices, take.nest.chunk);
    // A single task checks its own indices before it writes.
    take.checks_first =
        !options.disposable_out && take.nest.tasks > 0 && take.nest.index_cut.count > 1;

    planned.in.remember(in);
    planned.indices.remember(indices, indexing, in.shape());
    planned.out.remember(out);
    return {};
  });
}

}  // namespace

Result<Layout> take_result(const Layout& in, const Layout& indices,
                           std::optional<std::int64_t> axis) noexcept {
  return result_of({Gather::kTake, axis}, in, indices);
}

Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                           std::optional<std::int64_t> axis, const TakeOptions& options) noexcept {
  return plan_of({Gather::kTake, axis}, in, indices, out, options);
}

Result<Layout> take_along_axis_result(const Layout& in, const Layout& indices,
                                      std::optional<std::int64_t> axis) noexcept {
  return result_of({Gather::kAlongAxis, axis}, in, indices);
}

Result<TakePlan> plan_take_along_axis(const Layout& in, const Layout& indices, const Layout& out,
                                      std::optional<std::int64_t> axis,
                                      const TakeOptions& options) noexcept {
  return plan_of({Gather::kAlongAxis, axis}, in, indices, out, options);
}

Result<Layout> gather_nd_result(const Layout& in, const Layout& indices,
                                std::int64_t batch_dims) noexcept {
  return result_of({Gather::kCoordinates, batch_dims}, in, indices);
}

Result<TakePlan> plan_gather_nd(const Layout& in, const Layout& indices, const Layout& out,
                                std::int64_t batch_dims, const TakeOptions& options) noexcept {
  return plan_of({Gather::kCoordinates, batch_dims}, in, indices, out, options);
}

Explanation PlannedTake::explain() const {
  const plan::TakeNest& nest = take.nest;
  if (nest.tasks == 0) return {};
  const Strategy in_order =
      nest.chunk > take.element_bytes ? strategy::kGatherSlices : strategy::kGatherElements;
  return {.strategy = nest.index_by_index ? strategy::kGatherByIndex : in_order,
          .tasks = nest.tasks,
          .parallel = nest.parallel};
}

Status PlannedTake::run(const TakeArgs& args, std::span<std::byte> workspace,
                        const Executor& executor) const {
  OperandCheck check(name, workspace, 0);
  std::byte* const into = check.output("the output", out, args.out);
  const exec::TakeData data = {check.input("the input", in, args.in),
                               indices.show(check, args.indices), into,
                               args.fill_element.empty() ? nullptr : args.fill_element.data()};
  if (!check.passed()) return check.error();
  if (const auto given = std::ssize(args.fill_element); given != 0) {
    if (take.indices.mode != IndexMode::kFill) {
      return fail(StatusCode::kInvalidArgument, name,
                  "a fill value applies only to the mode 'fill'");
    }
    if (given != take.element_bytes) {
      return fail(StatusCode::kInvalidArgument, name,
                  "fill_element has %td bytes, but an element has %" PRId64, given,
                  take.element_bytes);
    }
  }
  if (exec::run_take(take, data, executor)) return {};
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(name, executor));
  return indices.refuse(name, *take.isa, take.indices, data.indices);
}

}  // namespace tenfold
