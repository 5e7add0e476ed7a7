#include "index/scatter/request.h"

#include <limits>

#include "engine/dispatch.h"
#include "index/request.h"

namespace tenfold::ops {
namespace {

using cpu::Combine;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Way {
  Combine combine;
  double identity;
};

// In the order of ScatterOp. Only -0 leaves every sum as it is.
constexpr std::array<Way, 5> kWays = {{{Combine::kSum, -0.0},
                                       {Combine::kProd, 1},
                                       {Combine::kMin, kInfinity},
                                       {Combine::kMax, -kInfinity},
                                       {Combine::kAssign, 0}}};

DType working_type(ScatterOp op, DType target, DType values) {
  if (op == ScatterOp::kAssign) return target;
  if (op == ScatterOp::kSum && !is_exact(target)) return widest_of(target);
  // An extreme that float32 cannot hold would else be rounded twice.
  const bool is_wide =
      op != ScatterOp::kProd && promote(values, DType::kFloat32) != DType::kFloat32;
  if (is_half(target)) return is_wide ? DType::kFloat64 : DType::kFloat32;
  // No CPU multiplies single bytes, and the low bits are the same.
  const bool bytes = is_integer(target) && size_of(target) == 1;
  return op == ScatterOp::kProd && bytes ? DType::kUInt16 : target;
}

plan::Regrouping regrouping_of(ScatterOp op, DType target) {
  using enum plan::Regrouping;
  if (op == ScatterOp::kAssign) return kNever;
  if (is_exact(target) || op == ScatterOp::kMin || op == ScatterOp::kMax) return kFreely;
  return op == ScatterOp::kSum ? kByParts : kNever;
}

void choose_sum_kernels(exec::Scatter& scatter) {
  const auto find = [&](DType dtype) { return scatter.isa->index.scatter_sum(real_of(dtype)); };
  const auto [dtype, swapped] = scatter.values;
  const auto [extent, stride] = scatter.nest.columns;
  scatter.of_target_sums = find(scatter.target.dtype);
  if (!swapped && is_complex(dtype) == is_complex(scatter.working) &&
      (extent == 1 || stride[plan::kDenseSide] == size_of(dtype))) {
    scatter.of_value_sums = find(dtype);
  }
}

}  // namespace

Status PlannedScatter::plan(const ScatterRequest& request) {
  const char* name = names.function;
  const ScatterOp op = request.op;
  if (op > ScatterOp::kAssign) {
    return fail(StatusCode::kInvalidArgument, name, "%d is not an operation", static_cast<int>(op));
  }
  TENFOLD_RETURN_IF_ERROR(parse_index_kind(name, request.indices, request.options.mode,
                                           request.options.float_indices, scatter.indices));
  TENFOLD_RETURN_IF_ERROR(check_count(name, "what the indices select", request.indexing.shape()));
  const DType dtype = request.target.dtype();
  TENFOLD_RETURN_IF_ERROR(
      check_cast(name, names.values_alone, request.values.dtype(), names.target, dtype));
  scatter.isa = cpu::active_kernels();
  if (scatter.isa == nullptr) return cpu::dispatch_error();

  if (is_complex(dtype) && (op == ScatterOp::kMin || op == ScatterOp::kMax))
    return fail(StatusCode::kInvalidType, name, "%s values have no order", name_of(dtype));

  scatter.target = encoding_of(request.target);
  scatter.values = encoding_of(request.values);
  scatter.working = working_type(op, dtype, request.values.dtype());
  scatter.multiplies_floats = op == ScatterOp::kProd && !is_exact(dtype);
  const plan::Regrouping regrouping = regrouping_of(op, dtype);
  const bool sums_floats = regrouping == plan::Regrouping::kByParts;
  const bool sparse = request.sparse_shape != nullptr;
  // The sum of two float32 is the same whether or not it passes through float64.
  const bool singles_direct =
      sums_floats && scatter.target.is_native(scatter.values.dtype) && !is_half(dtype) && !sparse;
  const bool sums_float32 =
      sums_floats && real_of(dtype) == DType::kFloat32 && !scatter.target.swapped;
  const plan::ScatterNeeds needs = {.target_bytes = size_of(dtype),
                                    .working_bytes = size_of(scatter.working),
                                    .task_bytes = sizeof(exec::ScatterBuffers),
                                    .regrouping = regrouping,
                                    .staged = !scatter.target.is_native(scatter.working),
                                    .singles_direct = singles_direct,
                                    .may_batch = sums_float32,
                                    .may_start_again = scatter.multiplies_floats,
                                    .sorted = sparse};
  const Dims shape = sparse ? *request.sparse_shape : Dims(request.target.shape());
  plan::Strides strides = {};
  for (std::size_t axis = 0; axis < request.indexing.rank; ++axis)
    strides[axis] = broadcast_stride(request.values, axis, request.indexing.rank);
  plan::plan_scatter_nest(request.indexing, {shape, request.target.strides()}, request.indices,
                          strides, needs, scatter.nest);

  const bool in_place = scatter.nest.method == plan::ScatterMethod::kInPlace;
  const DType working = scatter.working = in_place ? dtype : scatter.working;
  const auto [combine, identity] = kWays[static_cast<std::size_t>(op)];
  scatter.of_values.choose(*scatter.isa, combine, scatter.values, working);
  scatter.of_tables.choose(*scatter.isa, combine, {working, false}, working);
  scatter.resetter.choose(*scatter.isa, Combine::kAssign, {working, false}, working);
  scatter.of_target_sums = scatter.of_value_sums = nullptr;
  if (sums_floats && scatter.nest.method != plan::ScatterMethod::kNothing)
    choose_sum_kernels(scatter);
  scatter.marks_slots = !request.options.include_self && op != ScatterOp::kAssign;
  if (scatter.nest.sifts)
    scatter.of_singles.choose(*scatter.isa, scatter.marks_slots ? Combine::kAssign : combine,
                              scatter.values, dtype);
  scatter.include_self = !scatter.marks_slots && (in_place || !request.zeroed);
  scatter.identity = exec::identity_in(*scatter.isa, request.zeroed ? 0 : identity, working);
  scatter.route = choose_route(scatter);

  workspace_needed = scatter.nest.workspace_bytes();
  target.remember(request.target);
  indices.remember(request.indices, request.indexing, shape);
  values.remember(request.values);
  return {};
}

Explanation PlannedScatter::explain() const {
  using enum plan::ScatterMethod;
  const plan::ScatterNest& nest = scatter.nest;
  if (nest.method == kNothing) return {};
  const auto chosen = [&] {
    switch (nest.method) {
      case kInPlace: return strategy::kScatterInPlace;
      case kTables: return strategy::kScatterTables;
      case kLines: return strategy::kScatterLines;
      case kBatches:
        return nest.batches.in_buckets ? strategy::kScatterBuckets : strategy::kScatterBatches;
      default: return nest.sifts ? strategy::kScatterSift : strategy::kScatterSort;
    }
  };
  return {
      .strategy = chosen(),
      .packs = scatter.of_values.packs(nest.columns.extent, nest.columns.stride[plan::kDenseSide]),
      .parts = nest.parts.count,
      .tasks = nest.tasks(),
      .parallel = nest.parallel};
}

exec::ScatterData PlannedScatter::show(OperandCheck& check, const ScatterArgs& args,
                                       std::span<std::byte> workspace) const {
  return {check.output(names.target, target, args.target), indices.show(check, args.indices),
          check.input(names.values, values, args.values), workspace.data()};
}

Status PlannedScatter::run_checked(const exec::ScatterData& data, const Executor& executor) const {
  if (exec::run_scatter(scatter, data, executor)) return {};
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(names.function, executor));
  return indices.refuse(names.function, *scatter.isa, scatter.indices, data.indices);
}

}  // namespace tenfold::ops
