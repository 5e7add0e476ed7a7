// Sums of squares and norms.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/integer_sum.h"
#include "reduce/kernels/policies/norm.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
constexpr bool kSquaresMayOverflow =
    std::is_same_v<T, double> || std::is_same_v<T, std::complex<double>>;

template <class T>
using SumSquares =
    std::conditional_t<std::is_integral_v<T>, IntegerSumSquares<T>,
                       CompensatedSum<T, std::conditional_t<sizeof(T) <= 4, ExactSquare, Square>>>;
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, IntegerTotal<T>, RealTotal<AsIs>>;

template <class T>
using SumMagnitudes = CompensatedSum<T, Magnitude<T>>;

template <class T>
using SafeSumSquares =
    std::conditional_t<kSquaresMayOverflow<T>, ScaledSumSquares<T>, SumSquares<T>>;
template <class T>
using Root = std::conditional_t<kSquaresMayOverflow<T>, UnscaledRoot, RealTotal<SquareRoot>>;

template <class T>
using PeakResult = Plain<PeakType<T>>;

constexpr std::array kRows = {
    table_row<SumSquares, Total>(kSumSquares, kOpen, Floats(), Bytes(), WideIntegers(),
                                 Complexes()),
    table_row<SumMagnitudes, Total>(kNorm1, kOpen, WideFloats(), Complexes()),
    table_row<SafeSumSquares, Root>(kNorm, kOpen, Floats(), Complexes()),
    table_row<Peak, PeakResult>(kNormInf, kOpen, WideFloats(), Complexes()),
};

}  // namespace

constinit const Table kNormTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
