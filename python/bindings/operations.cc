#include "operations.h"

#include <algorithm>
#include <cctype>
#include <memory>
#include <string>

#include "arguments.h"
#include "arrays.h"
#include "tenfold/pointwise.h"

namespace tenfold::python {
namespace {

using Elements = NumpyArray::Elements;
using Weights = std::array<std::int64_t, kMaxRank>;

// In the order of Op.
constexpr std::array kReductions = {"sum",    "prod",   "mean",        "min", "max",
                                    "argmin", "argmax", "sum_squares", "norm"};

// Below this, winning the GIL back could take longer than the work.
constexpr std::int64_t kBytesWorthReleasing = 64 << 10;

std::int64_t bytes_of(const NumpyArray& array) {
  return array.layout().size() * array.layout().element_bytes();
}

template <class Plan, class Args>
Status run(const Result<Plan>& plan, const Args& args, const Executor& executor,
           std::int64_t traffic) {
  check(plan.error());
  const std::size_t bytes = plan->workspace_bytes();
  const auto workspace = bytes > 0 ? std::make_unique_for_overwrite<std::byte[]>(bytes) : nullptr;
  std::optional<nb::gil_scoped_release> released;
  if (traffic >= kBytesWorthReleasing) released.emplace();
  return plan->run(args, {workspace.get(), bytes}, executor);
}

// `compute` runs the operation into an array. If `out` overlaps an input, it works on a copy.
template <class Compute>
nb::object into_given(const char* name, const NumpyArray& out, const Compute& compute) {
  if (const Status status = compute(out); status.code() != StatusCode::kOverlap) {
    check(status);
  } else {
    const NumpyArray apart = out.copy(name);
    check(compute(apart));
    out.assign(apart);
  }
  return out.object();
}

template <class Compute>
nb::object into_new(const NumpyArray& out, const Compute& compute) {
  check(compute(out));
  return out.result();
}

// Axes that do not move through memory take the weight of the one before, and so stay in place.
void settle(Weights& weights, std::size_t rank) {
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (weights[axis] == 0)
      weights[axis] = axis == 0 ? std::numeric_limits<std::int64_t>::max() : weights[axis - 1];
  }
}

std::int64_t weight_of(const Layout& layout, std::size_t axis) {
  return layout.shape()[axis] > 1 && layout.size() > 0 ? std::abs(layout.strides()[axis]) : 0;
}

// Results follow their input's order in memory, as NumPy's do.
Weights reduction_weights(const Layout& in, const Axes& axes, bool keepdims) {
  Weights weights;
  std::size_t rank = 0;
  for (int axis = 0; axis < in.rank(); ++axis) {
    const bool reduced =
        axes.is_all() || std::ranges::any_of(axes.listed(), [&](std::int64_t listed) {
          return listed == axis || listed == axis - in.rank();
        });
    if (!reduced || keepdims)
      weights[rank++] = reduced ? 0 : weight_of(in, static_cast<std::size_t>(axis));
  }
  settle(weights, rank);
  return weights;
}

// Row-major, unless an operand of the result's own shape is not.
Weights pointwise_weights(const Layout& a, const Layout& b, const Layout& result) {
  const auto weights_from = [&](const Layout& layout) {
    Weights weights = {};
    const std::size_t skipped = result.shape().size() - layout.shape().size();
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis)
      weights[skipped + axis] = weight_of(layout, axis);
    settle(weights, result.shape().size());
    return weights;
  };
  if (a.size() != result.size()) return b.size() == result.size() ? weights_from(b) : Weights{};
  if (b.size() != result.size()) return weights_from(a);
  const Weights of_b = weights_from(b);
  return std::is_sorted(of_b.begin(), of_b.begin() + result.rank(), std::greater())
             ? of_b
             : weights_from(a);
}

// NumPy lets a single axis of 0 or -1 stand for a scalar's only element.
bool names_the_scalar(const NumpyArray& array, nb::handle axis, std::int64_t value) {
  return array.layout().rank() == 0 && !PyTuple_Check(axis.ptr()) && (value == 0 || value == -1);
}

nb::object reduce(std::size_t number, nb::handle a, nb::handle axis, nb::handle dtype,
                  nb::handle out, nb::handle keepdims, nb::handle accumulate, nb::handle threads,
                  nb::handle initial, nb::handle last, nb::handle ord) {
  const char* name = kReductions.at(number);
  const auto op = static_cast<Op>(number);
  const NumpyArray in = NumpyArray::input(name, a);
  Axes axes = axes_from(name, axis);
  if (axes.listed().size() == 1 && names_the_scalar(in, axis, axes.listed()[0])) axes = Axes::all();
  const ReduceOptions options = {.keepdims = flag_from(keepdims),
                                 .accumulate = flag_from(accumulate),
                                 .last = flag_from(last),
                                 .ord = norm_order_from(ord),
                                 .initial = scalar_from(name, "initial", initial),
                                 .dtype = result_dtype_from(name, dtype)};
  const PoolExecutor executor = executor_from(name, threads);
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_reduce(op, in.layout(), into.layout(), axes, options),
               ReduceArgs{in.data(), into.data()}, executor, bytes_of(in) + bytes_of(into));
  };
  if (!out.is_none()) return into_given(name, NumpyArray::output(name, out), compute);
  if (options.accumulate)
    raise(PyExc_ValueError, "%s: accumulate=True needs an out array to add to", name);

  const Result<Layout> result = reduce_result(op, in.layout(), axes, options);
  check(result.error());
  const Weights weights = reduction_weights(in.layout(), axes, options.keepdims);
  return into_new(NumpyArray::allocate(*result, descr_of(result->dtype()), weights.data()),
                  compute);
}

