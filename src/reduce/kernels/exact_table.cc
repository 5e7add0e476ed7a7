// Floating sums and means that are exact until they are rounded once.
#include "reduce/kernels/exact/float32_sum.h"
#include "reduce/kernels/exact/float64_sum.h"
#include "reduce/kernels/forms/table_row.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr auto kSingles = kOnly<float> | kOnly<std::complex<float>>;
constexpr auto kDoubles = kOnly<double> | kWidestComplex;

template <class T>
using ExactMean = ExactTotal<T, Then::kDivideByCount>;

template <class T, class Gate, bool kCounts = false>
using Checked = Float32Sum<T, Gate, kCounts, true>;
template <class T, Then kThen = Then::kNothing>
using CheckedTotal = ExactTotal<T, kThen, true>;

struct OwnCount {
  using Result = std::int64_t;
  template <class States>
  static HWY_INLINE void finish_lane(const States& states, const Finishing&, std::byte* out) {
    write(static_cast<Result>(read<double>(states.slot(ExactStates<float>::kCountSlot))), out);
  }
};

constexpr std::array kRows = {
    TENFOLD_ROW(kCheckedSum, kOpen, kSingles, Checked<T, OpenGate>, CheckedTotal<T>),
    TENFOLD_ROW(kCheckedMean, kOpen, kSingles, Checked<T, OpenGate>,
                CheckedTotal<T, Then::kDivideByCount>),
    TENFOLD_ROW(kCheckedSum, kMask, kOnly<float>, Checked<T, MaskGate>, CheckedTotal<T>),
    TENFOLD_ROW(kCheckedMean, kMask, kOnly<float>, Checked<T, MaskGate, true>,
                CheckedTotal<T, Then::kDivideByWeight>),
    TENFOLD_ROW(kCountOfCheckedMean, kMask, kOnly<float>, Checked<T, MaskGate, true>, OwnCount),
    TENFOLD_ROW(kCheckedSum, kNumbers, kOnly<float>, Checked<T, NumbersGate>, CheckedTotal<T>),
    TENFOLD_ROW(kCheckedMean, kNumbers, kOnly<float>, Checked<T, NumbersGate, true>,
                CheckedTotal<T, Then::kDivideByWeight>),
    TENFOLD_ROW(kExactSum, kOpen, kSingles, Float32Sum<T>, ExactTotal<T>),
    TENFOLD_ROW(kExactMean, kOpen, kSingles, Float32Sum<T>, ExactMean<T>),
    TENFOLD_ROW(kExactSum, kMask, kOnly<float>, Float32Sum<T, MaskGate>, ExactTotal<T>),
    TENFOLD_ROW(kExactMean, kMask, kOnly<float>, Float32Sum<T, MaskGate>, ExactMean<T>),
    TENFOLD_ROW(kExactSum, kNumbers, kOnly<float>, Float32Sum<T, NumbersGate>, ExactTotal<T>),
    TENFOLD_ROW(kExactMean, kNumbers, kOnly<float>, Float32Sum<T, NumbersGate, true>,
                ExactTotal<T, Then::kDivideByWeight>),
    TENFOLD_ROW(kExactSum, kOpen, kDoubles, Float64Sum<T>, ExactTotal<T>),
    TENFOLD_ROW(kExactMean, kOpen, kDoubles, Float64Sum<T>, ExactMean<T>),
};

}  // namespace

constinit const Table kExactTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
