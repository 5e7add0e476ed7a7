// The ranks that a window holds, and a place among them that follows its middle.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tenfold::exec {

// A bit for each rank, and one for each word of those that is not empty. So a gap costs a step for
// every 4,096 ranks in it.
class RankSet {
 public:
  static constexpr std::int64_t words_for(std::int64_t ranks) {
    return ranks / 64 + ranks / 4096 + 2;
  }

  RankSet(std::uint64_t* words, std::int64_t ranks)
      : bits_(words), summary_(words + ranks / 64 + 1) {
    std::fill_n(words, words_for(ranks), 0);
  }

  // Adds a rank that is absent, or removes one that is there.
  void toggle(std::uint32_t rank) {
    const std::uint64_t before = bits_[rank / 64];
    const std::uint64_t after = bits_[rank / 64] = before ^ std::uint64_t{1} << rank % 64;
    summary_[rank / 4096] ^= std::uint64_t{before == 0 || after == 0} << rank / 64 % 64;
  }

  // The least that is at least `rank`, and the greatest that is at most that. There must be one.
  [[nodiscard]] std::uint32_t from(std::uint32_t rank) const {
    if (const std::uint64_t rest = bits_[rank / 64] >> rank % 64) return rank + lowest(rest);
    std::uint32_t word = rank / 64 + 1;
    while (summary_[word / 64] >> word % 64 == 0) word = (word | 63) + 1;
    word += lowest(summary_[word / 64] >> word % 64);
    return 64 * word + lowest(bits_[word]);
  }
  [[nodiscard]] std::uint32_t up_to(std::uint32_t rank) const {
    if (const std::uint64_t rest = bits_[rank / 64] << (63 - rank % 64)) return rank - unused(rest);
    std::uint32_t word = rank / 64 - 1;
    while (summary_[word / 64] << (63 - word % 64) == 0) word = (word & ~63U) - 1;
    word -= unused(summary_[word / 64] << (63 - word % 64));
    return 64 * word + 63 - unused(bits_[word]);
  }

 private:
  static std::uint32_t lowest(std::uint64_t bits) {
    return static_cast<std::uint32_t>(std::countr_zero(bits));
  }
  static std::uint32_t unused(std::uint64_t bits) {
    return static_cast<std::uint32_t>(std::countl_zero(bits));
  }

  std::uint64_t* bits_;
  std::uint64_t* summary_;
};

}  // namespace tenfold::exec
