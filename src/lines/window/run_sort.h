// Sorts the elements of a stretch, for long moving medians.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

namespace tenfold::exec {

// An entry has an element's number in its low half. The high half is for the sort.
using Entry = std::uint64_t;

inline std::uint32_t number_of(Entry entry) { return static_cast<std::uint32_t>(entry); }

// A radix sort by the leading bits in which keys differ. Those that tie in them are sorted again,
// by the bits in which they differ.
class EntrySort {
 public:
  static constexpr int kMostDigitBits = 11;
  static constexpr int kPasses = 3;
  static constexpr std::int64_t kCounters = kPasses << kMostDigitBits;

  // `keys` is by number. `spare` has room for all the entries.
  EntrySort(const std::uint64_t* keys, Entry* spare, std::uint32_t* counters)
      : keys_(keys), spare_(spare), counters_(counters) {}

  // Each level settles at least 21 bits, so there are at most four.
  void operator()(std::span<Entry> entries) const {  // NOLINT(misc-no-recursion)
    constexpr std::size_t kFew = 48;
    if (entries.size() <= kFew) {
      std::ranges::sort(entries, {}, [&](Entry entry) { return keys_[number_of(entry)]; });
      return;
    }
    std::uint64_t least = ~std::uint64_t{0};
    std::uint64_t greatest = 0;
    for (const Entry entry : entries) {
      least = std::min(least, keys_[number_of(entry)]);
      greatest = std::max(greatest, keys_[number_of(entry)]);
    }
    if (least == greatest) return;
    const auto width = static_cast<int>(std::bit_width(greatest - least));
    const int digit_bits =
        std::clamp(static_cast<int>(std::bit_width(entries.size())) - 1, 7, kMostDigitBits);
    const int dropped = std::max(width - std::min(kPasses * digit_bits, 32), 0);
    by_digits(entries, least, dropped, digit_bits);
    if (dropped == 0) return;
    for (std::size_t first = 0, end = 1; first < entries.size(); first = end++) {
      while (end < entries.size() && (entries[end] ^ entries[first]) >> 32 == 0) ++end;
      if (end - first > 1) (*this)(entries.subspan(first, end - first));
    }
  }

 private:
  void by_digits(std::span<Entry> entries, std::uint64_t least, int dropped, int digit_bits) const {
    const std::size_t digits = std::size_t{1} << digit_bits;
    std::fill_n(counters_, kPasses * digits, 0);
    const auto counter = [&, counters = counters_](Entry entry, int pass) -> std::uint32_t& {
      return counters[static_cast<std::size_t>(pass) * digits +
                      (entry >> (32 + pass * digit_bits) & (digits - 1))];
    };
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::uint32_t number = number_of(entries[i]);
      const Entry entry = spare_[i] = (keys_[number] - least) >> dropped << 32 | number;
      for (int pass = 0; pass < kPasses; ++pass) ++counter(entry, pass);
    }
    std::array<std::uint32_t, kPasses> before = {};
    for (std::size_t digit = 0; digit < digits; ++digit) {
      for (std::size_t pass = 0; pass < kPasses; ++pass)
        before[pass] += std::exchange(counters_[pass * digits + digit], before[pass]);
    }
    Entry* from = spare_;
    Entry* to = entries.data();
    for (int pass = 0; pass < kPasses; ++pass, std::swap(from, to)) {
      for (const Entry entry : std::span(from, entries.size())) to[counter(entry, pass)++] = entry;
    }
  }

  const std::uint64_t* keys_;
  Entry* spare_;
  std::uint32_t* counters_;
};

}  // namespace tenfold::exec
