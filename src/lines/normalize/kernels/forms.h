// The loops of the normalisers, along lines and across them.
//
// A line is summed as if vectors had 64 bytes, which makes a round of elements. Each place in the
// round adds up four rounds in the working type, and then adds that to a total in float64. The last
// few rounds go likewise, and a ragged end counts as the upper places of one more. At last the
// places are folded by halves. A line that is shorter than kLeastAlong has rounds of one element.
//
// A step says what is done to a vector of elements. It is made for a line or a vector of lines, and
// has `Element`, `Lane`, and read(spot), which loads all that it needs. That of a fold also has
// kSums and add(terms, what was read, spot), and that of a map has result(what was read).
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "lines/normalize/kernels/kernels.h"
#include "simd/elements.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T>
using WorkedAs = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class Lane>
inline constexpr std::int64_t kRound = 64 / kBytes<Lane>;

template <class T, class LaneType = WorkedAs<T>>
struct NormalStep {
  using Element = T;
  using Lane = LaneType;
  using D = Full<Lane>;
  using V = hn::Vec<D>;
  static constexpr std::size_t kFetched = 2;  // how many of the upcoming streams a fold fetches

  static HWY_INLINE V all(double value) { return hn::Set(D(), static_cast<Lane>(value)); }
};

// One line in all the lanes, or across them, those from `first` on.
template <bool kAcross>
struct LinesInLanes {
  template <class D>
  [[nodiscard]] HWY_INLINE hn::Vec<D> of(D d, const void* per_line) const {
    using Lane = hn::TFromD<D>;
    const std::byte* const own = static_cast<const std::byte*>(per_line) + first * kBytes<Lane>;
    return kAcross ? load(d, own) : hn::Set(d, read<Lane>(own));
  }

  std::int64_t first;
};

// Sets one of the numbers of a vector of lines.
template <class Lane, class V>
HWY_INLINE void set_number(NormalLines& lines, std::size_t number, std::int64_t first, V values) {
  store_as<Lane>(values, lines.numbers[number].data() + first * kBytes<Lane>);
}

// Where a vector of elements lies in each of a block's arrays.
template <bool kAcross>
class Spot {
 public:
  HWY_INLINE Spot(const NormalBlock& block, std::int64_t line)
      : in_(block.in.data + strip_of(line) * block.in.pitch),
        other_(block.other.data + strip_of(line) * block.other.pitch),
        out_(block.out.data + strip_of(line) * block.out.pitch),
        weight_(block.weight),
        bias_(block.bias),
        lane_(kAcross ? line % kTrackGroup : 0),
        upcoming_(block.upcoming) {
    for (Lookahead& own : upcoming_) own.first += line * own.per_line;
  }

  template <std::size_t kFirst, std::size_t kEnd>
  HWY_INLINE void fetch() const {
    TENFOLD_UNROLL
    for (std::size_t k = kFirst; k < kEnd; ++k) {
      const Lookahead& own = upcoming_[k];
      prefetch<Cache::kL2>(own.base, own.first + member_ * own.per_member);
    }
  }

