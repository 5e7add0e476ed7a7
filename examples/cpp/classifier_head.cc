// The end of a quantized image classifier, as an inference engine would run it: average each
// channel over the image, pick the best channel, and look up its mean and its label. All is planned
// when the model loads, and every step shares one workspace.
#include <tenfold/quantized.h>
#include <tenfold/take.h>

#ifdef _OPENMP
#include <tenfold/openmp.h>
using Threads = tenfold::OpenMPExecutor;
#else
using Threads = tenfold::PoolExecutor;
#endif

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

namespace {

using namespace tenfold;

constexpr std::int64_t kImages = 2;
constexpr std::int64_t kSide = 28;
constexpr std::int64_t kChannels = 512;
constexpr Quantization kFeatures = {.scale = 0.5, .zero_point = 128};
constexpr Quantization kMeans = {.scale = 0.25, .zero_point = 0};

struct Answers {
  std::array<std::int32_t, kImages> channels;
  std::array<std::int8_t, kImages> means;
  std::array<std::int32_t, kImages> labels;
};

class Head {
 public:
  Status load() {
    const Layout features(DType::kUInt8, {kImages, kSide, kSide, kChannels});
    const Layout means(DType::kInt8, {kImages, kChannels});
    const Layout best(DType::kInt32, {kImages, 1});

    pool_ = plan_quantized_reduce(Op::kMean, features, kFeatures, means, {1, 2},
                                  {.out_scale = kMeans.scale, .out_zero_point = kMeans.zero_point});
    pick_ = plan_reduce(Op::kArgMax, means, best, {1}, {.keepdims = true});
    score_ = plan_take_along_axis(means, best, Layout(DType::kInt8, {kImages, 1}), 1);
    label_ = plan_take(Layout(DType::kInt32, {kChannels}), best, best, 0);
    for (const Status& status : {pool_.error(), pick_.error(), score_.error(), label_.error()}) {
      if (!status.ok()) return status;
    }
    workspace_.resize(std::max({pool_->workspace_bytes(), pick_->workspace_bytes(),
                                score_->workspace_bytes(), label_->workspace_bytes()}));
    for (std::size_t i = 0; i < labels_.size(); ++i) labels_[i] = static_cast<std::int32_t>(i % 5);
    return {};
  }

  // Allocates nothing.
  Status infer(const std::uint8_t* features, Answers& answers) {
    const auto run = [&]<class Plan, class Args>(const Result<Plan>& plan, const Args& args) {
      return plan->run(args, workspace_, Threads());
    };
    std::int32_t* best = answers.channels.data();
    Status status = run(pool_, ReduceArgs{features, means_.data()});
    if (status.ok()) status = run(pick_, ReduceArgs{means_.data(), best});
    if (status.ok()) status = run(score_, TakeArgs{means_.data(), best, answers.means.data()});
    if (status.ok()) status = run(label_, TakeArgs{labels_.data(), best, answers.labels.data()});
    return status;
  }

 private:
  Result<ReducePlan> pool_, pick_;
  Result<TakePlan> score_, label_;
  std::vector<std::byte> workspace_;
  std::array<std::int8_t, kImages* kChannels> means_ = {};
  std::array<std::int32_t, kChannels> labels_ = {};
};

// One bright channel in each image: 12.25 on average in the first, and 12.5 in the second.
std::vector<std::uint8_t> make_features() {
  constexpr std::size_t kPixels = kSide * kSide;
  std::vector<std::uint8_t> codes(kImages * kPixels * kChannels, 130);
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    codes[pixel * kChannels + 7] = pixel % 2 == 0 ? 152 : 153;
    codes[(kPixels + pixel) * kChannels + 300] = 153;
  }
  return codes;
}

}  // namespace

int main() {
  Head head;
  Answers answers = {};
  Status status = head.load();
  if (status.ok()) status = head.infer(make_features().data(), answers);
  if (!status.ok()) {
    std::fprintf(stderr, "%s\n", status.message());
    return 1;
  }
  for (std::size_t i = 0; i < kImages; ++i) {
    std::printf("image %zu: channel %d, mean %.2f, label %d\n", i, answers.channels[i],
                kMeans.scale * (answers.means[i] - kMeans.zero_point), answers.labels[i]);
  }
}
