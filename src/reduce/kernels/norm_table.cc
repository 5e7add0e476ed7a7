// Sums of squares and norms.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/integer_sum.h"
#include "reduce/kernels/policies/norm.h"
#include "reduce/kernels/policies/quantized.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using SumSquares = CompensatedSum<T, std::conditional_t<sizeof(T) <= 4, ExactSquare, Square>>;

constexpr std::array kRows = {
    TENFOLD_ROW(kSumSquares, kOpen, kFloats | kComplexes, SumSquares<T>, Total<double>),
    TENFOLD_ROW(kSumSquares, kOpen, kCodes | kWideIntegers, IntegerSumSquares<T>, IntegerTotal<T>),
    TENFOLD_ROW(kQuantizedSumSquares, kOpen, kCodes, CodeSumSquares, CodeOfTotal),
    TENFOLD_ROW(kNorm1, kOpen, kWideFloats | kComplexes, CompensatedSum<T, Magnitude<T>>,
                Total<double>),
    TENFOLD_ROW(kNorm, kOpen, kHalves | kOnly<float> | kOnly<std::complex<float>>, SumSquares<T>,
                Total<double, Then::kRoot>),
    // Only the squares of float64 may leave its range.
    TENFOLD_ROW(kNorm, kOpen, kOnly<double> | kWidestComplex, ScaledSumSquares<T>, UnscaledRoot),
    TENFOLD_ROW(kNormInf, kOpen, kWideFloats | kComplexes, Peak<T>, Plain<PeakType<T>>),
};

}  // namespace

constinit const Table kNormTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
