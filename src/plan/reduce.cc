#include "plan/reduce.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "plan/reduce_tiling.h"
#include "plan/tuning.h"

namespace tenfold::plan {
namespace {

// These shape the arithmetic: changing one changes bits, within the documented bounds.
constexpr std::int64_t kRowSegmentBytes = 128 << 10;
constexpr std::int64_t kOuterRunSegment = 512;  // short, so that its lines stay cached for reuse
constexpr std::int64_t kShortestRow = 16;
constexpr std::int64_t kLongestPieceBytes = 512;
constexpr std::int64_t kNarrowRowBytes = 256;
constexpr std::int64_t kNarrowMinBytes = 2 << 10;   // below this, folding the ways costs too much
constexpr std::int64_t kStreamingBytes = 32 << 10;  // four streams of two pages
constexpr std::int64_t kPartBytes = 128 << 10;
constexpr std::int64_t kPartMinElements = 256;
constexpr std::int64_t kMaxParts = 1024;
constexpr std::int64_t kPartStateBytes = 2 << 20;

// While axes are sorted, a loop's strides are those of the input, the key and the output.
constexpr std::size_t kIn = 0;
constexpr std::size_t kKey = 1;
constexpr std::size_t kOut = 2;
constexpr std::size_t kIsReduced = 3;

// The reduced loops, outermost first, and how many outputs each of them encloses.
struct ReducedLoops {
  Nest<2> loops;
  std::array<std::int64_t, kMaxRank> outputs_inside;
};

void list_axes(const Layout& in, const Layout& out, std::uint32_t axes, std::int64_t key_sign,
               Nest<4>& loops) {
  const bool keepdims = out.rank() == in.rank();
  std::size_t out_axis = out.shape().size();
  std::int64_t key = key_sign;
  for (std::size_t axis = in.shape().size(); axis-- > 0;) {
    const std::int64_t extent = in.shape()[axis];
    const std::int64_t stride = in.size() == 0 ? 0 : in.strides()[axis];
    const bool reduced = ((axes >> axis) & 1U) != 0;
    if (keepdims || !reduced) --out_axis;
    if (reduced) {
      loops.push({extent, {stride, key, 0, 1}});
      key *= extent;
    } else {
      loops.push({extent, {stride, 0, out.strides()[out_axis], 0}});
    }
  }
  std::reverse(loops.begin(), loops.end());
}

void split_loops(Nest<4>& loops, bool sequential, ReduceNest& nest, ReducedLoops& reduced) {
  loops.sort_by(kIn);
  std::array<std::int64_t, 4> origin = {};
  bool follows_reduced = false;
  for (Loop<4>& loop : loops) {
    const bool is_reduced = loop.stride[kIsReduced] != 0;
    if (loop.stride[kIn] < 0 && !(is_reduced && sequential)) loop.reverse(origin);
    if (is_reduced) {
      const Loop<2> added = {loop.extent, {loop.stride[kIn], loop.stride[kKey]}};
      follows_reduced ? reduced.loops.push_merging(added) : reduced.loops.push(added);
      reduced.outputs_inside[reduced.loops.rank() - 1] = 1;
    } else {
      const Loop<1> added = {loop.extent, {loop.stride[kIn]}};
      follows_reduced ? nest.kept_in.push(added) : nest.kept_in.push_merging(added);
      nest.kept_out.push_merging({loop.extent, {loop.stride[kOut]}});
      for (std::size_t i = 0; i < reduced.loops.rank(); ++i) {
        reduced.outputs_inside[i] *= loop.extent;
      }
    }
    follows_reduced = is_reduced;
  }
  nest.in_origin = origin[kIn];
  nest.key_origin = origin[kKey];
  nest.out_origin = origin[kOut];
}

bool is_narrow(const ReduceNest& nest, const Loop<2>& run, std::int64_t columns,
               std::int64_t stored, std::int64_t width) {
  const Loop<1> kept = nest.kept_in.innermost();
  return columns > 1 && kept.extent == columns && kept.stride[0] == stored &&
         run.stride[kIn] == columns * stored && columns * width <= kNarrowRowBytes &&
         run.extent * columns * width >= kNarrowMinBytes;
}

void choose_rows(std::int64_t most_segment, Encoding input, const Loop<2>& run,
                 const ReduceTraits& traits, ReduceNest& nest) {
  const std::int64_t width = size_of(traits.input);
  nest.form = Form::kRow;
  nest.direct =
      input.is_native(traits.input) && run.stride[kIn] == width && run.extent >= traits.row_lanes;
  nest.segment = std::min(most_segment, (nest.direct ? kRowSegmentBytes : kPackBytes) / width);
}

void choose_narrow(std::int64_t columns, Encoding input, const Loop<2>& run,
                   const ReduceTraits& traits, ReduceNest& nest) {
  const std::int64_t row = columns * size_of(traits.input);
  const bool large = run.extent * row >= kStreamingBytes;
  const std::int64_t wanted = large ? 512 : 128;
  nest.form = Form::kNarrow;
  nest.direct = input.is_native(traits.input);
  nest.streaming = nest.direct && large;
  nest.ways =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(wanted, row))));
  nest.segment =
      nest.ways *
      (nest.direct ? kMaxColumnRows : std::min(kMaxColumnRows, kPackBytes / (nest.ways * row)));
}

