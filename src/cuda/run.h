// Runs tilings on a GPU. A build without CUDA has these too, and they refuse.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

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

struct BadIndex {
  std::int64_t position;  // row-major
  std::int64_t value;     // or the bits of a uint64
};

struct Call {
  enum : std::size_t { kIn, kOther, kOut, kWorkspace };

  std::variant<const ReduceTiling*, const TakeTiling*, const MultiplyTiling*> tiling;
  CUstream_st* stream;
  const char* name = nullptr;
  std::array<Operand, 4> operands = {};
  // A take in kRaise waits for the stream, and writes nothing if it sets this.
  std::optional<BadIndex> bad_index = std::nullopt;
};

// Works on the operands' GPU, whichever is the caller's.
Status run(Call& call);

// Calls `work(argument)` with that GPU current, and then leaves the thread as it was.
Status on_device(const char* name, int device, void (*work)(void*), void* argument);

// Whether this build, the driver and at least one GPU are there.
Status check_available(const char* name);

}  // namespace tenfold::cuda
