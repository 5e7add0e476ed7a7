// Counts and truths.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/count.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr auto kOthers = kMiddleIntegers | kWideIntegers | kFloats | kWidestComplex;

template <class T>
using Nonzeros = CountOf<T, IsNonzero<!std::is_integral_v<T>>>;
template <class T>
using Count = std::conditional_t<Complex<T>, Total<double>, Plain<std::int64_t>>;

constexpr std::array kRows = {
    TENFOLD_ROW(kCountZeros, kOpen, kOnly<bool>, ZeroCount, Count<T>),
    TENFOLD_ROW(kCountNonzero, kOpen, kOthers, Nonzeros<T>, Count<T>),
    TENFOLD_ROW(kAny, kOpen, kByteTypes, Witness<false>),
    TENFOLD_ROW(kAll, kOpen, kByteTypes, Witness<true>),
    TENFOLD_ROW(kAny, kOpen, kOthers, Nonzeros<T>, TruthOfCount<T, false>),
    TENFOLD_ROW(kAll, kOpen, kOthers, Nonzeros<T>, TruthOfCount<T, true>),
    TENFOLD_ROW(kNanCount, kNumbers, kWideFloats | kWidestComplex, CountOf<T, IsNumber<T>>,
                Count<T>),
};

}  // namespace

constinit const Table kCountTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
