// The step from which checksums and fingerprints are built.
#pragma once

#include <bit>
#include <cstdint>

namespace tenfold {

// It is one to one in each argument, so no change to a single word of a sequence goes unseen.
inline std::uint64_t hash_with(std::uint64_t hash, std::uint64_t word) {
  return std::rotl((hash ^ word) * 0x9E3779B97F4A7C15, 29);
}

}  // namespace tenfold
