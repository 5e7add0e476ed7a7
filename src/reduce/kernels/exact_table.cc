// Exact sums and means of floats.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/exact_sum.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using Total = ExactTotal<T, false>;
template <class T>
using Mean = ExactTotal<T, true>;

constexpr std::array kRows = {
    table_row<ExactSum, Total>(kExactSum, kOpen, WideFloats(), WidestComplex()),
    table_row<ExactSum, Mean>(kExactMean, kOpen, WideFloats(), WidestComplex()),
};

}  // namespace

constinit const Table kExactTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
