// The kernels, as the host sees them: each takes one struct, and blocks of kBlockThreads.
#pragma once

#include <array>
#include <cstddef>

#include "cuda/multiply_tiling.h"
#include "cuda/reduce_tiling.h"
#include "cuda/take_tiling.h"

namespace tenfold::cuda {

template <class Tiling>
struct Arguments {
  const std::byte* in;
  const std::byte* other;  // the indices, or the second factor
  std::byte* out;
  std::byte* workspace;  // aligned for the widest access
  Tiling tiling;
};

template <class Tiling>
struct Kernel {
  const void* entry;
};

// In the split form, the workspace has the states of the parts, output by output.
struct ReduceKernels {
  Kernel<ReduceTiling> fold;
  Kernel<ReduceTiling> merge;
};

ReduceKernels float_total_kernels(const ReduceTiling& tiling);
ReduceKernels integer_total_kernels(const ReduceTiling& tiling);
ReduceKernels product_kernels(const ReduceTiling& tiling);
ReduceKernels extreme_kernels(const ReduceTiling& tiling);
ReduceKernels arg_kernels(const ReduceTiling& tiling);

// Lowers a uint64 in the workspace to each bad position.
struct IndexScan {
  IndexRule rule;
  Loops<1> positions;
};

struct WordCopy {
  IndexRule rule;
  alignas(kWidestAccess) std::array<std::byte, kWidestAccess> fill;
  Loops<1> chosen;
  Loops<3> words;
};

Kernel<IndexScan> index_check_kernel();
Kernel<WordCopy> take_kernel(int word_bytes);
Kernel<MultiplyTiling> multiply_kernel(const MultiplyTiling& tiling);

}  // namespace tenfold::cuda
