// Floating products, as a fraction and an exponent, so that only the result can leave the range.
//
// A block is multiplied plainly, beside the least size that its partial products reach. If one of
// them left the range, the block is read again with each element scaled by a power of two to a size
// between 1 and 4. Zeros, infinities and NaN stay as they are. The exponent is an int64, in a lane
// of float64.
#pragma once

#include "reduce/kernels/forms/policy.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Its terms are the parts of the product, and then the least size so far.
template <std::size_t kParts>
struct WatchedTimes {
  static constexpr bool kWhole = true;
  template <class V>
  using Terms = std::array<V, kParts + 1>;

  template <class D>
  static HWY_INLINE Terms<hn::Vec<D>> identity(D d) {
    return array_from<kParts + 1>(
        [d](std::size_t i) TENFOLD_INLINED { return hn::Set(d, i % kParts == 0 ? 1 : 0); });
  }

  template <class X>
  HWY_INLINE auto operator()(X x) const {
    return joined(parts_of(x), std::array{hn::Set(tag_of(x), 1)});
  }

  template <class V, class X>
  static HWY_INLINE Terms<V> add_to(const Terms<V>& a, X x) {
    return times(a, parts_of(x), a.back());
  }

  template <class V>
  static HWY_INLINE Terms<V> combine(const Terms<V>& a, const Terms<V>& b) {
    return times(a, part_of<0, kParts>(b), hn::Min(a.back(), b.back()));
  }

  template <class V, std::size_t kCount>
  static HWY_INLINE V size_of(const std::array<V, kCount>& z) {
    return kParts == 1 ? hn::Abs(z[0]) : hn::Add(hn::Abs(z[0]), hn::Abs(z[kParts - 1]));
  }

 private:
  template <class V>
  static HWY_INLINE Terms<V> times(const Terms<V>& a, const std::array<V, kParts>& b, V least) {
    std::array<V, kParts> z = {hn::Mul(a[0], b[0])};
    if constexpr (kParts > 1) {
      z = {hn::Sub(z[0], hn::Mul(a[1], b[1])), hn::Add(hn::Mul(a[0], b[1]), hn::Mul(a[1], b[0]))};
    }
    return joined(z, std::array{hn::Min(least, size_of(z))});
  }
};

// Four float32 cannot leave the range of float64, so only their product needs watching.
struct WatchedInFours : WatchedTimes<1> {
  template <class V>
  static HWY_INLINE V join(V a, V b) {
    return hn::Mul(a, b);
  }
};

// Its terms are the parts of the fraction, and then the exponent.
template <class T>
struct ScaledTimes {
  static constexpr bool kWhole = true;
  static constexpr std::size_t kParts = kPartsOf<T>;
  template <class V>
  using Terms = std::array<V, kParts + 1>;

  template <class D>
  static HWY_INLINE Terms<hn::Vec<D>> identity(D d) {
    return array_from<kParts + 1>([d](std::size_t i)
                                      TENFOLD_INLINED { return hn::Set(d, i == 0 ? 1 : 0); });
  }

  template <class X>
  HWY_INLINE auto operator()(X x) const {
    constexpr bool kHasDoubles = sizeof(T) == kParts * sizeof(double);
    return split<kHasDoubles>(parts_of(x));
  }

  // An imaginary part of zero adds nothing, even beside an infinity. So a factor of 1, which stands
  // for whatever is left out, changes no product.
  template <class V>
  static HWY_INLINE Terms<V> combine(const Terms<V>& a, const Terms<V>& b) {
    const V exponent = add_exponents(a.back(), b.back());
    if constexpr (Complex<T>) {
      const auto unless_real = [](const Terms<V>& z, V term) TENFOLD_INLINED {
        return hn::IfThenZeroElse(hn::Eq(z[1], hn::Zero(hn::DFromV<V>())), term);
      };
      return {hn::Sub(hn::Mul(a[0], b[0]), unless_real(a, unless_real(b, hn::Mul(a[1], b[1])))),
              hn::Add(unless_real(b, hn::Mul(a[0], b[1])), unless_real(a, hn::Mul(a[1], b[0]))),
              exponent};
    } else {
      return {hn::Mul(a[0], b[0]), exponent};
    }
  }

  template <class V>
  static HWY_INLINE Terms<V> normalized(const Terms<V>& product) {
    Terms<V> terms = split<false>(part_of<0, kParts>(product));
    terms.back() = add_exponents(terms.back(), product.back());
    return terms;
  }

