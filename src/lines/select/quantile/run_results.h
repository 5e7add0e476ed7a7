// Turns the keys that were selected into results.
#pragma once

#include "lines/select/quantile/run.h"

namespace tenfold::exec {

// A grid of results, each of which lies between two keys.
struct Picks {
  static constexpr std::int64_t kMost = plan::kMostLinesAtOnce;
  static constexpr std::size_t kRoom = kMost + cpu::kKeyVectorBytes / 2;

  void set(const KeyPlan& keys, std::int64_t i, std::int64_t lower_key, std::int64_t upper_key);

  // Spoils them all, and reports a line that has no result.
  void write(const QuantileRun& run, const KeyPlan& keys, std::byte* base, const cpu::Grid& grid);

  // As keys of any width.
  alignas(kCacheLine) std::array<std::byte, 8 * kRoom> lower;
  std::array<std::byte, 8 * kRoom> upper;

  // If they are alike, all have the first fraction and a positive tally.
  bool are_alike;
  bool has_fractions;        // or else all are zero, and there are no upper keys
  bool have_members = true;  // if only ones that are left out
  std::array<double, kRoom> fractions;
  std::array<std::int64_t, kRoom> tallies;

  // Room for whoever picks from lanes. Writing spoils the first.
  std::array<std::int64_t, kMost> ranks;
  std::array<QuantilePlace, 256> places;

 private:
  void replace_missing(const QuantileRun& run, std::int64_t count);
  void interpolate_integers(const Quantiles& plan, std::int64_t count);

  std::array<double, kRoom> wide_lower_;
  std::array<double, kRoom> wide_upper_;
};

}  // namespace tenfold::exec
