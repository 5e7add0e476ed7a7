// A few rows at a time are centred on their own means while they are in L1, and their moments merge
// by Chan's formulas. Each operand is measured in a unit of its own, a power of two near its
// greatest element, so that squares neither overflow nor underflow.
#include "lines/kernels/fold.h"
#include "lines/pairs/kernels/kernels.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// The count, a Side for x and one for y, and then a Total for each of xx, yy and xy.
struct PairMoments : TrackPolicy<double, double, 15> {
  using Total = std::array<V, 2>;  // and what it has lost
  // The mean is the pivot, which is an element, plus the offset.
  struct Side {
    V unit;
    V pivot;
    Total offset;
  };
  static constexpr double kLeastUnit = 0x1p-1022;

  explicit PairMoments(const FoldOptions&) {}

  static HWY_INLINE State state_of(V count, const Side& x, const Side& y, const Total& xx,
                                   const Total& yy, const Total& xy) {
    return {count,       x.unit, x.pivot, x.offset[0], x.offset[1], y.unit, y.pivot, y.offset[0],
            y.offset[1], xx[0],  xx[1],   yy[0],       yy[1],       xy[0],  xy[1]};
  }
  static HWY_INLINE Side side(const State& s, std::size_t i) {
    return {s[1 + 4 * i], s[2 + 4 * i], {s[3 + 4 * i], s[4 + 4 * i]}};
  }
  static HWY_INLINE Total total(const State& s, std::size_t i) {
    return {s[9 + 2 * i], s[10 + 2 * i]};
  }
  static HWY_INLINE V rounded(const Total& total) { return hn::Add(total[0], total[1]); }

  static HWY_INLINE State identity() {
    const Side none = {all(kLeastUnit), all(0), {all(0), all(0)}};
    return state_of(all(0), none, none, none.offset, none.offset, none.offset);
  }

  // Of a normal power of two up to 2^1022.
  static HWY_INLINE V inverse(V unit) {
    const Full<std::uint64_t> du;
    return hn::BitCast(D(), hn::Sub(hn::Set(du, std::uint64_t{2046} << 52), hn::BitCast(du, unit)));
  }

  static HWY_INLINE Total plus(const Total& a, V more, V lost = all(0)) {
    const auto sum = two_sum(a[0], more);
    return {sum[0], hn::Add(hn::Add(a[1], lost), sum[1])};
  }

  // Two sides in their common unit: a's, and the way from its mean to b's.
  struct Meeting {
    Side side;
    V a_scale, b_scale, apart;
  };

  static HWY_INLINE Meeting meet(const Side& a, const Side& b, hn::Mask<D> has_both) {
    const V unit = hn::Max(a.unit, b.unit);
    const V a_scale = hn::Mul(a.unit, inverse(unit));
    const V b_scale = hn::Mul(b.unit, inverse(unit));
    const auto between = [&](V from, V to) TENFOLD_INLINED {
      return hn::Sub(hn::Mul(to, b_scale), hn::Mul(from, a_scale));
    };
    const V apart = hn::Add(hn::Add(between(a.pivot, b.pivot), between(a.offset[0], b.offset[0])),
                            between(a.offset[1], b.offset[1]));
    return {{unit,
             hn::Mul(a.pivot, a_scale),
             {hn::Mul(a.offset[0], a_scale), hn::Mul(a.offset[1], a_scale)}},
            a_scale,
            b_scale,
            hn::IfThenElseZero(has_both, apart)};
  }

