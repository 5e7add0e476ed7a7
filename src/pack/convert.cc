// Converts between element types. The plain loops are left to the compiler's vectoriser. 16-bit
// floats go by way of wider ones, and complex numbers by way of their parts.
#include <algorithm>
#include <array>
#include <type_traits>

#include "core/dtypes.h"
#include "numerics/rounding.h"
#include "pack/entry_points.h"
#include "simd/elements.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class From, class To>
HWY_INLINE Stored<To> cast(Stored<From> value) {
  if constexpr (std::is_same_v<From, bool> || std::is_same_v<To, bool>) {
    return static_cast<Stored<To>>(value != 0 ? 1 : 0);
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return numerics::saturate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void cast_each(const std::byte* HWY_RESTRICT in, std::byte* HWY_RESTRICT out, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    write(cast<From, To>(read<Stored<From>>(in + i * kBytes<From>)), out + i * kBytes<To>);
  }
}

// Between a 16-bit float and a wider one.
template <class From, class To>
void cast_halves(const std::byte* in, std::byte* out, std::int64_t count) {
  using Lane = std::conditional_t<Half<From>, To, From>;
  for_each_vector<Lane>(count, [=](auto d, std::int64_t i) TENFOLD_INLINED {
    store_as<To>(load_as<From>(d, in + i * kBytes<From>), out + i * kBytes<To>);
  });
}

template <class T>
void add_imaginary_zeros(const std::byte* HWY_RESTRICT in, std::byte* HWY_RESTRICT out,
                         std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    write(read<T>(in + i * kBytes<T>), out + 2 * i * kBytes<T>);
    write(T{0}, out + (2 * i + 1) * kBytes<T>);
  }
}

using Caster = void (*)(const std::byte* in, std::byte* out, std::int64_t count);

// Null if there is no direct way. Among integers, only one that is widened needs its sign.
template <class From, class To>
constexpr Caster caster_for(From, To) {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    using Source = std::conditional_t<(sizeof(From) < sizeof(To)), From, Signless<From>>;
    return cast_each<Source, Signless<To>>;
  } else if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>) {
    return cast_each<From, To>;
  } else if constexpr (Complex<To> && std::is_same_v<From, RealOf<To>>) {
    return add_imaginary_zeros<From>;
  } else if constexpr ((Half<From> && std::is_same_v<To, float>) ||
                       (Half<To> && std::is_floating_point_v<From>)) {
    return cast_halves<From, To>;
  }
  return nullptr;
}

// By the type converted from, and then by the one converted to.
constexpr auto kCasters = []() HWY_ATTR {
  constexpr auto kTypes = static_cast<std::size_t>(DType::kOpaque);
  std::array<std::array<Caster, kTypes>, kTypes> casters = {};
  for (std::size_t i = 0; i < kTypes; ++i) {
    for (std::size_t j = 0; j < kTypes; ++j) {
      casters[i][j] = with_type(static_cast<DType>(i), [j](auto from) HWY_ATTR {
        return with_type(static_cast<DType>(j),
                         [from](auto to) HWY_ATTR { return caster_for(from, to); });
      });
    }
  }
  return casters;
}();

HWY_NOINLINE void convert_indirectly(DType from, const std::byte* in, DType to, std::byte* out,
                                     std::int64_t count) {
  const DType wider_float = size_of(from) <= 2 ? DType::kFloat32 : DType::kFloat64;
  const DType via = is_complex(to) ? real_of(to) : wider_float;
  constexpr std::int64_t kChunk = 256;
  alignas(HWY_MAX_BYTES) std::array<std::byte, kChunk * 8> buffer;
  for (std::int64_t at = 0; at < count; at += kChunk) {
    const std::int64_t chunk = std::min(kChunk, count - at);
    convert(from, in + at * size_of(from), via, buffer.data(), chunk);
    convert(via, buffer.data(), to, out + at * size_of(to), chunk);
  }
}

}  // namespace

void convert(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count) {
  if (from == to) {
    std::memcpy(out, in, static_cast<std::size_t>(count * size_of(from)));
    return;
  }
  if (is_complex(from)) return convert(real_of(from), in, real_of(to), out, 2 * count);
  const Caster direct = kCasters[static_cast<std::size_t>(from)][static_cast<std::size_t>(to)];
  direct != nullptr ? direct(in, out, count) : convert_indirectly(from, in, to, out, count);
}

void split_integers(bool is_signed, std::byte* data, std::byte* rests, std::int64_t count) {
  const Full<double> d;
  const Full<std::uint64_t> du;
  // Each half is put into the last digits of a power of two, which is then taken away.
  const auto exactly = [&](auto half, double power, double offset) TENFOLD_INLINED {
    return hn::Sub(hn::Or(hn::BitCast(d, half), hn::Set(d, power)), hn::Set(d, power + offset));
  };
  const auto sign = hn::Set(du, is_signed ? std::uint64_t{1} << 63 : 0);
  for (std::int64_t at = 0; at < 8 * count; at += HWY_MAX_BYTES) {
    const auto bits = hn::Xor(load(du, data + at), sign);
    const auto parts = two_sum(exactly(hn::ShiftRight<32>(bits), 0x1p84, is_signed ? 0x1p63 : 0),
                               exactly(hn::And(bits, hn::Set(du, 0xFFFFFFFF)), 0x1p52, 0));
    store(parts[0], data + at);
    store(parts[1], rests + at);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
