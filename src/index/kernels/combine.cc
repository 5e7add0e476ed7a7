// Which rule serves which operation and types: the kernels behind scatters and bags.
#include "index/kernels/combine_loops.h"
#include "index/kernels/entry_points.h"

namespace tenfold::cpu::TENFOLD_LENDING_ISA {
extern const IndexKernels kIndexKernels;
}

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using namespace formulas;

template <class R>
constexpr CombineKernel kOwn = combine_rows<R>;
template <Borrowed R>
constexpr CombineKernel kOwn<R> = nullptr;

template <class Lane, class Formula, std::int64_t kUnit = 1, class From = Lane>
constexpr CombineKernel kPlain = kOwn<Plainly<Terms<From, Lane, kUnit>, Formula>>;

template <class T>
CombineKernel find_for_real(Combine op) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  switch (op) {
    case Combine::kSum: return kPlain<Wrapping, Sum>;
    case Combine::kMin: return kPlain<T, Extreme<false>>;
    case Combine::kMax: return kPlain<T, Extreme<true>>;
    default:
      if constexpr (sizeof(T) > 1) return kPlain<Wrapping, Product>;
      return nullptr;
  }
}

template <class Real>
CombineKernel find_for_complex(Combine op) {
  if (op == Combine::kProd) return kPlain<Real, ComplexProduct<false>, 2>;
  return op == Combine::kSum ? kPlain<Real, Sum, 2> : nullptr;
}

CombineKernel find_for_one_type(Combine op, DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return op == Combine::kSum || op == Combine::kMax ? kPlain<std::uint8_t, Logical<true>>
                                                        : kPlain<std::uint8_t, Logical<false>>;
    case DType::kInt8: return find_for_real<std::int8_t>(op);
    case DType::kInt16: return find_for_real<std::int16_t>(op);
    case DType::kInt32: return find_for_real<std::int32_t>(op);
    case DType::kInt64: return find_for_real<std::int64_t>(op);
    case DType::kUInt8: return find_for_real<std::uint8_t>(op);
    case DType::kUInt16: return find_for_real<std::uint16_t>(op);
    case DType::kUInt32: return find_for_real<std::uint32_t>(op);
    case DType::kUInt64: return find_for_real<std::uint64_t>(op);
    case DType::kFloat32: return find_for_real<float>(op);
    case DType::kFloat64: return find_for_real<double>(op);
    case DType::kComplex64: return find_for_complex<float>(op);
    case DType::kComplex128: return find_for_complex<double>(op);
    default: return nullptr;
  }
}

CombineKernel find_assignment(std::int64_t width) {
  switch (width) {
    case 1: return kPlain<std::uint8_t, Second>;
    case 2: return kPlain<std::uint16_t, Second>;
    case 4: return kPlain<std::uint32_t, Second>;
    case 8: return kPlain<std::uint64_t, Second>;
    default: return kPlain<std::uint64_t, Second, 2>;
  }
}

template <class From>
CombineKernel find_widening(Combine op, DType into) {
  if constexpr (Half<From>) {
    if (into == DType::kFloat32 && op == Combine::kSum) return kPlain<float, Sum, 1, From>;
    if (into == DType::kFloat32 && op == Combine::kMax)
      return kPlain<float, Extreme<true>, 1, From>;
  }
  if (into != DType::kFloat64) return nullptr;
  if (op == Combine::kWeightedSum) return kOwn<Plainly<Terms<From, double, 1, true>, Sum>>;
  return op == Combine::kSum ? kPlain<double, Sum, 1, From> : nullptr;
}

template <std::int64_t kUnit>
CombineKernel find_compensating(Combine op) {
  return op == Combine::kCompensatedSum ? kOwn<Compensating<Terms<double, double, kUnit>>>
                                        : kOwn<Compensating<Terms<double, double, kUnit, true>>>;
}

CombineKernel find_own(Combine op, DType from, DType into) {
  if (op == Combine::kAssign) return from == into ? find_assignment(size_of(into)) : nullptr;
  if (op == Combine::kCompensatedSum || op == Combine::kCompensatedWeightedSum) {
    if (into == DType::kComplex128) return from == into ? find_compensating<2>(op) : nullptr;
    if (into == DType::kInt64) return from == into ? kOwn<Carrying<true>> : nullptr;
    if (into == DType::kUInt64) return from == into ? kOwn<Carrying<false>> : nullptr;
    return from == into ? find_compensating<1>(op) : nullptr;
  }
  if (from == into) return op == Combine::kWeightedSum ? nullptr : find_for_one_type(op, into);
  switch (from) {
    case DType::kFloat16: return find_widening<Float16>(op, into);
    case DType::kBFloat16: return find_widening<BFloat16>(op, into);
    case DType::kFloat32: return find_widening<float>(op, into);
    case DType::kComplex64:
      return op == Combine::kSum && into == DType::kComplex128 ? kPlain<double, Sum, 2, float>
                                                               : nullptr;
    default: return nullptr;
  }
}

}  // namespace

CombineKernel find_combine(Combine op, DType from, DType into) {
  const CombineKernel own = find_own(op, from, into);
  if (own != nullptr || kRareKernels != RareKernels::kBorrowed) return own;
  return TENFOLD_LENDING_ISA::kIndexKernels.combine(op, from, into);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
