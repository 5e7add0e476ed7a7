// The kernels of scans.
#pragma once

#include "lines/kernels/kernels.h"

namespace tenfold::cpu {

// Results have the elements' type.
struct ScanKernels {
  Fold fold;
  ScanKernel scan;
};

struct ScanCatalogue {
  // For int64, float32, float64 and complex128.
  ScanKernels sums[4];
  ScanKernels products[4];
  // For int64, float32, float64 and int32.
  ScanKernels extremes[4];
};

}  // namespace tenfold::cpu