  template <bool kMayBeSubnormal, class V>
  static HWY_INLINE Terms<V> split(std::array<V, kParts> parts) {
    const hn::DFromV<V> d;
    const hn::RebindToUnsigned<decltype(d)> du;
    auto bias = hn::Set(du, 1023);
    if constexpr (kMayBeSubnormal) {
      const auto tiny = hn::Eq(unit_of(parts), hn::Zero(d));
      for (V& part : parts)
        part = hn::Mul(part, hn::IfThenElse(tiny, hn::Set(d, 0x1p64), hn::Set(d, 1)));
      bias = hn::IfThenElse(hn::RebindMask(du, tiny), hn::Set(du, 1023 + 64), bias);
    }
    V unit = unit_of(parts);
    // Scaling would lose the finite part beside an infinite one.
    if constexpr (Complex<T>) unit = hn::IfThenElse(hn::IsInf(unit), hn::Set(d, 1), unit);
    const auto bits = hn::BitCast(du, hn::Min(unit, hn::Set(d, 0x1p1022)));
    const V inverse = hn::BitCast(d, hn::Sub(hn::Set(du, 2046ULL << 52), bits));
    for (V& part : parts) part = hn::Mul(part, inverse);
    return joined(parts, std::array{hn::BitCast(d, hn::Sub(hn::ShiftRight<52>(bits), bias))});
  }

 private:
  // The power of two below the larger part: zero for a subnormal, and infinite for NaN.
  template <class V>
  static HWY_INLINE V unit_of(const std::array<V, kParts>& parts) {
    const V field = hn::Set(hn::DFromV<V>(), std::numeric_limits<double>::infinity());
    const V first = hn::And(parts.front(), field);
    return Complex<T> ? hn::Max(first, hn::And(parts.back(), field)) : first;
  }

  template <class V>
  static HWY_INLINE V add_exponents(V a, V b) {
    const hn::RebindToUnsigned<hn::DFromV<V>> du;
    return hn::BitCast(hn::DFromV<V>(), hn::Add(hn::BitCast(du, a), hn::BitCast(du, b)));
  }
};

// Its own finisher.
template <class T>
struct FloatProduct : Policy<T, double, double, kPartsOf<T> + 1>,
                      Folding<WatchedTimes<kPartsOf<T>>, WatchedTimes<kPartsOf<T>>> {
  using Result = Widest<T>;
  using Factors = ScaledTimes<T>;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kRowTerms = kPartsOf<T> + 1;
  // 4^256 is far enough from overflow, and float32 is scaled to less than 2.
  static constexpr std::int64_t kRowBlock = std::is_same_v<T, float> ? 512 : 256;

  template <class D>
  static HWY_INLINE Vectors<D, kRowTerms> identity(D d) {
    return Factors::identity(d);
  }

  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    using Terms =
        std::conditional_t<std::is_same_v<T, float>, WatchedInFours, WatchedTimes<kParts>>;
    return block.template reduce<WatchedTimes<kParts>>(Terms());
  }

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    const typename Block::Tag d;
    auto product = joined(part_of<0, kParts>(draft), std::array{hn::Zero(d)});
    const LaneSet overflowed = nan_lanes(nan_unless_finite(WatchedTimes<kParts>::size_of(draft)));
    LaneSet odd = overflowed | lanes_below(draft.back(), 0x1p-960);
    if (HWY_UNLIKELY(odd != 0) && !into.empty) {
      const auto held = WatchedTimes<kParts>::size_of(into.get(d));
      odd &= ~(nan_lanes(held) | (zero_lanes(held) & ~overflowed));
    }
    if (HWY_UNLIKELY(odd != 0)) {
      LaneTable<kRowTerms> table(product);
      multiply_again(block.copy(), odd, table);
      product = table.vectors(d);
    }
    into.add(d, product);
  }

  template <class D>
  static HWY_INLINE Vectors<D, kRowTerms> merge(D, const Vectors<D, kRowTerms>& a,
                                                const Vectors<D, kRowTerms>& b) {
    return Factors::combine(Factors::normalized(a), Factors::normalized(b));
  }

  // The exponent is applied in halves, of which only the second can round.
  template <class D>
  static HWY_INLINE void finish(D d, const Vectors<D, kRowTerms>& state, const Finishing&,
                                std::byte* out) {
    const hn::RebindToSigned<D> di;
    const auto exponent =
        hn::Min(hn::Max(hn::BitCast(di, state.back()), hn::Set(di, -2000)), hn::Set(di, 2000));
    const auto fields =
        hn::BitCast(hn::RebindToUnsigned<D>(), hn::Add(exponent, hn::Set(di, 2 * 1023)));
    const auto half = hn::ShiftRight<1>(fields);
    const bool is_plain = hn::AllTrue(di, hn::Eq(hn::BitCast(di, state.back()), hn::Zero(di)));
    const auto scaled = [&](std::size_t part) TENFOLD_INLINED {
      if (is_plain) return state[part];
      return hn::Mul(hn::Mul(state[part], hn::BitCast(d, hn::ShiftLeft<52>(half))),
                     hn::BitCast(d, hn::ShiftLeft<52>(hn::Sub(fields, half))));
    };
    store_parts<Result>(scaled, out);
  }

 private:
  template <class Block>
  static HWY_NOINLINE void multiply_again(const Block& block, LaneSet lanes,
                                          LaneTable<kRowTerms>& products) {
    const LaneTable<kRowTerms> scaled(
        Factors::normalized(block.template reduce<Factors>(Factors())));
    for_each_lane(lanes, [&](std::size_t lane) HWY_ATTR { products.set(lane, scaled.get(lane)); });
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
