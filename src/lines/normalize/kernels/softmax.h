// The steps of softmax and its logarithm, and of their gradients.
#pragma once

#include "lines/normalize/kernels/forms.h"
#include "lines/normalize/kernels/relative_exp.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA::softmax {

// A line's numbers: its greatest element, and what is made of its sum.
inline constexpr std::size_t kTop = 0;
inline constexpr std::size_t kTotal = 1;

// If a line has NaN, this may or may not be it. The exponentials then carry it.
template <class T, bool kAcross>
void find_tops(const NormalBlock& given, const NormalLines& lines, LineTotals& totals) {
  using D = Full<WorkedAs<T>>;
  constexpr std::int64_t kMembers = kAcross ? 1 : kLanes<D>;
  const auto greater = [](auto a, auto b) TENFOLD_INLINED { return hn::Max(a, b); };
  const NormalBlock block = given;
  const std::int64_t last = block.length - kMembers;
  for (std::int64_t line = 0; line < lines.count; line += kAcross ? kLanes<D> : 1) {
    const Spot<kAcross> spot(block, line);
    const auto at = [&](std::int64_t i) TENFOLD_INLINED { return spot.at(i).template in<T>(D()); };
    auto top = at(last);
    std::int64_t i = 0;
    for (; i + 3 * kMembers < last; i += 4 * kMembers) {
      top = greater(top, greater(greater(at(i), at(i + kMembers)),
                                 greater(at(i + 2 * kMembers), at(i + 3 * kMembers))));
    }
    for (; i < last; i += kMembers) top = greater(top, at(i));
    if constexpr (kAcross) {
      for_each_widened<double>(parts_of(top),
                               [&](auto d, std::int64_t lane, auto wide) TENFOLD_INLINED {
                                 hn::StoreU(wide[0], d, totals[0].data() + line + lane);
                               });
    } else {
      totals[0][static_cast<std::size_t>(line)] = folded_by_halves(top, greater);
    }
  }
}

// Makes `number` what `of` makes of a vector of lines, given a way to load their totals.
template <class Lane, class Of>
HWY_INLINE bool conclude_with(NormalLines& lines, std::size_t number, const Of& of) {
  for_each_vector_of_lines(lines, [&](std::int64_t line, const auto& load_lines) TENFOLD_INLINED {
    set_number<Lane>(lines, number, line, of(line, load_lines));
  });
  return false;
}

template <class Lane>
bool keep_tops(const LineTotals& totals, NormalLines& lines, bool /*may_repeat*/) {
  return conclude_with<Lane>(
      lines, kTop, [&](std::int64_t line, const auto& load_lines) TENFOLD_INLINED {
        const auto tops = load_lines(totals[0]);
        const LaneSet large =
            kAllLanes<Full<double>> & ~lanes_below(hn::Abs(tops), kLargeTop<Lane>);
        if (large != 0 && line + std::countr_zero(large) < lines.count) lines.has_large_top = true;
        return tops;
      });
}

template <class Lane>
bool keep_total(const LineTotals& totals, NormalLines& lines, bool /*may_repeat*/) {
  return conclude_with<Lane>(lines, kTotal,
                             [&](std::int64_t, const auto& load_lines)
                                 TENFOLD_INLINED { return load_lines(totals[0]); });
}

template <class T, bool kShifts, class Base = NormalStep<T>, class V = typename Base::V>
struct KeptPowers : Base {
  static constexpr std::size_t kSums = 1;

  HWY_INLINE KeptPowers(const NormalLines& lines, auto own)
      : power(own.of(typename Base::D(), lines.numbers[kTop].data())) {}
  [[nodiscard]] HWY_INLINE V read(auto spot) const {
    return spot.template in<T>(typename Base::D());
  }
  [[nodiscard]] HWY_INLINE std::array<V, 1> add(std::array<V, 1> terms, V x, auto spot) const {
    const V e = power(x);
    spot.template put<typename Base::Lane>(e);
    return {hn::Add(terms[0], e)};
  }

  RelativeExp<V, kShifts> power;
};

template <class T, bool kAcross>
void keep_powers(const NormalBlock& block, const NormalLines& lines, LineTotals& totals) {
  if constexpr (!std::is_same_v<T, double>) {
    if (!lines.has_large_top)
      return fold_lines<KeptPowers<T, false>, kAcross>(block, lines, totals);
  }
  fold_lines<KeptPowers<T, true>, kAcross>(block, lines, totals);
}

template <class Lane>
bool invert_total(const LineTotals& totals, NormalLines& lines, bool /*may_repeat*/) {
  return conclude_with<Lane>(lines, kTotal,
                             [&](std::int64_t, const auto& load_lines) TENFOLD_INLINED {
                               return hn::Div(hn::Set(Full<double>(), 1), load_lines(totals[0]));
                             });
}

