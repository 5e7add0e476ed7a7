// The arg forms.
#include "cpu/entry_points.h"
#include "cpu/reduce/arg_extreme.h"
#include "cpu/reduce/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using ArgMin = ArgExtreme<T, Want::kLeast>;
template <class T>
using ArgMax = ArgExtreme<T, Want::kGreatest>;
template <class T>
using Index = IndexOfKey;

}  // namespace

const ReduceKernels* find_arg_extreme(Reducer reducer, DType dtype) {
  switch (reducer) {
    case Reducer::kArgMin:
      return kernels_for<ArgMin, Index>(dtype, Floats(), NarrowIntegers(), WideIntegers());
    case Reducer::kArgMax:
      return kernels_for<ArgMax, Index>(dtype, Floats(), NarrowIntegers(), WideIntegers());
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