  static HWY_INLINE State merged(const State& a, const State& b) {
    const V count = hn::Add(a[0], b[0]);
    const auto has_both = hn::Gt(hn::Min(a[0], b[0]), all(0));
    const V share = hn::Div(b[0], hn::Max(count, all(1)));
    std::array both = {meet(side(a, 0), side(b, 0), has_both),
                       meet(side(a, 1), side(b, 1), has_both)};
    const auto moment = [&](std::size_t i, const Meeting& u, const Meeting& v) TENFOLD_INLINED {
      const V a_scale = hn::Mul(u.a_scale, v.a_scale);
      const V b_scale = hn::Mul(u.b_scale, v.b_scale);
      const V between = hn::Mul(hn::Mul(u.apart, v.apart), hn::Mul(a[0], share));
      return plus({hn::Mul(total(a, i)[0], a_scale), hn::Mul(total(a, i)[1], a_scale)},
                  hn::Add(hn::Mul(total(b, i)[0], b_scale), between),
                  hn::Mul(total(b, i)[1], b_scale));
    };
    both[0].side.offset = plus(both[0].side.offset, hn::Mul(both[0].apart, share));
    both[1].side.offset = plus(both[1].side.offset, hn::Mul(both[1].apart, share));
    const State joined = state_of(count, both[0].side, both[1].side, moment(0, both[0], both[0]),
                                  moment(1, both[1], both[1]), moment(2, both[0], both[1]));
    return array_from<kSlots>([&](std::size_t slot) TENFOLD_INLINED {
      return hn::IfThenElse(hn::Eq(a[0], all(0)), b[slot], joined[slot]);
    });
  }
};

// For float32 and narrower. The sums of the deviations from a pivot, and of their products, cancel
// by at most the number of rows, which float64 can spare.
class NarrowRows : PairMoments {
 public:
  using Element = float;

  static HWY_INLINE State moments(const std::byte* column, std::int64_t rows, std::int64_t plane,
                                  Fetcher& fetcher) {
    // Both ways give the same bits where there is no NaN, and the first is twice as quick.
    const V probe = hn::Add(load_as<float>(D(), column), load_as<float>(D(), column + plane));
    if (hn::AllTrue(D(), hn::Eq(probe, probe))) {
      const State found = summed<false>(column, rows, plane, fetcher);
      if (const V xy = total(found, 2)[0]; hn::AllTrue(D(), hn::Eq(xy, xy))) return found;
    }
    return summed<true>(column, rows, plane, fetcher);
  }

 private:
  template <bool kHasGaps>
  static HWY_INLINE State summed(const std::byte* at, std::int64_t rows, std::int64_t plane,
                                 Fetcher& fetcher) {
    V count = all(kHasGaps ? 0 : static_cast<double>(rows));
    V x_pivot = load_as<float>(D(), at);
    V y_pivot = load_as<float>(D(), at + plane);
    V x_sum = all(0), y_sum = all(0), xx = all(0), yy = all(0), xy = all(0);
    for (std::int64_t i = 0; i < rows; ++i, at += kTrackGroup * kBytes<float>) {
      fetcher.step<kLanes<D> * kBytes<float>>();
      const V x = load_as<float>(D(), at);
      const V y = load_as<float>(D(), at + plane);
      const auto is_pair = hn::And(hn::Eq(x, x), hn::Eq(y, y));
      if constexpr (kHasGaps) {
        const auto was_empty = hn::Eq(count, all(0));
        x_pivot = hn::IfThenElse(was_empty, x, x_pivot);
        y_pivot = hn::IfThenElse(was_empty, y, y_pivot);
        count = hn::Add(count, hn::IfThenElseZero(is_pair, all(1)));
      }
      const auto kept = [&](V v) TENFOLD_INLINED {
        return kHasGaps ? hn::IfThenElseZero(is_pair, v) : v;
      };
      const V dx = kept(hn::Sub(x, x_pivot));
      const V dy = kept(hn::Sub(y, y_pivot));
      x_sum = hn::Add(x_sum, dx);
      y_sum = hn::Add(y_sum, dy);
      xx = hn::Add(xx, hn::Mul(dx, dx));
      yy = hn::Add(yy, hn::Mul(dy, dy));
      xy = hn::Add(xy, hn::Mul(dx, dy));
    }
    const auto has_any = hn::Gt(count, all(0));
    const V x_mean = hn::Div(x_sum, hn::Max(count, all(1)));
    const V y_mean = hn::Div(y_sum, hn::Max(count, all(1)));
    const auto centred = [](V products, V sum, V mean) TENFOLD_INLINED {
      return Total{hn::Sub(products, hn::Mul(sum, mean)), all(0)};
    };
    return state_of(count, {all(1), hn::IfThenElseZero(has_any, x_pivot), {x_mean, all(0)}},
                    {all(1), hn::IfThenElseZero(has_any, y_pivot), {y_mean, all(0)}},
                    centred(xx, x_sum, x_mean), centred(yy, y_sum, y_mean),
                    centred(xy, x_sum, y_mean));
  }
};

