// Runs tilings on a GPU. A build without CUDA has these too, and they refuse.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "cuda/multiply_tiling.h"
#include "cuda/reduce_tiling.h"
#include "cuda/take_tiling.h"
#include "tenfold/status.h"

struct CUstream_st;

namespace tenfold::cuda {

struct Operand {
  const char* role = nullptr;
  const void* data = nullptr;                // null if it is not touched
  std::optional<int> device = std::nullopt;  // what the caller says
};

struct Call {
  enum : std::size_t { kIn, kOther, kOut, kWorkspace };

  const char* name = nullptr;
  CUstream_st* stream = nullptr;
  std::array<Operand, 4> operands = {};
};

struct BadIndex {
  std::int64_t position;  // row-major
  std::int64_t value;     // or the bits of a uint64
};

Status run(const ReduceTiling& tiling, const Call& call);
Status run(const MultiplyTiling& tiling, const Call& call);
// In kRaise it waits for the stream, and writes nothing if it sets `bad`.
Status run(const TakeTiling& tiling, const Call& call, std::optional<BadIndex>& bad);

// Whether this build, the driver and at least one GPU are there.
Status check_available(const char* name);

}  // namespace tenfold::cuda
