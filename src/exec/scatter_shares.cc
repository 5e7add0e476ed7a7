#include "exec/scatter_shares.h"

#include <algorithm>
#include <limits>

#include "plan/tuning.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kSampleRun = 4;
constexpr std::int64_t kMostSamples = 2048;

std::int64_t count_shares(const Scatter& scatter, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t row_bytes = nest.column_cut.size * size_of(scatter.working);
  // Passing over another's index takes about as long as combining a narrow row that is in cache.
  if (!nest.parallel || (row_bytes < 32 && !nest.far)) return 1;
  const std::int64_t wanted = executor.concurrency() * (row_bytes >= 512 ? 4 : 1);
  if (executor.concurrency() == 1 || nest.tasks() >= wanted) return 1;
  const std::int64_t work = nest.position_cut.size * nest.outer_cut.size * (row_bytes + 8);
  return std::min({ceil_div(wanted, nest.tasks()), std::max<std::int64_t>(row_bytes / 2, 8),
                   ceil_div(work, plan::kTaskBytes), nest.slots.size(),
                   ceil_div(nest.map.count, kSampleRun)});
}

}  // namespace

Shares::Shares(const Scatter& scatter, const IndexReader& reader, const Executor& executor)
    : count_(std::min(count_shares(scatter, executor), kMost)) {
  bounds_[0] = cpu::kMissing + 1;
  bounds_[static_cast<std::size_t>(count_)] = std::numeric_limits<std::int64_t>::max();
  if (count_ == 1) return;

  const Range all = {0, scatter.nest.map.count};
  const std::int64_t runs = std::min({64 * count_, kMostSamples / kSampleRun, all.count / 256 + 1});
  std::array<std::int64_t, kMostSamples> sample;
  std::int64_t* end = sample.data();
  for (std::int64_t i = 0; i < runs; ++i) {
    // Steps of the golden ratio spread evenly, and fall in with no period that the indices have.
    const std::uint64_t fraction = static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15;
    const Range run = all.piece(multiply_high(all.count, fraction), kSampleRun);
    reader.resolve(run, end);
    end = std::remove(end, end + run.count, cpu::kMissing);
  }
  if (end == sample.data()) *end++ = 0;
  std::sort(sample.data(), end);
  for (std::int64_t i = 1; i < count_; ++i) {
    bounds_[static_cast<std::size_t>(i)] =
        sample[static_cast<std::size_t>((end - sample.data()) * i / count_)];
  }
}

Share Shares::operator[](std::int64_t i) const {
  const auto low = static_cast<std::uint64_t>(bounds_[static_cast<std::size_t>(i)]);
  return {low, static_cast<std::uint64_t>(bounds_[static_cast<std::size_t>(i + 1)]) - low};
}

}  // namespace tenfold::exec
