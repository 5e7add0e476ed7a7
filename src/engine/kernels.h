// Where templates stop: every kernel of one instruction set, behind untyped pointers.
//
// Kernels do not validate, allocate or start threads. They accept any alignment, and assume the
// default floating-point mode. Unless a comment allows it, they touch nothing outside their
// operands.
#pragma once

#include "pack/kernels.h"

namespace tenfold::cpu {

// Each family describes its own in kernels/kernels.h.
struct ReduceCatalogue;
struct IndexKernels;
struct PointwiseKernels;
struct SelectKernels;
struct WindowCatalogue;
struct ScanCatalogue;
struct PairCatalogue;
struct BinKernels;
struct NormalKernels;

struct Kernels {
  const char* isa;
  PackKernels pack;
  const ReduceCatalogue& reduce;
  const IndexKernels& index;
  const PointwiseKernels& pointwise;
  const SelectKernels& select;
  const WindowCatalogue& window;
  const ScanCatalogue& scan;
  const PairCatalogue& pairs;
  const BinKernels& bins;
  const NormalKernels& normal;
};

}  // namespace tenfold::cpu
