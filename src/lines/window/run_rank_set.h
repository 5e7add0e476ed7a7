// The ranks that a window holds, and a place among them that follows its middle.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace tenfold::exec {

// A bit for each rank, and above those levels with a bit for each word that is not empty. So a gap
// costs the logarithm of its width.
class RankSet {
 public:
  static constexpr std::int64_t words_for(std::int64_t ranks) {
    return ranks / 63 + 2 * std::int64_t{kMostLevels};
  }

  RankSet(std::uint64_t* words, std::int64_t ranks) {
    std::fill_n(words, words_for(ranks), 0);
    for (std::uint64_t*& level : levels_) {
      level = words;
      ranks = ranks / 64 + 1;
      words += ranks;
    }
  }

  // Adds a rank that is absent, or removes one that is there.
  void toggle(std::uint32_t rank) {
    // Words of the lowest level often fill or empty, which a branch would not foresee.
    bool is_flipped = flip(0, rank, true);
    is_flipped = flip(1, rank /= 64, is_flipped);
    for (std::size_t level = 2; is_flipped && level < kMostLevels; ++level)
      is_flipped = flip(level, rank /= 64, true);
  }

  // The least that is at least `rank`, and the greatest that is at most that. There must be one.
  [[nodiscard]] std::uint32_t from(std::uint32_t rank) const {
    std::size_t level = 0;
    for (; levels_[level][rank / 64] >> rank % 64 == 0; ++level) rank = rank / 64 + 1;
    rank += lowest(levels_[level][rank / 64] >> rank % 64);
    while (level-- > 0) rank = 64 * rank + lowest(levels_[level][rank]);
    return rank;
  }
  [[nodiscard]] std::uint32_t up_to(std::uint32_t rank) const {
    std::size_t level = 0;
    for (; levels_[level][rank / 64] << (63 - rank % 64) == 0; ++level) rank = rank / 64 - 1;
    rank -= unused(levels_[level][rank / 64] << (63 - rank % 64));
    while (level-- > 0) rank = 64 * rank + 63 - unused(levels_[level][rank]);
    return rank;
  }

 private:
  static constexpr std::size_t kMostLevels = 6;  // for ranks of 32 bits

  // Returns whether the word has begun or ceased to be empty.
  bool flip(std::size_t level, std::uint32_t bit, bool does) {
    std::uint64_t& word = levels_[level][bit / 64];
    const std::uint64_t before = word;
    word ^= std::uint64_t{does} << bit % 64;
    return (before == 0) != (word == 0);
  }

  static std::uint32_t lowest(std::uint64_t bits) {
    return static_cast<std::uint32_t>(std::countr_zero(bits));
  }
  static std::uint32_t unused(std::uint64_t bits) {
    return static_cast<std::uint32_t>(std::countl_zero(bits));
  }

  std::array<std::uint64_t*, kMostLevels> levels_;
};

}  // namespace tenfold::exec