template <bool kSplits>
class WideRows : PairMoments {
  using Pair = std::array<V, 2>;

  template <class Make>
  static HWY_INLINE Pair each(const Make& make) {
    return {make(std::size_t{0}), make(std::size_t{1})};
  }

 public:
  using Element = double;

  static HWY_INLINE State moments(const std::byte* column, std::int64_t rows, std::int64_t plane,
                                  Fetcher& fetcher) {
    // Calls use(which lanes have a pair, the pairs, their rests).
    const auto for_each_row = [&](const auto& use) TENFOLD_INLINED {
      const std::byte* at = column;
      for (std::int64_t i = 0; i < rows; ++i, at += kTrackGroup * kBytes<double>) {
        const Pair v = {load(D(), at), load(D(), at + plane)};
        const Pair rests = {kSplits ? load(D(), at + 2 * plane) : all(0),
                            kSplits ? load(D(), at + 3 * plane) : all(0)};
        use(hn::And(hn::Eq(v[0], v[0]), hn::Eq(v[1], v[1])), v, rests);
      }
    };
    const Pair zeros = {all(0), all(0)};
    V count = all(0);
    Pair pivots = zeros;
    Pair pivot_rests = zeros;
    Pair units = {all(kLeastUnit), all(kLeastUnit)};
    for_each_row([&](auto is_pair, const Pair& v,
                     [[maybe_unused]] const Pair& rests) TENFOLD_INLINED {
      count = hn::Add(count, hn::IfThenElseZero(is_pair, all(1)));
      pivots =
          each([&](auto i) TENFOLD_INLINED { return hn::IfThenElse(is_pair, v[i], pivots[i]); });
      if constexpr (kSplits) {
        pivot_rests = each([&](auto i) TENFOLD_INLINED {
          return hn::IfThenElse(is_pair, rests[i], pivot_rests[i]);
        });
      }
      units = each([&](auto i) TENFOLD_INLINED {
        return hn::Max(units[i], hn::IfThenElseZero(is_pair, hn::Abs(v[i])));
      });
    });
    units = each([&](auto i) TENFOLD_INLINED {
      return hn::Min(hn::And(units[i], all(std::numeric_limits<double>::infinity())),
                     all(0x1p1022));
    });
    const auto in_units = [&](V x, std::size_t i)
                              TENFOLD_INLINED { return hn::Mul(x, inverse(units[i])); };
    pivots = each([&](auto i) TENFOLD_INLINED { return in_units(pivots[i], i); });
    const auto offsets_of = [&](const Pair& v, const Pair& rests) TENFOLD_INLINED {
      return each([&](auto i) TENFOLD_INLINED {
        const V offset = hn::Sub(in_units(v[i], i), pivots[i]);
        return kSplits ? hn::Add(offset, in_units(hn::Sub(rests[i], pivot_rests[i]), i)) : offset;
      });
    };

    Pair means = zeros;
    for_each_row([&](auto is_pair, const Pair& v, const Pair& rests) TENFOLD_INLINED {
      const Pair offsets = offsets_of(v, rests);
      means = each([&](auto i) TENFOLD_INLINED {
        return hn::Add(means[i], hn::IfThenElseZero(is_pair, offsets[i]));
      });
    });
    means = each([&](auto i) TENFOLD_INLINED { return hn::Div(means[i], hn::Max(count, all(1))); });

    Pair squares = zeros;
    V products = all(0);
    for_each_row([&](auto is_pair, const Pair& v, const Pair& rests) TENFOLD_INLINED {
      fetcher.step<kLanes<D> * kBytes<double>>();
      const Pair offsets = offsets_of(v, rests);
      const Pair d = each([&](auto i) TENFOLD_INLINED {
        return hn::IfThenElseZero(is_pair, hn::Sub(offsets[i], means[i]));
      });
      squares =
          each([&](auto i) TENFOLD_INLINED { return hn::Add(squares[i], hn::Mul(d[i], d[i])); });
      products = hn::Add(products, hn::Mul(d[0], d[1]));
    });
    const auto side_of = [&](std::size_t i) TENFOLD_INLINED {
      return Side{
          units[i], pivots[i],
          kSplits ? two_sum(means[i], in_units(pivot_rests[i], i)) : Total{means[i], all(0)}};
    };
    return state_of(count, side_of(0), side_of(1), {squares[0], all(0)}, {squares[1], all(0)},
                    {products, all(0)});
  }
};

