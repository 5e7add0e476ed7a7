#include "reduce/plan/route.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "engine/tuning.h"
#include "reduce/plan/plan.h"

namespace tenfold::plan {
namespace {

static_assert(kPackedOperandBytes + kPackPaddingBytes <= kPackAreaBytes);

constexpr std::int32_t kLongestTransposedCut = 256;

// The best that one operand could have, if the others had no say.
Access own_access(const Intake& intake, std::size_t operand, const ReduceNest& nest) {
  if (!intake.reads[operand]) return Access::kUnread;
  const std::int64_t width = size_of(intake.dtype(operand));
  const std::int64_t along = nest.run.stride[operand];
  // With no outputs inside the run this is an outer loop's, but a single column is never cut.
  static_assert(kPackedOperandBytes / (16 + 1 + 16) >= kMaxColumnRows);
  const std::int64_t across = nest.kept.innermost().stride[operand];
  const std::int64_t in_vector = nest.form == Form::kRow ? along : across;
  if (nest.form == Form::kRow) {
    const bool is_tallied = operand == kMask && intake.tally != nullptr;
    const std::int64_t shortest = (is_tallied ? *intake.tally : intake.traits).row_lanes;
    if (nest.piece.extent > 1 || nest.run.extent < shortest) return Access::kPacked;
  }
  if (nest.form == Form::kNarrow) {
    if (along != nest.columns * width) return Access::kPacked;
  } else if (in_vector == 0) {
    return Access::kRepeated;
  }
  const bool lies_well =
      in_vector == width && nest.stored[operand].is_native(intake.dtype(operand));
  return lies_well ? Access::kInPlace : Access::kPacked;
}

// How much of the run is packed at once. Fused kernels must get the same answer as each would
// alone, so it does not look at the size of their states.
std::int64_t longest_cut(const ReduceNest& nest, const ReduceTraits& traits,
                         std::int64_t elements) {
  constexpr std::int64_t kMostRowLanes = 64;
  switch (nest.form) {
    case Form::kRow:
      return nest.piece.extent > 1 ? elements / nest.piece.extent
                                   : round_down(elements, kMostRowLanes);
    case Form::kNarrow: return round_down(elements / nest.columns, nest.ways);
    default: {
      // With fewer rows, more of each fits, but the kernel updates its states more often.
      const std::int64_t fewest_rows = traits.ordered ? 32 : (traits.keyed ? 16 : 8);
      return std::max(elements / nest.columns, fewest_rows);
    }
  }
}

// A mask or weights that run across the input's rows. A pack should then take many rows, for each
// of its cache lines serves that many.
bool has_transposed_partner(const Intake& intake, const ReduceNest& nest) {
  const auto runs_across = [&](std::size_t k) {
    return intake.reads[k] && std::abs(nest.run.stride[k]) >= kCacheLine;
  };
  return nest.form == Form::kRow && nest.direct && (runs_across(kMask) || runs_across(kOther));
}

}  // namespace

void plan_buffers(const Intake& intake, std::int64_t bytes, std::int64_t most, Route& route) {
  PerOperand<std::int64_t> widths;
  for (std::size_t k = 0; k < kOperands; ++k) {
    widths[k] = intake.needs_buffer[k] ? size_of(intake.dtype(k)) : 0;
  }
  const std::int64_t elements =
      std::min(most, bytes / (widths[kInput] + widths[kMask] + widths[kOther]));
  route.elements = static_cast<std::int32_t>(elements);
  std::int64_t next = kBufferLeadBytes;
  for (std::size_t k = 0; k < kOperands; ++k) {
    route.buffer_at[k] = static_cast<std::int32_t>(next);
    if (widths[k] > 0) next += round_up(elements * widths[k], kCacheLine) + kBufferLeadBytes;
  }
}

Route plan_route(const Intake& intake, const ReduceNest& nest) {
  using enum Access;
  Route route;
  plan_buffers(intake, kPackedOperandBytes, kPackBytes / size_of(intake.traits.input), route);
  PerOperand<Access>& access = route.access;
  for (std::size_t k = 0; k < kOperands; ++k) access[k] = own_access(intake, k, nest);

  // Kernels let only a partner repeat, and a tally needs the whole mask.
  const bool copies_whole = intake.screens || access[kInput] != kInPlace ||
                            (intake.tally != nullptr && access[kMask] != kInPlace);
  const bool cuts_run = copies_whole || access[kMask] == kPacked || access[kOther] == kPacked;
  route.longest = static_cast<std::int32_t>(
      cuts_run ? longest_cut(nest, intake.traits, route.elements) : nest.segment);
  if (has_transposed_partner(intake, nest))
    route.longest = std::min(route.longest, kLongestTransposedCut);

  // A tile of small blocks of columns may lie anywhere, so every operand is gathered.
  const bool gathers = nest.form == Form::kColumn && !nest.direct;
  route.packs = copies_whole || gathers;
  route.repeats = false;
  for (std::size_t k = 0; k < kOperands; ++k) {
    if (access[k] == kUnread) continue;
    if (gathers || (copies_whole && access[k] == kRepeated)) access[k] = kPacked;
    if (access[k] == kRepeated) {
      // It is the only one with a buffer, and needs more than its share of the area.
      route.buffer_at[k] = route.buffer_at[kInput];
      route.repeats = true;
    } else if (access[k] == kPacked && !route.packs) {
      const auto stands_still = [k](const auto& loop) { return loop.stride[k] == 0; };
      if (nest.form == Form::kRow && std::ranges::all_of(nest.kept, stands_still))
        access[k] = kShared;
      route.packs = access[k] == kPacked;
    }
  }
  return route;
}

}  // namespace tenfold::plan
