#include "support/pointwise.h"

#include <cmath>

#include "support/reduce/oracle.h"

namespace tenfold::test {
namespace {

using enum BinaryOp;

DType result_type(BinaryOp op, DType a, DType b) {
  return op == kDivide && is_integer(promoted(a, b)) ? kFloat64 : promoted(a, b);
}

// Smith's method rounds up to seven times on the way to each part.
Expected complex_quotient(DType dtype, const Number& x, const Number& y) {
  if (is_zero(y)) return {0, {x.re / std::abs(y.re)}, {x.im / std::abs(y.im)}};
  const long double c = y.re;
  const long double d = y.im;
  const long double re = (x.re * c + x.im * d) / (c * c + d * d);
  const long double im = (x.im * c - x.re * d) / (c * c + d * d);
  // The second term admits a zero of either sign.
  const long double slack = 4 * ulp_of(dtype, 1) * std::hypot(re, im) + 0x1p-2000L;
  return {0, around(re, slack), around(im, slack)};
}

// Rounding to a double first is harmless, as it has more than twice the digits of a narrower type.
Expected plain(BinaryOp op, DType dtype, const Number& x, const Number& y) {
  if (op == kAdd) return {x.integer + y.integer, {x.re + y.re}, {x.im + y.im}};
  if (op == kSubtract) return {x.integer - y.integer, {x.re - y.re}, {x.im - y.im}};
  if (op == kMultiply) {
    const Number product = plain_product(dtype, x, y);
    return {product.integer, {product.re}, {product.im}};
  }
  return is_complex(dtype) ? complex_quotient(dtype, x, y) : Expected{0, {x.re / y.re}};
}

}  // namespace

Number plain_product(DType dtype, const Number& x, const Number& y) {
  if (is_complex(dtype)) return unfused_product(dtype, x, y);
  if (!is_integer(dtype)) return round_to(dtype, x.re * y.re);
  return wrap_to(dtype,
                 static_cast<std::uint64_t>(x.integer) * static_cast<std::uint64_t>(y.integer));
}

AssertionResult check_arithmetic(BinaryOp op, const Tensor& a, const Tensor& b, Dims shape,
                                 bool in_place) {
  const DType dtype = result_type(op, a.dtype(), b.dtype());
  if (op == kSubtract && dtype == kBool) {
    return fails(pointwise_result(op, a.layout(), b.layout()).error(), StatusCode::kInvalidType,
                 {"subtract", "bool"});
  }
  Job job;
  job.name = "operation " + std::to_string(static_cast<int>(op));
  job.inputs.push_back(a.copy());
  job.inputs.push_back(b.copy());
  job.expect_result(Layout(dtype, shape), pointwise_result(op, a.layout(), b.layout()));
  if (in_place) job.start = a.copy();
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    return setting.run([&] { return plan_pointwise(op, in[0].layout, in[1].layout, out.layout); },
                       PointwiseArgs{in_place ? Input(out) : Input(in[0]), in[1], out});
  };
  job.judge = [&](const Job& /*self*/, const Tensor& out) {
    const Numbers x = a.values_broadcast_to(shape);
    const Numbers y = b.values_broadcast_to(shape);
    const Numbers results = out.values();
    std::string fault;
    for (std::size_t i = 0; i < results.size() && fault.empty(); ++i) {
      fault = plain(op, dtype, x[i], y[i]).fault_in(results[i], dtype, i);
    }
    return fault;
  };
  return passes(job);
}

}  // namespace tenfold::test
