// Variances and standard deviations of floats.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/gated_sum.h"
#include "reduce/kernels/policies/moments_and_sum.h"
#include "reduce/kernels/policies/spread.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using AllMoments = Moments<T, OpenGate>;
template <class T>
using NanMoments = Moments<T, NumbersGate>;
template <class T>
using MaskedMoments = Moments<T, MaskGate>;
template <class T>
using WeightedMoments = Moments<T, WeightsGate>;
template <class T>
using Var = Spread<T, OpenGate, false>;
template <class T>
using Std = Spread<T, OpenGate, true>;
template <class T>
using WeightedVar = Spread<T, WeightsGate, false>;
template <class T>
using WeightedStd = Spread<T, WeightsGate, true>;

template <class T>
using AndSum = MomentsAndSum<T, OpenGate, CompensatedSum<T, Value>>;
template <class T>
using AndNanSum = MomentsAndSum<T, NumbersGate, GatedSum<T, NumbersGate, true>>;

template <class T>
using Distances = ScaledSumSquares<T, SquaredDistance<false>, T>;
template <class T>
using VarAbout = SpreadAbout<T, false>;
template <class T>
using StdAbout = SpreadAbout<T, true>;

constexpr std::array kRows = {
    table_row<AllMoments, Var>(kVar, kOpen, Floats(), WidestComplex()),
    table_row<AllMoments, Std>(kStd, kOpen, Floats(), WidestComplex()),
    table_row<NanMoments, Var>(kVar, kNumbers, WideFloats()),
    table_row<NanMoments, Std>(kStd, kNumbers, WideFloats()),
    table_row<MaskedMoments, Var>(kVar, kMask, WideFloats()),
    table_row<MaskedMoments, Std>(kStd, kMask, WideFloats()),
    table_row<WeightedMoments, WeightedVar>(kVar, kWeights, WideFloats(), WidestComplex()),
    table_row<WeightedMoments, WeightedStd>(kStd, kWeights, WideFloats(), WidestComplex()),
    table_row<AndSum, Var>(kVarAndSum, kOpen, Types<float>()),
    table_row<AndNanSum, Var>(kVarAndSum, kNumbers, Types<float>()),
    table_row<Distances, VarAbout>(kVarAbout, kOpen, Types<double>(), WidestComplex()),
    table_row<Distances, StdAbout>(kStdAbout, kOpen, Types<double>(), WidestComplex()),
};

}  // namespace

constinit const Table kVarianceTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
