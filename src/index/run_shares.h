// Shares the slots that indices choose among threads, when there is too little else to share.
//
// Each share reads every index and keeps its own, so a slot still meets its values in order, and
// the number of shares can follow the threads without changing a bit.
#pragma once

#include <array>
#include <cstdint>

#include "index/run_indices.h"

namespace tenfold::exec {

// The offsets in [low, low + span), counted modulo 2^64. None includes cpu::kMissing.
struct Share {
  std::uint64_t low;
  std::uint64_t span;

  // As keep_if, for the places that it has.
  Positions keep(std::int64_t* places, Positions sources, std::int64_t* listed) const {
    return keep_if(places, sources, listed, [self = *this](auto, std::int64_t place) {
      return static_cast<std::uint64_t>(place) - self.low < self.span;
    });
  }

  // Those of `count` rows, `pitch` bytes apart from offset 0 on, that it has.
  [[nodiscard]] Range rows(std::int64_t pitch, std::int64_t count) const;
};

class Shares {
 public:
  // Beyond this, reading the indices takes longer than a share's own narrow rows.
  static constexpr std::int64_t kMostOfNarrowRows = 8;

  // Samples the indices, so that skewed ones are shared evenly too.
  Shares(std::int64_t wanted, const IndexReader& reader);

  [[nodiscard]] std::int64_t count() const { return count_; }
  Share operator[](std::int64_t i) const;

 private:
  static constexpr std::int64_t kMost = 64;

  std::int64_t count_;
  std::array<std::int64_t, kMost + 1> bounds_;
};

}  // namespace tenfold::exec
