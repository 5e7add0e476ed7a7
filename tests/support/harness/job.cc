#include "support/harness/job.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <numeric>
#include <thread>

namespace tenfold::test {

void start_pool(int threads) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(10);  // a thread may fail to start
  std::atomic<int> arrived = 0;
  const auto meet = [&](std::int64_t) {
    ++arrived;
    while (arrived < threads && Clock::now() < deadline) std::this_thread::yield();
  };
  PoolExecutor(threads).run(threads, TaskRef(meet));
}

Status Setting::in_workspace(std::size_t bytes,
                             const std::function<Status(std::span<std::byte>)>& work) const {
  const GuardedBuffer buffer(bytes, guard, guard == Guard::kStart ? 1 : 0);
  const std::span<std::byte> workspace = buffer.bytes();
  // Unlike poison, this is negative as an index, and NaN in every floating type.
  if (guard == Guard::kStart) std::memset(workspace.data(), 0xFF, bytes);

  const std::int64_t before = allocation_count();
  if (bytes > 0 && work(workspace.first(bytes - 1)).code() != StatusCode::kShortWorkspace) {
    return broken("a short workspace was not refused");
  }
  const Status status = work(workspace);
  if (allocation_count() != before) return broken("running allocated");
  return buffer.margins_untouched() ? status : broken("a byte beside the workspace was written");
}

void Job::expect_result(const Layout& dense, const Result<Layout>& given) {
  out = dense;
  // The strides of an empty array mean nothing.
  const auto text = [](const Layout& layout) {
    return describe(layout.size() == 0 ? spaced(layout, 0) : layout);
  };
  if (!given) {
    layout_fault = std::string("no result's layout: ") + given.error().message();
  } else if (text(*given) != text(dense)) {
    layout_fault = "the result's layout is " + text(*given) + ", not " + text(dense);
  }
}

Status Job::run_once(const Tensor& result, const Setting& setting) const {
  std::vector<View> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(input.view());
  if (start) std::memcpy(result.memory().data(), start->memory().data(), start->memory().size());
  return compute(views, result.view(), setting);
}

Buckets::Buckets(const Shape& keys, std::size_t count) : starts_(count + 1) {
  for (const std::int64_t key : keys) {
    if (key >= 0) ++starts_.at(static_cast<std::size_t>(key));
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  positions_.resize(starts_.back());
  for (std::size_t i = keys.size(); i-- > 0;) {
    if (keys[i] >= 0) positions_[--starts_[static_cast<std::size_t>(keys[i])]] = i;
  }
}

}  // namespace tenfold::test
