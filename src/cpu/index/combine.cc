// Combines rows into listed places, one after another: the loop behind scatters and bags.
//
// A rule applies to any number of lanes, so a ragged end is done in ever smaller vectors.
#include <algorithm>

#include "cpu/entry_points.h"
#include "cpu/pointwise/formulas.h"
#include "cpu/simd/elements.h"
#include "cpu/simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using namespace formulas;

// Measured on Zen 3.
constexpr std::int64_t kLinesInFlight = 24;

template <class FromType, class LaneType, std::int64_t kLanesEach, bool kHasWeights = false>
struct Rule {
  using From = FromType;
  using Lane = LaneType;
  static constexpr std::int64_t kUnit = kLanesEach;  // lanes to an element
  static constexpr bool kWeighted = kHasWeights;

  template <class D>
  static HWY_INLINE hn::Vec<D> term(D d, const std::byte* from, [[maybe_unused]] double weight) {
    if constexpr (kWeighted) {
      return hn::Mul(load_as<From>(d, from), hn::Set(d, weight));
    } else {
      return load_as<From>(d, from);
    }
  }
};

template <class Base, class Formula>
struct Plainly : Base {
  template <class D>
  static HWY_INLINE void apply(D d, hn::Vec<D> x, std::byte* into, std::int64_t /*plane*/) {
    store(Formula::of(d, load(d, into), x), into);
  }
};

template <class Base>
struct Compensating : Base {
  template <class D>
  static HWY_INLINE void apply(D d, hn::Vec<D> x, std::byte* into, std::int64_t plane) {
    const auto [high, lost] = two_sum(load(d, into), x);
    store(high, into);
    // What an infinite total lost is NaN.
    store(hn::Add(load(d, into + plane), hn::IfThenElseZero(hn::Eq(lost, lost), lost)),
          into + plane);
  }
};

template <class R>
struct Row {
  const std::byte* from;
  std::byte* into;
  double weight;
  std::int64_t plane;

  HWY_INLINE Row(const CombineTile& tile, std::int64_t i, std::int64_t offset)
      : from(tile.from.data + offset),
        into(tile.into + tile.places[i]),
        weight(R::kWeighted ? tile.weights[i] : 0),
        plane(tile.plane) {}

  template <std::int64_t kCount>
  HWY_INLINE void step() {
    const hn::FixedTag<typename R::Lane, kCount> d;
    R::apply(d, R::term(d, from, weight), into, plane);
    from += kCount * kBytes<typename R::From>;
    into += kCount * kBytes<typename R::Lane>;
  }

  template <std::int64_t kCount>
  HWY_INLINE void finish(std::int64_t lanes) {
    if constexpr (kCount >= R::kUnit) {
      if ((lanes & kCount) != 0) step<kCount>();
      finish<kCount / 2>(lanes);
    }
  }
};

// Fetches the start of the rows that are a fixed number of lines ahead.
class Lookahead {
 public:
  HWY_INLINE Lookahead(const CombineTile& tile, std::int64_t from_bytes, std::int64_t into_bytes)
      : from_bytes_(tile.far_from ? std::min(from_bytes, kMostBytes) : 0),
        into_bytes_(tile.far_into ? std::min(into_bytes, kMostBytes) : 0) {
    const std::int64_t lines = ceil_div(std::max(from_bytes_, into_bytes_), kCacheLine);
    distance_ = lines == 0 ? tile.from.rows.count : ceil_div(kLinesInFlight, lines);
    for (std::int64_t i = -distance_; i < 0 && lines > 0; ++i) fetch(tile, i);
  }

  HWY_INLINE void fetch(const CombineTile& tile, std::int64_t now) const {
    const std::int64_t i = now + distance_;
    if (i >= tile.from.rows.count) return;
    if (from_bytes_ > 0) prefetch_bytes(tile.from.data, tile.from.rows[i], from_bytes_);
    if (into_bytes_ > 0) prefetch_bytes(tile.into, tile.places[i], into_bytes_);
  }

 private:
  static constexpr std::int64_t kMostBytes = kLinesInFlight * kCacheLine;

  std::int64_t from_bytes_;
  std::int64_t into_bytes_;
  std::int64_t distance_;
};

template <class R>
HWY_NOINLINE void combine_elements(const CombineTile tile) {
  constexpr std::int64_t kGroup = 8;
  const Positions rows = tile.from.rows;
  const auto combine = [&](std::int64_t i, std::int64_t offset)
                           TENFOLD_INLINED { Row<R>(tile, i, offset).template step<R::kUnit>(); };
  std::int64_t i = 0;
  // Each element's lines are asked for as it comes by, so these loads overlap without help.
  if (rows.listed == nullptr && !tile.far_into) {
    for (; i + kGroup <= rows.count; i += kGroup) {
      prefetch<Cache::kL2>(tile.upcoming, 8 * i);
      prefetch(tile.from.data, (i + 16 * kGroup) * rows.stride);
      TENFOLD_UNROLL
      for (std::int64_t j = 0; j < kGroup; ++j) combine(i + j, (i + j) * rows.stride);
    }
  }
  for (; i < rows.count; ++i) {
    const std::int64_t ahead = std::min(i + kLinesInFlight, rows.count - 1);
    prefetch(tile.into, tile.places[ahead]);
    prefetch(tile.from.data, rows[ahead]);
    combine(i, rows[i]);
  }
}

