// Times tenfold's plans beside Eigen and oneDNN, into outputs that already exist.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>

#include "workload.h"

namespace bench {
namespace {

using tenfold::Op;

tenfold::Layout floats(const std::vector<std::int64_t>& shape) {
  return {tenfold::DType::kFloat32, tenfold::Dims(shape)};
}

Call with_tenfold(const Workload& work, const float* in, float* out) {
  const auto plan =
      tenfold::plan_reduce(work.op, floats(work.shape), floats(work.result_shape()),
                           tenfold::Axes(tenfold::Dims(work.axes)), {.keepdims = true});
  if (!plan) throw std::runtime_error(plan.error().message());
  return [=, workspace = std::vector<std::byte>(plan->workspace_bytes())]() mutable {
    const tenfold::Status status = plan->run({.in = in, .out = out}, workspace);
    if (!status.ok()) throw std::runtime_error(status.message());
  };
}

// Against plain loops in float64. The inputs are positive, so nothing cancels.
double largest_relative_error(const Workload& work, const std::vector<float>& in,
                              const std::vector<float>& out) {
  const std::vector<std::int64_t> kept = work.result_shape();
  std::vector<double> totals(out.size());
  std::vector<std::int64_t> index(kept.size());
  for (const double x : in) {
    std::int64_t at = 0;
    for (std::size_t axis = 0; axis < kept.size(); ++axis)
      at = at * kept[axis] + (kept[axis] > 1 ? index[axis] : 0);
    double& total = totals[static_cast<std::size_t>(at)];
    total = work.op == Op::kMax ? std::max(total, x) : total + x;
    for (std::size_t axis = kept.size(); axis-- > 0 && ++index[axis] == work.shape[axis];)
      index[axis] = 0;
  }
  const std::size_t divisor = work.op == Op::kMean ? in.size() / out.size() : 1;
  double largest = 0;
  for (std::size_t i = 0; i < out.size(); ++i)
    largest = std::max(largest, std::abs(out[i] * static_cast<double>(divisor) / totals[i] - 1));
  return largest;
}

void measure(benchmark::State& state, const Workload& work, decltype(with_tenfold)* prepare) {
  std::vector<float> in(static_cast<std::size_t>(floats(work.shape).size()));
  std::vector<float> out(static_cast<std::size_t>(floats(work.result_shape()).size()));
  std::minstd_rand random;
  std::ranges::generate(in, [&] { return std::uniform_real_distribution(0.5F, 1.5F)(random); });
  const Call call = prepare(work, in.data(), out.data());
  call();
  for ([[maybe_unused]] const auto turn : state) call();
  state.SetBytesProcessed(state.iterations() * std::ssize(in) * 4);
  state.counters["error"] = largest_relative_error(work, in, out);
}

void register_all() {
  static const std::vector<Workload> workloads = {
      {"sum-all", Op::kSum, {1 << 24}, {0}},
      {"sum-rows", Op::kSum, {4096, 4096}, {1}},
      {"sum-columns", Op::kSum, {4096, 4096}, {0}},
      {"sum-short-rows", Op::kSum, {1 << 22, 3}, {1}},
      {"sum-narrow-columns", Op::kSum, {1 << 22, 3}, {0}},
      {"sum-in-cache", Op::kSum, {256, 512}, {1}},
      {"sum-tiny", Op::kSum, {16, 24}, {1}},
      {"mean-channels-nchw", Op::kMean, {32, 256, 56 * 56}, {0, 2}},
      {"mean-pool-nhwc", Op::kMean, {8, 56 * 56, 256}, {1}},
      {"mean-pool-7x7", Op::kMean, {32 * 2048, 49}, {1}},
      {"max-rows", Op::kMax, {8192, 1000}, {1}},
      {"max-classes", Op::kMax, {4, 21, 512 * 512}, {1}}};
  for (const Workload& work : workloads) {
    for (const auto& [library, prepare] :
         {std::pair("tenfold", &with_tenfold), {"eigen", &with_eigen}, {"onednn", &with_onednn}}) {
      const std::string name = std::string(work.name) + "/" + library;
      benchmark::RegisterBenchmark(name.c_str(), measure, work, prepare)
          ->UseRealTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::register_all();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
}
