// Minima and maxima.
#include "cpu/entry_points.h"
#include "cpu/reduce/extreme.h"
#include "cpu/reduce/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using Min = Extreme<T, Want::kLeast>;
template <class T>
using Max = Extreme<T, Want::kGreatest>;

template <template <class> class P>
const ReduceKernels* for_ordered(DType dtype) {
  return kernels_for<P, P>(dtype, Floats(), NarrowIntegers(), WideIntegers());
}

}  // namespace

const ReduceKernels* find_extreme(Reducer reducer, DType dtype) {
  switch (reducer) {
    case Reducer::kMin: return for_ordered<Min>(dtype);
    case Reducer::kMax: return for_ordered<Max>(dtype);
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
