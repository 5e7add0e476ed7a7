// Sums and means that leave elements out or weigh them, and sums of products.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/gated_sum.h"
#include "reduce/kernels/policies/integer_sum.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using WeightedMean = UnboundedTotal<T, Divisor::kWeight>;

template <class T, bool kConjugates>
using ProductOf = std::conditional_t<sizeof(T) == 4, ExactPairProduct, PairProduct<kConjugates>>;
template <class T, bool kConjugates>
using SumOfProducts = CompensatedSum<T, ProductOf<T, kConjugates>, kPartsOf<T>, T>;
using SumOfIntegerProducts =
    Wrapping<std::int64_t, std::int64_t, Plus, PairProduct<false>, std::int64_t>;

constexpr std::array kRows = {
    TENFOLD_ROW(kSum, kMask, kIntegers, IntegerSum<T, MaskGate>, IntegerTotal<T>),
    TENFOLD_ROW(kMean, kMask, kIntegers, FullIntegerSum<T, MaskGate>, IntegerMean<T>),
    TENFOLD_ROW(kTruncatedMean, kMask, kIntegers, FullIntegerSum<T, MaskGate>, TruncatedMean<T>),
    TENFOLD_ROW(kLongIntegerMean, kMask, kNarrowIntegers, IntegerSum<T, MaskGate>,
                RoundedIntegerTotal<T, true>),
    TENFOLD_ROW(kSum, kMask, kHalves, HalfSum<T, MaskGate>, SumOfFloats<T>),
    TENFOLD_ROW(kMean, kMask, kHalves, HalfSum<T, MaskGate>, MeanOfFloats<T>),
    TENFOLD_ROW(kSum, kNumbers, kWideFloats, GatedSum<T, NumbersGate, false>, SumOfFloats<T>),
    TENFOLD_ROW(kMean, kNumbers, kWideFloats, GatedSum<T, NumbersGate, true>, WeightedMean<T>),
    TENFOLD_ROW(kSum, kMask, kWideFloats, GatedSum<T, MaskGate, false>, SumOfFloats<T>),
    TENFOLD_ROW(kMean, kMask, kWideFloats, GatedSum<T, MaskGate, false>, MeanOfFloats<T>),
    TENFOLD_ROW(kMean, kWeights, kWideFloats | kWidestComplex, GatedSum<T, WeightsGate, true>,
                WeightedMean<T>),
    TENFOLD_ROW(kMean, kWeightedNumbers, kWideFloats, GatedSum<T, WeightedNumbersGate, true>,
                WeightedMean<T>),
    TENFOLD_ROW(kSumProduct, kOpen, kWideFloats | kComplexes, SumOfProducts<T, false>,
                FloatTotal<T, AsIs>),
    TENFOLD_ROW(kSumProduct, kOpen, kWideIntegers, SumOfIntegerProducts, IntegerTotal<T>),
    TENFOLD_ROW(kSumProductConjugatePartner, kOpen, kComplexes, SumOfProducts<T, true>,
                ComplexTotal<AsIs>),
    TENFOLD_ROW(kSumProductConjugateInput, kOpen, kComplexes, SumOfProducts<T, true>,
                ComplexTotal<AsIs, true>),
};

}  // namespace

constinit const Table kGatedTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
