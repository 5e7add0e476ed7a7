// The kernels, as the host sees them: each takes one struct, and blocks of kBlockThreads.
#pragma once

#include <array>
#include <cstddef>

#include "cuda/multiply_tiling.h"
#include "cuda/reduce_tiling.h"
#include "cuda/take_tiling.h"

namespace tenfold::cuda {

template <class Arguments>
struct Kernel {
  const void* entry;
};

struct ReduceArguments {
  const std::byte* in;
  std::byte* out;
  std::byte* parts;  // their states, output by output
  ReduceTiling tiling;
};

struct ReduceKernels {
  Kernel<ReduceArguments> fold;
  Kernel<ReduceArguments> merge;
};

ReduceKernels float_total_kernels(const Recipe& recipe, Form form);
ReduceKernels integer_total_kernels(DType in, Form form);
ReduceKernels product_kernels(DType in, Form form);
ReduceKernels peak_kernels(DType in, Form form);
ReduceKernels extreme_kernels(DType in, Form form);
ReduceKernels arg_kernels(DType in, Form form);

struct IndexCheckArguments {
  const std::byte* indices;
  std::byte* first_bad;  // a uint64, lowered to each bad position
  IndexRule rule;
  Loops<1> positions;
};

struct TakeArguments {
  const std::byte* table;
  const std::byte* indices;
  std::byte* out;
  IndexRule rule;
  alignas(kWidestAccess) std::array<std::byte, kWidestAccess> fill;
  Loops<1> chosen;
  Loops<3> words;
};

Kernel<IndexCheckArguments> index_check_kernel();
Kernel<TakeArguments> take_kernel(int word_bytes);

struct MultiplyArguments {
  const std::byte* a;
  const std::byte* b;
  std::byte* out;
  MultiplyTiling tiling;
};

Kernel<MultiplyArguments> multiply_kernel(const MultiplyTiling& tiling);

}  // namespace tenfold::cuda
