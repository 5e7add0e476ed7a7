// Sifts elements against one bracket, before any keys are made, so that most cost only a few
// comparisons.
#pragma once

#include "lines/select/kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Floats are compared as such, so NaN passes, and so does a zero beside an end of the other sign.
template <class Key, class Stored, bool kStopsEnds>
HWY_NOINLINE void sift_as(const KeyOrder& order, const std::byte* elements, std::int64_t count,
                          Sieve& sieve) {
  const Full<Key> d;
  constexpr std::size_t kStep = kLanes<Full<Key>> * sizeof(Stored);
  constexpr std::size_t kTogether = 4;
  const auto ordered = [flip = all_of<Key>(order.flip)](auto bits) TENFOLD_INLINED {
    if constexpr (std::is_floating_point_v<Stored>) {
      return hn::BitCast(Full<Stored>(), bits);
    } else {
      return sizeof(Stored) < sizeof(Key) ? bits : hn::Xor(bits, flip);
    }
  };
  const KeyMaker<Key, false> maker(order, false);
  const auto lower = maker.turned(all_of<Key>(sieve.lower));
  const auto upper = maker.turned(all_of<Key>(sieve.upper));
  auto counts = array_from<3>([d](std::size_t) TENFOLD_INLINED { return hn::Zero(d); });
  const auto counted = [&](std::size_t k, auto lanes) TENFOLD_INLINED {
    counts[k] = in_one_register(hn::Sub(counts[k], hn::VecFromMask(d, lanes)));
    return lanes;
  };
  std::byte* to = sieve.passed;
  for (const std::byte* const end = elements + count * kBytes<Stored>; elements != end;) {
    prefetch_piece<kTogether * kStep>(elements, kBytesInFlight);
    const auto all = array_from<kTogether>(
        [&](std::size_t v) TENFOLD_INLINED { return load_as<Stored>(d, elements + v * kStep); });
    elements += kTogether * kStep;
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kTogether; ++v) {
      const auto bits = all[v];
      auto stopped = hn::Or(counted(0, hn::RebindMask(d, hn::Lt(ordered(bits), ordered(lower)))),
                            hn::RebindMask(d, hn::Gt(ordered(bits), ordered(upper))));
      if constexpr (kStopsEnds)
        stopped = hn::Or(stopped,
                         hn::Or(counted(1, hn::Eq(bits, lower)), counted(2, hn::Eq(bits, upper))));
      to = append(bits, hn::Not(stopped), to);
    }
  }
  sieve.below += sum_of(counts[0]);
  sieve.at_lower += sum_of(counts[1]);
  sieve.at_upper += sieve.lower != sieve.upper ? sum_of(counts[2]) : 0;
  sieve.passed = to;
}

template <class Key, class Stored>
void sift(const KeyOrder& order, const std::byte* elements, std::int64_t count, Sieve& sieve) {
  (sieve.stops_ends ? sift_as<Key, Stored, true> : sift_as<Key, Stored, false>)(order, elements,
                                                                                count, sieve);
}

// For each of kTests, how many bytes pass test(bytes, its number).
template <class Byte, std::size_t kTests, class Test>
HWY_INLINE auto count_bytes(const std::byte* elements, std::int64_t count, const Test& test) {
  const Full<std::uint8_t> du;
  auto totals = array_from<kTests>([du](std::size_t) TENFOLD_INLINED { return hn::Zero(du); });
#pragma GCC unroll 2
  for (std::int64_t at = 0; at < count; at += HWY_MAX_BYTES) {
    if constexpr (kTests == 1) prefetch(elements, count + at);
    const auto bytes = load(Full<Byte>(), elements + at);
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kTests; ++i) {
      const auto passes = hn::BitCast(du, hn::VecFromMask(Full<Byte>(), test(bytes, i)));
      totals[i] = in_one_register(hn::Sub(totals[i], passes));
    }
  }
  return array_from<kTests>([&](std::size_t i)
                                TENFOLD_INLINED { return sum_of(hn::SumsOf8(totals[i])); });
}

// A bracket of bytes mostly holds only a few values. Each is then counted, and written so often.
template <class Byte>
void sift_bytes(const KeyOrder& order, const std::byte* elements, std::int64_t count,
                Sieve& sieve) {
  using Limits = std::numeric_limits<Byte>;
  constexpr std::int64_t kMostValues = 24;
  constexpr std::size_t kTogether = 5;
  const auto [lower, upper] = std::pair(sieve.lower, sieve.upper);
  if (upper - lower >= kMostValues || lower < Limits::min() || upper > Limits::max())
    return sift<std::int32_t, Byte>(order, elements, count, sieve);
  sieve.below +=
      count_bytes<Byte, 1>(elements, count, [lower = lower](auto bytes, auto) TENFOLD_INLINED {
        return hn::Lt(bytes, hn::Set(Full<Byte>(), static_cast<Byte>(lower)));
      })[0];
  for (std::int64_t value = lower; value <= upper;) {
    const auto values = array_from<kTogether>([value](std::size_t i) TENFOLD_INLINED {
      return hn::Set(Full<Byte>(), static_cast<Byte>(value + static_cast<std::int64_t>(i)));
    });
    const auto counts = count_bytes<Byte, kTogether>(
        elements, count,
        [&](auto bytes, std::size_t i) TENFOLD_INLINED { return hn::Eq(bytes, values[i]); });
    for (std::size_t i = 0; i < kTogether && value <= upper; ++i, ++value) {
      if (value == lower || value == upper) {
        (value == lower ? sieve.at_lower : sieve.at_upper) += counts[i];
        continue;
      }
      for (std::int64_t at = 0; at < 4 * counts[i]; at += HWY_MAX_BYTES)
        store(all_of<std::int32_t>(value), sieve.passed + at);
      sieve.passed += 4 * counts[i];
    }
  }
}

inline Sift find_sift(DType stored) {
  switch (stored) {
    case DType::kInt8: return sift_bytes<std::int8_t>;
    case DType::kUInt8: return sift_bytes<std::uint8_t>;
    case DType::kInt16: return sift<std::int32_t, std::int16_t>;
    case DType::kUInt16: return sift<std::int32_t, std::uint16_t>;
    case DType::kInt32:
    case DType::kUInt32: return sift<std::int32_t, std::int32_t>;
    case DType::kInt64:
    case DType::kUInt64: return sift<std::int64_t, std::int64_t>;
    case DType::kFloat32: return sift<std::int32_t, float>;
    case DType::kFloat64: return sift<std::int64_t, double>;
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
