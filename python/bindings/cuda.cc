// The functions behind tenfold.experimental.cuda. Each that computes takes a `site`, which has the
// inputs as capsules and the stream, and allocates. Each returns false if the output overlaps an
// input.
#include "tenfold/experimental/cuda.h"

#include "arguments.h"
#include "binding.h"
#include "calls/released_gil.h"
#include "dlpack.h"

namespace tenfold::python {
namespace {

namespace cuda = experimental::cuda;

class Site {
 public:
  Site(const char* name, nb::handle site) : name_(name), site_(site) {
    if (const Status status = cuda::available(); !status.ok())
      raise(PyExc_RuntimeError, "%s", status.message());
  }

  [[nodiscard]] View input(int number) const {
    return view_from_dlpack(name_, site_.attr("input")(number));
  }

  [[nodiscard]] MutableView output(const Result<Layout>& result) const {
    check(name_, result.error());
    nb::list shape;
    for (const std::int64_t extent : result->shape()) shape.append(extent);
    return view_from_dlpack(name_, site_.attr("output")(shape, name_of(result->dtype())));
  }

  template <class Plan, class Args>
  [[nodiscard]] bool run(const Result<Plan>& plan, const Args& args) const {
    if (plan.error().code() == StatusCode::kUnsupported)
      raise(PyExc_NotImplementedError, "%s", plan.error().message());
    check(name_, plan.error());
    const std::size_t bytes = plan->workspace_bytes();
    void* const workspace =
        bytes == 0 ? nullptr : view_from_dlpack(name_, site_.attr("workspace")(bytes)).data;
    const auto number = nb::cast<std::uintptr_t>(site_.attr("stream"));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python's libraries name a stream
    auto* const stream = reinterpret_cast<cuda::Stream>(number);
    const Status status = [&] {
      const ReleasedGil released(Threads(1), OnSignal::kFinish);
      return plan->run(args, {static_cast<std::byte*>(workspace), bytes}, stream);
    }();
    if (status.code() == StatusCode::kOverlap) return false;
    if (status.code() == StatusCode::kUnsupported || status.code() == StatusCode::kDeviceError)
      raise(PyExc_RuntimeError, "%s", status.message());
    check(name_, status);
    return true;
  }

 private:
  const char* name_;
  nb::handle site_;
};

bool cuda_is_available() { return cuda::available().ok(); }

nb::object cuda_call_on(int device, nb::handle function) {
  PyObject* result = nullptr;
  auto work = [&] { result = result_or_error([&] { return function(); }); };
  const Status status = cuda::with_current_gpu(
      device, [](void* held) { (*static_cast<decltype(work)*>(held))(); }, &work);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  nb::object returned = nb::steal(result);
  if (!status.ok()) raise(PyExc_RuntimeError, "%s", status.message());
  return returned;
}

bool cuda_reduce(nb::handle given_site, std::uint8_t number, nb::handle axis, nb::handle dtype,
                 nb::handle keepdims, nb::handle last, nb::handle ord) {
  const auto op = static_cast<Op>(number);
  const char* name = name_of(op);
  if (name == nullptr) raise(PyExc_ValueError, "%d is not a reduction", number);
  const Site site(name, given_site);
  const View in = site.input(0);
  const Axes axes = axes_from(name, axis, in.layout.rank());
  const ReduceOptions options = {.keepdims = flag_from(keepdims),
                                 .last = flag_from(last),
                                 .ord = norm_order_from(name, ord),
                                 .dtype = result_dtype_from(name, dtype)};
  const MutableView out = site.output(reduce_result(op, in.layout, axes, options));
  return site.run(cuda::plan_reduce(op, in.layout, out.layout, axes, options), ReduceArgs{in, out});
}

bool cuda_take(nb::handle given_site, nb::handle given_axis, nb::handle mode,
               nb::handle fill_value) {
  const char* name = "take";
  const Site site(name, given_site);
  const View in = site.input(0);
  const View indices = site.input(1);
  const std::optional<std::int64_t> axis = index_axis_from(name, given_axis, in.layout.rank());
  const TakeOptions options = {.mode = index_mode_from(name, mode),
                               .fill_value = scalar_from(name, "fill_value", fill_value)};
  const MutableView out = site.output(take_result(in.layout, indices.layout, axis));
  if (out.layout.dtype() != in.layout.dtype()) {
    raise(PyExc_NotImplementedError, "take: an output of type %s from %s has no GPU form",
          name_of(out.layout.dtype()), name_of(in.layout.dtype()));
  }
  return site.run(cuda::plan_take(in.layout, indices.layout, out.layout, axis, options),
                  TakeArgs{in, indices, out});
}

bool cuda_multiply(nb::handle given_site, nb::handle conjugate) {
  constexpr BinaryOp kOp = BinaryOp::kMultiply;
  const Site site("multiply", given_site);
  const View a = site.input(0);
  const View b = site.input(1);
  const MutableView out = site.output(pointwise_result(kOp, a.layout, b.layout));
  return site.run(cuda::plan_pointwise(kOp, a.layout, b.layout, out.layout,
                                       {.conjugate = flag_from(conjugate)}),
                  PointwiseArgs{a, b, out});
}

TENFOLD_BIND(cuda_is_available);
TENFOLD_BIND(cuda_call_on);
TENFOLD_BIND(cuda_reduce);
TENFOLD_BIND(cuda_take);
TENFOLD_BIND(cuda_multiply);

}  // namespace
}  // namespace tenfold::python
