// Minima and maxima.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/range.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using Best = Extreme<Signed<T>>;
template <class T>
using BestNumber = Extreme<T, Nan::kLoses>;
template <class T>
using Min = ValueOfRank<T, Want::kLeast>;
template <class T>
using Max = ValueOfRank<T, Want::kGreatest>;
template <class T>
using NanMin = ValueOfRank<T, Want::kLeast, Nan::kLoses>;
template <class T>
using NanMax = ValueOfRank<T, Want::kGreatest, Nan::kLoses>;
template <class T>
using LowEnd = EndOfRange<T, Want::kLeast>;
template <class T>
using HighEnd = EndOfRange<T, Want::kGreatest>;
template <class T>
using LowCode = CodeOfRank<T, Want::kLeast>;
template <class T>
using HighCode = CodeOfRank<T, Want::kGreatest>;

constexpr std::array kRows = {
    table_row<Best, Min>(kMin, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<Best, Max>(kMax, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<BestNumber, NanMin>(kMin, kNumbers, WideFloats()),
    table_row<BestNumber, NanMax>(kMax, kNumbers, WideFloats()),
    table_row<Range, LowEnd>(kMinOfRange, kOpen, WideFloats()),
    table_row<Range, HighEnd>(kMaxOfRange, kOpen, WideFloats()),
    table_row<Best, LowCode>(kQuantizedMin, kOpen, Codes()),
    table_row<Best, HighCode>(kQuantizedMax, kOpen, Codes()),
};

}  // namespace

constinit const Table kExtremeTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
