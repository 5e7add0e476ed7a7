// Runs the program of a softmax, a norm or a gradient over all the lines.
#pragma once

#include <array>

#include "engine/cut.h"
#include "engine/kernels.h"
#include "engine/memory.h"
#include "engine/plan_scratch.h"
#include "engine/uncached.h"
#include "lines/normalize/kernels/kernels.h"
#include "lines/plan.h"
#include "tenfold/executor.h"
#include "tenfold/explain.h"

namespace tenfold::exec {

// A number for each member of a line, or one for all of them.
struct PerMember {
  bool is_given = false;
  Encoding stored;
  std::int64_t stride;
};

// A line is cut into chunks and parts by its length alone. The totals of a part's chunks are added
// in order, and then those of the parts.
struct Normalizing {
  static constexpr std::int64_t kChunk = 4096;
  static constexpr std::int64_t kLongestChunk = kChunk + cpu::kLeastAlong - 1;
  // Up to this much of a tile stays in L2 from one sweep to the next.
  static constexpr std::int64_t kHeldBytes = 512 << 10;

  // Sets all that follows `bypass`.
  void schedule();
  [[nodiscard]] std::int64_t workspace_bytes() const { return shared_bytes + slots.bytes(); }
  [[nodiscard]] Explanation explain() const;

  // The last one takes in a rest that would be too short.
  [[nodiscard]] plan::Range chunk(std::int64_t number) const {
    return {number * kChunk, number + 1 < chunks() ? kChunk : length - number * kChunk};
  }
  [[nodiscard]] std::int64_t chunks() const { return part_cut.total; }
  [[nodiscard]] bool is_gradient() const { return kind >= cpu::NormalKind::kSoftmaxGradient; }
  [[nodiscard]] bool is_norm() const {
    return kind == cpu::NormalKind::kNormGradient ||
           (kind >= cpu::NormalKind::kLayerNorm && !is_gradient());
  }
  [[nodiscard]] bool has_tables() const { return gradients[0].is_given || gradients[1].is_given; }

  const cpu::Kernels* isa;
  cpu::NormalKind kind;
  plan::LineNest nest;
  std::int64_t lines;
  std::int64_t length;
  Encoding out;
  std::int64_t out_step;
  bool masked;
  bool inverts_mask;
  bool centres;
  double eps;
  std::array<PerMember, 2> affine;     // the weight and the bias
  std::array<PerMember, 2> gradients;  // of those
  plan::Bypass bypass;                 // which `schedule` may drop

  DType working;
  DType elements;  // as the kernels read and write them
  cpu::NormalProgram program;
  bool across;
  std::int64_t tile_lines;
  bool lists_lines;  // a tile may span several runs of the innermost loop
  // For the input, the other operand and the output: whether kernels work where it lies.
  std::array<bool, plan::kOperands + 1> is_direct;
  bool keeps_lines;    // a slot has room for all that a program keeps of a tile
  bool shares_affine;  // the weight and the bias are converted once for all the tasks
  plan::Cut part_cut;  // of the chunks
  plan::Cut task_cut;  // of the lines
  bool by_parts;       // the threads share each tile
  bool parallel;
  std::int64_t shared_bytes;
  plan::ScratchSlots slots;
};

struct NormalRun {
  const Normalizing& plan;
  plan::PerOperand<const std::byte*> data;
  std::byte* out;
  std::array<const std::byte*, 2> affine;
  std::array<std::byte*, 2> gradients;
  const Executor& executor;
};

void run_normalizing(const NormalRun& run, std::byte* workspace);

}  // namespace tenfold::exec
