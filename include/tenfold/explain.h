// How a plan will do its work. This is for people and tests: any release may choose differently.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tenfold/export.h"

namespace tenfold {

// One of the ways in which tenfold goes through arrays.
struct Strategy {
  const char* name;         // such as "short rows"
  const char* description;  // one sentence
};

// All that a plan can choose. The first is that of a plan with nothing to read.
[[nodiscard]] TENFOLD_API std::span<const Strategy> strategies() noexcept;

struct TENFOLD_API Explanation {
  // In a few plain sentences. Unlike the rest of a plan's interface, this allocates.
  [[nodiscard]] std::string text() const;

  Strategy strategy = strategies()[0];
  // Whether some operand is copied or converted, a small tile at a time, on its way to the kernels.
  bool packs = false;
  // How often the input is read. Only `stats` may need more than one read, and the other fields
  // then describe the first.
  std::int64_t reads = 1;
  // The elements behind each output are cut into this many parts, whose results merge in order.
  std::int64_t parts = 1;
  // The pieces of work that threads can take. With many threads some are cut further.
  std::int64_t tasks = 0;
  // False if the work is too small to be worth waking other threads for.
  bool parallel = false;
  std::size_t workspace_bytes = 0;
};

}  // namespace tenfold