using P = PairMoments;

template <class Rows>
void absorb_pairs(const FoldOptions& options, const Laid& in, bool is_fresh, TrackStates states) {
  Fetcher fetcher(in);
  for (std::int64_t lane = 0; lane < in.groups * kTrackGroup; lane += kLanes<P::D>) {
    if (in.rows == 0) {
      if (is_fresh) store_state<P>(P::identity(), states, lane);
      continue;
    }
    const std::byte* column = column_of<TrackPolicy<typename Rows::Element, double, 1>>(in, lane);
    const P::State own = Rows::moments(column, in.rows, options.plane, fetcher);
    store_state<P>(is_fresh ? own : P::merged(load_state<P>(states, lane), own), states, lane);
  }
}

// value * a * b, for powers of two whose own product may be out of range.
HWY_INLINE P::V times_both(P::V value, P::V a, P::V b) {
  const P::V both = hn::Mul(a, b);
  const auto is_normal = hn::And(hn::Ge(both, P::all(0x1p-1022)), hn::Le(both, P::all(0x1p1023)));
  return hn::IfThenElse(is_normal, hn::Mul(value, both), hn::Mul(hn::Mul(value, a), b));
}

HWY_INLINE std::array<P::V, 1> covariance(const FoldOptions& options, const P::State& s) {
  const P::V divisor = hn::Sub(s[0], P::all(options.ddof));
  const P::V value = times_both(hn::Div(P::rounded(P::total(s, 2)), divisor), P::side(s, 0).unit,
                                P::side(s, 1).unit);
  return {hn::IfThenElse(hn::Gt(hn::Min(divisor, s[0]), P::all(0)), value, P::all(kNotANumber))};
}

HWY_INLINE std::array<P::V, 1> correlation(const FoldOptions&, const P::State& s) {
  const P::V squares = hn::Mul(P::rounded(P::total(s, 0)), P::rounded(P::total(s, 1)));
  const P::V value = hn::Div(P::rounded(P::total(s, 2)), hn::Sqrt(squares));
  return {hn::IfThenElse(hn::Gt(hn::Abs(value), P::all(1)), hn::CopySign(P::all(1), value), value)};
}

HWY_INLINE std::array<P::V, 2> linear_fit(const FoldOptions&, const P::State& s) {
  const P::Side x = P::side(s, 0);
  const P::Side y = P::side(s, 1);
  const P::V slope = hn::Div(P::rounded(P::total(s, 2)), P::rounded(P::total(s, 0)));
  const P::V intercept =
      hn::Add(hn::Sub(y.pivot, hn::Mul(slope, x.pivot)),
              hn::Sub(P::rounded(y.offset), hn::Mul(slope, P::rounded(x.offset))));
  return {times_both(slope, y.unit, P::inverse(x.unit)), hn::Mul(intercept, y.unit)};
}

template <auto kResults>
void finish(const FoldOptions& options, TrackStates states, const Laid& results) {
  for (std::int64_t lane = 0; lane < results.groups * kTrackGroup; lane += kLanes<P::D>) {
    std::byte* to = column_of<P>(results, lane);
    for (const P::V result : kResults(options, load_state<P>(states, lane))) {
      store(result, to);
      to += P::kRow;
    }
  }
}

}  // namespace

extern constinit const PairCatalogue kPairCatalogue = {
    .folds = {fold_of<P>(absorb_pairs<NarrowRows>), fold_of<P>(absorb_pairs<WideRows<false>>),
              fold_of<P>(absorb_pairs<WideRows<true>>)},
    .finishes = {finish<covariance>, finish<correlation>, finish<linear_fit>},
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
