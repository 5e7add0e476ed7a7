// Variances and standard deviations of 64-bit integers, which float64 cannot hold.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/exact_moments.h"
#include "reduce/kernels/policies/variance.h"
#include "reduce/kernels/policies/variance_results.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// Both signs share their loops.
template <class Gate>
using IntegerMoments = Moments<std::int64_t, Gate>;
template <class Mean>
using Distances = ScaledSumSquares<std::int64_t, SquaredDistance<true>, Mean>;

constexpr std::array kRows = {
    TENFOLD_ROW(kVar, kOpen, kWideIntegers, IntegerMoments<OpenGate>, Var<T>),
    TENFOLD_ROW(kStd, kOpen, kWideIntegers, IntegerMoments<OpenGate>, Std<T>),
    TENFOLD_ROW(kVar, kWeights, kWideIntegers, IntegerMoments<WeightsGate>, Var<T>),
    TENFOLD_ROW(kStd, kWeights, kWideIntegers, IntegerMoments<WeightsGate>, Std<T>),
    TENFOLD_ROW(kVarAbout, kOpen, kWideIntegers, Distances<double>, VarianceAbout<false>),
    TENFOLD_ROW(kStdAbout, kOpen, kWideIntegers, Distances<double>, VarianceAbout<true>),
    TENFOLD_ROW(kVarAboutInteger, kOpen, kWideIntegers, Distances<std::int64_t>,
                VarianceAbout<false>),
    TENFOLD_ROW(kStdAboutInteger, kOpen, kWideIntegers, Distances<std::int64_t>,
                VarianceAbout<true>),
    TENFOLD_ROW(kTruncatedStd, kOpen, kOnly<std::int64_t>, ExactMoments),
};

}  // namespace

constinit const Table kIntegerVarianceTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
