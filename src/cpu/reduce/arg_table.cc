// The arg forms.
#include "cpu/reduce/arg_extreme.h"
#include "cpu/reduce/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using ArgMin = ArgExtreme<T, Want::kLeast>;
template <class T>
using ArgMax = ArgExtreme<T, Want::kGreatest>;
template <class T>
using NanArgMin = ArgExtreme<T, Want::kLeast, Nan::kLoses>;
template <class T>
using NanArgMax = ArgExtreme<T, Want::kGreatest, Nan::kLoses>;
template <class T>
using Index = IndexOfKey;

constexpr std::array kRows = {
    table_row<ArgMin, Index>(kArgMin, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<ArgMax, Index>(kArgMax, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<NanArgMin, IndexOfNumber>(kArgMin, kNumbers, WideFloats()),
    table_row<NanArgMax, IndexOfNumber>(kArgMax, kNumbers, WideFloats()),
};

}  // namespace

constinit const Table kArgTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