nb::object take(nb::handle a, nb::handle given_indices, nb::handle given_axis, nb::handle out,
                nb::handle mode, nb::handle fill_value, nb::handle threads) {
  const char* name = "take";
  const NumpyArray in = NumpyArray::input(name, a, Elements::kAnyButObjects);
  const NumpyArray indices =
      NumpyArray::input(name, PyArray_CheckExact(given_indices.ptr())
                                  ? nb::borrow(given_indices)
                                  : input_helper("as_indices")(name, given_indices));
  std::optional<std::int64_t> axis;
  if (!given_axis.is_none()) axis = integer_from(name, "axis", given_axis);
  if (axis && names_the_scalar(in, given_axis, *axis)) axis = kFlatten;

  TakeOptions options = {.mode = index_mode_from(name, mode)};
  nb::object fill_element;
  if (in.layout().dtype() != DType::kOpaque) {
    options.fill_value = scalar_from(name, "fill_value", fill_value);
  } else if (!fill_value.is_none()) {
    fill_element = input_helper("as_element")(name, fill_value,
                                              nb::handle(reinterpret_cast<PyObject*>(in.descr())));
    options.fill_element = nb::cast<nb::bytes>(fill_element).data();
  }
  const PoolExecutor executor = executor_from(name, threads);
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_take(in.layout(), indices.layout(), into.layout(), axis, options),
               TakeArgs{in.data(), indices.data(), into.data()}, executor, bytes_of(into));
  };
  const auto allocate = [&] {
    const Result<Layout> result = take_result(in.layout(), indices.layout(), axis);
    check(result.error());
    return NumpyArray::allocate(*result, in.descr());
  };
  if (out.is_none()) return into_new(allocate(), compute);

  const NumpyArray into = NumpyArray::output(name, out, Elements::kAnyButObjects);
  if (PyArray_EquivTypes(into.descr(), in.descr()) != 0) return into_given(name, into, compute);
  const NumpyArray taken = allocate();
  input_helper("check_can_receive")(name, into.object(), taken.object());
  check(compute(taken));
  into.assign(taken);
  return into.object();
}

nb::object pointwise(int op, nb::handle given_a, nb::handle given_b, nb::handle out,
                     nb::handle conjugate, nb::handle threads) {
  const char* name = "multiply";
  nb::object operands;
  if (!PyArray_CheckExact(given_a.ptr()) || !PyArray_CheckExact(given_b.ptr())) {
    operands = input_helper("as_operands")(name, given_a, given_b);
  }
  const NumpyArray a =
      NumpyArray::input(name, operands.is_valid() ? operands[0] : nb::borrow(given_a));
  const NumpyArray b =
      NumpyArray::input(name, operands.is_valid() ? operands[1] : nb::borrow(given_b));
  const PointwiseOptions options = {.conjugate = flag_from(conjugate)};
  const PoolExecutor executor = executor_from(name, threads);
  const auto compute = [&](const NumpyArray& into) {
    return run(
        plan_pointwise(static_cast<BinaryOp>(op), a.layout(), b.layout(), into.layout(), options),
        PointwiseArgs{a.data(), b.data(), into.data()}, executor, bytes_of(into));
  };
  if (!out.is_none()) return into_given(name, NumpyArray::output(name, out), compute);

  const Result<Layout> result = pointwise_result(static_cast<BinaryOp>(op), a.layout(), b.layout());
  check(result.error());
  const Weights weights = pointwise_weights(a.layout(), b.layout(), *result);
  return into_new(NumpyArray::allocate(*result, descr_of(result->dtype()), weights.data()),
                  compute);
}

}  // namespace

void bind_operations(nb::module_& module) {
  for (std::size_t number = 0; number < kReductions.size(); ++number) {
    std::string constant = kReductions[number];
    for (char& letter : constant) letter = static_cast<char>(std::toupper(letter));
    module.attr(constant.c_str()) = number;
  }
  module.attr("MULTIPLY") = static_cast<int>(BinaryOp::kMultiply);

  const auto any = nb::arg().none();
  module.def("reduce", reduce, nb::arg(), any, any, any, any, any, any, any,
             nb::arg("initial") = nb::none(), nb::arg("last").none() = false,
             nb::arg("ord") = nb::none());
  module.def("take", take, any, any, any, any, any, any, any);
  module.def("pointwise", pointwise, nb::arg(), any, any, any, any, any);
}

}  // namespace tenfold::python
