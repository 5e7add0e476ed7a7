// Whether strided arrays share bytes. Interleaved ones, such as two columns of a table, do not.
//
// The exact question is NP-hard, so the search is bounded, and answers yes if it gives up.
#pragma once

#include <cstdint>

#include "tenfold/layout.h"

namespace tenfold {

bool may_overlap_itself(const Layout& layout);

// Whether, from one address, each element of `in` lies where its own in `out` does. It broadcasts
// to that shape.
bool is_placed_as(const Layout& in, const Layout& out);

// The bytes that an array covers, reduced to what a plan must remember of a layout.
class Footprint {
 public:
  void measure(const Layout& layout);

  [[nodiscard]] bool empty() const { return element_bytes_ == 0; }

  // Says whether `bytes` from `start` on lie wholly below or above an array at `data`.
  [[nodiscard]] bool is_clear_of(const void* data, const void* start, std::int64_t bytes) const {
    const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(start) -
                                                    reinterpret_cast<std::uintptr_t>(data) -
                                                    static_cast<std::uintptr_t>(low_));
    return distance >= bytes_ || distance <= -bytes;
  }

  friend bool may_overlap(const void* a, const Footprint& of_a, const void* b,
                          const Footprint& of_b);

  // The offsets `stride * i` for i in [0, last].
  struct Term {
    std::int64_t stride;
    std::int64_t last;
  };

 private:
  // Further axes are folded into the last term, which then covers more than they do.
  static constexpr int kMaxTerms = 6;

  std::int64_t low_;    // the lowest element's offset
  std::int64_t bytes_;  // from there to the end of the highest
  std::int64_t element_bytes_;
  int count_;
  Term terms_[kMaxTerms];
};

}  // namespace tenfold
