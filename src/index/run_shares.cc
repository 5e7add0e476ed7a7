#include "index/run_shares.h"

#include <algorithm>
#include <limits>

namespace tenfold::exec {
namespace {

constexpr std::int64_t kSampleRun = 4;
constexpr std::int64_t kMostSamples = 1024;

}  // namespace

Range Share::rows(std::int64_t pitch, std::int64_t count) const {
  const auto row_from = [&](std::uint64_t offset) {
    return ceil_div(std::clamp<std::int64_t>(static_cast<std::int64_t>(offset), 0, count * pitch),
                    pitch);
  };
  return {row_from(low), row_from(low + span) - row_from(low)};
}

Shares::Shares(std::int64_t wanted, const IndexReader& reader)
    : count_(std::clamp<std::int64_t>(std::min(wanted, reader.map.count), 1, kMost)) {
  bounds_[0] = cpu::kMissing + 1;
  bounds_[static_cast<std::size_t>(count_)] = std::numeric_limits<std::int64_t>::max();
  if (count_ == 1) return;

  const Range all = {0, reader.map.count};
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
