// Streams, devices, addresses and failures, from C++ and from C.
#include <gtest/gtest-spi.h>

#include <thread>

#include "capi/support.h"
#include "cuda/device.h"
#include "cuda/emulator.h"
#include "tenfold/c/experimental_cuda.h"

namespace tenfold::test {
namespace {

using enum StatusCode;

const Layout kRow(kFloat32, {50'000});
const Layout kOne(kFloat32, {});

class GpuCalls : public DeviceTest {
 protected:
  const Result<gpu::ReducePlan> sum_ = gpu::plan_reduce(Op::kSum, kRow, kOne, Axes::all());
  const Tensor twos_ = Tensor(kRow, Numbers{2});
};

TEST(GpuAbsent, RunningSaysWhatIsMissing) {
  const Status absent = gpu::available();
  if (absent.ok()) GTEST_SKIP() << "there is a GPU";
  EXPECT_EQ(absent.code(), kUnsupported);
  float in = 1, out = 0;
  const Status status = gpu::plan_reduce(Op::kSum, kOne, kOne, {})->run({&in, &out}, {}, nullptr);
  EXPECT_TRUE(fails(status, kUnsupported, {"sum: ", "cudaError"}));
}

TEST_F(GpuCalls, TakesBarePointersAndTheDefaultStream) {
  const DeviceTensor in(twos_, nullptr), out(Tensor(kOne), nullptr);
  const DeviceMemory workspace(sum_->workspace_bytes());
  ASSERT_TRUE(succeeds(sum_->run({in.view().data, out.view().data}, workspace.bytes(), nullptr)));
  EXPECT_TRUE(holds(out.fetch(), {100'000}));
}

TEST_F(GpuCalls, RefusesHostMemoryHoweverItIsLabelled) {
  const DeviceTensor in(twos_, stream_), out(Tensor(kOne), stream_);
  const View mislabelled = {twos_.view().data, kRow, {Device::Type::kCuda}};
  EXPECT_TRUE(fails(run(sum_, ReduceArgs{mislabelled, out.view()}), kInvalidArgument,
                    {"the input", "host's memory"}));
  const GuardedBuffer on_host(sum_->workspace_bytes());
  EXPECT_TRUE(fails(sum_->run({in.view(), out.view()}, on_host.bytes(), stream_), kInvalidArgument,
                    {"the workspace", "host's memory"}));
  const View elsewhere = {in.view().data, kRow, {Device::Type::kCuda, 7}};
  EXPECT_TRUE(fails(run(sum_, ReduceArgs{elsewhere, out.view()}), kInvalidArgument,
                    {"said to be on GPU 7"}));
}

TEST_F(GpuCalls, ReachesBeyondFourGibibytes) {
  constexpr std::int64_t kFar = (std::int64_t{1} << 32) + 16;
  const DeviceMemory memory(kFar + 4, Guard::kStart);
  const float values[] = {3, 5};
  for (const int i : {0, 1}) {
    EXPECT_CUDA(cudaMemcpyAsync(memory.bytes().data() + i * kFar, values + i, sizeof(float),
                                cudaMemcpyHostToDevice, stream_));
  }
  void* const far = memory.bytes().data();
  const Layout wide(kFloat32, {2}, {kFar}), pair(kFloat32, {2});
  const DeviceTensor out(Tensor(pair), stream_), indices(vector_of(kInt64, {1, 0}), stream_);
  ASSERT_TRUE(succeeds(run(gpu::plan_take(wide, indices.view().layout, pair, 0),
                           TakeArgs{far, indices.view(), out.view()})));
  EXPECT_TRUE(holds(out.fetch(), {5, 3}));
  ASSERT_TRUE(succeeds(run(gpu::plan_pointwise(BinaryOp::kMultiply, wide, wide, wide),
                           PointwiseArgs{far, far, far})));
  ASSERT_TRUE(succeeds(
      run(gpu::plan_reduce(Op::kSum, wide, kOne, Axes::all()), ReduceArgs{far, out.view().data})));
  EXPECT_TRUE(holds(out.fetch(), {34, 3}));
}

TEST_F(GpuCalls, WorksOnTheOperandsGpuAndRefusesAMix) {
  int count = 0;
  EXPECT_CUDA(cudaGetDeviceCount(&count));
  if (count < 2) GTEST_SKIP() << "there is one GPU";
  const DeviceTensor first(Tensor(kOne), stream_);
  EXPECT_CUDA(cudaSetDevice(1));
  const DeviceTensor in(twos_, nullptr), out(Tensor(kOne), nullptr);
  const DeviceMemory workspace(sum_->workspace_bytes());
  EXPECT_CUDA(cudaSetDevice(0));
  EXPECT_TRUE(fails(sum_->run({in.view(), first.view()}, workspace.bytes(), nullptr),
                    kInvalidArgument, {"the input is on GPU 1, but the output is on GPU 0"}));
  EXPECT_TRUE(succeeds(sum_->run({in.view(), out.view()}, workspace.bytes(), nullptr)));
  int current = -1;
  EXPECT_CUDA(cudaGetDevice(&current));
  EXPECT_EQ(current, 0);
  EXPECT_CUDA(cudaSetDevice(1));
  EXPECT_TRUE(holds(out.fetch(), {100'000}));
  EXPECT_CUDA(cudaSetDevice(0));
}

TEST_F(GpuCalls, FromC) {
  const DeviceTensor table(Tensor(Layout(kFloat32, {3, 2}), {1, 2, 3, 4, 5, 6}), stream_);
  const DeviceTensor indices(vector_of(kInt32, {2, 3}), stream_);
  const DeviceTensor rows(Tensor(Layout(kFloat32, {2, 2})), stream_), sum(Tensor(kOne), stream_);
  const auto in_c = [](const DeviceTensor& tensor) {
    const Layout& layout = tensor.view().layout;
    tenfold_view view = {.data = tensor.view().data};
    view.dtype = layout.dtype() == kInt32 ? TENFOLD_INT32 : TENFOLD_FLOAT32;
    view.rank = layout.rank();
    view.device_type = 2;
    std::ranges::copy(layout.shape(), view.shape);
    return view;
  };
  const tenfold_view of_table = in_c(table), of_indices = in_c(indices), of_rows = in_c(rows),
                     of_sum = in_c(sum);
  EXPECT_C_OK(tenfold_experimental_cuda_available());
  tenfold_plan* plan = nullptr;
  EXPECT_C_OK(tenfold_plan_create(&plan));
  const auto run_in_c = [&](tenfold_args args) {
    args.size = sizeof args;
    EXPECT_EQ(tenfold_plan_workspace_bytes(plan), 0U);
    EXPECT_C_OK(tenfold_experimental_cuda_run(plan, &args, stream_));
  };
  const tenfold_take_options wrap = {.size = sizeof wrap, .mode = TENFOLD_MODE_WRAP};
  EXPECT_C_OK(
      tenfold_experimental_cuda_plan_take(plan, &of_table, &of_indices, &of_rows, 0, &wrap));
  run_in_c({.in = &of_table, .indices = &of_indices, .out = &of_rows});
  EXPECT_C_OK(tenfold_experimental_cuda_plan_pointwise(plan, TENFOLD_MULTIPLY, &of_rows, &of_rows,
                                                       &of_rows, nullptr));
  run_in_c({.in = &of_rows, .other = &of_rows, .out = &of_rows});
  const std::int64_t axes[] = {0, 1};
  EXPECT_C_OK(tenfold_experimental_cuda_plan_reduce(plan, TENFOLD_SUM, &of_rows, &of_sum, axes, 2,
                                                    nullptr));
  run_in_c({.in = &of_rows, .out = &of_sum});
  tenfold_plan_destroy(plan);
  EXPECT_TRUE(holds(sum.fetch(), {25 + 36 + 1 + 4}));
}

TEST_F(GpuCalls, FromAThreadThatHasNoContext) {
  const DeviceTensor in(twos_, stream_), out(Tensor(kOne), stream_);
  const DeviceMemory workspace(sum_->workspace_bytes());
  Status status;
  std::thread([&] {
    status = sum_->run({in.view(), out.view()}, workspace.bytes(), stream_);
  }).join();
  ASSERT_TRUE(succeeds(status));
  EXPECT_TRUE(holds(out.fetch(), {100'000}));
}

TEST_F(GpuCalls, TheArenaNoticesAWriteJustOutside) {
  if (!DeviceMemory::uses_arena()) GTEST_SKIP() << "there is no arena";
  for (const std::ptrdiff_t place : {-1, 5}) {
    const auto overrun = [&] {
      const DeviceMemory memory(5, Guard::kStart);
      static_cast<void>(cudaMemsetAsync(memory.bytes().data() + place, 0, 1, stream_));
    };
    EXPECT_NONFATAL_FAILURE(overrun(), "a margin was written to");
  }
}

#ifdef TENFOLD_EMULATED

TEST_F(GpuCalls, TheArenaIsAllocatedOnce) {
  if (!DeviceMemory::uses_arena()) GTEST_SKIP() << "there is no arena";
  const DeviceMemory first(1);
  const int before = emulator_allocations();
  for (int i = 0; i < 500; ++i) const DeviceMemory memory(1 << 20);
  EXPECT_EQ(emulator_allocations(), before);
}

TEST_F(GpuCalls, CreatesNoContextOnAnotherGpu) {
  EXPECT_CUDA(cudaSetDevice(1));
  {
    const DeviceTensor in(twos_, nullptr), out(Tensor(kOne), nullptr);
    const DeviceMemory workspace(sum_->workspace_bytes());
    emulator_keep_only_context(1);
    EXPECT_TRUE(succeeds(sum_->run({in.view(), out.view()}, workspace.bytes(), nullptr)));
    EXPECT_FALSE(sum_->run({twos_.view().data, out.view()}, workspace.bytes(), nullptr).ok());
    EXPECT_FALSE(emulator_has_context(0));
    EXPECT_EQ(emulator_references(1), 1);
    int current = -1;
    EXPECT_CUDA(cudaGetDevice(&current));
    EXPECT_EQ(current, 0);
    EXPECT_CUDA(cudaSetDevice(1));
    EXPECT_TRUE(holds(out.fetch(), {100'000}));
  }
  EXPECT_CUDA(cudaSetDevice(0));
  EXPECT_TRUE(emulator_has_context(0));
}

TEST_F(GpuCalls, AddsToTheCallersStreamAndDoesNotWait) {
  const DeviceTensor in(twos_, stream_), out(Tensor(kOne), stream_);
  const DeviceMemory workspace(sum_->workspace_bytes());
  const int before = emulator_pending(stream_);
  ASSERT_TRUE(succeeds(sum_->run({in.view(), out.view()}, workspace.bytes(), stream_)));
  EXPECT_EQ(emulator_pending(stream_), before + 2);
  EXPECT_EQ(emulator_pending(nullptr), 0);
}

TEST_F(GpuCalls, ReportsAFailureOfEachRuntimeCall) {
  EXPECT_CUDA(cudaSetDevice(1));
  const DeviceTensor in(twos_, nullptr), out(Tensor(kOne), nullptr);
  const DeviceTensor good(Tensor(Layout(kInt64, {}), {3}), nullptr);
  const DeviceTensor bad(Tensor(Layout(kInt64, {}), {-60'000}), nullptr);
  const DeviceMemory workspace(sum_->workspace_bytes());
  const auto take = gpu::plan_take(kRow, good.view().layout, kOne, 0);
  const std::function<Status()> runs[] = {
      [&] {
        return sum_->run({in.view(), out.view()}, workspace.bytes(), nullptr);
      },
      [&] {
        return take->run({in.view(), good.view(), out.view()}, workspace.bytes(), nullptr);
      },
      [&] {
        return take->run({in.view(), bad.view(), out.view()}, workspace.bytes(), nullptr);
      }};
  for (const auto& work : runs) {
    int calls = 0;
    for (;; ++calls) {
      EXPECT_CUDA(cudaSetDevice(0));
      emulator_fail_after(calls, cudaErrorLaunchFailure);
      const Status status = work();
      if (!emulator_fail_after(-1, cudaSuccess)) break;
      EXPECT_TRUE(fails(status, kDeviceError, {"failed: an emulated failure"})) << calls;
      EXPECT_CUDA(cudaGetLastError());
      EXPECT_LE(emulator_references(1), 1);
    }
    EXPECT_GE(calls, 8);
  }
}

#endif

}  // namespace
}  // namespace tenfold::test
