// What a window keeps of its elements. Beyond the parts in lines/kernels/fold.h, each policy has
// finish(tail, head, to), which writes the result for the elements of both states.
//
// Nothing is ever subtracted, and a pivot is one of the state's own elements, so no element outside
// a window can touch its result.
#pragma once

#include "lines/kernels/least_key.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// The first slot counts the elements.
template <class T, std::size_t kCount>
struct CountingPolicy : TrackPolicy<T, double, kCount> {
  using Base = TrackPolicy<T, double, kCount>;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;

  struct Taken {
    hn::Mask<D> is_number;
    V value;  // or else zero
  };

  HWY_INLINE explicit CountingPolicy(const FoldOptions& given) : options(given) {}

  static HWY_INLINE Taken count_in(State& state, const std::byte* at) {
    const V x = load_as<T>(D(), at);
    const auto is_number = hn::Eq(x, x);
    state[0] = hn::Add(state[0], hn::IfThenElseZero(is_number, Base::all(1)));
    return {is_number, hn::IfThenElseZero(is_number, x)};
  }

  HWY_INLINE void put(V count, V result, std::byte* to) const {
    const auto has_enough = hn::Ge(count, Base::all(options.min_count));
    store_as<T>(hn::IfThenElse(has_enough, result, Base::all(kNotANumber)), to);
  }

  // `spread` is the count times the sum of the squared deviations.
  HWY_INLINE void put_variance(V count, V spread, std::byte* to) const {
    const V variance = hn::Div(spread, hn::Mul(count, hn::Sub(count, Base::all(options.ddof))));
    put(count, options.roots ? hn::Sqrt(variance) : variance, to);
  }

  FoldOptions options;
};

// float32 adds in float64. float64 keeps what each addition loses.
template <class T, bool kSplits = false>
struct WindowSum : CountingPolicy<T, sizeof(T) == 4 ? 2 : 3> {
  using Base = CountingPolicy<T, sizeof(T) == 4 ? 2 : 3>;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;

  HWY_INLINE explicit WindowSum(const FoldOptions& given) : Base(given) {}

  HWY_INLINE void add(State& state, const std::byte* at) const {
    const auto [is_number, x] = Base::count_in(state, at);
    if constexpr (sizeof(T) == 4) {
      state[1] = hn::Add(state[1], x);
    } else {
      auto [sum, lost] = two_sum(state[1], x);
      if constexpr (kSplits)
        lost = hn::Add(lost, hn::IfThenElseZero(is_number, load(D(), at + this->options.plane)));
      state[1] = sum;
      state[2] = hn::Add(state[2], lost);
    }
  }

  static HWY_INLINE State merged(const State& a, const State& b) {
    if constexpr (sizeof(T) == 4) {
      return {hn::Add(a[0], b[0]), hn::Add(a[1], b[1])};
    } else {
      const auto [sum, lost] = two_sum(a[1], b[1]);
      return {hn::Add(a[0], b[0]), sum, hn::Add(hn::Add(a[2], b[2]), lost)};
    }
  }

  HWY_INLINE void finish(const State& tail, const State& head, std::byte* to) const {
    const State both = merged(tail, head);
    V sum = both[1];
    if constexpr (sizeof(T) == 8) sum = hn::Add(sum, zero_if_nan(both[2]));
    this->put(both[0], this->options.divides ? hn::Div(sum, both[0]) : sum, to);
  }
};

// For windows that need all their elements. They count nothing, as NaN spreads by itself. Sums of
// float32 lose too little to keep, and those of narrow integers lose nothing.
template <class T, bool kKeepsLost, bool kSplits = false>
struct WholeSum : TrackPolicy<T, double, kKeepsLost ? 2 : 1> {
  using Base = TrackPolicy<T, double, kKeepsLost ? 2 : 1>;
  using Base::all;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;

  HWY_INLINE explicit WholeSum(const FoldOptions& options)
      : count(all(options.min_count)),
        factor(all(options.divides ? 1 / options.min_count : 1)),
        plane(options.plane),
        divides(options.divides) {}

