// Sums, means and products.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/exact_sum.h"
#include "reduce/kernels/policies/integer_sum.h"
#include "reduce/kernels/policies/product.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/unbounded_sum.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using Sum = FloatSum<T, Value, kPartsOf<T>, OpenGate>;

constexpr std::array kRows = {
    TENFOLD_ROW(kSum, kOpen, kWideFloats | kComplexes, Sum<T>, SumOfFloats<T>),
    TENFOLD_ROW(kMean, kOpen, kWideFloats | kComplexes, Sum<T>, MeanOfFloats<T>),
    TENFOLD_ROW(kSum, kOpen, kHalves, HalfSum<T>, SumOfFloats<T>),
    TENFOLD_ROW(kMean, kOpen, kHalves, HalfSum<T>, MeanOfFloats<T>),
    TENFOLD_ROW(kExactSum, kOpen, kWideFloats | kWidestComplex, ExactSum<T>, ExactTotal<T, false>),
    TENFOLD_ROW(kExactMean, kOpen, kWideFloats | kWidestComplex, ExactSum<T>, ExactTotal<T, true>),
    TENFOLD_ROW(kSum, kOpen, kIntegers, IntegerSum<T>, IntegerTotal<T>),
    TENFOLD_ROW(kMean, kOpen, kIntegers, FullIntegerSum<T>, IntegerMean<T>),
    TENFOLD_ROW(kTruncatedMean, kOpen, kIntegers, FullIntegerSum<T>, TruncatedMean<T>),
    TENFOLD_ROW(kLongIntegerMean, kOpen, kNarrowIntegers, IntegerSum<T>,
                RoundedIntegerTotal<T, true>),
    TENFOLD_ROW(kExactIntegerSum, kOpen, kWideIntegers, ExactIntegerSum<T>,
                RoundedIntegerTotal<T, false>),
    TENFOLD_ROW(kQuantizedSum, kOpen, kCodes, IntegerSum<T>, CodeOfTotal<0>),
    TENFOLD_ROW(kProd, kOpen, kWideFloats | kComplexes, FloatProduct<T>),
    TENFOLD_ROW(kProd, kOpen, kOnly<bool> | kWideIntegers, IntegerProduct<T>, IntegerTotal<T>),
    TENFOLD_ROW(kQuantizedProd, kOpen, kCodes, CodeProduct, CodeOfProduct<kCodeFlip<T>>),
};

}  // namespace

constinit const Table kSumTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
