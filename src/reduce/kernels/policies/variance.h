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
// - Along rows of narrow floats it is zero where that is near enough, which saves arithmetic.
//
// A 64-bit integer and its pivot each come in two parts, so that only their difference is rounded.
// A block whose squares overflow or underflow is taken one element at a time, with no bound on
// exponents.
#pragma once

#include "reduce/kernels/policies/moment_states.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T, class Gate>
struct Moments : InDoubles<T, MomentStatesOf<T, Gate>::kSlots> {
  using Partner = typename Gate::Partner;
  using States = MomentStatesOf<T, Gate>;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kSlots = States::kSlots;
  static constexpr bool kIsInteger = std::is_integral_v<T>;
  static constexpr bool kNoSpareBits = InDoubles<T, 1>::kNoSpareBits || kIsInteger;
  static constexpr bool kWeighs = !std::is_same_v<Gate, OpenGate>;
  static constexpr bool kWeighted = std::is_same_v<Partner, double>;
  static constexpr bool kIsRare = Complex<T> || kIsInteger || !std::is_void_v<Partner>;
  // S1 of each part, S2 and maybe the weight. A draft has the pivots after them.
  static constexpr std::size_t kRowTerms = kParts + (kWeighs ? 2 : 1);
  static constexpr std::size_t kPivots = kIsInteger ? 2 : kParts;
  static constexpr std::int64_t kRowBlock = kNoSpareBits ? 256 : 2048;
  static constexpr std::int64_t kColumnBlock = kNoSpareBits ? 32 : kMaxColumnRows;

  template <class E, class V>
  static HWY_INLINE V deviation_of(E e, std::size_t part, V first_pivot, V last_pivot) {
    const auto parts = parts_of(Gate::value(e));
    if constexpr (kIsInteger) {
      return Gate::admit(e, hn::Add(hn::Sub(parts[0], first_pivot), hn::Sub(parts[1], last_pivot)));
    } else {
      return Gate::admit(e, hn::Sub(parts[part], part == 0 ? first_pivot : last_pivot));
    }
  }

  struct Deviations {
    static constexpr bool kAddsOnMultipliers = true;

    template <class E, class V>
    HWY_INLINE std::array<V, kRowTerms> operator()(E e, V first_pivot, V last_pivot) const {
      std::array<V, kRowTerms> terms;
      TENFOLD_UNROLL
      for (std::size_t part = 0; part < kParts; ++part) {
        const V deviation = deviation_of(e, part, first_pivot, last_pivot);
        terms[part] = Gate::weigh(e, deviation);
        const V square = hn::Mul(terms[part], deviation);
        terms[kParts] = part == 0 ? square : hn::Add(terms[kParts], square);
      }
      if constexpr (kWeighs) terms.back() = Gate::weight(e);
      if constexpr (kWeighted) {
        // A negative frequency means nothing, so it becomes NaN.
        const hn::DFromV<V> d;
        terms.back() = hn::Or(terms.back(), hn::VecFromMask(d, hn::Lt(terms.back(), hn::Zero(d))));
      }
      return terms;
    }
  };

  template <class E, class Into>
  static HWY_INLINE auto begin(E e, Into into) {
    const auto pivots =
        choose_pivots(tag_of(Gate::value(e)), into, [&](std::size_t part) TENFOLD_INLINED {
          return Gate::admit(e, parts_of(Gate::value(e))[part]);
        });
    return joined(Deviations()(e, pivots.front(), pivots.back()), pivots);
  }

