// Quantized sums of squares and products. The other quantized reductions share the loops of the
// plain ones, and so are in their tables.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/quantized.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
constexpr std::int64_t kSignFlip = std::is_signed_v<T> ? 0x80 : 0;

template <class T>
using SumSquares = CodeSumSquares;
template <class T>
using Total = CodeOfTotal<kSignFlip<T>>;
template <class T>
using Product = CodeProduct;
template <class T>
using ProductResult = CodeOfProduct<kSignFlip<T>>;

constexpr std::array kRows = {
    table_row<SumSquares, Total>(kQuantizedSumSquares, kOpen, Codes()),
    table_row<Product, ProductResult>(kQuantizedProd, kOpen, Codes()),
};

}  // namespace

constinit const Table kQuantizedTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
