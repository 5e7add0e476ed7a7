// Tests that run on a GPU, or on the emulator in its place.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <span>
#include <vector>

#include "cuda/device_memory.h"
#include "support/harness/harness.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::test {

namespace gpu = experimental::cuda;

// A copy of a tensor, gaps and all, made in the order of `stream`.
class DeviceTensor {
 public:
  DeviceTensor(const Tensor& tensor, cudaStream_t stream, Guard guard = Guard::kEnd);

  [[nodiscard]] const MutableView& view() const { return view_; }
  // Waits for the stream.
  [[nodiscard]] Tensor fetch() const;

 private:
  cudaStream_t stream_;
  DeviceMemory memory_;
  MutableView view_;
};

// Skips its test where there is no GPU, unless TENFOLD_TEST_NEEDS_GPU is set.
class DeviceTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // With exactly the workspace that it asks for, at any alignment.
  template <class Plan, class Args>
  Status run(const Result<Plan>& plan, const Args& args) {
    if (!plan) return plan.error();
    const DeviceMemory workspace(plan->workspace_bytes());
    const Status status = plan->run(args, workspace.bytes(), stream_);
    EXPECT_CUDA(cudaStreamSynchronize(stream_));
    return status;
  }

  using Work = std::function<Status(std::span<const View> in, const MutableView& out)>;
  // Runs at other addresses too, and if emulated with the threads in reverse. The bits must agree,
  // and nothing but the output's elements may be written.
  Tensor computed(const std::vector<const Tensor*>& inputs, const Layout& out, const Work& work);

  cudaStream_t stream_ = nullptr;
};

// Any order of axes, gaps and reversals, but no element that a GPU cannot load.
Layout aligned_view(const Layout& layout, Random& random);

}  // namespace tenfold::test
