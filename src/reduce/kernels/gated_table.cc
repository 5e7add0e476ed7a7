// Sums and means that leave elements out or weigh them, and sums of products.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/gated_sum.h"
#include "reduce/kernels/policies/integer_sum.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using NanSum = GatedSum<T, NumbersGate, false>;
template <class T>
using CountedNanSum = GatedSum<T, NumbersGate, true>;
template <class T>
using MaskedSum = GatedSum<T, MaskGate, false>;
template <class T>
using WeightedSum = GatedSum<T, WeightsGate, true>;
template <class T>
using WeightedNanSum = GatedSum<T, WeightedNumbersGate, true>;

template <class T, bool kConjugates>
using ProductOf = std::conditional_t<sizeof(T) == 4, ExactPairProduct, PairProduct<kConjugates>>;
template <class T, bool kConjugates = false>
using SumOfProducts =
    std::conditional_t<std::is_integral_v<T>,
                       Wrapping<std::int64_t, std::int64_t, Plus, PairProduct<false>, std::int64_t>,
                       CompensatedSum<T, ProductOf<T, kConjugates>, kPartsOf<T>, T>>;
template <class T>
using SumProduct = SumOfProducts<T>;
template <class T>
using SumConjugateProduct = SumOfProducts<T, true>;

template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, IntegerTotal<T>, FloatTotal<T, AsIs>>;
template <class T>
using Conjugate = ComplexTotal<AsIs, true>;
template <class T>
using WeightedMean = UnboundedTotal<T, Divisor::kWeight>;

// A mask has kernels of its own where integers fill lanes of 64 bits anyway.
using MaskedIntegers = Types<std::int32_t, std::int64_t>;
template <class T>
using MaskedIntegerSum = Wrapping<T, std::int64_t, Plus, Admitted<MaskGate>, bool>;
template <class T>
using MaskedFullSum =
    std::conditional_t<sizeof(T) == 8, ExactIntegerSum<T, MaskGate>, MaskedIntegerSum<T>>;
template <class T>
using IntegerMean =
    std::conditional_t<sizeof(T) == 8, RoundedIntegerTotal<T, true>, NarrowIntegerMean>;

constexpr std::array kRows = {
    table_row<MaskedIntegerSum, Total>(kSum, kMask, MaskedIntegers()),
    table_row<MaskedFullSum, IntegerMean>(kMean, kMask, MaskedIntegers()),
    table_row<MaskedFullSum, TruncatedMean>(kTruncatedMean, kMask, MaskedIntegers()),
    table_row<NanSum, SumOfFloats>(kSum, kNumbers, WideFloats()),
    table_row<CountedNanSum, WeightedMean>(kMean, kNumbers, WideFloats()),
    table_row<MaskedSum, SumOfFloats>(kSum, kMask, WideFloats()),
    table_row<MaskedSum, MeanOfFloats>(kMean, kMask, WideFloats()),
    table_row<WeightedSum, WeightedMean>(kMean, kWeights, WideFloats(), WidestComplex()),
    table_row<WeightedNanSum, WeightedMean>(kMean, kWeightedNumbers, WideFloats()),
    table_row<SumProduct, Total>(kSumProduct, kOpen, WideFloats(), WideIntegers(), Complexes()),
    table_row<SumConjugateProduct, Total>(kSumProductConjugatePartner, kOpen, Complexes()),
    table_row<SumConjugateProduct, Conjugate>(kSumProductConjugateInput, kOpen, Complexes()),
};

}  // namespace

constinit const Table kGatedTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
