#include "reduce/plan/plan.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "core/arithmetic.h"
#include "engine/strategies.h"
#include "engine/tuning.h"
#include "reduce/plan/loops.h"
#include "reduce/plan/tiling.h"

namespace tenfold::plan {
namespace {

// These shape the arithmetic: changing one changes bits, within the documented bounds.

// The longest segment of a row that is read in place. That of an outer loop is short, so that its
// cache lines are still there for the next outputs.
constexpr std::int64_t kRowSegmentBytes = kMaxRowBytes;
constexpr std::int64_t kOuterRunSegment = 512;
constexpr std::int64_t kShortestRow = 16;
// Two short reduced loops are packed into one row within these limits.
constexpr std::int64_t kLongestPieceBytes = 512;
constexpr std::int64_t kShortestJoinedRow = 64;
// Too few outputs for the Column form: always below the first, and below the second if a step has
// fewer elements than the third. The Row form then takes a loop of at least the fourth.
constexpr std::int64_t kFewestColumns = 4;
constexpr std::int64_t kEnoughColumns = 32;
constexpr std::int64_t kSmallestColumnStep = 128;
constexpr std::int64_t kShortestOuterRun = 32;
// The Narrow form takes rows of up to the first size, and joins them into rows of the second, or of
// the third if they stream. With fewer rows than the fourth, folding its ways costs too much.
constexpr std::int64_t kNarrowRowBytes = 256;
constexpr std::int64_t kJoinedRowBytes = 128;
constexpr std::int64_t kJoinedStreamBytes = 512;
constexpr std::int64_t kNarrowMinRows = 256;
// Columns stream if they span four streams of two pages, and their rows and block are not tiny. One
// core was measured to draw a quarter to a half more from memory with four streams than with one.
constexpr std::int64_t kStreamingBytes = 32 << 10;
constexpr std::int64_t kLeastStreamingRowBytes = 32;
constexpr std::int64_t kLeastStreamingBlockBytes = 192;
constexpr std::int64_t kShortestColumnSegment = 8;
// A part reads at least this much, in all and for each output. The states of all the parts have the
// last limit, where those that depend on the order count as 16 bytes, whatever they share a pass
// with.
constexpr std::int64_t kPartBytes = 128 << 10;
constexpr std::int64_t kPartMinElements = 256;
constexpr std::int64_t kMaxParts = 1024;
constexpr std::int64_t kPartStateBytes = 2 << 20;
// So many parts are enough for the threads, and more must each have that many elements for an
// output, to repay starting and merging them.
constexpr std::int64_t kEnoughParts = 128;
constexpr std::int64_t kLongPartElements = 16384;

// Chooses the form and all that goes with it. Kernels whose bits depend on the order get the same
// choice whatever their states are, as far as those fit, so that they can share a pass.
class FormChooser {
 public:
  FormChooser(std::int64_t width, const ReduceNeeds& needs, ReduceNest& nest)
      : width_(width), needs_(needs), nest_(nest) {}

  // Returns which reduced loop is the run.
  std::size_t choose(ReducedLoops& reduced) {
    nest_.ways = 1;
    nest_.columns = 1;
    nest_.streaming = false;
    nest_.piece = {1, {}};
    if (reduced.loops.rank() == 0) {
      choose_columns({1, {}});
      return 0;
    }
    const std::size_t inner = reduced.loops.rank() - 1;
    const ReducedLoop& run = reduced.loops[inner];
    nest_.columns = reduced.outputs_inside[inner];

    if (joins_pieces(reduced)) {
      nest_.piece = reduced.loops.pop();
      nest_.form = Form::kRow;
      nest_.direct = false;
      nest_.segment = kPackBytes / (nest_.piece.extent * width_);
      return run_of_pieces(reduced);
    }

    // A long loop around too few outputs to fill vectors is better packed along its length.
    const std::size_t longest = reduced.loops.longest();
    const std::int64_t across = reduced.outputs_inside[0];
    const bool too_few = across < kFewestColumns ||
                         (across < kEnoughColumns && across * run.extent < kSmallestColumnStep);
    const bool starved = too_few && (inner > 0 || nest_.columns > 1) &&
                         reduced.loops[longest].extent >= kShortestOuterRun;
    const std::int64_t shortest = std::max(needs_.ordered ? 0 : needs_.row_lanes, kShortestRow);
    if (nest_.columns == 1 && run.extent >= shortest) {
      choose_rows(kRowSegmentBytes, run);
    } else if (is_narrow(run)) {
      choose_narrow(run);
    } else if (starved) {
      choose_rows(kOuterRunSegment, reduced.loops[longest]);
      return longest;
    } else {
      choose_columns(run);
    }
    return inner;
  }

