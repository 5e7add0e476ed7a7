// log(sum(exp(x))), with no overflow and an error that does not grow with the length.
//
// A block is read twice: for its maximum, and for the sum of exp(x - maximum). A state is the
// maximum and a compensated sum of exp(x) / 2^k, where 2^k is about exp(maximum). Merging then
// rescales by a power of two, which is exact however often the maximum rises.
//
// That sum leaves out the maximum's own term, so it keeps its digits however small the others are.
// It is held times the kLift of float64.
#pragma once

#include <limits>

#include "reduce/kernels/policies/float_sum.h"
#include "simd/exp_log.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// NaN wins. Of two zeros the first does, which is the same on every instruction set.
struct GreatestFloat {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Set(d, -std::numeric_limits<hn::TFromD<D>>::infinity());
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    const hn::DFromV<V> d;
    return hn::IfThenElse(hn::Le(b, a), a, hn::Or(b, hn::VecFromMask(d, hn::IsNaN(a))));
  }
};

// Quicker, and anything at all if there is a NaN.
struct GreatestUnlessNan : GreatestFloat {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Max(a, b);
  }
};

struct FirstRead : Value {
  static constexpr bool kLeavesPrefetchToNextRead = true;
};

// Its own finisher.
template <class T>
struct LogSumExp : Policy<T, T, double, 3> {
  using Result = double;
  static constexpr std::int64_t kRowBlock = 1024;
  static constexpr std::size_t kRowTerms = 2;
  static HWY_INLINE std::int64_t row_bytes_ahead(std::size_t) { return kRowBlock * kBytes<T>; }

  template <class D>
  static HWY_INLINE Vectors<D, 3> identity(D d) {
    return {GreatestFloat::identity(d), hn::Zero(d), hn::Zero(d)};
  }

  // A draft is the maximum and the two sums of SplitExp.
  template <class V, class Into>
  static HWY_INLINE std::array<V, 3> begin(V x, Into) {
    return {x, hn::Zero(hn::DFromV<V>()), hn::Zero(hn::DFromV<V>())};
  }
  template <class V>
  static HWY_INLINE std::array<V, 3> step(const std::array<V, 3>& draft, V x, std::int64_t) {
    return {GreatestUnlessNan::combine(draft[0], x), draft[1], draft[2]};
  }
  struct SecondRead {
    template <class V>
    static HWY_INLINE std::array<V, 3> step(const std::array<V, 3>& draft, V x, std::int64_t) {
      return joined(part_of<0, 1>(draft),
                    combine<Plus>(part_of<1, 2>(draft), SplitExp()(x, draft[0])));
    }
  };
  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    const auto top = block.template reduce<GreatestUnlessNan>(FirstRead());
    return joined(top, block.template reduce<Plus>(SplitExp(), top[0]));
  }

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(Draft draft, const Block& block, Into into) {
    // An element was NaN or the maximum is infinite, and either way that is the block's result.
    if (const auto odd = hn::IsNaN(draft[1]); !hn::AllFalse(typename Block::Tag(), odd)) {
      draft = {hn::IfThenElse(odd, careful_maximum(block), draft[0]),
               hn::IfThenElse(odd, hn::Set(typename Block::Tag(), kLift), draft[1]),
               hn::IfThenZeroElse(odd, draft[2])};
    }
    for_each_widened<double>(
        draft, [&](auto d, std::int64_t lane, const auto& wide) TENFOLD_INLINED {
          const auto top = hn::Mul(scaled_exp(wide[0]), hn::Set(d, Wide::kLift / kLift));
          const auto others = hn::Sub(wide[1], hn::Set(d, kLift));
          into.at(lane).add(d, {wide[0], hn::Mul(others, top), hn::Mul(wide[2], top)});
        });
  }

  template <class D>
  static HWY_INLINE Vectors<D, 3> merge(D d, const Vectors<D, 3>& a, const Vectors<D, 3>& b) {
    const auto top = GreatestFloat::combine(a[0], b[0]);
    const auto a_leads = hn::Le(b[0], a[0]);
    const auto leader = [&](std::size_t i)
                            TENFOLD_INLINED { return hn::IfThenElse(a_leads, a[i], b[i]); };
    const auto other = [&](std::size_t i)
                           TENFOLD_INLINED { return hn::IfThenElse(a_leads, b[i], a[i]); };
    const auto own = hn::Mul(scaled_exp(other(0)), hn::Set(d, Wide::kLift));
    const auto [whole, rest] = add_compensated(other(1), other(2), own, hn::Zero(d));

    // 2^halvings itself may underflow, so it is applied as two factors.
    const auto halvings = hn::Sub(power_for(other(0)), power_for(top));
    const auto counts = hn::Gt(halvings, hn::Set(d, -1120));
    const auto lifted = power_of_two(hn::Add(halvings, hn::Set(d, Wide::kRounder)));
    const auto rescaled = [&](auto x) TENFOLD_INLINED {
      return hn::Mul(hn::Mul(x, hn::Set(d, 1 / Wide::kLift)), hn::IfThenElseZero(counts, lifted));
    };
    const auto [high, low] = add_compensated(leader(1), leader(2), rescaled(whole), rescaled(rest));
    return {top, high, low};
  }

  template <class D>
  static HWY_INLINE void finish(D d, const Vectors<D, 3>& state, const Finishing&, std::byte* out) {
    const auto others = hn::Div(hn::Add(state[1], state[2]),
                                hn::Mul(scaled_exp(state[0]), hn::Set(d, Wide::kLift)));
    store(
        hn::Add(state[0], log_of_one_plus(hn::IfThenElseZero(hn::Gt(others, hn::Zero(d)), others))),
        out);
  }

 private:
  using Wide = ExpConstants<double>;
  static constexpr T kLift = ExpConstants<T>::kLift;

  // Terms of at most kLift, as a part on a grid so coarse that a block of them adds up exactly, and
  // a rest so small that its roundings do not matter.
  struct SplitExp {
    template <class V>
    HWY_INLINE std::array<V, 2> operator()(V x, V top) const {
      const V grid = hn::Set(hn::DFromV<V>(), kRowBlock * kLift);
      const V term = exp_below(x, top);
      const V coarse = hn::Sub(hn::Add(term, grid), grid);
      return {coarse, hn::Sub(term, coarse)};
    }
  };

  template <class Block>
  static HWY_NOINLINE hn::Vec<typename Block::Tag> careful_maximum(const Block block) {
    return block.template reduce<GreatestFloat>(Value())[0];
  }

  // Beyond this, the sum cannot change the maximum.
  template <class V>
  static HWY_INLINE V bounded(V top) {
    const hn::DFromV<V> d;
    return hn::Min(hn::Max(top, hn::Set(d, -0x1p60)), hn::Set(d, 0x1p60));
  }

  template <class V>
  static HWY_INLINE V power_for(V top) {
    return hn::Round(hn::Mul(bounded(top), hn::Set(hn::DFromV<V>(), kLog2E)));
  }

  // exp(top) / 2^power_for(top), to within a rounding of `top`.
  template <class V>
  static HWY_INLINE V scaled_exp(V top) {
    const hn::DFromV<V> d;
    const V k = power_for(top);
    const V r = hn::Sub(hn::Sub(bounded(top), hn::Mul(k, hn::Set(d, Wide::kLn2High))),
                        hn::Mul(k, hn::Set(d, Wide::kLn2Low)));
    return exp_near_zero(hn::Min(hn::Max(r, hn::Set(d, -0.5)), hn::Set(d, 0.5)));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