  HWY_INLINE void add(State& state, const std::byte* at) const {
    auto [sum, lost] = two_sum(state[0], load_as<T>(D(), at));
    if constexpr (kSplits) lost = hn::Add(lost, load(D(), at + plane));
    state[0] = sum;
    if constexpr (kKeepsLost) state[1] = hn::Add(state[1], lost);
  }
  static HWY_INLINE void add_missing(State& state) { state[0] = all(kNotANumber); }

  HWY_INLINE void finish(const State& tail, const State& head, std::byte* to) const {
    auto [sum, lost] = two_sum(tail[0], head[0]);
    if constexpr (kKeepsLost)
      sum = hn::Add(sum, zero_if_nan(hn::Add(hn::Add(tail[1], head[1]), lost)));
    if constexpr (sizeof(T) == 4)
      store_as<T>(hn::Mul(sum, factor), to);
    else
      store(divides ? hn::Div(sum, count) : sum, to);
  }

  V count;
  V factor;
  std::int64_t plane;
  bool divides;
};

// For float32: the pivot, and the sums of the deviations from it and of their squares. These cancel
// by at most the number of elements, which float64 can spare if the window is short.
struct WindowSquares : CountingPolicy<float, 4> {
  HWY_INLINE explicit WindowSquares(const FoldOptions& given) : CountingPolicy(given) {}

  static HWY_INLINE void add(State& state, const std::byte* at) {
    const auto was_empty = hn::Eq(state[0], hn::Zero(D()));
    const auto [is_number, x] = count_in(state, at);
    state[1] = hn::IfThenElse(was_empty, x, state[1]);
    const V deviation = hn::IfThenElseZero(is_number, hn::Sub(x, state[1]));
    state[2] = hn::Add(state[2], deviation);
    state[3] = hn::Add(state[3], hn::Mul(deviation, deviation));
  }

  HWY_INLINE void finish(const State& tail, const State& head, std::byte* to) const {
    const V shift = hn::IfThenZeroElse(hn::Eq(head[0], hn::Zero(D())), hn::Sub(tail[1], head[1]));
    const V shifted = hn::Add(tail[2], hn::Mul(tail[0], shift));
    const V count = hn::Add(tail[0], head[0]);
    const V sum = hn::Add(shifted, head[2]);
    const V squares = hn::Add(hn::Add(tail[3], head[3]), hn::Mul(shift, hn::Add(tail[2], shifted)));
    put_variance(count, hn::Sub(hn::Mul(count, squares), hn::Mul(sum, sum)), to);
  }
};

// Likewise for windows that need all their elements.
struct WholeSquares : TrackPolicy<float, double, 4> {
  HWY_INLINE explicit WholeSquares(const FoldOptions& options)
      : count(all(options.min_count)),
        factor(all(1 / (options.min_count * (options.min_count - options.ddof)))),
        roots(options.roots) {}

  static HWY_INLINE void add(State& state, const std::byte* at) {
    const V x = load_as<float>(D(), at);
    state[1] = hn::IfThenElse(hn::Eq(state[0], all(0)), x, state[1]);
    const V deviation = hn::Sub(x, state[1]);
    state = {hn::Add(state[0], all(1)), state[1], hn::Add(state[2], deviation),
             hn::Add(state[3], hn::Mul(deviation, deviation))};
  }
  static HWY_INLINE void add_missing(State& state) { state[2] = all(kNotANumber); }

  // A head always has an element.
  HWY_INLINE void finish(const State& tail, const State& head, std::byte* to) const {
    const V shift = hn::Sub(tail[1], head[1]);
    const V shifted = hn::Add(tail[2], hn::Mul(tail[0], shift));
    const V sum = hn::Add(shifted, head[2]);
    const V squares = hn::Add(hn::Add(tail[3], head[3]), hn::Mul(shift, hn::Add(tail[2], shifted)));
    const V variance = hn::Mul(hn::Sub(hn::Mul(count, squares), hn::Mul(sum, sum)), factor);
    store_as<float>(roots ? hn::Sqrt(variance) : variance, to);
  }

  V count;
  V factor;
  bool roots;
};

// For float64, Welford's way: the pivot, the mean's distance from it, and the sum of the squared
// deviations from the mean. The pivot of an integer has its rest in a fifth slot.
template <bool kSplits>
struct WindowMoments : CountingPolicy<double, kSplits ? 5 : 4> {
  using Base = CountingPolicy<double, kSplits ? 5 : 4>;
  using Base::all;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;

