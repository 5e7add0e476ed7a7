// Variances and standard deviations of floats.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/variance.h"
#include "reduce/kernels/policies/variance_results.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr auto kWeighable = kWideFloats | kWidestComplex;
constexpr auto kDoubles = kOnly<double> | kWidestComplex;

template <class T>
using Distances = ScaledSumSquares<T, SquaredDistance<false>, T>;

constexpr std::array kRows = {
    TENFOLD_ROW(kVar, kOpen, kFloats | kWidestComplex, Moments<T, OpenGate>, Var<T>),
    TENFOLD_ROW(kStd, kOpen, kFloats | kWidestComplex, Moments<T, OpenGate>, Std<T>),
    TENFOLD_ROW(kVar, kNumbers, kWideFloats, Moments<T, NumbersGate>, Var<T>),
    TENFOLD_ROW(kStd, kNumbers, kWideFloats, Moments<T, NumbersGate>, Std<T>),
    TENFOLD_ROW(kVar, kMask, kWideFloats, Moments<T, MaskGate>, Var<T>),
    TENFOLD_ROW(kStd, kMask, kWideFloats, Moments<T, MaskGate>, Std<T>),
    TENFOLD_ROW(kVar, kWeights, kWeighable, Moments<T, WeightsGate>, Var<T, WeightsGate>),
    TENFOLD_ROW(kStd, kWeights, kWeighable, Moments<T, WeightsGate>, Std<T, WeightsGate>),
    TENFOLD_ROW(kVarAbout, kOpen, kDoubles, Distances<T>, VarianceAbout<false>),
    TENFOLD_ROW(kStdAbout, kOpen, kDoubles, Distances<T>, VarianceAbout<true>),
};

}  // namespace

constinit const Table kVarianceTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
