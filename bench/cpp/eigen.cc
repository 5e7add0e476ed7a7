// Eigen's Tensor module, on its thread pool. Its fast paths need the axes at compile time.
#define EIGEN_USE_THREADS

#include <stdexcept>
#include <unsupported/Eigen/CXX11/Tensor>

#include "tenfold/runtime.h"
#include "workload.h"

namespace bench {
namespace {

const Eigen::ThreadPoolDevice& device() {
  static Eigen::ThreadPool pool(tenfold::get_num_threads());
  static const Eigen::ThreadPoolDevice on_pool(&pool, pool.NumThreads());
  return on_pool;
}

template <int kRank, int... kAxes>
Call reduce_over(const Workload& work, const float* in, float* out) {
  constexpr int kKept = kRank - static_cast<int>(sizeof...(kAxes));
  Eigen::array<Eigen::Index, kRank> shape;
  Eigen::array<Eigen::Index, kKept> kept;
  for (std::size_t axis = 0, next = 0; axis < kRank; ++axis) {
    shape[axis] = work.shape[axis];
    if (((axis != kAxes) && ...)) kept[next++] = shape[axis];
  }
  return [=, op = work.op] {
    const Eigen::TensorMap<const Eigen::Tensor<float, kRank, Eigen::RowMajor>> from(in, shape);
    Eigen::TensorMap<Eigen::Tensor<float, kKept, Eigen::RowMajor>> into(out, kept);
    const Eigen::IndexList<Eigen::type2index<kAxes>...> axes;
    switch (op) {
      case tenfold::Op::kSum: into.device(device()) = from.sum(axes); break;
      case tenfold::Op::kMean: into.device(device()) = from.mean(axes); break;
      default: into.device(device()) = from.maximum(axes); break;
    }
  };
}

}  // namespace

Call with_eigen(const Workload& work, const float* in, float* out) {
  const auto is = [&](std::size_t rank, const std::vector<std::int64_t>& axes) {
    return work.shape.size() == rank && work.axes == axes;
  };
  if (is(1, {0})) return reduce_over<1, 0>(work, in, out);
  if (is(2, {0})) return reduce_over<2, 0>(work, in, out);
  if (is(2, {1})) return reduce_over<2, 1>(work, in, out);
  if (is(3, {1})) return reduce_over<3, 1>(work, in, out);
  if (is(3, {0, 2})) return reduce_over<3, 0, 2>(work, in, out);
  throw std::invalid_argument("no Eigen expression is compiled for these axes");
}

}  // namespace bench