 private:
  // Floating kernels have a state for each lane, however narrow the stored type is.
  [[nodiscard]] std::int64_t narrow_row_bytes() const {
    return nest_.columns * std::max<std::int64_t>(width_, needs_.ordered ? 4 : 1);
  }

  [[nodiscard]] bool is_narrow(const ReducedLoop& run) const {
    const Loop<kOperands> kept = nest_.kept.innermost();
    const std::int64_t columns = nest_.columns;
    return columns > 1 && kept.extent == columns && kept.stride[kInput] == width_ &&
           run.stride[kInput] == columns * width_ && narrow_row_bytes() <= kNarrowRowBytes &&
           run.extent >= kNarrowMinRows && columns <= narrow_lanes(needs_);
  }

  // Whether the two innermost loops are both reduced, and only together make a row of a useful
  // length. The arg forms cannot join them, as their keys would not be evenly spaced.
  [[nodiscard]] bool joins_pieces(const ReducedLoops& reduced) const {
    const std::size_t rank = reduced.loops.rank();
    if (needs_.keyed || rank < 2 || reduced.outputs_inside[rank - 2] != 1) return false;
    const std::int64_t piece = reduced.loops[rank - 1].extent;
    return piece * width_ <= kLongestPieceBytes &&
           piece * reduced.loops[rank - 2].extent >= kShortestJoinedRow;
  }

  // A step that fills little of a pack costs more than its elements do. A much longer loop further
  // out then brings the pieces together, unless there are outputs inside it.
  [[nodiscard]] std::size_t run_of_pieces(const ReducedLoops& reduced) const {
    std::size_t run = reduced.loops.rank() - 1;
    for (std::size_t i = run; i-- > 0 && reduced.outputs_inside[i] == 1;) {
      if (4 * reduced.loops[run].extent > nest_.segment) break;
      if (reduced.loops[i].extent >= 2 * reduced.loops[run].extent) run = i;
    }
    return run;
  }

  void choose_rows(std::int64_t most_segment, const ReducedLoop& run) {
    nest_.form = Form::kRow;
    nest_.direct = run.stride[kInput] == width_;
    nest_.segment = std::min(most_segment, (nest_.direct ? kRowSegmentBytes : kPackBytes) / width_);
  }

  void choose_narrow(const ReducedLoop& run) {
    const std::int64_t row = narrow_row_bytes();
    nest_.form = Form::kNarrow;
    nest_.direct = true;
    nest_.streaming = run.extent * row >= kStreamingBytes;
    const auto wanted = static_cast<std::uint64_t>(
        ceil_div(nest_.streaming ? kJoinedStreamBytes : kJoinedRowBytes, row));
    const auto fitting = static_cast<std::uint64_t>(narrow_lanes(needs_) / nest_.columns);
    nest_.ways =
        static_cast<std::int64_t>(std::min(std::bit_ceil(wanted), std::bit_floor(fitting)));
    nest_.segment = nest_.ways * kMaxColumnRows;
  }

  // Whether a block of columns is better read in place than packed with its neighbours. Packing has
  // a cost for each element and a call in place has one for each block, so small blocks are packed.
  // There must be two kept loops or more.
  [[nodiscard]] bool repays_own_call(std::int64_t rows) const {
    const std::int64_t columns = nest_.kept.innermost().extent;
    const std::int64_t row_bytes = columns * width_;
    const std::int64_t bytes = row_bytes * rows;
    const bool has_many_columns = columns >= 100 && bytes >= 192;
    const bool is_large = row_bytes >= 128 && bytes > 1200;
    // Plain blocks go to the kernel as slabs, and share most of a call's cost with their
    // neighbours.
    const std::int64_t neighbours = nest_.kept[nest_.kept.rank() - 2].extent;
    const bool fills_vectors = columns >= 16 && row_bytes >= 64 && bytes >= 128;
    return has_many_columns || is_large ||
           (needs_.plain && fills_vectors && bytes > 800 / neighbours);
  }

  void choose_columns(const ReducedLoop& run) {
    const Loop<kOperands> kept = nest_.kept.innermost();
    const bool contiguous = kept.stride[kInput] == width_;
    nest_.form = Form::kColumn;
    const std::int64_t row_bytes = kept.extent * width_;
    const bool wide = contiguous && row_bytes >= kLeastStreamingRowBytes &&
                      row_bytes * run.extent >= kLeastStreamingBlockBytes;
    nest_.streaming =
        wide && nest_.columns > 1 &&
        std::min(run.extent, kMaxColumnRows) * std::abs(run.stride[kInput]) >= kStreamingBytes;
    // Packing or not gives the same bits, so this alone may depend on outer loops.
    nest_.direct =
        nest_.streaming || (contiguous && (nest_.kept.rank() == 1 || repays_own_call(run.extent)));
    nest_.segment = nest_.streaming ? kMaxColumnRows
                                    : std::clamp(kPackBytes / (nest_.columns * width_),
                                                 kShortestColumnSegment, kMaxColumnRows);
  }

