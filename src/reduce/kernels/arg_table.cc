// The arg forms.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/arg_extreme.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using Best = ArgExtreme<Signed<T>>;
template <class T>
using BestNumber = ArgExtreme<T, Nan::kLoses>;
template <class T>
using Min = IndexOfKey<T, Want::kLeast>;
template <class T>
using Max = IndexOfKey<T, Want::kGreatest>;
template <class T>
using NanMin = IndexOfKey<T, Want::kLeast, Nan::kLoses>;
template <class T>
using NanMax = IndexOfKey<T, Want::kGreatest, Nan::kLoses>;

constexpr std::array kRows = {
    table_row<Best, Min>(kArgMin, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<Best, Max>(kArgMax, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<BestNumber, NanMin>(kArgMin, kNumbers, WideFloats()),
    table_row<BestNumber, NanMax>(kArgMax, kNumbers, WideFloats()),
};

}  // namespace

constinit const Table kArgTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