  HWY_INLINE explicit WindowMoments(const FoldOptions& given) : Base(given) {}

  HWY_INLINE void add(State& state, const std::byte* at) const {
    const auto was_empty = hn::Eq(state[0], hn::Zero(D()));
    const auto [is_number, x] = Base::count_in(state, at);
    state[1] = hn::IfThenElse(was_empty, x, state[1]);
    V offset = hn::Sub(x, state[1]);
    if constexpr (kSplits) {
      const V rest = hn::IfThenElseZero(is_number, load(D(), at + this->options.plane));
      state[4] = hn::IfThenElse(was_empty, rest, state[4]);
      offset = hn::Add(offset, hn::Sub(rest, state[4]));
    }
    const V deviation = hn::IfThenElseZero(is_number, hn::Sub(offset, state[2]));
    const V move = hn::Mul(deviation, hn::Div(all(1), hn::Max(state[0], all(1))));
    state[2] = hn::Add(state[2], move);
    state[3] = hn::Add(state[3], hn::Mul(deviation, hn::Sub(deviation, move)));
  }

  // From a's mean to b's.
  static HWY_INLINE V distance(const State& a, const State& b) {
    V pivots = hn::Sub(b[1], a[1]);
    if constexpr (kSplits) pivots = hn::Add(pivots, hn::Sub(b[4], a[4]));
    return hn::Add(pivots, hn::Sub(b[2], a[2]));
  }

  static HWY_INLINE State merged(const State& a, const State& b) {
    const V apart = hn::IfThenZeroElse(hn::Eq(hn::Min(a[0], b[0]), all(0)), distance(a, b));
    State both = a;
    both[0] = hn::Add(a[0], b[0]);
    const V move = hn::Mul(apart, hn::Div(b[0], hn::Max(both[0], all(1))));
    both[2] = hn::Add(a[2], move);
    both[3] = hn::Add(hn::Add(a[3], b[3]), hn::Mul(hn::Mul(apart, move), a[0]));
    return array_from<Base::kSlots>([&](std::size_t slot) TENFOLD_INLINED {
      return hn::IfThenElse(hn::Eq(a[0], hn::Zero(D())), b[slot], both[slot]);
    });
  }

  HWY_INLINE void finish(const State& tail, const State& head, std::byte* to) const {
    const V count = hn::Add(tail[0], head[0]);
    const V apart = distance(tail, head);
    const V between = hn::Mul(hn::Mul(apart, tail[0]), hn::Mul(apart, head[0]));
    this->put_variance(count, hn::Add(hn::Mul(count, hn::Add(tail[3], head[3])), between), to);
  }
};

// The count, and the least key. The keys of a maximum are inverted.
template <class T>
struct WindowExtreme : TrackPolicy<T, hwy::MakeSigned<T>, 2> {
  using Key = hwy::MakeSigned<T>;
  using Base = TrackPolicy<T, Key, 2>;
  using Base::all;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;

  HWY_INLINE explicit WindowExtreme(const FoldOptions& options)
      : flip(all(options.greatest ? -1 : 0)), min_count(all(static_cast<Key>(options.min_count))) {}

  static HWY_INLINE State identity() { return {all(0), all(std::numeric_limits<Key>::max())}; }

  HWY_INLINE void add(State& state, const std::byte* at) const {
    const auto x = load(Full<T>(), at);
    const auto is_number = hn::RebindMask(D(), hn::Eq(x, x));
    const V key = hn::Xor(ordered_bits(hn::BitCast(D(), x)), flip);
    state = merged(state, {hn::IfThenElseZero(is_number, all(1)),
                           hn::IfThenElse(is_number, key, identity()[1])});
  }

  static HWY_INLINE State merged(const State& a, const State& b) {
    return {hn::Add(a[0], b[0]), hn::Min(a[1], b[1])};
  }

  HWY_INLINE void finish(const State& tail, const State& head, std::byte* to) const {
    const State both = merged(tail, head);
    const V nan = hn::BitCast(D(), hn::Set(Full<T>(), static_cast<T>(kNotANumber)));
    store(hn::IfThenElse(hn::Lt(both[0], min_count), nan, ordered_bits(hn::Xor(both[1], flip))),
          to);
  }

  V flip;
  V min_count;
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