  // How many elements of the output lie before its first whole vector.
  template <class T>
  [[nodiscard]] HWY_INLINE std::int64_t misalignment(std::int64_t lanes) const {
    return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(out_) / sizeof(T)) &
           (lanes - 1);
  }

  [[nodiscard]] HWY_INLINE Spot at(std::int64_t member) const {
    Spot moved = *this;
    moved.member_ = member;
    return moved;
  }

  template <class T, class D>
  [[nodiscard]] HWY_INLINE hn::Vec<D> in(D d) const {
    return load_as<T>(d, in_ + element() * kBytes<T>);
  }
  template <class T, class D>
  [[nodiscard]] HWY_INLINE hn::Vec<D> other(D d) const {
    return load_as<T>(d, other_ + element() * kBytes<T>);
  }
  template <class T, class V>
  HWY_INLINE void put(V v) const {
    store_as<T>(v, out_ + element() * kBytes<T>);
  }

  template <class T, class V>
  HWY_INLINE void put(V v, [[maybe_unused]] bool bypasses_cache) const {
    if constexpr (!kAcross && !Half<T>) {
      if (bypasses_cache)
        return hn::Stream(v, hn::DFromV<V>(), reinterpret_cast<T*>(out_) + member_);
    }
    put<T>(v);
  }

  template <class D>
  [[nodiscard]] HWY_INLINE hn::Vec<D> weight(D d) const {
    return LinesInLanes<!kAcross>{member_}.of(d, weight_);
  }
  template <class D>
  [[nodiscard]] HWY_INLINE hn::Vec<D> bias(D d) const {
    return LinesInLanes<!kAcross>{member_}.of(d, bias_);
  }

 private:
  static HWY_INLINE std::int64_t strip_of(std::int64_t line) {
    return kAcross ? line / kTrackGroup : line;
  }
  [[nodiscard]] HWY_INLINE std::int64_t element() const {
    return kAcross ? member_ * kTrackGroup + lane_ : member_;
  }

  const std::byte* in_;
  const std::byte* other_;
  std::byte* out_;
  const std::byte* weight_;
  const std::byte* bias_;
  std::int64_t lane_;
  std::array<Lookahead, 2> upcoming_;
  std::int64_t member_ = 0;
};

template <class Step, class V = typename Step::V>
class WideTotal {
 public:
  HWY_INLINE WideTotal() : first_(hn::Zero(Wide())), second_(first_) {}

  HWY_INLINE void add(V terms) {
    if constexpr (kWidens) {
      first_ = hn::Add(first_, widen(Wide(), halves_of<false>(parts_of(terms))[0]));
      second_ = hn::Add(second_, widen(Wide(), halves_of<true>(parts_of(terms))[0]));
    } else if constexpr (kCompensates) {
      const auto [sum, lost] = two_sum(first_, terms);
      first_ = sum;
      second_ = hn::Add(second_, lost);
    } else {
      first_ = hn::Add(first_, terms);
    }
  }

  HWY_INLINE void put(double* lanes) const {
    hn::StoreU(kCompensates ? hn::Add(first_, zero_if_nan(second_)) : first_, Wide(), lanes);
    if constexpr (kWidens) hn::StoreU(second_, Wide(), lanes + kLanes<Wide>);
  }

 private:
  using Wide = Full<double>;
  static constexpr bool kWidens = std::is_same_v<typename Step::Lane, float>;
  static constexpr bool kCompensates = std::is_same_v<typename Step::Element, double>;

  hn::Vec<Wide> first_;
  hn::Vec<Wide> second_;
};

