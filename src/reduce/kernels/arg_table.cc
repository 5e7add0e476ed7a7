// The arg forms.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/arg_extreme.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Nan;
using enum Want;

constexpr std::array kRows = {
    TENFOLD_ROW(kArgMin, kOpen, kFloats | kIntegers, ArgExtreme<Signed<T>>, IndexOfKey<T, kLeast>),
    TENFOLD_ROW(kArgMax, kOpen, kFloats | kIntegers, ArgExtreme<Signed<T>>,
                IndexOfKey<T, kGreatest>),
    TENFOLD_ROW(kArgMin, kNumbers, kWideFloats, ArgExtreme<T, kLoses>,
                IndexOfKey<T, kLeast, kLoses>),
    TENFOLD_ROW(kArgMax, kNumbers, kWideFloats, ArgExtreme<T, kLoses>,
                IndexOfKey<T, kGreatest, kLoses>),
};

}  // namespace

constinit const Table kArgTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
