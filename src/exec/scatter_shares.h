// Shares a scatter's destinations among threads, when there is too little else to share.
//
// Each share reads every index and keeps its own, so a slot still meets its values in order, and
// the number of shares can follow the threads without changing a bit.
#pragma once

#include <array>
#include <cstdint>

#include "exec/scatter.h"

namespace tenfold::exec {

// The offsets in [low, low + span), counted modulo 2^64. None includes cpu::kMissing.
struct Share {
  std::uint64_t low;
  std::uint64_t span;

  [[nodiscard]] bool has(std::int64_t offset) const {
    return static_cast<std::uint64_t>(offset) - low < span;
  }
};

class Shares {
 public:
  // Samples the indices, so that skewed ones are shared evenly too.
  Shares(const Scatter& scatter, const IndexReader& reader, const Executor& executor);

  [[nodiscard]] std::int64_t count() const { return count_; }
  Share operator[](std::int64_t i) const;

 private:
  static constexpr std::int64_t kMost = 64;

  std::int64_t count_;
  std::array<std::int64_t, kMost + 1> bounds_;
};

}  // namespace tenfold::exec