// Totals one place of the rounds, or along a line a vector of places. `is_in_end` says which of the
// lanes the ragged end has.
template <class Step, bool kAcross, class Mask, class Put>
HWY_INLINE void total_place(const Step& step, Spot<kAcross> spot, std::int64_t length,
                            std::int64_t round, std::int64_t place, Mask is_in_end,
                            const Put& put) {
  using D = typename Step::D;
  constexpr std::size_t kRoundsInLine =
      kAcross ? 1 : kRound<typename Step::Element> / kRound<typename Step::Lane>;
  // Adding this changes nothing, so the compiler drops the first addition.
  const auto nothing =
      array_from<Step::kSums>([](std::size_t) TENFOLD_INLINED { return Step::all(-0.0); });
  auto totals =
      array_from<Step::kSums>([](std::size_t) TENFOLD_INLINED { return WideTotal<Step>(); });
  const auto widen_terms = [&](const auto& terms) TENFOLD_INLINED {
    TENFOLD_UNROLL
    for (std::size_t k = 0; k < Step::kSums; ++k) totals[k].add(terms[k]);
  };
  std::int64_t i = 0;
  for (; i + 4 * round <= length; i += 4 * round) {
    const auto spot_of = [&](std::size_t k) TENFOLD_INLINED {
      return spot.at(i + static_cast<std::int64_t>(k) * round + place);
    };
    TENFOLD_UNROLL
    for (std::size_t k = 0; k < 4; k += kRoundsInLine)
      spot_of(k).template fetch<0, Step::kFetched>();
    const auto found =
        array_from<4>([&](std::size_t k) TENFOLD_INLINED { return step.read(spot_of(k)); });
    auto terms = nothing;
    TENFOLD_UNROLL
    for (std::size_t k = 0; k < 4; ++k) terms = step.add(terms, found[k], spot_of(k));
    widen_terms(terms);
  }
  if (i < length) {
    auto terms = nothing;
    for (; i + round <= length; i += round) {
      spot.at(i + place).template fetch<0, Step::kFetched>();
      terms = step.add(terms, step.read(spot.at(i + place)), spot.at(i + place));
    }
    if (i < length && (!kAcross || hn::AllTrue(D(), is_in_end))) {
      const Spot<kAcross> end = spot.at(length - round + place);
      end.template fetch<0, Step::kFetched>();
      const auto more = step.add(terms, step.read(end), end);
      TENFOLD_UNROLL
      for (std::size_t k = 0; k < Step::kSums; ++k)
        terms[k] = hn::IfThenElse(is_in_end, more[k], terms[k]);
    }
    widen_terms(terms);
  }
  TENFOLD_UNROLL
  for (std::size_t k = 0; k < Step::kSums; ++k) totals[k].put(put(k));
}

template <class V, class Join>
HWY_INLINE hn::TFromV<V> folded_by_halves(V v, const Join& join) {
  if constexpr (kLanes<hn::DFromV<V>> == 1) {
    return hn::GetLane(v);
  } else {
    return folded_by_halves(join(halves_of<false>(parts_of(v))[0], halves_of<true>(parts_of(v))[0]),
                            join);
  }
}

template <std::int64_t kCount>
HWY_INLINE hn::Vec<Full<double>> folded_vectors(const double* places, std::int64_t apart) {
  if constexpr (kCount == 1) {
    return hn::LoadU(Full<double>(), places);
  } else {
    return hn::Add(folded_vectors<kCount / 2>(places, 2 * apart),
                   folded_vectors<kCount / 2>(places + apart, 2 * apart));
  }
}

template <class Step>
void fold_along(const NormalBlock& given, const NormalLines& lines, LineTotals& totals) {
  using D = typename Step::D;
  constexpr std::int64_t kPlaces = kRound<typename Step::Lane>;
  constexpr std::int64_t kWide = kLanes<Full<double>>;
  const NormalBlock block = given;  // stores to the elements cannot alias a copy
  const auto first_in_end = Step::all(static_cast<double>(kPlaces - block.length % kPlaces));
  for (std::int64_t line = 0, count = lines.count; line < count; ++line) {
    const Step step(lines, LinesInLanes<false>{line});
    std::array<std::array<double, kPlaces>, Step::kSums> places;
    for (std::int64_t place = 0; place < kPlaces; place += kLanes<D>) {
      const auto numbers = hn::Add(hn::Iota(D(), 0), Step::all(static_cast<double>(place)));
      total_place(step, Spot<false>(block, line), block.length, kPlaces, place,
                  hn::Ge(numbers, first_in_end),
                  [&](std::size_t k) TENFOLD_INLINED { return places[k].data() + place; });
    }
    TENFOLD_UNROLL
    for (std::size_t k = 0; k < Step::kSums; ++k) {
      totals[k][static_cast<std::size_t>(line)] =
          folded_by_halves(folded_vectors<kPlaces / kWide>(places[k].data(), kWide),
                           [](auto a, auto b) TENFOLD_INLINED { return hn::Add(a, b); });
    }
  }
}

