// Minima and maxima, and the distance between them.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/range.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Nan;
using enum Want;

// The terms of ptp: an element's bits as a signed integer of the same order, for each of the ends.
template <class T>
struct BothEnds {
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(V bits) const {
    if constexpr (std::is_integral_v<T>) {
      const V key = hn::Xor(bits, hn::Set(hn::DFromV<V>(), kFlipFor<T, Want::kGreatest>));
      return {key, key};
    } else {
      return OrderedEnds<T>()(bits);
    }
  }
  // With a mask, which marks the lanes to leave out.
  template <class V, class M>
  HWY_INLINE std::array<V, 2> operator()(Pair<V, M> element) const {
    const auto nothing = OrderedEnds<T>::identity(hn::DFromV<V>());
    const auto ends = (*this)(element.x);
    return {hn::IfThenElse(element.y, nothing[0], ends[0]),
            hn::IfThenElse(element.y, nothing[1], ends[1])};
  }
};

// The state is the least and the greatest of those keys, as that of Range is.
template <class T, class PartnerType>
struct Ends : TwoEnds<T, OrderedEnds<T>, BothEnds<T>> {
  using Partner = PartnerType;
  static constexpr std::size_t kRowTerms = 2;
  static constexpr bool kIsRare = true;
};

// A distance between integers is unsigned, and so wraps only as it is converted to the result's
// type. With no elements the ends lie the wrong way round, which gives 0, or for floats NaN.
template <class T>
struct Distance {
  using Result = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& ends, const Finishing&, std::byte* out) {
    if constexpr (std::is_integral_v<T>) {
      store(hn::Sub(hn::Max(ends[0], ends[1]), ends[0]), out);
    } else {
      const hn::Rebind<T, D> df;
      const auto distance = hn::Sub(hn::BitCast(df, Ranking<T>::invert_negatives(ends[1])),
                                    hn::BitCast(df, Ranking<T>::invert_negatives(ends[0])));
      // CPUs differ in which NaN a subtraction gives.
      const auto nan = hn::Set(df, std::numeric_limits<T>::quiet_NaN());
      store(hn::IfThenElse(hn::Eq(distance, distance), distance, nan), out);
    }
  }
};

constexpr auto kPtpIntegers = kOnly<std::int32_t> | kWideIntegers;

constexpr std::array kRows = {
    TENFOLD_ROW(kMin, kOpen, kFloats | kIntegers, Extreme<Signed<T>>, ValueOfRank<T, kLeast>),
    TENFOLD_ROW(kMax, kOpen, kFloats | kIntegers, Extreme<Signed<T>>, ValueOfRank<T, kGreatest>),
    TENFOLD_ROW(kMin, kNumbers, kWideFloats, Extreme<T, kLoses>, ValueOfRank<T, kLeast, kLoses>),
    TENFOLD_ROW(kMax, kNumbers, kWideFloats, Extreme<T, kLoses>, ValueOfRank<T, kGreatest, kLoses>),
    TENFOLD_ROW(kMinOfRange, kOpen, kWideFloats, Range<T>, EndOfRange<T, kLeast>),
    TENFOLD_ROW(kMaxOfRange, kOpen, kWideFloats, Range<T>, EndOfRange<T, kGreatest>),
    TENFOLD_ROW(kPtp, kOpen, kWideFloats, Range<T>, Distance<T>),
    TENFOLD_ROW(kPtp, kOpen, kPtpIntegers, Ends<T, void>, Distance<T>),
    TENFOLD_ROW(kPtp, kMask, kWideFloats | kPtpIntegers, Ends<T, bool>, Distance<T>),
    TENFOLD_ROW(kQuantizedMin, kOpen, kCodes, Extreme<Signed<T>>, CodeOfRank<T, kLeast>),
    TENFOLD_ROW(kQuantizedMax, kOpen, kCodes, Extreme<Signed<T>>, CodeOfRank<T, kGreatest>),
};

}  // namespace

constinit const Table kExtremeTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