template <class T, class Base = NormalStep<T>, class V = typename Base::V>
struct Shares : Base {
  HWY_INLINE Shares(const NormalLines& lines, auto own)
      : factor(own.of(typename Base::D(), lines.numbers[kTotal].data())) {}
  [[nodiscard]] HWY_INLINE V read(auto spot) const {
    return spot.template in<typename Base::Lane>(typename Base::D());
  }
  [[nodiscard]] HWY_INLINE V result(V power) const { return hn::Mul(power, factor); }

  V factor;
};

// The tops are only counted, as a logarithm near zero needs the digits that they would round away.
template <class T, class Base = NormalStep<T>, class V = typename Base::V>
struct PowersBelowTop : Base {
  static constexpr std::size_t kSums = 2;

  HWY_INLINE PowersBelowTop(const NormalLines& lines, auto own)
      : top(own.of(typename Base::D(), lines.numbers[kTop].data())), power(top) {}
  [[nodiscard]] HWY_INLINE V read(auto spot) const {
    return spot.template in<T>(typename Base::D());
  }
  [[nodiscard]] HWY_INLINE std::array<V, 2> add(std::array<V, 2> terms, V x, auto /*spot*/) const {
    const auto is_top = hn::Eq(x, top);
    return {hn::Add(terms[0], hn::IfThenZeroElse(is_top, power(x))),
            hn::Add(terms[1], hn::IfThenElseZero(is_top, Base::all(1)))};
  }

  V top;
  RelativeExp<V, true> power;
};

template <class Lane>
bool take_logarithm(const LineTotals& totals, NormalLines& lines, bool /*may_repeat*/) {
  const Full<double> d;
  return conclude_with<Lane>(
      lines, kTotal, [&](std::int64_t line, const auto& load_lines) TENFOLD_INLINED {
        const auto top = load_as<Lane>(d, lines.numbers[kTop].data() + line * kBytes<Lane>);
        const auto below = hn::Mul(load_lines(totals[0]), hn::Set(d, kUnlift<Lane>));
        const auto others = hn::Add(below, hn::Sub(load_lines(totals[1]), hn::Set(d, 1)));
        return hn::Add(log_of_one_plus(others), nan_unless_finite(top));
      });
}

template <class T, class Base = NormalStep<T>, class V = typename Base::V>
struct Logarithms : Base {
  HWY_INLINE Logarithms(const NormalLines& lines, auto own)
      : top(own.of(typename Base::D(), lines.numbers[kTop].data())),
        total(own.of(typename Base::D(), lines.numbers[kTotal].data())) {}
  [[nodiscard]] HWY_INLINE V read(auto spot) const {
    return spot.template in<T>(typename Base::D());
  }
  [[nodiscard]] HWY_INLINE V result(V x) const { return hn::Sub(hn::Sub(x, top), total); }

  V top;
  V total;
};

// With the result y and its gradient g, the gradient of softmax is y (g - sum of g y). That of its
// logarithm is g - exp(y) sum of g.
template <class T, bool kIsLog, class Base = NormalStep<T>, class V = typename Base::V>
struct Gradient : Base {
  using D = typename Base::D;
  static constexpr std::size_t kSums = 1;

  HWY_INLINE Gradient(const NormalLines& lines, auto own)
      : total(own.of(D(), lines.numbers[kTotal].data())), power(hn::Zero(D())) {}
  [[nodiscard]] HWY_INLINE std::array<V, 2> read(auto spot) const {
    return {spot.template in<T>(D()), spot.template other<T>(D())};
  }
  [[nodiscard]] HWY_INLINE std::array<V, 1> add(std::array<V, 1> terms, std::array<V, 2> found,
                                                auto /*spot*/) const {
    const auto [y, g] = found;
    return {hn::Add(terms[0], kIsLog ? g : hn::Mul(g, y))};
  }
  [[nodiscard]] HWY_INLINE V result(std::array<V, 2> found) const {
    const auto [y, g] = found;
    if constexpr (!kIsLog) return hn::Mul(y, hn::Sub(g, total));
    return hn::Sub(g, hn::Mul(hn::Mul(power(y), Base::all(kUnlift<T>)), total));
  }

  V total;
  RelativeExp<V, false> power;
};

template <class T, bool kAcross, bool kIsLog>
constexpr NormalProgram program() {
  using Lane = WorkedAs<T>;
  constexpr NormalStage kTops = {find_tops<T, kAcross>, 0, keep_tops<Lane>};
  if constexpr (kIsLog) {
    return {{kTops, stage_of<PowersBelowTop<T>, kAcross>(take_logarithm<Lane>)},
            2,
            map_lines<Logarithms<T>, kAcross>};
  } else {
    return {{kTops, {keep_powers<T, kAcross>, 1, invert_total<Lane>}},
            2,
            map_lines<Shares<T>, kAcross>,
            true};
  }
}

template <class T, bool kAcross, bool kIsLog>
constexpr NormalProgram gradient_program() {
  using Step = Gradient<T, kIsLog>;
  return {{stage_of<Step, kAcross>(keep_total<T>)}, 1, map_lines<Step, kAcross>};
}

}  // namespace tenfold::cpu::TENFOLD_ISA::softmax
HWY_AFTER_NAMESPACE();
