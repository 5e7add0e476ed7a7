#include "lines/run_tracks.h"

#include <cmath>
#include <cstring>
#include <utility>

namespace tenfold::exec {
namespace {

using cpu::kTrackGroup;
using plan::kFirstOutput;
using plan::kInput;
using plan::kMask;
using plan::kOther;

// It brings squares into range from either side, and leaves the elements that matter normal.
constexpr double kRescueScale = 0x1p600;

// Groups whose distance is a large power of two would crowd into a few of the cache's sets.
std::int64_t padded(std::int64_t rows) { return rows % 8 == 0 ? rows + 1 : rows; }

std::int64_t most_cells(const TrackedLines& plan) {
  return plan.tiles.width * (plan.tiles.rows + 1);
}

}  // namespace

void TrackedLines::settle_planes() {
  options.plane = round_up(most_cells(*this) * size_of(working), kCacheLine);
}

void TrackRun::scale(std::byte* values, std::int64_t count) const {
  const double factor = rescue == Rescue::kOverflow ? 1 / kRescueScale : kRescueScale;
  auto* const numbers = reinterpret_cast<double*>(values);
  for (std::int64_t i = 0; i < count; ++i) numbers[i] *= factor;
}

void TrackRun::keep_better(const std::byte* old, std::byte* fresh, std::int64_t count,
                           int power) const {
  const bool overflows = rescue == Rescue::kOverflow;
  const double factor = overflows ? kRescueScale : 1 / kRescueScale;
  const double tiny = power == 1 ? 0x1p-450 : 0x1p-900;
  const auto* const before = reinterpret_cast<const double*>(old);
  auto* const after = reinterpret_cast<double*>(fresh);
  for (std::int64_t i = 0; i < count; ++i) {
    const double unscaled = after[i] * factor * (power == 1 ? 1 : factor);
    const bool is_better = overflows ? !std::isfinite(before[i])
                                     : std::abs(before[i]) < tiny && std::isfinite(unscaled);
    after[i] = is_better ? unscaled : before[i];
  }
}

Tracks::Tracks(const TrackedLines& plan, const TrackRun* run, Carver& carver)
    : plan_(plan), run_(run) {
  std::int64_t widest = size_of(plan.out.dtype);
  for (std::size_t array = 0; array < kArrays; ++array) {
    tables_[array] = carver.take<std::int64_t>(uses(array) ? plan.tiles.width : 0);
    if (array < plan::kOperands && uses(array))
      widest = std::max(widest, size_of(plan.nest.stored[array].dtype));
  }
  member_table_ = carver.take<std::int64_t>(steps_evenly(kInput) ? 0 : plan.tiles.rows);
  staging_ = carver.take(most_cells(plan) * widest);
  spare_ = carver.take(most_cells(plan) * (plan.may_overflow ? size_of(plan.result) : 1));
}

bool Tracks::uses(std::size_t array) const {
  return (array != kMask || plan_.masked) && (array != kOther || plan_.is_paired);
}

void Tracks::choose(Range lines, Range tracks, std::int64_t first, std::int64_t spacing) {
  const std::int64_t line = tracks.first % lines.count;
  count_ = tracks.count;
  groups_ = ceil_div(count_, kTrackGroup);
  band_ = lines.count;
  first_band_ = std::min(count_, band_ - line);
  bands_ = 1 + ceil_div(count_ - first_band_, band_);
  start_ = first + tracks.first / lines.count * spacing;
  spacing_ = spacing;
  for (std::size_t array = 0; array < kArrays; ++array) {
    if (!uses(array)) continue;
    std::int64_t* const table = tables_[array];
    const auto locate = [&](std::int64_t from, std::int64_t count, std::int64_t* into) {
      return stretch_of(plan_.nest.lines, array, lines.first + from, count, into);
    };
    const std::int64_t apart = steps_evenly(array) ? spacing * step_of(array) : 0;
    if (bands_ == 1) {
      places_[array] = locate(line, count_, table);
    } else if (band_ == 1) {
      places_[array] = {locate(0, 1, table).origin, {count_, apart}};
    } else {
      for (std::int64_t lane = 0, band = 0; lane < count_; ++band) {
        const std::int64_t count = band == 0 ? first_band_ : std::min(band_, count_ - lane);
        const Stretch own = locate(band == 0 ? line : 0, count, table + lane);
        for (std::int64_t j = 0; j < count; ++j)
          table[lane + j] = own.origin + own.positions[j] + band * apart;
        lane += count;
      }
      places_[array] = {0, {count_, 0, table}};
    }
  }
}

std::int64_t Tracks::cells(std::int64_t rows) const { return groups_ * kTrackGroup * padded(rows); }

cpu::Laid Tracks::laid(std::byte* buffer, std::int64_t rows, DType dtype) const {
  return {buffer, padded(rows) * kTrackGroup * size_of(dtype), groups_, rows,
          kTrackGroup * size_of(dtype)};
}

template <class Use>
void Tracks::for_each_run(Range steps, std::int64_t length, bool joins, const Use& use) const {
  const auto inside = [&](std::int64_t band) {
    const std::int64_t start = start_ + band * spacing_;
    const std::int64_t from = std::clamp(-start, steps.first, steps.end());
    return Range{from, std::clamp(length - start, from, steps.end()) - from};
  };
  for (std::int64_t band = 0, lane = 0; band < bands_;) {
    const Range own = inside(band);
    const std::int64_t start = start_ + band * spacing_;
    // If the first and the last have the same steps, so have all between them.
    const auto is_alike = [&](std::int64_t other) {
      return inside(other).first == own.first && inside(other).count == own.count;
    };
    band = joins && is_alike(bands_ - 1) ? bands_ : band + 1;
    while (joins && band < bands_ && is_alike(band)) ++band;
    const std::int64_t end = std::min(count_, first_band_ + (band - 1) * band_);
    use(Range{lane, end - lane}, start, own);
    lane = end;
  }
}

// Calls move(offset in the array, grid, offset in the tile).
template <class Move>
void Tracks::for_each_grid(std::size_t array, Range steps, std::int64_t length, DType dtype,
                           const Move& move) {
  const bool is_even = steps_evenly(array);
  const std::int64_t step = step_of(array);
  for_each_run(steps, length, is_even, [&](Range lanes, std::int64_t start, Range own) {
    if (own.count == 0) return;
    const Stretch across = slice(places_[array].positions, lanes.first, lanes.count);
    const Stretch along = is_even ? Stretch{(start_ + own.first) * step, {own.count, step}}
                                  : stretch_of(plan_.nest.members, array, start + own.first,
                                               own.count, member_table_);
    std::int64_t ahead = own.count < length ? own.count * step : count_ * across.positions.stride;
    if (is_fetched_[array]) ahead = 0;
    move(places_[array].origin + across.origin + along.origin,
         cpu::TrackGrid{along.positions, across.positions, lanes.first,
                        laid(nullptr, steps.count, dtype).group_pitch, ahead},
         (own.first - steps.first) * kTrackGroup * size_of(dtype));
  });
}

void Tracks::fetch(std::size_t array, const std::byte* base, Encoding stored, DType wanted,
                   Range steps, std::int64_t length, std::byte* buffer) {
  const cpu::PackKernels& pack = plan_.isa->pack;
  std::byte* const raw = stored.dtype == wanted ? buffer : staging_;
  for_each_grid(array, steps, length, stored.dtype,
                [&](std::int64_t from, const cpu::TrackGrid& grid, std::int64_t to) {
                  pack.lay(base + from, grid, size_of(stored.dtype), raw + to);
                });
  if (stored.swapped) pack.swap_bytes(stored.dtype, raw, cells(steps.count));
  if (raw != buffer) pack.convert(stored.dtype, raw, wanted, buffer, cells(steps.count));
}

std::optional<cpu::Laid> Tracks::in_place(std::size_t array, Range steps) const {
  // The kernels go down the rows, and more than this many can crowd one another out of L2.
  constexpr std::int64_t kMostCrowdedRows = 32;
  const Encoding stored = array == kInput ? plan_.nest.stored[kInput] : plan_.out;
  const std::int64_t step = step_of(array);
  const std::int64_t width = size_of(plan_.working);
  if (!plan_.works_in_place || bands_ > 1 || count_ % kTrackGroup != 0 ||
      !places_[array].positions.has_stride(width) || !stored.is_native(plan_.working) ||
      (array == kInput && plan_.masked) || run_->rescue != Rescue::kNone ||
      start_ + steps.first < 0 || start_ + steps.end() > plan_.length ||
      (step % 1024 == 0 && steps.count > kMostCrowdedRows))
    return std::nullopt;
  // A tile of the input is never written.
  std::byte* const base = array == kInput ? const_cast<std::byte*>(run_->data[kInput]) : run_->out;
  return cpu::Laid{base + places_[array].origin + (start_ + steps.first) * step,
                   kTrackGroup * width, groups_, steps.count, step};
}

cpu::Laid Tracks::room_for(Range steps, std::byte* buffer) const {
  return in_place(kFirstOutput, steps).value_or(laid(buffer, steps.count, plan_.result));
}

cpu::Laid Tracks::read(Range steps, std::byte* buffer) {
  if (const auto there = in_place(kInput, steps)) return *there;
  const cpu::Laid tile = laid(buffer, steps.count, plan_.working);
  const std::int64_t count = cells(steps.count);
  for (const std::size_t operand : {kInput, kOther}) {
    if (!uses(operand)) continue;
    std::byte* const plane =
        buffer + ((operand == kOther) != plan_.swaps_pair ? plan_.options.plane : 0);
    const Encoding stored = plan_.nest.stored[operand];
    const bool splits = plan_.splits && is_wide_integer(stored.dtype);
    fetch(operand, run_->data[operand] + plan_.nest.origin[operand], stored,
          splits ? stored.dtype : plan_.working, steps, plan_.length, plane);
    std::byte* const rests = plane + plan_.planes() / 2 * plan_.options.plane;
    if (splits)
      plan_.isa->pack.split_integers(stored.dtype == DType::kInt64, plane, rests, count);
    else if (plan_.splits)
      std::memset(rests, 0, static_cast<std::size_t>(8 * count));
  }
  if (run_->rescue != Rescue::kNone) run_->scale(buffer, count * size_of(plan_.working) / 8);
  leave_out(tile, steps);
  return tile;
}

cpu::Laid Tracks::read_on(Range steps, Range all, std::optional<Range> written, std::byte* buffer) {
  const bool is_last = steps.end() == all.end();
  const Range next = all.piece(is_last ? all.first : steps.end(), plan_.tiles.rows);
  const std::size_t second = written ? kFirstOutput : kOther;
  const cpu::NextMoved of_input = upcoming(kInput, next, is_last);
  const cpu::NextMoved of_second =
      uses(second) ? upcoming(second, written.value_or(next), is_last && !written)
                   : cpu::NextMoved();
  is_fetched_[kInput] = of_input.runs > 0;
  is_fetched_[second] = of_second.runs > 0;
  cpu::Laid tile = read(steps, buffer);
  tile.upcoming[0] = of_input;
  tile.upcoming[1] = of_second;
  return tile;
}

cpu::NextMoved Tracks::upcoming(std::size_t array, Range steps, bool of_next_tile) const {
  const auto [origin, tracks] = places_[array];
  if (tracks.listed != nullptr || !steps_evenly(array) || !plan_.parallel) return {};
  Positions inner = {steps.count, step_of(array)};
  Positions outer = tracks;
  if (std::abs(outer.stride) < std::abs(inner.stride)) std::swap(inner, outer);
  if (inner.stride == 0 || std::abs(inner.stride) > kCacheLine) return {};
  if (outer.stride == inner.count * inner.stride) inner.count *= std::exchange(outer.count, 1);
  const std::int64_t first = origin + (start_ + steps.first) * step_of(array) +
                             (of_next_tile ? count_ * tracks.stride : 0) +
                             std::min<std::int64_t>((inner.count - 1) * inner.stride, 0);
  const std::byte* const base =
      array == kFirstOutput ? run_->out : run_->data[array] + plan_.nest.origin[array];
  // A run that does not begin with a cache line ends in one more.
  return {base, first, outer.count, inner.count * std::abs(inner.stride) + kCacheLine / 2,
          outer.stride};
}

void Tracks::leave_out(const cpu::Laid& tile, Range steps) {
  const cpu::PackKernels& pack = plan_.isa->pack;
  if (plan_.masked || plan_.drops_nan) {
    const std::int64_t count = cells(steps.count);
    cpu::Screen screen = {{tile.data, {1, 0}}, {plan_.masked ? spare_ : nullptr, {1, 0}}, count};
    if (plan_.masked) {
      fetch(kMask, run_->data[kMask] + plan_.nest.origin[kMask], plan_.nest.stored[kMask],
            DType::kBool, steps, plan_.length, spare_);
      if (plan_.inverts_mask) pack.invert(screen.keep, count, spare_);
    }
    if (plan_.drops_nan) pack.mark_numbers(screen, plan_.working, spare_);
    screen.keep.data = spare_;
    pack.select(screen, size_of(plan_.working), plan_.filler.data(), tile.data);
  }
  for_each_run(steps, plan_.length, true, [&](Range lanes, std::int64_t, Range own) {
    blank(tile, lanes, {0, own.first - steps.first});
    blank(tile, lanes, {own.end() - steps.first, steps.end() - own.end()});
  });
  blank(tile, {count_, groups_ * kTrackGroup - count_}, {0, steps.count});
}

void Tracks::blank(const cpu::Laid& tile, Range lanes, Range rows) const {
  if (lanes.count == 0 || rows.count == 0) return;
  const std::int64_t width = size_of(plan_.working);
  Buffer<kTrackGroup * sizeof(Element)> row;
  fill(*plan_.isa, plan_.filler.data(), plan_.working, kTrackGroup, row.data());
  for (const auto [first, count] : lanes.pieces(kTrackGroup)) {
    plan_.isa->pack.lay(row.data(), {{rows.count, 0}, {count, width}, first, tile.group_pitch},
                        width, tile.data + rows.first * kTrackGroup * width);
  }
}

void Tracks::write(const cpu::Laid& results, Range steps, std::int64_t length) {
  if (in_place(kFirstOutput, steps)) return;
  const cpu::PackKernels& pack = plan_.isa->pack;
  const DType dtype = plan_.out.dtype;
  const std::int64_t count = cells(steps.count);
  if (run_->rescue != Rescue::kNone) {
    fetch(kFirstOutput, run_->out, plan_.out, plan_.result, steps, length, spare_);
    run_->keep_better(spare_, results.data, count * size_of(plan_.result) / 8, plan_.power);
  }
  std::byte* const raw = dtype == plan_.result ? results.data : staging_;
  if (raw != results.data) pack.convert(plan_.result, results.data, dtype, raw, count);
  if (plan_.out.swapped) pack.swap_bytes(dtype, raw, count);
  for_each_grid(kFirstOutput, steps, length, dtype,
                [&](std::int64_t to, const cpu::TrackGrid& grid, std::int64_t from) {
                  pack.unlay(raw + from, size_of(dtype), run_->out + to, grid);
                });
}

cpu::TrackStates carve_states(const cpu::Fold& fold, std::int64_t lanes, Carver& carver) {
  // An odd number of groups, so that the slots spread over the cache's sets.
  const std::int64_t pitch =
      ((ceil_div(lanes, kTrackGroup) + 1) | 1) * kTrackGroup * fold.lane_bytes;
  return {carver.take(fold.slots * pitch), pitch};
}

void clear_states(const cpu::Fold& fold, const cpu::FoldOptions& options, cpu::TrackStates states,
                  std::int64_t lanes) {
  fold.absorb(options, {nullptr, 0, ceil_div(lanes, kTrackGroup), 0}, true, states);
}

}  // namespace tenfold::exec
