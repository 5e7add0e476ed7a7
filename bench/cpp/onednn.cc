// oneDNN's reduction primitive, on its OpenMP threads.
#include <oneapi/dnnl/dnnl.hpp>

#include "workload.h"

namespace bench {
namespace {

dnnl::memory::desc dense(const std::vector<std::int64_t>& shape) {
  dnnl::memory::dims strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return {shape, dnnl::memory::data_type::f32, strides};
}

dnnl::algorithm algorithm_for(tenfold::Op op) {
  if (op == tenfold::Op::kSum) return dnnl::algorithm::reduction_sum;
  return op == tenfold::Op::kMean ? dnnl::algorithm::reduction_mean
                                  : dnnl::algorithm::reduction_max;
}

}  // namespace

Call with_onednn(const Workload& work, const float* in, float* out) {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::memory from(dense(work.shape), engine, const_cast<float*>(in));
  const dnnl::memory into(dense(work.result_shape()), engine, out);
#if DNNL_VERSION_MAJOR < 3
  const dnnl::reduction::primitive_desc description(
      {algorithm_for(work.op), from.get_desc(), into.get_desc(), 0, 0}, engine);
#else
  const dnnl::reduction::primitive_desc description(engine, algorithm_for(work.op), from.get_desc(),
                                                    into.get_desc(), 0, 0);
#endif
  const std::unordered_map<int, dnnl::memory> arguments = {{DNNL_ARG_SRC, from},
                                                           {DNNL_ARG_DST, into}};
  return [arguments, reduction = dnnl::reduction(description),
          stream = dnnl::stream(engine)]() mutable {
    reduction.execute(stream, arguments);
    stream.wait();
  };
}

}  // namespace bench
