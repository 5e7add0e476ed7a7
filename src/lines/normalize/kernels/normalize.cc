#include "lines/normalize/kernels/norms.h"
#include "lines/normalize/kernels/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T, bool kAcross>
NormalProgram program_for(NormalKind kind) {
  using norms::Norm;
  using Lane = WorkedAs<T>;
  switch (kind) {
    case NormalKind::kSoftmax: return softmax::program<T, kAcross, false>();
    case NormalKind::kLogSoftmax: return softmax::program<T, kAcross, true>();
    case NormalKind::kLayerNorm: return norms::program<T, kAcross, Norm::kLayer>();
    case NormalKind::kRmsNorm: return norms::program<T, kAcross, Norm::kRms>();
    case NormalKind::kNotedNorm: return norms::program<Lane, kAcross, Norm::kNoted>();
    case NormalKind::kSoftmaxGradient: return softmax::gradient_program<Lane, kAcross, false>();
    case NormalKind::kLogSoftmaxGradient: return softmax::gradient_program<Lane, kAcross, true>();
    default: return norms::gradient_program<Lane, kAcross>();
  }
}

NormalProgram find_program(NormalKind kind, DType elements, bool across) {
  if (elements == DType::kFloat16) return program_for<Float16, false>(kind);
  if (elements == DType::kBFloat16) return program_for<BFloat16, false>(kind);
  if (elements == DType::kFloat32)
    return across ? program_for<float, true>(kind) : program_for<float, false>(kind);
  return across ? program_for<double, true>(kind) : program_for<double, false>(kind);
}

}  // namespace

extern constinit const NormalKernels kNormalKernels = {find_program};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
