// Weighted quantiles: the first element, in order, at which the running share of the weights
// reaches the level.
#pragma once

#include "lines/select/quantile/run.h"

namespace tenfold::exec {

// A line that fits is sorted, and its weights are added in that order, as NumPy does. In a longer
// one, each level takes a read for every 11 bits of a key, which totals the weights by those bits.
class WeightedSelector {
 public:
  struct Item {
    std::int64_t key;
    double weight;
  };

  // `items` holds a line of up to kLongestHeldLine.
  WeightedSelector(const QuantileRun& run, KeyReader& reader, Item* items)
      : run_(run), reader_(reader), items_(items) {}

  // Writes a key for each level, if the tally that it returns is positive.
  std::int64_t find(std::int64_t line, Members members, std::span<const double> levels,
                    std::int64_t* keys);

 private:
  static constexpr std::int64_t kChunk = 1024;
  static constexpr int kDigitBits = 11;

  template <class Use>
  std::int64_t read(std::int64_t line, Members members, const Use& use);
  [[nodiscard]] bool reaches(double weight, double total, double level) const;
  std::int64_t find_by_digits(std::int64_t line, Members members, double total, double level);

  const QuantileRun& run_;
  KeyReader& reader_;
  Item* items_;
  std::array<std::int64_t, kChunk> wide_keys_;
  std::array<double, 1 << kDigitBits> totals_;
  Buffer<8 * kChunk + cpu::kKeyVectorBytes> keys_;
  Buffer<8 * kChunk> weights_;
  Buffer<kChunk> mask_;
};

}  // namespace tenfold::exec
