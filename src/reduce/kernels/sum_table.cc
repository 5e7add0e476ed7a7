// Sums, means and products.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/integer_sum.h"
#include "reduce/kernels/policies/product.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/unbounded_sum.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr std::array kRows = {
    TENFOLD_ROW(kSum, kOpen, kWideFloats | kComplexes, FloatSum<T>, FloatTotal<T>),
    TENFOLD_ROW(kMean, kOpen, kWideFloats | kComplexes, FloatSum<T>,
                FloatTotal<T, Then::kDivideByCount>),
    TENFOLD_ROW(kSum, kOpen, kHalves, HalfSum<T>, FloatTotal<T>),
    TENFOLD_ROW(kMean, kOpen, kHalves, HalfSum<T>, FloatTotal<T, Then::kDivideByCount>),
    TENFOLD_ROW(kSum, kOpen, kIntegers, IntegerSum<T>, IntegerTotal<T>),
    TENFOLD_ROW(kMean, kOpen, kIntegers, FullIntegerSum<T>, IntegerMean<T>),
    TENFOLD_ROW(kTruncatedMean, kOpen, kIntegers, FullIntegerSum<T>, TruncatedMean<T>),
    TENFOLD_ROW(kLongIntegerMean, kOpen, kNarrowIntegers, IntegerSum<T>, RoundedIntegerTotal<true>),
    TENFOLD_ROW(kExactIntegerSum, kOpen, kWideIntegers, ExactIntegerSum<T>,
                RoundedIntegerTotal<false>),
    TENFOLD_ROW(kQuantizedSum, kOpen, kCodes, IntegerSum<T>, CodeOfTotal),
    // These two are sums of bools.
    TENFOLD_ROW(kCountNonzero, kOpen, kByteTypes, IntegerSum<bool>, Plain<std::int64_t>),
    TENFOLD_ROW(kSumSquares, kOpen, kOnly<bool>, IntegerSum<bool>, IntegerTotal<T>),
    TENFOLD_ROW(kProd, kOpen, kWideFloats | kComplexes, FloatProduct<T>),
    TENFOLD_ROW(kProd, kOpen, kOnly<bool> | kWideIntegers, IntegerProduct<T>, IntegerTotal<T>),
    TENFOLD_ROW(kQuantizedProd, kOpen, kCodes, CodeProduct, CodeOfProduct),
};

}  // namespace

constinit const Table kSumTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
