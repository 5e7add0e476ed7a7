// Sums, means and products.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/integer_sum.h"
#include "reduce/kernels/policies/product.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/unbounded_sum.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
constexpr auto choose_sum() {
  if constexpr (std::is_integral_v<T>) {
    return IntegerSum<T>();
  } else if constexpr (Half<T>) {
    return HalfSum<T>();
  } else {
    return FloatSum<T, Value, kPartsOf<T>, OpenGate>();
  }
}

template <class T>
constexpr bool kIsWideInteger = std::is_integral_v<T> && sizeof(T) == 8;
template <class T, class ForIntegers, class ForFloats>
using Finisher = std::conditional_t<std::is_integral_v<T>, ForIntegers, ForFloats>;

template <class T>
using Sum = decltype(choose_sum<T>());
template <class T>
using Total = Finisher<T, IntegerTotal<T>, SumOfFloats<T>>;

template <class T>
using FullSum = std::conditional_t<kIsWideInteger<T>, ExactIntegerSum<T>, Sum<T>>;
template <class T>
using Mean =
    Finisher<T,
             std::conditional_t<kIsWideInteger<T>, RoundedIntegerTotal<T, true>, NarrowIntegerMean>,
             MeanOfFloats<T>>;
template <class T>
using RoundedTotal = RoundedIntegerTotal<T, false>;
template <class T>
using RoundedMean = RoundedIntegerTotal<T, true>;
template <class T>
using Code = CodeOfTotal<0>;

template <class T>
using Product = std::conditional_t<std::is_integral_v<T>, IntegerProduct<T>, FloatProduct<T>>;
template <class T>
using ProductResult = Finisher<T, IntegerTotal<T>, FloatProduct<T>>;

constexpr std::array kRows = {
    table_row<Sum, Total>(kSum, kOpen, Floats(), NarrowIntegers(), WideIntegers(), Complexes()),
    table_row<FullSum, Mean>(kMean, kOpen, Floats(), NarrowIntegers(), WideIntegers(), Complexes()),
    table_row<FullSum, TruncatedMean>(kTruncatedMean, kOpen, NarrowIntegers(), WideIntegers()),
    table_row<Sum, RoundedMean>(kLongIntegerMean, kOpen, NarrowIntegers()),
    table_row<FullSum, RoundedTotal>(kExactIntegerSum, kOpen, WideIntegers()),
    table_row<Sum, Code>(kQuantizedSum, kOpen, Codes()),
    table_row<Product, ProductResult>(kProd, kOpen, WideFloats(), Types<bool>(), WideIntegers(),
                                      Complexes()),
};

}  // namespace

constinit const Table kSumTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
