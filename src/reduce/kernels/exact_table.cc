// Floating sums and means that are exact until they are rounded once.
#include "reduce/kernels/exact/float32_sum.h"
#include "reduce/kernels/exact/float64_sum.h"
#include "reduce/kernels/forms/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr auto kSingles = kOnly<float> | kOnly<std::complex<float>>;
constexpr auto kDoubles = kOnly<double> | kWidestComplex;

template <class T>
using ExactMean = ExactTotal<T, Then::kDivideByCount>;

constexpr std::array kRows = {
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
