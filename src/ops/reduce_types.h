// Which types a reduction takes and gives, and which kernels therefore serve it.
#pragma once

#include <cstdint>

#include "cpu/kernels.h"
#include "tenfold/reduce.h"

namespace tenfold::ops {

enum class Family : std::uint8_t {
  kTotal,    // sum, prod: integers widen to 64 bits
  kSquares,  // likewise, and complex gives real
  kMean,     // integers give float64
  kNorm,     // likewise, and complex gives real
  kExtreme,  // the input's type
  kArg,      // an index
};

struct OpInfo {
  const char* name;
  cpu::Reducer reducer;
  Family family;
  bool takes_initial;
};

// Null for a value that is not an Op.
const OpInfo* info_of(Op op);

DType default_result(Family family, DType in);

// `result` is the type that was asked for, or else the output's.
Status check_types(const OpInfo& op, DType in, DType result, DType out);

// `reduced` is the number of elements behind each output.
const cpu::ReduceKernels& choose_kernels(const cpu::Kernels& isa, const OpInfo& op, DType in,
                                         DType result, std::int64_t reduced,
                                         const ReduceOptions& options);

}  // namespace tenfold::ops
