// Counts and truths.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/count.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

using Others = Types<std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                     std::uint64_t, Float16, BFloat16, float, double, std::complex<double>>;

template <class T>
using Nonzeros = CountOf<T, IsNonzero<!std::is_integral_v<T>>>;
template <class T>
using Numbers = CountOf<T, IsNumber<T>>;
template <class T>
using Count = std::conditional_t<Complex<T>, RealTotal<AsIs>, Plain<std::int64_t>>;

template <class T>
using AnyStates = std::conditional_t<sizeof(T) == 1, Witness<false>, Nonzeros<T>>;
template <class T>
using Any = std::conditional_t<sizeof(T) == 1, Witness<false>, TruthOfCount<T, false>>;
template <class T>
using AllStates = std::conditional_t<sizeof(T) == 1, Witness<true>, Nonzeros<T>>;
template <class T>
using All = std::conditional_t<sizeof(T) == 1, Witness<true>, TruthOfCount<T, true>>;

template <class T>
using Zeros = ZeroCount;

constexpr std::array kRows = {
    table_row<Zeros, Count>(kCountZeros, kOpen, Types<bool>()),
    table_row<Nonzeros, Count>(kCountNonzero, kOpen, Bytes(), Others()),
    table_row<AnyStates, Any>(kAny, kOpen, Bytes(), Others()),
    table_row<AllStates, All>(kAll, kOpen, Bytes(), Others()),
    table_row<Numbers, Count>(kNanCount, kNumbers, WideFloats(), WidestComplex()),
};

}  // namespace

constinit const Table kCountTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