template <class R>
void combine_rows(const CombineTile& given) {
  if (given.length == 1) return combine_elements<R>(given);
  const CombineTile tile = given;  // a copy that stores cannot alias
  constexpr std::int64_t kStep = kLanes<Full<typename R::Lane>>;
  const std::int64_t lanes = tile.length * R::kUnit;
  const Lookahead lookahead(tile, lanes * kBytes<typename R::From>,
                            lanes * kBytes<typename R::Lane>);
  for (std::int64_t i = 0; i < tile.from.rows.count; ++i) {
    lookahead.fetch(tile, i);
    Row<R> row(tile, i, tile.from.rows[i]);
    std::int64_t left = lanes;
    for (; left >= 2 * kStep; left -= 2 * kStep) {
      row.template step<kStep>();
      row.template step<kStep>();
    }
    if (left > 0) row.template finish<kStep>(left);
  }
}

template <class Lane, class Formula, std::int64_t kUnit = 1, class From = Lane>
constexpr CombineKernel kPlain = combine_rows<Plainly<Rule<From, Lane, kUnit>, Formula>>;

template <class T>
CombineKernel find_for_real(Combine op) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  switch (op) {
    case Combine::kSum: return kPlain<Wrapping, Sum>;
    case Combine::kMin: return kPlain<T, Extreme<false>>;
    case Combine::kMax: return kPlain<T, Extreme<true>>;
    default:
      if constexpr (sizeof(T) > 1) return kPlain<Wrapping, Product>;
      return nullptr;
  }
}

template <class Real>
CombineKernel find_for_complex(Combine op) {
  if (op == Combine::kProd) return kPlain<Real, ComplexProduct<false>, 2>;
  return op == Combine::kSum ? kPlain<Real, Sum, 2> : nullptr;
}

CombineKernel find_for_one_type(Combine op, DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return op == Combine::kSum || op == Combine::kMax ? kPlain<std::uint8_t, Logical<true>>
                                                        : kPlain<std::uint8_t, Logical<false>>;
    case DType::kInt8: return find_for_real<std::int8_t>(op);
    case DType::kInt16: return find_for_real<std::int16_t>(op);
    case DType::kInt32: return find_for_real<std::int32_t>(op);
    case DType::kInt64: return find_for_real<std::int64_t>(op);
    case DType::kUInt8: return find_for_real<std::uint8_t>(op);
    case DType::kUInt16: return find_for_real<std::uint16_t>(op);
    case DType::kUInt32: return find_for_real<std::uint32_t>(op);
    case DType::kUInt64: return find_for_real<std::uint64_t>(op);
    case DType::kFloat32: return find_for_real<float>(op);
    case DType::kFloat64: return find_for_real<double>(op);
    case DType::kComplex64: return find_for_complex<float>(op);
    case DType::kComplex128: return find_for_complex<double>(op);
    default: return nullptr;
  }
}

CombineKernel find_assignment(std::int64_t width) {
  switch (width) {
    case 1: return kPlain<std::uint8_t, Second>;
    case 2: return kPlain<std::uint16_t, Second>;
    case 4: return kPlain<std::uint32_t, Second>;
    case 8: return kPlain<std::uint64_t, Second>;
    default: return kPlain<std::uint64_t, Second, 2>;
  }
}

template <class From>
CombineKernel find_widening(Combine op, DType into) {
  if constexpr (Half<From>) {
    if (into == DType::kFloat32 && op == Combine::kSum) return kPlain<float, Sum, 1, From>;
    if (into == DType::kFloat32 && op == Combine::kMax) return kPlain<float, Extreme<true>, 1, From>;
  }
  if (into != DType::kFloat64) return nullptr;
  if (op == Combine::kWeightedSum) return combine_rows<Plainly<Rule<From, double, 1, true>, Sum>>;
  return op == Combine::kSum ? kPlain<double, Sum, 1, From> : nullptr;
}

template <class From, std::int64_t kUnit>
CombineKernel find_compensating(Combine op) {
  return op == Combine::kCompensatedSum ? combine_rows<Compensating<Rule<From, double, kUnit>>>
                                        : combine_rows<Compensating<Rule<From, double, kUnit, true>>>;
}

}  // namespace

CombineKernel find_combine(Combine op, DType from, DType into) {
  if (op == Combine::kAssign) return from == into ? find_assignment(size_of(into)) : nullptr;
  if (op == Combine::kCompensatedSum || op == Combine::kCompensatedWeightedSum) {
    if (into == DType::kComplex128) return from == into ? find_compensating<double, 2>(op) : nullptr;
    if (from == DType::kFloat32) return find_compensating<float, 1>(op);
    return from == into ? find_compensating<double, 1>(op) : nullptr;
  }
  if (from == into) return op == Combine::kWeightedSum ? nullptr : find_for_one_type(op, into);
  switch (from) {
    case DType::kFloat16: return find_widening<Float16>(op, into);
    case DType::kBFloat16: return find_widening<BFloat16>(op, into);
    case DType::kFloat32: return find_widening<float>(op, into);
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
