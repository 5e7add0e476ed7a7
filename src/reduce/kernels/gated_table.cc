// Sums and means that leave elements out or weigh them, and sums of products.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/integer_sum.h"
#include "reduce/kernels/policies/unbounded_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using Mean = FloatTotal<T, Then::kDivideByCount>;
template <class T>
using WeightedMean = FloatTotal<T, Then::kDivideByWeight>;

template <bool kConjugatesPartner>
struct PairProduct {
  template <class V>
  HWY_INLINE V operator()(Pair<V, V> e) const {
    return hn::Mul(e.x, e.y);
  }
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(Pair<Parts<V>, Parts<V>> e) const {
    const V re_re = hn::Mul(e.x.re, e.y.re);
    const V im_im = hn::Mul(e.x.im, e.y.im);
    const V re_im = hn::Mul(e.x.re, e.y.im);
    const V im_re = hn::Mul(e.x.im, e.y.re);
    if constexpr (kConjugatesPartner) {
      return {hn::Add(re_re, im_im), hn::Sub(im_re, re_im)};
    } else {
      return {hn::Sub(re_re, im_im), hn::Add(im_re, re_im)};
    }
  }
};

// Of two float32, or narrower floats, that were widened to float64.
struct ExactPairProduct : PairProduct<false> {
  template <class V>
  static HWY_INLINE std::array<V, 1> add_to(const std::array<V, 1>& total, Pair<V, V> e) {
    return {hn::MulAdd(e.x, e.y, total[0])};
  }
};

template <class T, bool kConjugates>
using ProductOf = std::conditional_t<sizeof(T) <= 4, ExactPairProduct, PairProduct<kConjugates>>;
template <class T, bool kConjugates>
using SumOfProducts = CompensatedSum<T, ProductOf<T, kConjugates>, kPartsOf<T>, T>;
using SumOfIntegerProducts =
    Wrapping<std::int64_t, std::int64_t, Plus, PairProduct<false>, std::int64_t>;

constexpr std::array kRows = {
    TENFOLD_ROW(kSum, kMask, kIntegers, IntegerSum<T, MaskGate>, IntegerTotal<T>),
    TENFOLD_ROW(kMean, kMask, kIntegers, FullIntegerSum<T, MaskGate>, IntegerMean<T>),
    TENFOLD_ROW(kTruncatedMean, kMask, kIntegers, FullIntegerSum<T, MaskGate>, TruncatedMean<T>),
    TENFOLD_ROW(kLongIntegerMean, kMask, kNarrowIntegers, IntegerSum<T, MaskGate>,
                RoundedIntegerTotal<true>),
    TENFOLD_ROW(kSum, kMask, kHalves, HalfSum<T, MaskGate>, FloatTotal<T>),
    TENFOLD_ROW(kMean, kMask, kHalves, HalfSum<T, MaskGate>, Mean<T>),
    TENFOLD_ROW(kSum, kNumbers, kWideFloats, FloatSum<T, NumbersGate>, FloatTotal<T>),
    TENFOLD_ROW(kMean, kNumbers, kWideFloats, FloatSum<T, NumbersGate, true>, WeightedMean<T>),
    TENFOLD_ROW(kSum, kMask, kOnly<double>, FloatSum<T, MaskGate>, FloatTotal<T>),
    TENFOLD_ROW(kMean, kMask, kOnly<double>, FloatSum<T, MaskGate>, Mean<T>),
    TENFOLD_ROW(kMean, kWeights, kWideFloats | kWidestComplex, FloatSum<T, WeightsGate, true>,
                WeightedMean<T>),
    TENFOLD_ROW(kMean, kWeightedNumbers, kWideFloats, FloatSum<T, WeightedNumbersGate, true>,
                WeightedMean<T>),
    TENFOLD_ROW(kSumProduct, kOpen, kHalves | kWideFloats | kComplexes, SumOfProducts<T, false>,
                Total<Widest<T>>),
    TENFOLD_ROW(kSumProduct, kOpen, kWideIntegers, SumOfIntegerProducts, IntegerTotal<T>),
    TENFOLD_ROW(kSumProductConjugatePartner, kOpen, kComplexes, SumOfProducts<T, true>,
                Total<Widest<T>>),
    TENFOLD_ROW(kSumProductConjugateInput, kOpen, kComplexes, SumOfProducts<T, true>,
                Total<Widest<T>, Then::kConjugate>),
};

}  // namespace

constinit const Table kGatedTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
