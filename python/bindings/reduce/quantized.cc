#include "tenfold/quantized.h"

#include <array>
#include <utility>

#include "binding.h"
#include "calls/running.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

constexpr const char* kQuantizedName = "quantized.reduce";
constexpr std::array kOps = {Op::kSum, Op::kMean, Op::kProd,   Op::kSumSquares,
                             Op::kMin, Op::kMax,  Op::kArgMin, Op::kArgMax};

void refuse_per_channel(const char* name, nb::handle value) {
  PyObject* given = value.ptr();
  if (PyArray_Check(given) ? !PyArray_IsZeroDim(given)
                           : PyList_Check(given) || PyTuple_Check(given)) {
    raise(PyExc_TypeError, "%s: %s must be a scalar; per-channel quantization is not supported",
          kQuantizedName, name);
  }
}

double scale_from(const char* name, nb::handle value) {
  if (is_absent(value))
    raise(PyExc_TypeError, "%s: %s must be a number, not None", kQuantizedName, name);
  refuse_per_channel(name, value);
  return real_from(kQuantizedName, name, value);
}

std::int32_t zero_point_from(const char* name, nb::handle value) {
  refuse_per_channel(name, value);
  const std::int64_t code = integer_from(kQuantizedName, name, value);
  if (!std::in_range<std::int32_t>(code))
    raise(PyExc_ValueError, "%s: %s %R is not an 8-bit code", kQuantizedName, name, value.ptr());
  return static_cast<std::int32_t>(code);
}

nb::object quantized_reduce(nb::handle codes, nb::handle given_op, nb::handle axis,
                            nb::handle scale, nb::handle zero_point, nb::handle out_scale,
                            nb::handle out_zero_point, nb::handle keepdims, nb::handle last,
                            nb::handle out, nb::handle threads) {
  const NumpyArray in = NumpyArray::input(kQuantizedName, codes);
  const Op op = op_from(kQuantizedName, given_op, kOps);
  const Axes axes = axes_from(kQuantizedName, axis, in.layout().rank());
  const Quantization quantization = {scale_from("scale", scale),
                                     zero_point_from("zero_point", zero_point)};
  QuantizedOptions options = {.keepdims = flag_from(keepdims), .last = flag_from(last)};
  if (op != Op::kArgMin && op != Op::kArgMax) {
    if (!is_absent(out_scale)) options.out_scale = scale_from("out_scale", out_scale);
    if (!is_absent(out_zero_point))
      options.out_zero_point = zero_point_from("out_zero_point", out_zero_point);
  }
  const Threads executor = executor_from(kQuantizedName, threads);

  const auto allocate = [&] {
    return allocate_reduced(kQuantizedName, quantized_reduce_result(op, in.layout(), axes, options),
                            in.layout(), axes, options.keepdims);
  };
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_quantized_reduce(op, in.layout(), quantization, into.layout(), axes, options),
               ReduceArgs{in.data(), into.data()}, executor, bytes_of(in) + bytes_of(into));
  };
  return into_given_or_new(kQuantizedName, out, false, allocate, compute);
}

TENFOLD_BIND(quantized_reduce);

}  // namespace
}  // namespace tenfold::python