template <class Step>
void fold_across(const NormalBlock& given, const NormalLines& lines, LineTotals& totals) {
  using D = typename Step::D;
  constexpr std::int64_t kPlaces = kRound<typename Step::Lane>;
  const NormalBlock block = given;
  const std::int64_t round = block.length < kLeastAlong ? 1 : kPlaces;
  const std::int64_t first_in_end = round - block.length % round;
  for (std::int64_t line = 0, count = lines.count; line < count; line += kLanes<D>) {
    const Step step(lines, LinesInLanes<true>{line});
    std::array<std::array<double, kPlaces * kLanes<D>>, Step::kSums> places;
    for (std::int64_t place = 0; place < round; ++place) {
      total_place(step, Spot<true>(block, line), block.length, round, place,
                  hn::FirstN(D(), place >= first_in_end ? kLanes<D> : 0),
                  [&](std::size_t k) TENFOLD_INLINED {
                    return round == 1 ? totals[k].data() + line
                                      : places[k].data() + place * kLanes<D>;
                  });
    }
    for (std::size_t k = 0; k < Step::kSums && round > 1; ++k) {
      for (std::int64_t lane = 0; lane < kLanes<D>; lane += kLanes<Full<double>>) {
        hn::StoreU(folded_vectors<kPlaces>(places[k].data() + lane, kLanes<D>), Full<double>(),
                   totals[k].data() + line + lane);
      }
    }
  }
}

template <class Step, bool kAcross>
void fold_lines(const NormalBlock& block, const NormalLines& lines, LineTotals& totals) {
  if constexpr (kAcross)
    fold_across<Step>(block, lines, totals);
  else
    fold_along<Step>(block, lines, totals);
}

template <class Step, bool kAcross>
constexpr NormalStage stage_of(bool (*conclude)(const LineTotals&, NormalLines&, bool)) {
  return {fold_lines<Step, kAcross>, Step::kSums, conclude};
}

// The first and last vectors along a line overlap their neighbours, so in place they have to be
// read first. The stores between them do not straddle lines of the cache.
template <class Step, bool kAcross>
void map_lines(const NormalBlock& given, const NormalLines& lines) {
  using T = typename Step::Element;
  constexpr std::int64_t kStep = kLanes<typename Step::D>;
  constexpr std::int64_t kAtOnce = kAcross ? 1 : kCacheLine / kBytes<T> / kStep;
  constexpr std::int64_t kMembers = kAcross ? 1 : kStep;
  const NormalBlock block = given;
  const std::int64_t last = block.length - kMembers;
  for (std::int64_t line = 0, count = lines.count; line < count; line += kAcross ? kStep : 1) {
    const Step step(lines, LinesInLanes<kAcross>{line});
    const Spot<kAcross> spot(block, line);
    const auto map = [&](std::int64_t i) TENFOLD_INLINED {
      spot.at(i).template put<T>(step.result(step.read(spot.at(i))), block.bypasses_cache);
    };
    const auto start = step.result(step.read(spot));
    const auto end = step.result(step.read(spot.at(last)));
    spot.template fetch<1, 2>();
    std::int64_t i = kAcross ? 1 : spot.template misalignment<T>(kStep);
    if (i == 0) i = kStep;
    for (; i + (kAtOnce - 1) * kMembers < last; i += kAtOnce * kMembers) {
      spot.at(i).template fetch<1, 2>();
      TENFOLD_UNROLL
      for (std::int64_t k = 0; k < kAtOnce; ++k) map(i + k * kMembers);
    }
    spot.at(last).template fetch<1, 2>();
    if constexpr (kAtOnce > 1) {
      for (; i < last; i += kMembers) map(i);
    }
    spot.template put<T>(start, block.bypasses_cache);
    spot.at(last).template put<T>(end, block.bypasses_cache);
  }
  if (block.bypasses_cache) finish_streaming();
}

// Calls use(first line, load), where load(an array of float64) gives a vector of those lines.
template <class Use>
HWY_INLINE void for_each_vector_of_lines(const NormalLines& lines, const Use& use) {
  const Full<double> d;
  for (std::int64_t line = 0; line < lines.lanes; line += kLanes<Full<double>>) {
    use(line,
        [&](const PerLine& values) TENFOLD_INLINED { return hn::LoadU(d, values.data() + line); });
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
