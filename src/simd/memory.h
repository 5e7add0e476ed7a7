// Loads, stores and copies on bytes of any alignment.
#pragma once

#include <cstring>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/cpu_family.h"
#include "core/prefetch.h"
#include "simd/target.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  const hn::Repartition<std::uint8_t, D> bytes;
  return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
}

template <class V>
HWY_INLINE void store(V v, std::byte* to) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<std::uint8_t*>(to));
}

template <class T>
HWY_INLINE T read(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
HWY_INLINE void write(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

template <std::int64_t kValue>
using Constant = std::integral_constant<std::int64_t, kValue>;

struct Bytes16 {
  std::uint64_t low;
  std::uint64_t high;
};

// Calls `use` with a value that is 1, 2, 4, 8 or 16 bytes wide.
template <class Use>
HWY_INLINE void with_width(std::int64_t width, const Use& use) {
  switch (width) {
    case 1: return use(std::uint8_t{});
    case 2: return use(std::uint16_t{});
    case 4: return use(std::uint32_t{});
    case 8: return use(std::uint64_t{});
    default: return use(Bytes16{});
  }
}

// Calls use(tag, i) on whole vectors of `count` lanes, and then on the rest one by one.
template <class Lane, class Use>
HWY_INLINE void for_each_vector(std::int64_t count, const Use& use) {
  std::int64_t i = 0;
  for (; i + kLanes<Full<Lane>> <= count; i += kLanes<Full<Lane>>) use(Full<Lane>(), i);
  for (; i < count; ++i) use(Single<Lane>(), i);
}

// How far all of a loop's streams together are fetched ahead. The first was measured on Zen 5, the
// second on Zen 3.
inline constexpr std::int64_t kBytesInFlight = HWY_MAX_BYTES == 64 ? 8192 : 3072;

// The same for each of a few streams. The short distances were measured on Zen 4 and on Zen 3,
// where one or two streams want the long one.
HWY_INLINE std::int64_t bytes_ahead_of_each_stream(std::size_t streams = 4) {
  if (!prefers_near_fetches) return kBytesInFlight / 4;
  return HWY_MAX_BYTES == 64 ? 512 : (streams < 4 ? kBytesInFlight / 2 : 384);
}

HWY_INLINE void prefetch_bytes(const std::byte* base, std::int64_t offset, std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += kCacheLine) prefetch(base, offset + at);
  prefetch(base, offset + bytes - 1);
}

// The lines in which a piece's stretches of 64 bytes end.
template <std::int64_t kLength, Cache kInto = Cache::kL1>
HWY_INLINE void prefetch_piece(const std::byte* base, std::int64_t offset) {
  TENFOLD_UNROLL
  for (std::int64_t at = kLength - 1; at >= 0; at -= kCacheLine) prefetch<kInto>(base, offset + at);
}

// Copies a length that is fixed at compile time.
template <std::int64_t kLength>
struct CopyExactly {
  HWY_INLINE void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, kLength);
  }
};

// Copies kPiece to 2 * kPiece bytes, as two pieces that may overlap.
template <std::int64_t kPiece>
struct CopyEnds {
  std::int64_t length;
  HWY_INLINE void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, kPiece);
    std::memcpy(to + length - kPiece, from + length - kPiece, kPiece);
  }
};

// Copies at least one vector.
struct CopyVectors {
  std::int64_t length;
  HWY_INLINE void operator()(const std::byte* from, std::byte* to) const {
    const Full<std::uint8_t> d;
    const std::int64_t last = length - HWY_MAX_BYTES;
    for (std::int64_t at = 0; at < last; at += HWY_MAX_BYTES) store(load(d, from + at), to + at);
    store(load(d, from + last), to + last);
  }
};

// Stores that bypass the cache spare the read of each line that they replace. `to` is aligned to
// the vector, and neighbouring stores must soon complete its line.
template <class D>
HWY_INLINE void stream(D d, const std::byte* from, std::byte* to) {
  hn::Stream(load(d, from), d, reinterpret_cast<hn::TFromD<D>*>(to));
}

// Makes those stores visible to other threads.
HWY_INLINE void finish_streaming() { hwy::FlushStream(); }

// Streams a multiple of 16 bytes to an address that is one too.
struct CopyPastCache {
  std::int64_t length;
  HWY_INLINE void operator()(const std::byte* from, std::byte* to) const {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < length; at += 16) {
      stream(hn::Full128<std::uint32_t>(), from + at, to + at);
    }
  }
};

// Calls `use` with a copier of `length` bytes, so that a loop around it has no branch on the
// length.
template <class Use>
HWY_INLINE void with_copier(std::int64_t length, const Use& use) {
  switch (length) {
    case 1: return use(CopyExactly<1>{});
    case 2: return use(CopyExactly<2>{});
    case 3: return use(CopyExactly<3>{});
    case 4: return use(CopyExactly<4>{});
    case 8: return use(CopyExactly<8>{});
    case 16: return use(CopyExactly<16>{});
    default: break;
  }
  if (length < 8) return use(CopyEnds<4>{length});
  if (length < 16) return use(CopyEnds<8>{length});
  if (length <= 32) return use(CopyEnds<16>{length});
  if (length <= 64) return use(CopyEnds<32>{length});
  return use(CopyVectors{length});
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
