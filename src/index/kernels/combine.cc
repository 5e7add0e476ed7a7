// Which rule serves which operation and types: the kernels behind scatters and bags.
#include "index/kernels/combine_loops.h"

namespace tenfold::cpu::TENFOLD_LENDING_ISA {
extern const IndexKernels kIndexKernels;
}

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Formula;

template <class R>
constexpr CombineKernel kOwn = combine_rows<R>;
template <Borrowed R>
constexpr CombineKernel kOwn<R> = nullptr;

template <class T>
CombineKernel find_for_one_type(Combine op) {
  using Bits = std::conditional_t<sizeof(T) == 16, T, hwy::UnsignedFromSize<sizeof(T)>>;
  if (op == Combine::kAssign) return kOwn<Plainly<kSecond, Bits>>;
  if constexpr (std::is_same_v<T, bool>) {
    const bool is_or = op == Combine::kSum || op == Combine::kMax;
    return is_or ? kOwn<Plainly<kAdd, T>> : kOwn<Plainly<kMultiply, T>>;
  } else if constexpr (!Half<T>) {
    if (op == Combine::kSum) return kOwn<Plainly<kAdd, Signless<T>>>;
    if constexpr (sizeof(T) > 1) {
      if (op == Combine::kProd) return kOwn<Plainly<kMultiply, Signless<T>>>;
    }
    if constexpr (!Complex<T>) {
      if (op == Combine::kMin) return kOwn<Plainly<kMin, T>>;
      if (op == Combine::kMax) return kOwn<Plainly<kMax, T>>;
    }
  }
  if constexpr (std::is_same_v<RealOf<T>, double>) {
    if (op == Combine::kCompensatedSum) return kOwn<Compensating<T, false>>;
    if (op == Combine::kCompensatedWeightedSum) return kOwn<Compensating<T, true>>;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    if (op == Combine::kCompensatedSum) return kOwn<Carrying<std::is_signed_v<T>>>;
  }
  return nullptr;
}

template <class T>
CombineKernel find_widening(Combine op, DType into) {
  if constexpr (Half<T>) {
    if (into == DType::kFloat32 && op == Combine::kSum) return kOwn<Plainly<kAdd, T, float>>;
    if (into == DType::kFloat32 && op == Combine::kMax) return kOwn<Plainly<kMax, T, float>>;
  }
  if constexpr (Half<T> || std::is_same_v<T, float>) {
    if (into != DType::kFloat64) return nullptr;
    if (op == Combine::kSum) return kOwn<Plainly<kAdd, T, double>>;
    if (op == Combine::kWeightedSum) return kOwn<Plainly<kAdd, T, double, true>>;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    if (into != DType::kComplex128) return nullptr;
    if (op == Combine::kSum) return kOwn<Plainly<kAdd, T, std::complex<double>>>;
  }
  return nullptr;
}

}  // namespace

CombineKernel find_combine(Combine op, DType from, DType into) {
  const CombineKernel own = with_type(from, [=]<class T>(T) HWY_ATTR {
    return from == into ? find_for_one_type<T>(op) : find_widening<T>(op, into);
  });
  if (own != nullptr || kRareKernels != RareKernels::kBorrowed) return own;
  return TENFOLD_LENDING_ISA::kIndexKernels.combine(op, from, into);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