  std::int64_t width_;
  const ReduceNeeds& needs_;
  ReduceNest& nest_;
};

void list_steps(const Nest<kKey + 1>& loops, std::size_t run, ReduceNest& nest) {
  nest.run = loops.rank() == 0 ? ReducedLoop{1, {}} : loops[run];
  for (std::size_t i = 0; i < loops.rank(); ++i) {
    if (i == run && loops[i].extent <= nest.segment) continue;
    const std::int64_t every = i == run ? nest.segment : 1;
    Loop<kAlongRun + 1> step = {ceil_div(loops[i].extent, every), {}};
    for (std::size_t k = 0; k <= kKey; ++k) step.stride[k] = loops[i].stride[k] * every;
    step.stride[kAlongRun] = i == run ? every : 0;
    nest.steps.push(step);
  }
}

std::int64_t count_parts(const ReduceNest& nest, std::int64_t outputs_inside, std::int64_t width,
                         const ReduceNeeds& needs) {
  if (nest.steps.rank() == 0) return 1;
  const std::int64_t each = nest.reduced / nest.folded.lanes;
  const std::int64_t by_size = each * outputs_inside / (kPartBytes / width);
  const std::int64_t by_state =
      kPartStateBytes / (needs.ordered ? 16 : needs.charged_bytes()) / outputs_inside;
  return std::max<std::int64_t>(
      1, std::min({by_size, by_state, each / kPartMinElements, nest.steps.size(), kMaxParts,
                   std::max(kEnoughParts, each / kLongPartElements)}));
}

template <std::size_t N>
bool walks_input_alike(const Loop<N>& a, const Loop<N>& b) {
  return a.extent == b.extent && a.stride[kInput] == b.stride[kInput];
}

}  // namespace

Strategy ReduceNest::strategy() const {
  if (folded.lanes > 1) return strategy::kFoldedAxes;
  if (form == Form::kNarrow) return strategy::kNarrowColumns;
  if (form == Form::kRow) return direct ? strategy::kRows : strategy::kGatheredRows;
  if (direct) return strategy::kColumns;
  return columns == 1 ? strategy::kShortRows : strategy::kGatheredColumns;
}

void plan_reduce_nest(const ReduceOperands& operands, const ReduceNeeds& needs, ReduceNest& nest) {
  nest.outputs = 1;
  nest.parts_bytes = 0;
  nest.scratch.slots = {};
  nest.reads = needs.reads;
  nest.stored = operands.encoding;
  nest.kept.clear();
  nest.steps.clear();
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    if (!operands.reduces(axis)) nest.outputs *= operands.shape[axis];
  }
  if (nest.outputs == 0) return;

  ReducedLoops reduced;
  find_loops(operands, needs, nest, reduced);
  nest.reduced = reduced.loops.size() * nest.folded.lanes;
  if (nest.reduced == 0) reduced.loops.clear();

  const std::int64_t width = size_of(operands.encoding[kInput].dtype);
  list_steps(reduced.loops, FormChooser(width, needs, nest).choose(reduced), nest);
  const std::int64_t outputs_inside = reduced.loops.rank() == 0 ? 1 : reduced.outputs_inside[0];
  nest.takes_slabs = needs.plain && nest.reads_columns_in_place() && nest.kept.rank() > 1;
  nest.parts = count_parts(nest, outputs_inside, width, needs);
  schedule_tiles(outputs_inside, width, needs, nest);
}

bool may_stop_early(const ReduceNest& nest, bool keyed) {
  if (nest.outputs == 0 || nest.reduced == 0 || nest.form == Form::kNarrow || nest.folded.lanes > 1)
    return false;
  return !keyed || (nest.reduced == nest.run.extent && nest.run.stride[kKey] > 0);
}

bool same_arithmetic(const ReduceNest& a, const ReduceNest& b) {
  if (a.outputs == 0) return true;
  const auto shape_of = [](const ReduceNest& nest) {
    return std::tuple(nest.form, nest.streaming, nest.columns, nest.segment, nest.ways, nest.parts,
                      nest.folded.lanes, nest.folded.block, nest.origin[kInput],
                      nest.kept.innermost().stride[kInput]);
  };
  return shape_of(a) == shape_of(b) && walks_input_alike(a.run, b.run) &&
         walks_input_alike(a.piece, b.piece) &&
         std::ranges::equal(a.steps, b.steps, walks_input_alike<kAlongRun + 1>);
}

}  // namespace tenfold::plan
