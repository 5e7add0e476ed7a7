// Sums of squares and norms.
#include "cpu/entry_points.h"
#include "cpu/reduce/integer_sum.h"
#include "cpu/reduce/norm.h"
#include "cpu/reduce/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
constexpr bool kSquaresMayOverflow =
    std::is_same_v<T, double> || std::is_same_v<T, std::complex<double>>;

template <class T>
using SumSquares =
    std::conditional_t<std::is_integral_v<T>, IntegerSumSquares<T>, CompensatedSum<T, Square>>;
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

}  // namespace

const ReduceKernels* find_norm(Reducer reducer, DType dtype) {
  using Bytes = Types<bool, std::int8_t, std::uint8_t>;
  switch (reducer) {
    case Reducer::kSumSquares:
      return kernels_for<SumSquares, Total>(dtype, Floats(), Bytes(), WideIntegers(), Complexes());
    case Reducer::kNorm1:
      return kernels_for<SumMagnitudes, Total>(dtype, WideFloats(), Complexes());
    case Reducer::kNorm2: return kernels_for<SafeSumSquares, Root>(dtype, Floats(), Complexes());
    case Reducer::kNormInf: return kernels_for<Peak, PeakResult>(dtype, WideFloats(), Complexes());
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