  template <class V, class E>
  static HWY_INLINE auto step(std::array<V, kRowTerms + kPivots> draft, E e, std::int64_t /*row*/) {
    const auto terms = Deviations()(e, draft[kRowTerms], draft.back());
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kRowTerms; ++i) draft[i] = add_on_multipliers(draft[i], terms[i]);
    return draft;
  }

  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into into) {
    const typename Block::Tag d;
    auto pivots = choose_pivots(d, into, [&](std::size_t part) HWY_ATTR {
      return block.sample(
          [&](auto e) TENFOLD_INLINED { return Gate::admit(e, parts_of(Gate::value(e))[part]); });
    });
    if constexpr (kHasExactSquares) {
      pivots[0] = unless_zero_will_do(pivots[0], block, into);
      if (zero_lanes(pivots[0]) == kAllLanes<typename Block::Tag>)
        return joined(block.template reduce<Plus>(Powers()), pivots);
    }
    return read_about(block, pivots);
  }

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(Draft draft, const Block& block, Into into) {
    const typename Block::Tag d;
    const auto held = into.empty ? hn::Zero(d) : load(d, into.slot(0));
    if (!hn::AllFalse(d, moves(draft, better_pivots(d, draft, block.count, held)))) {
      draft = recentred(draft, block.copy(), held);
    }
    const auto [weight, m2, offsets] = centred(d, draft, block.count);
    Vectors<typename Block::Tag, kSlots> state = Moments::identity(d);
    state[0] = weight;
    // An infinite element makes this NaN.
    state[1] = hn::IfThenZeroElse(hn::Lt(m2, hn::Zero(d)), m2);
    if constexpr (kIsInteger) {
      States::set_whole_mean(state, draft[kRowTerms], draft.back(), offsets[0]);
    } else {
      TENFOLD_UNROLL
      for (std::size_t part = 0; part < kParts; ++part) {
        States::set_mean(state, part, two_sum(draft[kRowTerms + part], offsets[part]));
      }
    }
    if constexpr (kMayLeaveRange<T, Gate>) {
      if (const LaneSet odd = doubtful_lanes(d, draft, weight, into); HWY_UNLIKELY(odd != 0)) {
        LaneTable<kSlots> table(state);
        summarize_again(block.copy(), draft, odd, table);
        state = table.vectors(d);
      }
    }
    into.add(d, state);
  }

  template <class D>
  static HWY_INLINE Vectors<D, kSlots> merge(D d, const Vectors<D, kSlots>& a,
                                             const Vectors<D, kSlots>& b) {
    return States::template merge<kWeighted>(d, a, b);
  }

 private:
  // How far S2 may exceed M2. A block errs by at most 105 (float64) or 780 (float32) roundings of
  // S2, against the 512 and 2^28 that are allowed.
  static constexpr double kSlack = kNoSpareBits ? 3 : 0x1p14;
  // Each read gains some 45 bits on the mean. Only weights that differ by that much need a second.
  static constexpr int kMostRereads = 48;

  static constexpr bool kHasExactSquares = !kNoSpareBits && !kWeighs && kParts == 1;

  // What Deviations gives for a pivot of zero, in three fifths of the instructions.
  struct Powers {
    template <class V>
    HWY_INLINE std::array<V, 2> operator()(V x) const {
      return {x, hn::Mul(x, x)};
    }
    template <class V>
    static HWY_INLINE std::array<V, 2> add_to(const std::array<V, 2>& totals, V x) {
      return {add_on_multipliers(totals[0], x), hn::MulAdd(x, x, totals[1])};
    }
  };

  // Zero will do if the state's mean is within 16 deviations of it. With no state that is a guess
  // from two elements, and is checked as any pivot is.
  template <class V, class Block, class Into>
  static HWY_INLINE V unless_zero_will_do(V pivot, const Block& block, Into into) {
    const hn::DFromV<V> d;
    const V size = hn::Mul(pivot, pivot);
    if (!into.empty) {
      return hn::IfThenZeroElse(hn::Lt(hn::Mul(size, load(d, into.slot(0))),
                                       hn::Mul(load(d, into.slot(1)), hn::Set(d, 0x1p8))),
                                pivot);
    }
    const V gap =
        hn::Sub(pivot, block.sample([](auto x) TENFOLD_INLINED { return x; }, block.count / 2));
    return hn::IfThenZeroElse(hn::Lt(size, hn::Mul(hn::Mul(gap, gap), hn::Set(d, 0x1p12))), pivot);
  }

  template <class V>
  struct Centred {
    V weight;
    V m2;
    std::array<V, kParts> offsets;  // from the pivots to the mean
  };

  template <class Block, class V>
  static HWY_INLINE auto read_about(const Block& block, const std::array<V, kPivots>& pivots) {
    return joined(block.template reduce<Plus>(Deviations(), pivots.front(), pivots.back()), pivots);
  }

  template <class D, class Into, class Sample>
  static HWY_INLINE auto choose_pivots(D d, Into into, const Sample& sample) {
    return array_from<kPivots>([&](std::size_t i) TENFOLD_INLINED {
      if (into.empty) return sample(i);
      return hn::IfThenElse(hn::Gt(load(d, into.slot(0)), hn::Zero(d)),
                            load(d, into.slot(2 + (kIsInteger ? i : 2 * i))), sample(i));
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
    return array_from<kPivots>([&](std::size_t i) TENFOLD_INLINED {
      const auto pivot = draft[kRowTerms + i];
      const auto mean = kIsInteger ? two_sum(draft[kRowTerms],
                                             hn::Add(draft.back(), hn::Round(block.offsets[0])))[i]
                                   : hn::Add(pivot, block.offsets[i % kParts]);
      return hn::IfThenElse(near, pivot, hn::IfThenElse(outweighed, pivot, mean));
    });
  }

  template <class Draft, class V>
  static HWY_INLINE auto moves(const Draft& draft, const std::array<V, kPivots>& pivots) {
    V distance = hn::Abs(hn::Sub(pivots[0], draft[kRowTerms]));
    if constexpr (kPivots > 1)
      distance = hn::Add(distance, hn::Abs(hn::Sub(pivots[1], draft.back())));
    return hn::Gt(distance, hn::Zero(hn::DFromV<V>()));
  }

  // A lane whose pivot stays gets the same sums again, so its neighbours do not change its bits.
  template <class Draft, class Block, class V>
  static HWY_NOINLINE Draft recentred(Draft draft, const Block& block, V held) {
    const typename Block::Tag d;
    for (int left = kMostRereads; left > 0; --left) {
      auto pivots = better_pivots(d, draft, block.count, held);
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kPivots; ++i) {
        pivots[i] = hn::IfThenElse(hn::IsFinite(pivots[i]), pivots[i], draft[kRowTerms + i]);
      }
      if (hn::AllFalse(d, moves(draft, pivots))) break;
      draft = read_about(block, pivots);
    }
    return draft;
  }

  // Where the squares may have overflowed or underflowed, and that would show in the result.
  template <class D, class Draft, class Into>
  static HWY_INLINE LaneSet doubtful_lanes(D d, const Draft& draft, hn::Vec<D> weight, Into into) {
    const auto squares = draft[kParts];
    // The margin is for the rounding of S1^2 / weight, which may pass S2.
    const LaneSet bounded = lanes_below(kWeighted ? hn::Add(squares, weight) : squares, 0x1p1020);
    LaneSet fine = lanes_from(squares, kLeastPlainSquares);
    if (HWY_LIKELY((bounded & fine) == kAllLanes<D>)) return 0;
    fine |= zero_lanes(weight);
    LaneSet spoilt = nan_lanes(weight);
    if constexpr (!kWeighted) {
      // No element can differ from so large a pivot by too little to square.
      auto least = hn::Abs(draft[kRowTerms]);
      if constexpr (kParts > 1) least = hn::Min(least, hn::Abs(draft.back()));
      fine |= lanes_from(least, 0x1p-390);
    }
    if (!into.empty) {
      const auto held = load(d, into.slot(1));
      fine |= lanes_from(hn::Add(held, load(d, into.slot(kSlots - 1))), kLeastPlainSquares);
      spoilt |= nan_lanes(held);
    }
    return kAllLanes<D> & ~(bounded & fine) & ~spoilt;
  }

  // Blocks of equal elements and blocks with a NaN are common, and are told apart first.
  template <class Block, class Draft>
  static HWY_NOINLINE void summarize_again(const Block& block, const Draft draft, LaneSet lanes,
                                           LaneTable<kSlots>& states) {
    const auto probe = [](auto e, auto first_pivot, auto last_pivot) TENFOLD_INLINED {
      const auto parts = parts_of(Gate::value(e));
      const auto distance = hn::Add(hn::Abs(deviation_of(e, 0, first_pivot, last_pivot)),
                                    hn::Abs(deviation_of(e, kParts - 1, first_pivot, last_pivot)));
      const auto spoils =
          hn::Add(nan_unless_finite(parts.front()), nan_unless_finite(parts.back()));
      return hn::Add(distance, Gate::admit(e, spoils));
    };
    const auto distance = block.template reduce<Plus>(probe, draft[kRowTerms], draft.back())[0];
    LaneSet equal = zero_lanes(distance);
    if constexpr (kWeighted) equal &= lanes_below(draft[kRowTerms - 1], 0x1p1020);
    for_each_lane(lanes & ~equal & ~nan_lanes(distance), [&](std::size_t lane) HWY_ATTR {
      using numerics::Unbounded;
      numerics::UnboundedMoments moments;
      for_each_kept<Gate>(block, lane, [&](std::array<double, 2> parts, double weight) HWY_ATTR {
        const std::array mean = {Unbounded(parts[0], kIsInteger ? parts[1] : 0),
                                 Unbounded(kIsInteger ? 0 : parts[1])};
        moments.merge({Unbounded(weight), Unbounded(), mean});
      });
      states.set(lane, States::packed(moments));
    });
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
