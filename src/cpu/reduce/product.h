// Floating products. They multiply in sequence, since separate lanes could overflow where the
// running product does not.
#pragma once

#include "cpu/reduce/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T>
struct FloatProduct : Policy<T, double, double, Complex<T> ? 2 : 1> {
  static constexpr bool kSequential = true;
  static constexpr std::int64_t kRowLanes = 4;
  template <class D>
  using State = std::array<hn::Vec<D>, Complex<T> ? 2 : 1>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    const std::complex<double> one = 1;
    return seed(d, reinterpret_cast<const std::byte*>(&one));
  }
  template <class D>
  static HWY_INLINE State<D> seed(D d, const std::byte* value) {
    if constexpr (Complex<T>) {
      return {hn::Set(d, read<double>(value)), hn::Set(d, read<double>(value + 8))};
    } else {
      return {hn::Set(d, read<double>(value))};
    }
  }
  // A draft carries on from the state, and then replaces it.
  template <class X, class Into>
  static HWY_INLINE auto begin(X x, Into into) {
    return step(into.so_far(tag_of(x)), x, 0);
  }
  template <class Draft, class X>
  static HWY_INLINE Draft step(const Draft& product, X x, std::int64_t /*row*/) {
    const hn::DFromV<typename Draft::value_type> d;
    if constexpr (Complex<T>) {
      return merge(d, product, {x.re, x.im});
    } else {
      return merge(d, product, {x});
    }
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    into.set(draft);
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    if constexpr (Complex<T>) {
      return {hn::Sub(hn::Mul(a[0], b[0]), hn::Mul(a[1], b[1])),
              hn::Add(hn::Mul(a[0], b[1]), hn::Mul(a[1], b[0]))};
    } else {
      return {hn::Mul(a[0], b[0])};
    }
  }
};

struct ComplexProductResult {
  using Result = std::complex<double>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing&, std::byte* out) {
    hn::StoreInterleaved2(state[0], state[1], d, reinterpret_cast<double*>(out));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
