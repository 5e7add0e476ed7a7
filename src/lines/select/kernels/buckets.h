// Counts keys in a few thousand buckets, and picks out those of some buckets.
#pragma once

#include <array>
#include <limits>

#include "lines/select/kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Every step keeps the order, since rounding does.
template <class Key>
void find_buckets(const Buckets& given, const std::byte* keys, std::int64_t count,
                  std::byte* found) {
  using Real = hwy::MakeFloat<Key>;
  const Full<Key> d;
  const Full<Real> df;
  const Buckets buckets = given;  // stores to the results cannot alias a copy
  const auto least = all_of<Key>(buckets.least);
  const auto greatest = all_of<Key>(buckets.greatest);
  const auto find_all = [&](const auto& steps_from_least) TENFOLD_INLINED {
    auto turn = hn::Iota(d, 0);
    for (std::int64_t at = 0; at < count * kBytes<Key>; at += HWY_MAX_BYTES) {
      const auto key = load(d, keys + at);
      const auto inner = hn::Add(steps_from_least(key), all_of<Key>(Buckets::kOuter));
      const auto upper = hn::Add(turn, all_of<Key>(Buckets::kMost - Buckets::kOuter));
      store(hn::IfThenElse(hn::Lt(key, least), turn,
                           hn::IfThenElse(hn::Gt(key, greatest), upper, inner)),
            found + at);
      turn = hn::Add(turn, all_of<Key>(kLanes<Full<Key>>));
    }
  };
  if (buckets.scale == 0) {
    return find_all([&](auto key) TENFOLD_INLINED {
      const auto distance = hn::BitCast(hn::RebindToUnsigned<Full<Key>>(), hn::Sub(key, least));
      return hn::BitCast(d, hn::ShiftRightSame(distance, buckets.shift));
    });
  }
  const auto float_of = [&](auto key) TENFOLD_INLINED {
    const auto magnitude = hn::And(hn::BroadcastSignBit(key), all_of<Key>(kLastKey<Key>));
    return hn::BitCast(df, hn::Xor(key, magnitude));
  };
  // A small whole number adds to the bits of this as it does to its value.
  const auto rounder = hn::Set(df, 1 / std::numeric_limits<Real>::epsilon());
  const auto scale = hn::Set(df, static_cast<Real>(buckets.scale));
  find_all([&](auto key) TENFOLD_INLINED {
    const auto steps = hn::Mul(hn::Sub(float_of(key), float_of(least)), scale);
    return hn::Sub(hn::BitCast(d, hn::Add(steps, rounder)), hn::BitCast(d, rounder));
  });
}

// Each step has a loop of its own, since a scalar store to a place that the data chooses would hold
// up the loads after it.
template <class Key>
std::int64_t tally_buckets(const Buckets& buckets, std::byte* keys, std::int64_t count,
                           std::uint32_t* tallies) {
  const Full<Key> d;
  constexpr std::int64_t kPiece = Buckets::kOuter;
  alignas(HWY_MAX_BYTES) std::array<std::byte, kPiece * sizeof(Key) + HWY_MAX_BYTES> words;
  std::byte* passed = keys;
  for (std::int64_t done = 0; done < count; done += kPiece) {
    const std::byte* const own = keys + done * kBytes<Key>;
    const std::int64_t bytes = std::min(kPiece, count - done) * kBytes<Key>;
    find_buckets<Key>(buckets, own, bytes / kBytes<Key>, words.data());
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < bytes; at += kBytes<Key>)
      write(static_cast<Key>(tallies[read<Key>(words.data() + at)] += 2), words.data() + at);
    store(hn::Zero(d), words.data() + bytes);
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < bytes; at += HWY_MAX_BYTES)
      passed =
          append(load(d, own + at), hn::TestBit(load(d, words.data() + at), hn::Set(d, 1)), passed);
  }
  return (passed - keys) / kBytes<Key>;
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
