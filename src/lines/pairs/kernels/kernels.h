// The kernels of pair statistics.
#pragma once

#include "lines/kernels/kernels.h"

namespace tenfold::cpu {

// `absorb` centres all the rows that it is given on their own means, so it must get this many each
// time for the bits to be the same.
inline constexpr std::int64_t kPairRows = 80;

struct PairCatalogue {
  // For float32, for float64, and for float64 with the rests of integers. All have the same states.
  Fold folds[3];
  // In the order of PairOp.
  FinishKernel finishes[3];
};

}  // namespace tenfold::cpu
