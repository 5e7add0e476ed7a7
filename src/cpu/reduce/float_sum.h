// Floating sums whose error does not grow with their length.
//
// A block is added up plainly, in lanes wider than the input or with few enough steps to stay
// within the documented bound. Blocks then meet in a compensated total: `high` takes the rounded
// sum and `low` collects what each rounding lost. With u = 2^-53, the roundings that an element can
// meet are:
//
//   input     lanes    along rows  down columns  allowed
//   float64   float64  16 + 3      16            32 u (2^-48)
//   float32   float64  256 + 3     128           2^13 u (2^-40)
//   16-bit    float32  32 + 4      32            64 float32 roundings (2^-18)
//
// For 16-bit input a plain float64 total is enough.
#pragma once

#include "cpu/reduce/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Knuth's two-sum of the high parts, whose exact error joins the low parts.
template <class V>
HWY_INLINE std::array<V, 2> add_compensated(V a_high, V a_low, V b_high, V b_low) {
  const V high = hn::Add(a_high, b_high);
  const V b_taken = hn::Sub(high, a_high);
  const V lost = hn::Add(hn::Sub(a_high, hn::Sub(high, b_taken)), hn::Sub(b_high, b_taken));
  return {high, hn::Add(hn::Add(a_low, b_low), lost)};
}

// An infinite total leaves NaN in the compensation, which is then ignored. Adding to +0 also gives
// a sum of zeros one sign, whichever form made it.
template <class V>
HWY_INLINE V compensated_total(V high, V low) {
  return hn::Add(high, hn::IfThenElseZero(hn::Eq(low, low), low));
}

struct Square {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return hn::Mul(x, x);
  }
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    return hn::Add(hn::Mul(z.re, z.re), hn::Mul(z.im, z.im));
  }
};

// Floats in float64 lanes, with blocks as long as the table above allows.
template <class T, std::size_t kSlots>
struct InDoubles : Policy<T, double, double, kSlots> {
  static constexpr bool kNoSpareBits =
      std::is_same_v<T, double> || std::is_same_v<T, std::complex<double>>;
  static constexpr std::int64_t kRowBlock =
      kNoSpareBits ? 128 : 8192 / std::max<std::int64_t>(kBytes<T>, 4);
  static constexpr std::int64_t kColumnBlock = kNoSpareBits ? 16 : kMaxColumnRows;
};

template <class T, class Term>
struct CompensatedSum : InDoubles<T, 2>, Folding<Plus, Term> {
  template <class D>
  using State = std::array<hn::Vec<D>, 2>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {hn::Zero(d), hn::Zero(d)};
  }
  template <class D>
  static HWY_INLINE State<D> seed(D d, const std::byte* value) {
    return {hn::Set(d, read<double>(value)), hn::Zero(d)};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    into.add(d, {draft[0], hn::Zero(d)});
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    return add_compensated(a[0], a[1], b[0], b[1]);
  }
};

template <Half T, class Term>
struct HalfSum : Policy<T, float, double, 1>, Folding<Plus, Term> {
  static constexpr std::int64_t kRowBlock = 512;
  static constexpr std::int64_t kColumnBlock = 32;
  template <class D>
  using State = std::array<hn::Vec<D>, 1>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {hn::Zero(d)};
  }
  template <class D>
  static HWY_INLINE State<D> seed(D d, const std::byte* value) {
    return {hn::Set(d, read<double>(value))};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    for_each_widened<double>(draft[0], [&](auto d, std::int64_t lane, auto sum)
                                           HWY_ATTR { into.at(lane).add(d, {sum}); });
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    return {hn::Add(a[0], b[0])};
  }
};

struct RealPart {
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    return z.re;
  }
};

struct ImaginaryPart {
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    return z.im;
  }
};

template <Complex T>
struct ComplexSum : InDoubles<T, 4>, Folding<Plus, RealPart, ImaginaryPart> {
  template <class D>
  using State = std::array<hn::Vec<D>, 4>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  }
  template <class D>
  static HWY_INLINE State<D> seed(D d, const std::byte* value) {
    return {hn::Set(d, read<double>(value)), hn::Zero(d), hn::Set(d, read<double>(value + 8)),
            hn::Zero(d)};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    into.add(d, {draft[0], hn::Zero(d), draft[1], hn::Zero(d)});
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    const auto re = add_compensated(a[0], a[1], b[0], b[1]);
    const auto im = add_compensated(a[2], a[3], b[2], b[3]);
    return {re[0], re[1], im[0], im[1]};
  }
};

// What is done to a finished total.
struct AsIs {
  template <class V>
  static HWY_INLINE V apply(V total, std::int64_t /*count*/) {
    return total;
  }
};

struct DividedByCount {
  template <class V>
  static HWY_INLINE V apply(V total, std::int64_t count) {
    return hn::Div(total, hn::Set(hn::DFromV<V>(), static_cast<double>(count)));
  }
};

struct SquareRoot {
  template <class V>
  static HWY_INLINE V apply(V total, std::int64_t /*count*/) {
    return hn::Sqrt(total);
  }
};

template <class Then>
struct RealTotal {
  using Result = double;
  template <class D, class V>
  static HWY_INLINE void finish(D d, const std::array<V, 1>& state, std::int64_t count,
                                std::byte* out) {
    store(Then::apply(hn::Add(state[0], hn::Zero(d)), count), out);
  }
  template <class D, class V>
  static HWY_INLINE void finish(D, const std::array<V, 2>& state, std::int64_t count,
                                std::byte* out) {
    store(Then::apply(compensated_total(state[0], state[1]), count), out);
  }
};

template <class Then>
struct ComplexTotal {
  using Result = std::complex<double>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, std::int64_t count, std::byte* out) {
    hn::StoreInterleaved2(Then::apply(compensated_total(state[0], state[1]), count),
                          Then::apply(compensated_total(state[2], state[3]), count), d,
                          reinterpret_cast<double*>(out));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
