#include "cuda/device.h"

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "cuda/emulator.h"

namespace tenfold::test {
namespace {

void run_backwards([[maybe_unused]] bool backwards) {
#ifdef TENFOLD_EMULATED
  emulator_run_backwards(backwards);
#endif
}

std::ptrdiff_t origin_of(const Tensor& tensor) {
  return static_cast<std::byte*>(tensor.view().data) - tensor.memory().data();
}

}  // namespace

DeviceTensor::DeviceTensor(const Tensor& tensor, cudaStream_t stream, Guard guard)
    : stream_(stream),
      memory_(tensor.memory().size(), guard),
      view_{memory_.bytes().data() + origin_of(tensor), tensor.layout(), {Device::Type::kCuda}} {
  EXPECT_CUDA(cudaGetDevice(&view_.device.index));
  EXPECT_CUDA(cudaMemcpyAsync(memory_.bytes().data(), tensor.memory().data(),
                              tensor.memory().size(), cudaMemcpyHostToDevice, stream));
}

Tensor DeviceTensor::fetch() const {
  Tensor tensor(view_.layout);
  EXPECT_CUDA(cudaMemcpyAsync(tensor.memory().data(), memory_.bytes().data(),
                              tensor.memory().size(), cudaMemcpyDeviceToHost, stream_));
  EXPECT_CUDA(cudaStreamSynchronize(stream_));
  return tensor;
}

void DeviceTest::SetUp() {
  if (const Status status = gpu::available(); !status.ok()) {
    ASSERT_EQ(std::getenv("TENFOLD_TEST_NEEDS_GPU"), nullptr) << status.message();
    GTEST_SKIP() << status.message();
  }
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
}

void DeviceTest::TearDown() {
  if (stream_ == nullptr) return;
  EXPECT_CUDA(cudaStreamDestroy(stream_));
  EXPECT_CUDA(cudaGetLastError());
}

Tensor DeviceTest::computed(const std::vector<const Tensor*>& inputs, const Layout& out,
                            const Work& work) {
  const auto once = [&](Guard guard) {
    run_backwards(guard == Guard::kStart);
    std::deque<DeviceTensor> copies;
    std::vector<View> views;
    views.reserve(inputs.size());
    for (const Tensor* input : inputs)
      views.push_back(copies.emplace_back(*input, stream_, guard).view());
    const DeviceTensor result(Tensor(out), stream_, guard);
    EXPECT_TRUE(succeeds(work(views, result.view())));
    Tensor fetched = result.fetch();
    EXPECT_TRUE(fetched.gaps_untouched());
    return fetched;
  };
  const Tensor first = once(Guard::kStart);
  Tensor second = once(Guard::kEnd);
  EXPECT_EQ(first.element_bytes(), second.element_bytes());
  return second;
}

Layout aligned_view(const Layout& layout, Random& random) {
  const std::int64_t alignment = size_of(real_type(layout.dtype()));
  for (;;) {
    Layout view = random.one_in(3) ? layout : scrambled(layout, random);
    if (std::ranges::all_of(view.strides(), [&](std::int64_t s) { return s % alignment == 0; }))
      return view;
  }
}

}  // namespace tenfold::test
