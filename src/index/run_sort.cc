// Least significant digit first, so that skewed slots cost no more than even ones. Each pass counts
// digits by strip, and then every strip moves its items to places that are its alone.
#include "index/run_sort.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include "engine/memory.h"
#include "engine/tasks.h"
#include "engine/tuning.h"

namespace tenfold::exec {
namespace {

using Word = std::uint64_t;

template <std::int64_t kWords>
class Sorter {
 public:
  Sorter(const plan::SortPlan& sort, Range positions, std::byte* workspace,
         const Executor& executor)
      : sort_(sort),
        positions_(positions),
        executor_(executor),
        strips_(ceil_div(positions.count, sort.strip)),
        buckets_(std::int64_t{1} << sort.digit_bits),
        items_(reinterpret_cast<Word*>(workspace)),
        spare_(items_ + kWords * sort.capacity),
        counts_(spare_ + kWords * sort.capacity) {}

  std::optional<Sorted> run(const IndexReader& reader, const std::uint8_t* only) {
    each_strip([&](std::int64_t s) { make_items(reader, only, s); });
    Word bits = 0;
    std::int64_t total = 0;
    std::int64_t last = 0;
    bool in_order = true;
    for (std::int64_t s = 0; s < strips_; ++s) {
      const Strip& strip = strip_at(s);
      if (strip.refused) return std::nullopt;
      if (strip.items.count == 0) continue;
      in_order = in_order && strip.in_order && strip.items.first == total && strip.least >= last;
      last = strip.last;
      bits |= strip.bits;
      total += strip.items.count;
    }
    for (int shift = 0; !in_order; shift += sort_.digit_bits) {
      if (executor_.cancelled()) return std::nullopt;
      if (shift > 0) each_strip([&](std::int64_t s) { count_digits(s, shift); });
      place_buckets();
      each_strip([&](std::int64_t s) { move_items(s, shift); });
      std::swap(items_, spare_);
      strips_ = ceil_div(total, sort_.strip);
      for (std::int64_t s = 0; s < strips_; ++s) {
        strip_at(s).items = Range{0, total}.piece(s * sort_.strip, sort_.strip);
      }
      in_order = bits >> shift >> sort_.digit_bits == 0;
    }
    return Sorted(sort_, items_, total);
  }

 private:
  struct Strip {
    Range items;
    bool refused;
    bool in_order;
    std::int64_t least;  // these two are the first slot and the last
    std::int64_t last;
    Word bits;  // of all its slots
  };

  Strip& strip_at(std::int64_t s) { return about_[static_cast<std::size_t>(s)]; }

  template <class Task>
  void each_strip(const Task& task) const {
    run_tasks(executor_, true, strips_, task);
  }

  [[nodiscard]] Word* cleared_counts(std::int64_t s) const {
    std::fill_n(counts_ + s * buckets_, buckets_, 0);
    return counts_ + s * buckets_;
  }

  // Where a slot's digit lies in an item's first word.
  [[nodiscard]] int place_of(int shift) const {
    return kWords == 1 ? shift + sort_.position_bits : shift;
  }

  // Also counts the lowest digits.
  void make_items(const IndexReader& reader, const std::uint8_t* only, std::int64_t s) {
    const Range own = positions_.piece(positions_.first + s * sort_.strip, sort_.strip);
    Word* const counts = cleared_counts(s);
    Word* const items = items_ + kWords * s * sort_.strip;
    const std::int64_t lowest = sort_.lowest;
    const int position_bits = sort_.position_bits;
    const auto mask = static_cast<Word>(buckets_ - 1);
    std::array<std::int64_t, plan::kMaxListed / 2> slots;
    std::int64_t made = 0;
    std::int64_t last = 0;
    std::int64_t descents = 0;  // negative once there is one
    Word bits = 0;
    bool refused = false;
    for (const auto [first, count] : own.pieces(std::ssize(slots))) {
      refused = reader.resolve({first, count}, slots.data()) == Resolved::kRefused ||
                executor_.cancelled();
      if (refused) break;
      for (std::int64_t i = 0; i < count; ++i) {
        std::int64_t slot = slots[static_cast<std::size_t>(i)];
        if ((only != nullptr && only[first + i] == 0) || slot == cpu::kMissing) continue;
        slot -= lowest;
        descents |= slot - last;
        last = slot;
        bits |= static_cast<Word>(slot);
        ++counts[static_cast<Word>(slot) & mask];
        const auto position = static_cast<Word>(first + i);
        if constexpr (kWords == 1) {
          items[made++] = static_cast<Word>(slot) << position_bits | position;
        } else {
          items[2 * made] = static_cast<Word>(slot);
          items[2 * made++ + 1] = position;
        }
      }
    }
    const std::int64_t least = made > 0 ? Sorted(sort_, items, made).slot(0) : 0;
    strip_at(s) = {{s * sort_.strip, made}, refused, descents >= 0, least, last, bits};
  }

