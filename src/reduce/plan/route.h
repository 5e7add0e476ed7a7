// Decides how each operand reaches one recipe's kernels: where it lies, or packed, which means
// copied into a small buffer in the type that the kernels want. Whoever runs the plan only obeys.
//
// A packed step may be too long for the buffers, and is then cut along the run. That cut shapes the
// arithmetic, so it depends only on the recipe and the inner loops, never on the tile or on other
// recipes.
#pragma once

#include <cstdint>

#include "core/arithmetic.h"
#include "reduce/plan/operands.h"

namespace tenfold::plan {

struct ReduceNest;

// What the planner needs to know of a recipe.
struct Intake {
  const ReduceTraits& traits;
  const ReduceTraits* tally;  // null if there is none
  bool screens;
  PerOperand<bool> reads;
  // Screening may make a mask or weights where none are read, and those need a buffer too.
  PerOperand<bool> needs_buffer;

  [[nodiscard]] DType dtype(std::size_t operand) const {
    return PerOperand<DType>{traits.input, DType::kBool, traits.partner}[operand];
  }
};

enum class Access : std::uint8_t {
  kUnread,
  kInPlace,
  kRepeated,  // it is constant along each of the kernel's rows, so a few copies stand for a row
  kShared,    // it is the same in all those rows, so only one is packed
  kPacked,
};

struct Route {
  PerOperand<Access> access;
  bool packs;                          // some operand is packed in full
  bool repeats;                        // some operand has the access kRepeated
  std::int32_t elements;               // the most that each buffer holds
  std::int32_t longest;                // the most reduced elements in one call of a kernel
  PerOperand<std::int32_t> buffer_at;  // offsets in a task's pack area
};

// Each buffer has this much room before it, as a Row kernel may read from before a short row.
inline constexpr std::int64_t kBufferLeadBytes = 128;
// What a pack area takes beyond its elements.
inline constexpr std::int64_t kPackPaddingBytes = 3 * (kBufferLeadBytes + kCacheLine);

// Sets `elements` and `buffer_at`, for buffers of up to `most` elements that share `bytes`.
void plan_buffers(const Intake& intake, std::int64_t bytes, std::int64_t most, Route& route);

// The nest has at least one output.
Route plan_route(const Intake& intake, const ReduceNest& nest);

}  // namespace tenfold::plan