// `columns` counts the outputs inside the run.
void choose_columns(std::int64_t columns, Encoding input, const Loop<2>& run,
                    const ReduceTraits& traits, ReduceNest& nest) {
  const std::int64_t width = size_of(traits.input);
  const Loop<1> kept = nest.kept_in.innermost();
  const bool contiguous = input.is_native(traits.input) && kept.stride[0] == width;
  nest.form = Form::kColumn;
  // A call has to cover a few hundred bytes to pay for itself.
  const bool wide =
      contiguous && kept.extent * width >= 32 && kept.extent * width * run.extent >= 192;
  nest.streaming =
      wide && columns > 1 &&
      std::min(run.extent, kMaxColumnRows) * std::abs(run.stride[kIn]) >= kStreamingBytes;
  // Packing or not gives the same bits, so this alone may depend on outer loops.
  nest.direct = wide || (contiguous && nest.kept_in.rank() == 1);
  nest.segment = nest.streaming
                     ? kMaxColumnRows
                     : std::clamp<std::int64_t>(kPackBytes / (columns * width), 8, kMaxColumnRows);
}

// Whether the two innermost loops are both reduced, and only together make a decent row. Their keys
// would not be evenly spaced.
bool joins_pieces(const ReducedLoops& reduced, const ReduceTraits& traits) {
  const std::size_t rank = reduced.loops.rank();
  if (traits.keyed || rank < 2 || reduced.outputs_inside[rank - 2] != 1) return false;
  const std::int64_t piece = reduced.loops[rank - 1].extent;
  return piece * size_of(traits.input) <= kLongestPieceBytes &&
         piece * reduced.loops[rank - 2].extent >= 64;
}

// Sets the form and all that goes with it, and returns which reduced loop is the run.
std::size_t choose_form(ReducedLoops& reduced, Encoding input, const ReduceTraits& traits,
                        ReduceNest& nest) {
  nest.ways = 1;
  nest.streaming = false;
  nest.piece = {1, {}};
  if (reduced.loops.rank() == 0) {
    choose_columns(1, input, {1, {}}, traits, nest);
    return 0;
  }
  const std::size_t inner = reduced.loops.rank() - 1;
  const Loop<2>& run = reduced.loops[inner];
  const std::int64_t columns = reduced.outputs_inside[inner];

  if (joins_pieces(reduced, traits) && (!traits.sequential || nest.outputs < 4)) {
    nest.piece = {run.extent, {run.stride[kIn]}};
    reduced.loops.pop();
    nest.form = Form::kRow;
    nest.direct = false;
    nest.segment = kPackBytes / (nest.piece.extent * size_of(traits.input));
    return inner - 1;
  }

  // A long loop around too few outputs to fill vectors is better packed along its length.
  const std::size_t longest = reduced.loops.longest();
  const std::int64_t across = reduced.outputs_inside[0];
  const bool starved = (inner > 0 || columns > 1) && reduced.loops[longest].extent >= 32 &&
                       (across < 4 || (across < 32 && across * run.extent < 128));

  // Both forms give a sequential reduction the same bits, so there the outputs may have a say.
  if (traits.sequential ? nest.outputs < 4
                        : columns == 1 && run.extent >= std::max(traits.row_lanes, kShortestRow)) {
    choose_rows(kRowSegmentBytes, input, run, traits, nest);
  } else if (!traits.sequential &&
             is_narrow(nest, run, columns, size_of(input.dtype), size_of(traits.input))) {
    choose_narrow(columns, input, run, traits, nest);
  } else if (!traits.sequential && starved) {
    choose_rows(kOuterRunSegment, input, reduced.loops[longest], traits, nest);
    return longest;
  } else {
    choose_columns(columns, input, run, traits, nest);
  }
  return inner;
}

void list_steps(const Nest<2>& loops, std::size_t run, ReduceNest& nest) {
  nest.run = loops.rank() == 0 ? Loop<2>{1, {}} : loops[run];
  for (std::size_t i = 0; i < loops.rank(); ++i) {
    const auto [extent, stride] = loops[i];
    if (i != run) {
      nest.steps.push({extent, {stride[kIn], stride[kKey], 0}});
    } else if (extent > nest.segment) {
      nest.steps.push({ceil_div(extent, nest.segment),
                       {stride[kIn] * nest.segment, stride[kKey] * nest.segment, nest.segment}});
    }
  }
}

std::int64_t count_parts(const ReduceNest& nest, std::int64_t outputs_inside,
                         const ReduceTraits& traits) {
  if (traits.sequential || nest.steps.rank() == 0) return 1;
  const std::int64_t by_size = nest.reduced * outputs_inside / (kPartBytes / size_of(traits.input));
  const std::int64_t by_state = kPartStateBytes / traits.state_bytes() / outputs_inside;
  return std::max<std::int64_t>(1, std::min({by_size, by_state, nest.reduced / kPartMinElements,
                                             nest.steps.size(), kMaxParts}));
}

}  // namespace

void plan_reduce_nest(const Layout& in, const Layout& out, std::uint32_t axes, bool last,
                      const ReduceTraits& traits, ReduceNest& nest) {
  nest.outputs = out.size();
  nest.workspace_bytes = 0;
  if (nest.outputs == 0) return;

  Nest<4> loops;
  list_axes(in, out, axes, traits.keyed ? (last ? -1 : 1) : 0, loops);
  ReducedLoops reduced;
  split_loops(loops, traits.sequential, nest, reduced);
  nest.reduced = reduced.loops.size();
  if (nest.reduced == 0) reduced.loops = {};

  const std::size_t run = choose_form(reduced, encoding_of(in), traits, nest);
  list_steps(reduced.loops, run, nest);
  const std::int64_t outputs_inside = reduced.loops.rank() == 0 ? 1 : reduced.outputs_inside[0];
  nest.parts = count_parts(nest, outputs_inside, traits);
  schedule_tiles(outputs_inside, traits, nest);
}

}  // namespace tenfold::plan