  void count_digits(std::int64_t s, int shift) {
    Word* const counts = cleared_counts(s);
    const auto [first, count] = strip_at(s).items;
    const Word* const items = items_ + kWords * first;
    const int place = place_of(shift);
    const auto mask = static_cast<Word>(buckets_ - 1);
    for (std::int64_t i = 0; i < count; ++i) ++counts[items[kWords * i] >> place & mask];
  }

  // Turns the counts into where each strip's items of each digit go. A strip's row then serves the
  // next strip, and the last row the first, which lets every sweep follow memory.
  void place_buckets() const {
    const std::int64_t buckets = buckets_;
    Word* const last = counts_ + (strips_ - 1) * buckets;
    for (Word* row = counts_; row != last; row += buckets)
      std::transform(row, row + buckets, row + buckets, row + buckets, std::plus());
    std::exclusive_scan(last, last + buckets, last, Word{0});
    for (Word* row = counts_; row != last; row += buckets)
      std::transform(row, row + buckets, last, row, std::plus());
  }

  void move_items(std::int64_t s, int shift) {
    Word* const next = counts_ + (s == 0 ? strips_ - 1 : s - 1) * buckets_;
    const auto [first, count] = strip_at(s).items;
    const Word* item = items_ + kWords * first;
    Word* const into = spare_;
    const int place = place_of(shift);
    const auto mask = static_cast<Word>(buckets_ - 1);
    for (std::int64_t i = 0; i < count; ++i, item += kWords) {
      const Word head = item[0];
      Word* const to = into + kWords * next[head >> place & mask]++;
      // No hardware prefetcher follows this many streams.
      prefetch(reinterpret_cast<const std::byte*>(to), kCacheLine);
      to[0] = head;
      if constexpr (kWords == 2) to[1] = item[1];
    }
  }

  const plan::SortPlan& sort_;
  Range positions_;
  const Executor& executor_;
  std::int64_t strips_;
  std::int64_t buckets_;
  Word* items_;
  Word* spare_;
  Word* counts_;  // by strip, then by digit
  std::array<Strip, plan::SortPlan::kMaxStrips> about_;
};

}  // namespace

std::int64_t Sorted::after(std::int64_t last, std::int64_t from) const {
  std::int64_t step = 1;
  for (; from + step <= count_ && slot(from + step - 1) <= last; step *= 2) from += step;
  for (step /= 2; step > 0; step /= 2) {
    if (from + step <= count_ && slot(from + step - 1) <= last) from += step;
  }
  return from;
}

std::int64_t Sorted::first_of_slot(std::int64_t item) const {
  const std::int64_t own = slot(item);
  std::int64_t step = 1;
  for (; step <= item && slot(item - step) == own; step *= 2) item -= step;
  for (step /= 2; step > 0; step /= 2) {
    if (step <= item && slot(item - step) == own) item -= step;
  }
  return item;
}

void Sorted::list(const plan::Nest<1>& loops, Range items, std::int64_t* offsets) const {
  const Sorted self = *this;  // a copy that stores cannot alias
  const std::int64_t stride = loops.rank() > 1 ? 1 : loops.innermost().stride[0];
  for (std::int64_t i = 0; i < items.count; ++i)
    offsets[i] = self.position(items.first + i) * stride;
  if (loops.rank() > 1) unravel(loops, {offsets, static_cast<std::size_t>(items.count)});
}

std::optional<Sorted> sort_by_slot(const plan::SortPlan& sort, const IndexReader& reader,
                                   Range positions, std::byte* workspace, const Executor& executor,
                                   const std::uint8_t* only) {
  if (sort.item_bytes == 8)
    return Sorter<1>(sort, positions, workspace, executor).run(reader, only);
  return Sorter<2>(sort, positions, workspace, executor).run(reader, only);
}

}  // namespace tenfold::exec
