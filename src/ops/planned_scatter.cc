#include "ops/planned_scatter.h"

#include <limits>

#include "cpu/dispatch.h"
#include "ops/indexing.h"
#include "runtime/float_mode.h"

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

DType working_type(ScatterOp op, DType target) {
  if (op == ScatterOp::kAssign) return target;
  if (is_half(target)) return DType::kFloat32;
  // No CPU multiplies single bytes, and the low bits are the same.
  const bool bytes = is_integer(target) && size_of(target) == 1;
  return op == ScatterOp::kProd && bytes ? DType::kUInt16 : target;
}

void set_identity(double identity, exec::Scatter& scatter) {
  const DType dtype = scatter.working;
  if (dtype == DType::kBool) identity = identity > 0 ? 1 : 0;
  const std::array<double, 2> parts = {identity, identity == 0 ? identity : 0};
  const runtime::DefaultFloatMode mode;
  scatter.isa->pack.convert(is_complex(dtype) ? DType::kComplex128 : DType::kFloat64,
                            reinterpret_cast<const std::byte*>(parts.data()), dtype,
                            scatter.identity.data(), 1);
}

plan::Strides broadcast_strides(const Layout& values, std::size_t rank) {
  plan::Strides strides = {};
  const std::size_t skipped = rank - values.shape().size();
  for (std::size_t axis = 0; axis < values.shape().size(); ++axis) {
    if (values.shape()[axis] > 1) strides[skipped + axis] = values.strides()[axis];
  }
  return strides;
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

  const auto [combine, identity] = kWays[static_cast<std::size_t>(op)];
  const bool sparse = request.sparse_shape != nullptr;
  const DType working = scatter.working = working_type(op, dtype);
  if (!scatter.of_values.choose(*scatter.isa, combine, encoding_of(request.values), working)) {
    return fail(StatusCode::kInvalidType, name, "%s values have no order", name_of(dtype));
  }
  scatter.of_tables.choose(*scatter.isa, combine, {working, false}, working);
  scatter.resetter.choose(*scatter.isa, Combine::kAssign, {working, false}, working);
  scatter.target = encoding_of(request.target);
  scatter.include_self = request.options.include_self || op == ScatterOp::kAssign;
  scatter.marks_slots = !scatter.include_self;
  set_identity(request.zeroed ? 0 : identity, scatter);

  // Parts of a floating product could overflow where the whole does not.
  const bool in_order = op == ScatterOp::kAssign || (op == ScatterOp::kProd && !is_exact(dtype));
  const plan::ScatterNeeds needs = {size_of(dtype), size_of(working),
                                    !scatter.target.is_native(working), in_order, sparse};
  const Dims shape = sparse ? *request.sparse_shape : Dims(request.target.shape());
  const plan::Strides strides = broadcast_strides(request.values, request.indexing.rank);
  plan::plan_scatter_nest(request.indexing, {shape, request.target.strides()}, request.indices,
                          strides, needs, scatter.nest);
  if (request.zeroed && scatter.nest.method != plan::ScatterMethod::kInPlace) {
    scatter.include_self = false;
  }

  target.remember(request.target);
  indices.remember(request.indices, request.indexing, shape);
  values.remember(request.values);
  return {};
}

Status PlannedScatter::check(const ScatterArgs& args, std::span<std::byte> workspace,
                             exec::ScatterData& data) const {
  const char* name = names.function;
  TENFOLD_RETURN_IF_ERROR(target.check(name, names.target, args.target));
  TENFOLD_RETURN_IF_ERROR(
      indices.check(name, args.indices, args.target.data, target, names.target));
  TENFOLD_RETURN_IF_ERROR(
      check_input(name, names.values, args.values, values, args.target.data, target, names.target));
  data = {static_cast<std::byte*>(args.target.data),
          static_cast<const std::byte*>(args.indices.data),
          static_cast<const std::byte*>(args.values.data), workspace.data()};
  UsedWorkspace used;
  TENFOLD_RETURN_IF_ERROR(used.check_size(name, workspace, workspace_bytes()));
  TENFOLD_RETURN_IF_ERROR(indices.check_apart(data.indices, used));
  TENFOLD_RETURN_IF_ERROR(used.check_apart(names.values, data.values, values));
  return used.check_apart(names.target, data.target, target);
}

Status PlannedScatter::run(const exec::ScatterData& data, const Executor& executor) const {
  if (exec::run_scatter(scatter, data, executor)) return {};
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(names.function, executor));
  return refuse(data);
}

Status PlannedScatter::refuse(const exec::ScatterData& data) const {
  return indices.refuse(names.function, *scatter.isa, scatter.indices, data.indices);
}

}  // namespace tenfold::ops
