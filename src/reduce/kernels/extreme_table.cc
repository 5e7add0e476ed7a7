// Minima and maxima, and the distance between them.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/range.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Nan;
using enum Want;

// A distance between integers is unsigned, and so wraps only as it is converted to the result's
// type. With no elements the ends lie the wrong way round, which gives 0, or for floats NaN.
template <class T>
struct Distance {
  using Result = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  static constexpr RankOf<T> kFlip = kFlipFor<T, kGreatest>;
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

constexpr auto kRangeTypes = kWideFloats | kCodes | kMiddleIntegers | kWideIntegers;

constexpr std::array kRows = {
    TENFOLD_ROW(kMin, kOpen, kFloats | kIntegers, Extreme<Signed<T>>, ValueOfRank<T, kLeast>),
    TENFOLD_ROW(kMax, kOpen, kFloats | kIntegers, Extreme<Signed<T>>, ValueOfRank<T, kGreatest>),
    TENFOLD_ROW(kMin, kNumbers, kWideFloats, Extreme<T, kLoses>, ValueOfRank<T, kLeast, kLoses>),
    TENFOLD_ROW(kMax, kNumbers, kWideFloats, Extreme<T, kLoses>, ValueOfRank<T, kGreatest, kLoses>),
    TENFOLD_ROW(kMinOfRange, kOpen, kRangeTypes, Range<Signed<T>>, EndOfRange<T, kLeast>),
    TENFOLD_ROW(kMaxOfRange, kOpen, kRangeTypes, Range<Signed<T>>, EndOfRange<T, kGreatest>),
    TENFOLD_ROW(kPtp, kOpen, kRangeTypes, Range<Signed<T>>, Distance<T>),
    TENFOLD_ROW(kPtp, kMask, kRangeTypes, Range<Signed<T>, bool>, Distance<T>),
    TENFOLD_ROW(kQuantizedMin, kOpen, kCodes, Extreme<Signed<T>>, CodeOfRank<T, kLeast>),
    TENFOLD_ROW(kQuantizedMax, kOpen, kCodes, Extreme<Signed<T>>, CodeOfRank<T, kGreatest>),
};

}  // namespace

constinit const Table kExtremeTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
