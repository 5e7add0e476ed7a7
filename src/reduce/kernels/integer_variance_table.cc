// Variances and standard deviations of 64-bit integers, which float64 cannot hold.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/exact_moments.h"
#include "reduce/kernels/policies/spread.h"
#include "reduce/kernels/policies/variance.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

// Both signs share their loops.
template <class T>
using AllMoments = Moments<std::int64_t, OpenGate>;
template <class T>
using WeightedMoments = Moments<std::int64_t, WeightsGate>;
template <class T>
using Var = Spread<T, OpenGate, false>;
template <class T>
using Std = Spread<T, OpenGate, true>;

template <class T>
using Distances = ScaledSumSquares<std::int64_t, SquaredDistance<true>, double>;
template <class T>
using WholeDistances = ScaledSumSquares<std::int64_t, SquaredDistance<true>, std::int64_t>;
template <class T>
using VarAbout = SpreadAbout<T, false>;
template <class T>
using StdAbout = SpreadAbout<T, true>;

template <class T>
using Exact = ExactMoments;

constexpr std::array kRows = {
    table_row<AllMoments, Var>(kVar, kOpen, WideIntegers()),
    table_row<AllMoments, Std>(kStd, kOpen, WideIntegers()),
    table_row<WeightedMoments, Var>(kVar, kWeights, WideIntegers()),
    table_row<WeightedMoments, Std>(kStd, kWeights, WideIntegers()),
    table_row<Distances, VarAbout>(kVarAbout, kOpen, WideIntegers()),
    table_row<Distances, StdAbout>(kStdAbout, kOpen, WideIntegers()),
    table_row<WholeDistances, VarAbout>(kVarAboutInteger, kOpen, WideIntegers()),
    table_row<WholeDistances, StdAbout>(kStdAboutInteger, kOpen, WideIntegers()),
    table_row<Exact, Exact>(kTruncatedStd, kOpen, Types<std::int64_t>()),
};

}  // namespace

constinit const Table kIntegerVarianceTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
