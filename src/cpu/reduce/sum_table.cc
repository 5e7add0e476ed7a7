// Sums, means and products.
#include "cpu/entry_points.h"
#include "cpu/reduce/float_sum.h"
#include "cpu/reduce/integer_sum.h"
#include "cpu/reduce/product.h"
#include "cpu/reduce/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
constexpr auto choose_sum() {
  if constexpr (std::is_integral_v<T>) {
    return IntegerSum<T>();
  } else if constexpr (Half<T>) {
    return HalfSum<T, Value>();
  } else if constexpr (Complex<T>) {
    return ComplexSum<T>();
  } else {
    return CompensatedSum<T, Value>();
  }
}

template <class T>
constexpr bool kIsWideInteger = std::is_integral_v<T> && sizeof(T) == 8;
template <class T, class ForIntegers, class Then>
using Finisher =
    std::conditional_t<std::is_integral_v<T>, ForIntegers,
                       std::conditional_t<Complex<T>, ComplexTotal<Then>, RealTotal<Then>>>;

template <class T>
using Sum = decltype(choose_sum<T>());
template <class T>
using Total = Finisher<T, IntegerTotal<T>, AsIs>;

template <class T>
using SumForMean = std::conditional_t<kIsWideInteger<T>, ExactIntegerSum<T>, Sum<T>>;
template <class T>
using Mean =
    Finisher<T, std::conditional_t<kIsWideInteger<T>, WideIntegerMean<T>, NarrowIntegerMean>,
             DividedByCount>;

template <class T>
using Product = std::conditional_t<std::is_integral_v<T>, IntegerProduct<T>, FloatProduct<T>>;
template <class T>
using ProductResult =
    std::conditional_t<std::is_integral_v<T>, IntegerTotal<T>,
                       std::conditional_t<Complex<T>, ComplexProductResult, Plain<double>>>;

}  // namespace

const ReduceKernels* find_sum(Reducer reducer, DType dtype) {
  switch (reducer) {
    case Reducer::kSum:
      return kernels_for<Sum, Total>(dtype, Floats(), NarrowIntegers(), WideIntegers(),
                                     Complexes());
    case Reducer::kMean:
      return kernels_for<SumForMean, Mean>(dtype, Floats(), NarrowIntegers(), WideIntegers(),
                                           Complexes());
    case Reducer::kTruncatedMean:
      return kernels_for<SumForMean, TruncatedMean>(dtype, NarrowIntegers(), WideIntegers());
    case Reducer::kProd:
      return kernels_for<Product, ProductResult>(dtype, WideFloats(), Types<bool>(), WideIntegers(),
                                                 Complexes());
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
