#pragma once

#include <cstdint>

namespace tenfold {

// What an index means on an axis of length n.
enum class IndexMode : std::uint8_t {
  kRaise = 0,  // [-n, n) is valid, negatives from the end; anything else is an error
  kClip = 1,   // clamped to [0, n)
  kWrap = 2,   // modulo n
  kFill = 3,   // as kRaise, but anything else gives the fill value
};

}  // namespace tenfold
