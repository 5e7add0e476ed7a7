#include "tenfold/scatter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

// What tells the scatters apart. scatter_nd ignores the axis.
struct Scatter {
  const char* name;
  decltype(&take_result) gathered;
  decltype(&plan_scatter_reduce) plan;
};

constexpr Scatter kReduce = {"scatter_reduce", take_result, plan_scatter_reduce};
constexpr Scatter kScatterAlongAxis = {"scatter_along_axis", take_along_axis_result,
                                       plan_scatter_along_axis};
constexpr Scatter kScatterNd = {
    "scatter_nd",
    [](const Layout& target, const Layout& indices, std::optional<std::int64_t>) noexcept {
      return gather_nd_result(target, indices, 0);
    },
    [](ScatterOp op, const Layout& target, const Layout& indices, const Layout& values,
       std::optional<std::int64_t>, const ScatterOptions& options) noexcept {
      return plan_scatter_nd(op, target, indices, values, options);
    }};

// In the order of ScatterOp.
constexpr std::array kOps = {"sum", "prod", "min", "max", "assign"};

NumpyArray target_from(const char* name, nb::handle target) {
  return NumpyArray::output(name, target, NumpyArray::Elements::kNumbers, "target");
}

// Python numbers take a type in which they lose nothing that the operation would have kept.
DType type_for_numbers(ScatterOp op, DType target) {
  const bool orders = op == ScatterOp::kMin || op == ScatterOp::kMax;
  switch (target) {
    case DType::kInt8:
    case DType::kInt16:
    case DType::kInt32: return orders ? DType::kInt64 : target;
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kUInt32: return orders ? DType::kUInt64 : target;
    case DType::kFloat16:
    case DType::kBFloat16:
    case DType::kFloat32:
      if (op == ScatterOp::kAssign) return target;
      return orders ? DType::kFloat32 : DType::kFloat64;
    case DType::kComplex64: return op == ScatterOp::kAssign ? target : DType::kComplex128;
    default: return target;
  }
}

// The commonest of those are exact in the target's own type, for which scatters are quickest.
bool is_small_count(nb::handle values) {
  double number = -1;
  const bool is_number = PyLong_CheckExact(values.ptr()) || PyFloat_CheckExact(values.ptr());
  return is_number && nb::try_cast(values, number) && number >= 0 && number < 128 &&
         number == std::floor(number);
}

NumpyArray values_from(const char* name, nb::handle values, ScatterOp op, DType target) {
  if (PyArray_CheckExact(values.ptr())) return NumpyArray::input(name, values);
  PyArray_Descr* descr = descr_of(is_small_count(values) ? target : type_for_numbers(op, target));
  return NumpyArray::input(
      name, call_helper("as_values", name, values, nb::handle(reinterpret_cast<PyObject*>(descr))));
}

nb::object scatter(const Scatter& form, const NumpyArray& target, nb::handle given_indices,
                   nb::handle given_values, nb::handle given_op, std::optional<std::int64_t> axis,
                   nb::handle mode, nb::handle include_self, nb::handle threads) {
  const char* name = form.name;
  const auto op = static_cast<ScatterOp>(choice_from(name, "op", given_op, kOps));
  NumpyArray indices = NumpyArray::indices(name, given_indices);
  NumpyArray values = values_from(name, given_values, op, target.layout().dtype());
  const ScatterOptions options = {.mode = index_mode_from(name, mode),
                                  .include_self = flag_from(include_self)};
  const Threads executor = executor_from(name, threads);

  // The values broadcast, so only the gather's shape tells how much work there is.
  const Result<Layout> gathered = form.gathered(target.layout(), indices.layout(), axis);
  const std::int64_t traffic =
      gathered ? std::max(gathered->size() * gathered->element_bytes(), bytes_of(indices))
               : kBytesWorthReleasing;
  const auto args_of = [](const OperandData& data, void* into) {
    return ScatterArgs{into, data[0], data[1]};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(
        name, form.plan(op, into.layout(), indices.layout(), values.layout(), axis, options),
        {&indices, &values}, into, args_of, executor, traffic);
  };
  if (const Status status = compute_into(compute, target); status.code() != StatusCode::kOverlap) {
    check(name, status);
  } else {  // the target may be far larger than what goes into it, so the inputs are copied instead
    indices = indices.copy(name);
    values = values.copy(name);
    check(name, compute_into(compute, target));
  }
  return record_result(target, target.object());
}

nb::object scatter_reduce(nb::handle given_target, nb::handle indices, nb::handle values,
                          nb::handle op, nb::handle axis, nb::handle mode, nb::handle include_self,
                          nb::handle threads) {
  const NumpyArray target = target_from(kReduce.name, given_target);
  return scatter(kReduce, target, indices, values, op,
                 index_axis_from(kReduce.name, axis, target.layout().rank()), mode, include_self,
                 threads);
}

nb::object scatter_along_axis(nb::handle given_target, nb::handle indices, nb::handle values,
                              nb::handle axis, nb::handle op, nb::handle mode,
                              nb::handle include_self, nb::handle threads) {
  const NumpyArray target = target_from(kScatterAlongAxis.name, given_target);
  return scatter(kScatterAlongAxis, target, indices, values, op,
                 index_axis_from(kScatterAlongAxis.name, axis), mode, include_self, threads);
}

nb::object scatter_nd(nb::handle target, nb::handle indices, nb::handle values, nb::handle op,
                      nb::handle mode, nb::handle include_self, nb::handle threads) {
  return scatter(kScatterNd, target_from(kScatterNd.name, target), indices, values, op,
                 std::nullopt, mode, include_self, threads);
}

TENFOLD_BIND(scatter_reduce);
TENFOLD_BIND(scatter_along_axis);
TENFOLD_BIND(scatter_nd);

}  // namespace
}  // namespace tenfold::python
