// How a take is dealt to a grid: as words, the widest that every address and stride allows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cuda/loops.h"
#include "tenfold/index_mode.h"

namespace tenfold::cuda {

// Words that a thread loads before it stores any, and indices that it checks.
inline constexpr int kTakeBatch = 4;

struct IndexRule {
  DType dtype;
  IndexMode mode;
  std::int64_t length;  // of what is indexed
};

struct TakeTiling {
  enum : std::size_t { kTable, kOut, kIndices };

  // Holds the position of the first bad index.
  [[nodiscard]] std::size_t workspace_bytes() const {
    return rule.mode == IndexMode::kRaise && run_bytes > 0 ? kWidestAccess + sizeof(std::uint64_t)
                                                           : 0;
  }

  IndexRule rule;
  plan::Nest<3> runs;
  std::int64_t run_bytes;  // dense in both the table and the output; 0 if the output is empty
  plan::Nest<1> chosen;    // what an index runs over
  plan::Nest<1> indices;   // row-major
  std::array<std::byte, kWidestAccess> fill;  // the element, repeated
};

}  // namespace tenfold::cuda
