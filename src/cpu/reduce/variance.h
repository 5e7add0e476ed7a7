// Variances that keep their digits when the mean dwarfs the spread.
//
// A block sums its deviations from a pivot (S1) and their squares (S2), and its sum of squares
// about its own mean is M2 = S2 - S1^2 / weight. The error of that is a few roundings of S2, so the
// pivot must be near enough for S2 to be within a small factor of what the block adds to the state:
//
// - The state's mean is, once the state has half the block's weight: a distance from it is then
//   spread between the two, and adds to the result.
// - Before that the pivot is one of the block's elements, which is checked. If it was an outlier,
//   the block is read again about the mean that was found.
//
// States keep their mean in two parts, since merging rounded means would lose what the pivot saved.
#pragma once

#include <limits>

#include "cpu/reduce/float_sum.h"
#include "cpu/reduce/gates.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// A state is the weight, M2, the mean of each part as high and low, and for float64 the
// compensations of the first two.
template <class T>
inline constexpr std::size_t kMomentSlots = 2 + 2 * kPartsOf<T> +
                                            (InDoubles<T, 1>::kNoSpareBits ? 2 : 0);

template <class T, class Gate>
struct Moments : InDoubles<T, kMomentSlots<T>> {
  using Partner = typename Gate::Partner;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kSlots = kMomentSlots<T>;
  static constexpr bool kCompensates = InDoubles<T, 1>::kNoSpareBits;
  static constexpr bool kWeighs = !std::is_same_v<Gate, OpenGate>;
  // S1 of each part, S2 and maybe the weight. A draft has the pivots after them.
  static constexpr std::size_t kRowTerms = kParts + (kWeighs ? 2 : 1);
  static constexpr std::int64_t kRowBlock = kCompensates ? 256 : 2048;
  static constexpr std::int64_t kColumnBlock = kCompensates ? 32 : kMaxColumnRows;
  template <class D>
  using State = std::array<hn::Vec<D>, kSlots>;

