// Keeps the least keys of a long row, with the numbers of their members.
#pragma once

#include <numeric>
#include <utility>

#include "lines/select/kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class Key>
std::int64_t least_of_groups(const std::byte* keys, std::int64_t count, std::int64_t groups,
                             std::int64_t bound, std::byte* least) {
  const Full<Key> d;
  constexpr std::int64_t kStep = kLanes<Full<Key>>;
  const auto last = all_of<Key>(kLastKey<Key>);
  std::int64_t beyond = 0;
  for (std::int64_t group = 0; group < groups; group += kStep) {
    auto own = last;
    std::int64_t i = group;
    for (; i + kStep <= count; i += groups) own = hn::Min(own, load(d, keys + i * kBytes<Key>));
    if (i < count) {
      own = hn::Min(
          own, hn::IfThenElse(first_lanes<Key>(count - i), load(d, keys + i * kBytes<Key>), last));
    }
    store(own, least + group * kBytes<Key>);
    beyond += static_cast<std::int64_t>(hn::CountTrue(d, hn::Gt(own, all_of<Key>(bound))));
  }
  return groups - beyond;
}

template <class Key>
void gather_up_to(const std::byte* keys, std::int64_t count, std::int64_t first, std::int64_t bound,
                  Candidates& into) {
  const Full<Key> d;
  constexpr std::int64_t kStep = kLanes<Full<Key>>;
  const auto bounds = all_of<Key>(bound);
  std::byte* to = into.keys + into.count * kBytes<Key>;
  const std::int64_t to_members = into.members - into.keys;
  const auto gather = [&](std::int64_t i, auto may_take) TENFOLD_INLINED {
    const auto v = load(d, keys + i * kBytes<Key>);
    const auto taken = hn::AndNot(hn::Gt(v, bounds), may_take);
    append(hn::Add(hn::Iota(d, 0), all_of<Key>(first + i)), taken, to + to_members);
    to = append(v, taken, to);
  };
  std::int64_t i = 0;
  for (; i + 4 * kStep <= count; i += 4 * kStep) {
    const auto beyond = [&](std::int64_t v) TENFOLD_INLINED {
      return hn::Gt(load(d, keys + (i + v * kStep) * kBytes<Key>), bounds);
    };
    if (hn::AllTrue(d, hn::And(hn::And(beyond(0), beyond(1)), hn::And(beyond(2), beyond(3)))))
      continue;
    TENFOLD_UNROLL
    for (std::int64_t v = 0; v < 4; ++v) gather(i + v * kStep, first_lanes<Key>(kStep));
  }
  for (; i < count; i += kStep) gather(i, first_lanes<Key>(count - i));
  into.count = (to - into.keys) / kBytes<Key>;
}

template <class Key>
void keep_least(Candidates& candidates, std::int64_t k, std::int64_t bound) {
  const Full<Key> d;
  constexpr std::int64_t kStep = kLanes<Full<Key>>;
  const auto [keys, members, count] = candidates;
  const auto bounds = all_of<Key>(bound);
  const auto lanes_among = [&, count = count](std::int64_t i, auto mask) TENFOLD_INLINED {
    return hn::And(mask, first_lanes<Key>(count - i));
  };
  auto ties = static_cast<std::size_t>(k);  // that are still wanted
  for (std::int64_t i = 0; i < count; i += kStep)
    ties -= hn::CountTrue(d, lanes_among(i, hn::Lt(load(d, keys + i * kBytes<Key>), bounds)));

  std::byte* to = keys;
  for (std::int64_t i = 0; i < count; i += kStep) {
    const auto v = load(d, keys + i * kBytes<Key>);
    auto equal = lanes_among(i, hn::Eq(v, bounds));
    for (std::int64_t lanes = ties == 0 ? 1 : kStep; hn::CountTrue(d, equal) > ties;)
      equal = hn::And(equal, first_lanes<Key>(--lanes));
    ties -= hn::CountTrue(d, equal);
    const auto kept = hn::Or(equal, lanes_among(i, hn::Lt(v, bounds)));
    append(load(d, members + i * kBytes<Key>), kept, members + (to - keys));
    to = append(v, kept, to);
  }
  candidates.count = k;
}

// A key's place is the number of lesser ones, and then of equal ones that have been placed.
template <class Key>
HWY_INLINE void order_by_counting(const Candidates& from, const Candidates& spare,
                                  std::int64_t* members) {
  const Full<Key> d;
  const auto at = [](std::byte* list, std::int64_t i) { return list + i * kBytes<Key>; };
  for (std::int64_t i = 0; i < from.count; i += std::int64_t{kFewVectors} * kLanes<Full<Key>>) {
    const auto less = count_less<Key>(at(from.keys, i), from.keys, from.count);
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kFewVectors; ++v) {
      store(less[v], at(spare.keys, i) + v * HWY_MAX_BYTES);
      store(hn::Zero(d), at(spare.members, i) + v * HWY_MAX_BYTES);
    }
  }
  for (std::int64_t i = 0; i < from.count; ++i) {
    const Key less = read<Key>(at(spare.keys, i));
    const Key equal = read<Key>(at(spare.members, less));
    write<Key>(equal + 1, at(spare.members, less));
    members[less + equal] = read<Key>(at(from.members, i));
  }
}

// By digits of the distance from the least key, from the lowest digit up.
template <class Key>
HWY_INLINE void order_by_digits(Candidates from, Candidates to, std::int64_t* members) {
  using Bits = hwy::MakeUnsigned<Key>;
  const auto key_at = [&](std::int64_t i) { return read<Key>(from.keys + i * kBytes<Key>); };
  const std::int64_t count = from.count;
  Key least = kLastKey<Key>;
  Key greatest = std::numeric_limits<Key>::min();
  for (std::int64_t i = 0; i < count; ++i) {
    least = std::min(least, key_at(i));
    greatest = std::max(greatest, key_at(i));
  }
  const auto distance = [least](Key key) {
    return static_cast<Bits>(key) - static_cast<Bits>(least);
  };
  for (std::size_t shift = 0; shift < 8 * sizeof(Key) && distance(greatest) >> shift != 0;
       shift += 8) {
    std::array<std::int64_t, 256> next = {};
    for (std::int64_t i = 0; i < count; ++i) ++next[distance(key_at(i)) >> shift & 255];
    if (next[0] == count) continue;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});
    for (std::int64_t i = 0; i < count; ++i) {
      const Key key = key_at(i);
      const std::int64_t place = next[distance(key) >> shift & 255]++ * kBytes<Key>;
      write(key, to.keys + place);
      write(read<Key>(from.members + i * kBytes<Key>), to.members + place);
    }
    std::swap(from, to);
  }
  for (std::int64_t i = 0; i < count; ++i) members[i] = read<Key>(from.members + i * kBytes<Key>);
}

template <class Key>
void order_members(const Candidates& candidates, const Candidates& spare, std::int64_t* members) {
  constexpr std::int64_t kMostCounted = 320;  // measured on Zen 3
  if (candidates.count > kMostCounted) return order_by_digits<Key>(candidates, spare, members);
  order_by_counting<Key>(Candidates(candidates), Candidates(spare), members);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
