#include "lines/normalize/run_mover.h"

#include <cstring>
#include <limits>
#include <utility>

namespace tenfold::exec {

using cpu::kTrackGroup;
using cpu::NormalKind;
using plan::kFirstOutput;
using plan::kInput;
using plan::kMask;
using plan::kOther;

BlockMover::BlockMover(const Normalizing& plan, const NormalRun* run, Carver& carver)
    : plan_(plan), run_(run) {
  std::int64_t widest = 0;
  for (std::size_t array = 0; array < kArrays; ++array) {
    tables_[array] = carver.take<std::int64_t>(plan.lists_lines ? plan.tile_lines : 0);
    const DType stored = array == kFirstOutput ? plan.out.dtype : plan.nest.stored[array].dtype;
    if (uses(array) && stored != (array == kMask ? DType::kBool : plan.elements))
      widest = std::max(widest, size_of(stored));
  }
  const std::int64_t bytes = most_cells() * size_of(plan.elements);
  elements_ = carver.take(bytes);
  other_ = carver.take(plan.kind >= NormalKind::kNotedNorm ? bytes : 0);
  mask_ = carver.take(plan.masked ? most_cells() : 0);
  staging_ = carver.take(plan.across ? most_cells() * widest : 0);
}

bool BlockMover::uses(std::size_t array) const {
  return (array != kMask || plan_.masked) && (array != kOther || plan_.is_gradient());
}

std::int64_t BlockMover::step_of(std::size_t array) const {
  return array == kFirstOutput ? plan_.out_step : plan_.nest.members.innermost().stride[array];
}

std::int64_t BlockMover::offset_of(std::size_t array, Range chunk) const {
  return places_[array].origin + chunk.first * step_of(array);
}

// Groups whose distance is a large power of two would crowd into a few of the cache's sets.
std::int64_t BlockMover::pitch_of(std::int64_t length, DType dtype) const {
  return (plan_.across ? (length + (length % 8 == 0 ? 1 : 0)) * kTrackGroup : length) *
         size_of(dtype);
}

std::int64_t BlockMover::cells(std::int64_t lines, std::int64_t length) const {
  return (plan_.across ? ceil_div(lines, kTrackGroup) : lines) * pitch_of(length, DType::kBool);
}

std::int64_t BlockMover::most_cells() const {
  return round_up(cells(plan_.tile_lines, std::min(plan_.length, Normalizing::kLongestChunk)),
                  kTrackGroup);
}

void BlockMover::choose(Range lines) {
  count_ = lines.count;
  held_ = held_mask_ = -1;
  for (std::size_t array = 0; array < kArrays; ++array) {
    if (uses(array))
      places_[array] = stretch_of(plan_.nest.lines, array, lines.first, count_, tables_[array]);
  }
}

cpu::TrackGrid BlockMover::tracks_of(std::size_t array, Range chunk, DType dtype) const {
  return {{chunk.count, step_of(array)},
          places_[array].positions,
          0,
          pitch_of(chunk.count, dtype),
          plan_.nest.lie_side_by_side() ? 1 : 0};
}

void BlockMover::pack(std::size_t array, Range chunk, DType wanted, std::byte* buffer) const {
  const std::byte* const from = run_->data[array] + offset_of(array, chunk);
  const Encoding stored = plan_.nest.stored[array];
  if (!plan_.across) {
    return Transfer(*plan_.isa, stored, wanted)
        .read(from, {places_[array].positions, {chunk.count, step_of(array)}}, buffer);
  }
  const cpu::PackKernels& pack = plan_.isa->pack;
  std::byte* const raw = stored.dtype == wanted ? buffer : staging_;
  const cpu::TrackGrid grid = tracks_of(array, chunk, stored.dtype);
  // Some CPUs are slow on what idle lanes might hold.
  if (count_ % kTrackGroup != 0)
    std::memset(raw + count_ / kTrackGroup * grid.group_pitch, 0,
                static_cast<std::size_t>(grid.group_pitch));
  pack.lay(from, grid, size_of(stored.dtype), raw);
  if (stored.swapped) pack.swap_bytes(stored.dtype, raw, cells(count_, chunk.count));
  if (raw != buffer) pack.convert(stored.dtype, raw, wanted, buffer, cells(count_, chunk.count));
}

void BlockMover::read_mask(Range chunk) {
  if (std::exchange(held_mask_, chunk.first) == chunk.first) return;
  pack(kMask, chunk, DType::kBool, mask_);
  if (plan_.inverts_mask)
    plan_.isa->pack.invert({mask_, {1, 0}}, cells(count_, chunk.count), mask_);
}

void BlockMover::fill_gaps(Range chunk, double filler, std::byte* buffer) const {
  const cpu::PackKernels& pack = plan_.isa->pack;
  Element element;
  pack.convert(DType::kFloat64, reinterpret_cast<const std::byte*>(&filler), plan_.elements,
               element.data(), 1);
  pack.select({{buffer, {1, 0}}, {mask_, {1, 0}}, cells(count_, chunk.count)},
              size_of(plan_.elements), element.data(), buffer);
}

void BlockMover::pack_all(Range chunk) {
  const DType stored = plan_.nest.stored[kInput].dtype;
  const bool is_noted = plan_.kind == NormalKind::kNotedNorm;
  const bool splits = is_noted && is_wide_integer(stored);
  const std::int64_t count = cells(count_, chunk.count);
  if (!plan_.is_direct[kInput]) pack(kInput, chunk, splits ? stored : plan_.elements, elements_);
  if (uses(kOther) && !plan_.is_direct[kOther]) pack(kOther, chunk, plan_.elements, other_);
  if (splits) {
    plan_.isa->pack.split_integers(stored == DType::kInt64, elements_, other_,
                                   round_up(count, kTrackGroup));
  } else if (is_noted) {
    fill(*plan_.isa, identity_in(*plan_.isa, -0.0, plan_.elements).data(), plan_.elements, count,
         other_);
  }
  if (!plan_.masked) return;
  using Limits = std::numeric_limits<double>;
  read_mask(chunk);
  is_noted ? fill_gaps(chunk, Limits::quiet_NaN(), other_)
           : fill_gaps(chunk, -Limits::infinity(), elements_);
}

void BlockMover::read(Range chunk, cpu::NormalBlock& block) {
  if (std::exchange(held_, chunk.first) != chunk.first) pack_all(chunk);
  const auto found = [&](std::size_t array, std::byte* buffer) -> cpu::Pitched<const std::byte> {
    if (!plan_.is_direct[array]) return {buffer, pitch_of(chunk.count, plan_.elements)};
    return {run_->data[array] + offset_of(array, chunk), places_[array].positions.stride};
  };
  block.in = found(kInput, elements_);
  block.other = found(kOther, other_);
}

cpu::Pitched<std::byte> BlockMover::room_for_results(Range chunk) const {
  if (!plan_.is_direct[kFirstOutput]) return {elements_, pitch_of(chunk.count, plan_.elements)};
  return {run_->out + offset_of(kFirstOutput, chunk), places_[kFirstOutput].positions.stride};
}

void BlockMover::write(Range chunk) {
  const cpu::PackKernels& pack = plan_.isa->pack;
  std::byte* const to = run_->out + offset_of(kFirstOutput, chunk);
  const Positions& lines = places_[kFirstOutput].positions;
  if (plan_.is_direct[kFirstOutput]) return;
  held_ = -1;
  if (plan_.masked) {
    read_mask(chunk);
    const bool is_log = plan_.kind == NormalKind::kLogSoftmax;
    fill_gaps(chunk, is_log ? -std::numeric_limits<double>::infinity() : 0, elements_);
  }
  if (!plan_.across) {
    return Transfer(*plan_.isa, plan_.out, plan_.elements)
        .write(elements_, to, {lines, {chunk.count, plan_.out_step}});
  }
  const DType dtype = plan_.out.dtype;
  std::byte* const raw = dtype == plan_.elements ? elements_ : staging_;
  if (raw != elements_)
    pack.convert(plan_.elements, elements_, dtype, raw, cells(count_, chunk.count));
  if (plan_.out.swapped) pack.swap_bytes(dtype, raw, cells(count_, chunk.count));
  pack.unlay(raw, size_of(dtype), to, tracks_of(kFirstOutput, chunk, dtype));
}

cpu::Lookahead BlockMover::upcoming(std::size_t array, Range chunk, bool of_next_tile) const {
  const Positions& lines = places_[array].positions;
  if (!uses(array) || lines.listed != nullptr) return nothing_upcoming();
  // At each member, a sweep across short rows takes as much as a group of them has of it.
  const bool is_turned = plan_.across && std::abs(step_of(array)) < std::abs(lines.stride);
  return {array == kFirstOutput ? run_->out : run_->data[array],
          offset_of(array, chunk) + (of_next_tile ? count_ * lines.stride : 0), lines.stride,
          step_of(array) * (is_turned ? kTrackGroup : 1)};
}

}  // namespace tenfold::exec