  struct Deviations {
    static constexpr bool kAddsOnMultipliers = true;
    template <class E, class V>
    HWY_INLINE std::array<V, kRowTerms> operator()(E e, V first_pivot, V last_pivot) const {
      const auto parts = parts_of(Gate::value(e));
      std::array<V, kRowTerms> terms;
      TENFOLD_UNROLL
      for (std::size_t part = 0; part < kParts; ++part) {
        const V deviation =
            Gate::admit(e, hn::Sub(parts[part], part == 0 ? first_pivot : last_pivot));
        terms[part] = Gate::weigh(e, deviation);
        const V square = hn::Mul(terms[part], deviation);
        terms[kParts] = part == 0 ? square : hn::Add(terms[kParts], square);
      }
      if constexpr (kWeighs) terms.back() = Gate::weight(e);
      if constexpr (std::is_same_v<Partner, double>) {
        // A negative frequency means nothing, so it becomes NaN.
        const hn::DFromV<V> d;
        terms.back() = hn::Or(terms.back(), hn::VecFromMask(d, hn::Lt(terms.back(), hn::Zero(d))));
      }
      return terms;
    }
  };

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return identities<Plus, kSlots>(d);
  }

  template <class E, class Into>
  static HWY_INLINE auto begin(E e, Into into) {
    const auto pivots =
        choose_pivots(tag_of(Gate::value(e)), into, [&](std::size_t part) TENFOLD_INLINED {
          return Gate::admit(e, parts_of(Gate::value(e))[part]);
        });
    return joined(Deviations()(e, pivots.front(), pivots.back()), pivots);
  }
  template <class V, class E>
  static HWY_INLINE auto step(std::array<V, kRowTerms + kParts> draft, E e, std::int64_t /*row*/) {
    const auto terms = Deviations()(e, draft[kRowTerms], draft.back());
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kRowTerms; ++i) draft[i] = add_on_multipliers(draft[i], terms[i]);
    return draft;
  }
  template <class Block, class Into>
  static HWY_INLINE auto pivots_for(const Block& block, Into into) {
    return choose_pivots(typename Block::Tag(), into, [&](std::size_t part) HWY_ATTR {
      return block.sample(
          [&](auto e) TENFOLD_INLINED { return Gate::admit(e, parts_of(Gate::value(e))[part]); });
    });
  }
  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into into) {
    return read_about(block, pivots_for(block, into));
  }

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(Draft draft, const Block& block, Into into) {
    const typename Block::Tag d;
    const auto held = into.empty ? hn::Zero(d) : load(d, into.slot(0));
    if (!hn::AllFalse(d, moves(draft, better_pivots(d, draft, block.count, held)))) {
      draft = recentred(draft, block, held);
    }
    const auto [weight, m2, offsets] = centred(d, draft, block.count);
    State<typename Block::Tag> state = identity(d);
    state[0] = weight;
    // Overflow stays infinite, unless an element was.
    auto overflowed = draft[kParts];
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part)
      overflowed = hn::Add(overflowed, hn::Sub(draft[part], draft[part]));
    state[1] = hn::IfThenElse(hn::Lt(draft[kParts], hn::Set(d, kInfinity)),
                              hn::IfThenZeroElse(hn::Lt(m2, hn::Zero(d)), m2), overflowed);
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part) {
      set_mean(state, part, two_sum(draft[kRowTerms + part], offsets[part]));
    }
    into.add(d, state);
  }

  // Chan's update. The mean moves from the heavier side, so that its error is small beside M2.
  template <class D>
  static HWY_INLINE State<D> merge(D d, const State<D>& a, const State<D>& b) {
    const auto a_heavier = hn::Ge(a[0], b[0]);
    const auto heavy = [&](std::size_t i)
                           TENFOLD_INLINED { return hn::IfThenElse(a_heavier, a[i], b[i]); };
    const auto light = [&](std::size_t i)
                           TENFOLD_INLINED { return hn::IfThenElse(a_heavier, b[i], a[i]); };
    State<D> both;
    const auto weight = hn::Add(a[0], b[0]);
    const auto share = hn::IfThenElseZero(hn::Gt(weight, hn::Zero(d)), hn::Div(light(0), weight));
    auto added = b[1];
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part) {
      const std::size_t high = 2 + 2 * part;
      const auto gap =
          hn::Add(hn::Sub(light(high), heavy(high)), hn::Sub(light(high + 1), heavy(high + 1)));
      const auto move = hn::Mul(gap, share);
      set_mean(both, part, two_sum(heavy(high), hn::Add(heavy(high + 1), move)));
      added = hn::Add(added, hn::Mul(hn::Mul(move, heavy(0)), gap));
    }
    both[0] = weight;
    both[1] = hn::Add(a[1], added);
    if constexpr (kCompensates) {
      constexpr std::size_t kLow = kSlots - 2;
      // The next share comes from the weight's high part alone, so that must not drift.
      const auto [high, low] = two_sum(weight, add_compensated(a[0], a[kLow], b[0], b[kLow])[1]);
      both[0] = high;
      both[kLow] = low;
      both[kLow + 1] = add_compensated(a[1], a[kLow + 1], added, b[kLow + 1])[1];
    }
    return both;
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // How far S2 may exceed M2. A block errs by at most 105 (float64) or 780 (float32) roundings of
  // S2, against the 512 and 2^28 that are allowed.
  static constexpr double kSlack = kCompensates ? 3 : 0x1p14;
  // Each read gains some 45 bits on the mean. Only weights that differ by that much need a second.
  static constexpr int kMostRereads = 48;

  template <class V>
  struct Centred {
    V weight;
    V m2;
    std::array<V, kParts> offsets;  // from the pivots to the mean
  };

  template <class V>
  static HWY_INLINE void set_mean(std::array<V, kSlots>& state, std::size_t part,
                                  const std::array<V, 2>& mean) {
    state[2 + 2 * part] = mean[0];
    state[3 + 2 * part] = mean[1];
  }

  template <class Block, class V>
  static HWY_INLINE auto read_about(const Block& block, const std::array<V, kParts>& pivots) {
    return joined(block.template reduce<Plus>(Deviations(), pivots.front(), pivots.back()), pivots);
  }

  template <class D, class Into, class Sample>
  static HWY_INLINE auto choose_pivots(D d, Into into, const Sample& sample) {
    return array_from<kParts>([&](std::size_t part) TENFOLD_INLINED {
      if (into.empty) return sample(part);
      return hn::IfThenElse(hn::Gt(load(d, into.slot(0)), hn::Zero(d)),
                            load(d, into.slot(2 + 2 * part)), sample(part));
    });
  }

  template <class D, class Draft>
  static HWY_INLINE Centred<hn::Vec<D>> centred(D d, const Draft& draft, std::int64_t count) {
    Centred<hn::Vec<D>> block;
    block.weight = kWeighs ? draft[kRowTerms - 1] : hn::Set(d, static_cast<double>(count));
    block.m2 = draft[kParts];
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part) {
      block.offsets[part] =
          hn::IfThenZeroElse(hn::Eq(block.weight, hn::Zero(d)), hn::Div(draft[part], block.weight));
      block.m2 = hn::Sub(block.m2, hn::Mul(draft[part], block.offsets[part]));
    }
    return block;
  }

  // The draft's own wherever they will do, and else the block's means, which may not be finite.
  // `held` is the state's weight.
  template <class D, class Draft>
  static HWY_INLINE auto better_pivots(D d, const Draft& draft, std::int64_t count,
                                       hn::Vec<D> held) {
    const auto block = centred(d, draft, count);
    const auto near = hn::Lt(draft[kParts], hn::Mul(block.m2, hn::Set(d, kSlack)));
    const auto outweighed = hn::Ge(hn::Add(held, held), block.weight);
    return array_from<kParts>([&](std::size_t part) TENFOLD_INLINED {
      const auto pivot = draft[kRowTerms + part];
      const auto mean = hn::Add(pivot, block.offsets[part]);
      return hn::IfThenElse(near, pivot, hn::IfThenElse(outweighed, pivot, mean));
    });
  }

  template <class Draft, class V>
  static HWY_INLINE auto moves(const Draft& draft, const std::array<V, kParts>& pivots) {
    V distance = hn::Abs(hn::Sub(pivots[0], draft[kRowTerms]));
    if constexpr (kParts > 1)
      distance = hn::Add(distance, hn::Abs(hn::Sub(pivots[1], draft.back())));
    return hn::Gt(distance, hn::Zero(hn::DFromV<V>()));
  }

  // For elements whose sum overflows. The shrinking leaves room for the mean's own rounding.
  template <class Block, class V>
  static HWY_INLINE V huge_mean(const Block& block, std::size_t part, V weight) {
    const auto scaled = [part](auto e) TENFOLD_INLINED {
      const auto x = parts_of(Gate::value(e))[part];
      return Gate::weigh(e,
                         Gate::admit(e, hn::Mul(x, hn::Set(hn::DFromV<decltype(x)>(), 0x1p-512))));
    };
    const V mean = hn::Div(block.template reduce<Plus>(scaled)[0], weight);
    return hn::Mul(mean, hn::Set(hn::DFromV<V>(), 0x1.ffffffffffp511));
  }

  // A lane whose pivot stays gets the same sums again, so its neighbours do not change its bits.
  template <class Draft, class Block, class V>
  static HWY_NOINLINE Draft recentred(Draft draft, const Block block, V held) {
    const typename Block::Tag d;
    for (int left = kMostRereads; left > 0; --left) {
      auto pivots = better_pivots(d, draft, block.count, held);
      TENFOLD_UNROLL
      for (std::size_t part = 0; part < kParts; ++part) {
        if constexpr (kCompensates) {
          if (const auto overflowed = hn::IsInf(pivots[part]); !hn::AllFalse(d, overflowed)) {
            const V weight = centred(d, draft, block.count).weight;
            pivots[part] = hn::IfThenElse(overflowed, huge_mean(block, part, weight), pivots[part]);
          }
        }
        pivots[part] =
            hn::IfThenElse(hn::IsFinite(pivots[part]), pivots[part], draft[kRowTerms + part]);
      }
      if (hn::AllFalse(d, moves(draft, pivots))) break;
      draft = read_about(block, pivots);
    }
    return draft;
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
