// Where templates stop: every kernel of one instruction set, behind untyped pointers.
//
// Kernels do not validate, allocate or start threads. They accept any alignment, and assume the
// default floating-point mode. Unless a comment allows it, they touch nothing outside their
// operands.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/index/kernels.h"
#include "cpu/pack/kernels.h"
#include "cpu/pointwise/kernels.h"
#include "cpu/reduce/kernels.h"

namespace tenfold::cpu {

struct Kernels {
  const char* isa;
  // Null if that reduction has no kernels for that gate and type.
  const ReduceKernels* (*reduce)(Reducer, Gate, DType);
  BinaryKernel (*binary)(Arithmetic, DType);
  PackKernels pack;
  IndexKernels index;
};

}  // namespace tenfold::cpu
