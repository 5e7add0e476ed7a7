#include "exec/reduce_tile.h"

#include <algorithm>
#include <cstring>

#include "exec/reduce_scratch.h"

namespace tenfold::exec {

using plan::Form;
using plan::ReduceNest;

TileReducer::TileReducer(const Reduction& reduction, const std::byte* in, plan::OutputRange outputs,
                         ReduceScratch& scratch)
    : reduction_(reduction),
      nest_(reduction.nest),
      kernels_(*reduction.kernels),
      input_(*reduction.isa, reduction.in, kernels_.traits.input),
      width_(size_of(kernels_.traits.input)),
      base_(in + nest_.in_origin),
      outputs_(outputs),
      packed_(scratch.packed()) {
  if (nest_.reads_columns_in_place()) return;  // it walks the kept loops itself
  const Stretch kept = stretch_of(nest_.kept_in, 0, outputs.first, outputs.count, scratch.listed());
  base_ += kept.origin;
  kept_ = kept.positions;
  if (nest_.form == Form::kRow && !nest_.direct) {
    std::memset(packed_ - cpu::kRowLookBackBytes, 0, cpu::kRowLookBackBytes);
  }
}

void TileReducer::reduce_part(std::int64_t part, cpu::States states) const {
  const void* initial = part == 0 ? reduction_.initial_or_null() : nullptr;
  // A narrow part may be too short to reach every way.
  bool first = initial == nullptr && nest_.reduced > 0 && nest_.form != Form::kNarrow;
  // Seeding writes whole vectors, so only a form with one way can take the initial value here.
  if (!first)
    kernels_.start(states, outputs_.count * nest_.ways, nest_.ways == 1 ? initial : nullptr);
  if (nest_.reduced == 0) return;

  const std::int64_t begin = nest_.first_step_of(part);
  plan::Cursor<3> cursor(nest_.steps, begin);
  for (std::int64_t left = nest_.first_step_of(part + 1) - begin; left > 0; --left) {
    const Step step = {
        base_ + cursor.offset(ReduceNest::kByte),
        std::min(nest_.segment, nest_.run.extent - cursor.offset(ReduceNest::kAlongRun)),
        nest_.key_origin + cursor.offset(ReduceNest::kKey), first};
    switch (nest_.form) {
      case Form::kRow: rows_step(step, states); break;
      case Form::kNarrow: narrow_step(step, states); break;
      case Form::kColumn:
        nest_.direct ? direct_columns_step(step, states) : packed_columns_step(step, states);
        break;
    }
    cursor.advance();
    first = false;
  }

  if (nest_.ways == 1) return;
  fold_ways(states);
  if (initial != nullptr) {
    const cpu::States seeds = advanced(states, outputs_.count, kernels_.traits);
    kernels_.start(seeds, outputs_.count, initial);
    kernels_.merge(states, seeds, outputs_.count, 0);
  }
}

void TileReducer::rows_step(const Step& step, cpu::States states) const {
  const auto [stride, key_step] = nest_.run.stride;
  if (nest_.direct) {
    return kernels_.row({step.data, kept_, step.length, step.key, key_step, step.first}, states);
  }
  const auto [piece, piece_stride] = nest_.piece;
  const std::int64_t pitch = step.length * piece * width_;
  const std::int64_t height = plan::kPackBytes / pitch;
  for (std::int64_t row = 0; row < kept_.count; row += height) {
    const auto [origin, rows] = slice(kept_, row, std::min(height, kept_.count - row));
    const Positions run = {step.length, stride};
    if (piece == 1) input_.read(step.data + origin, {rows, run}, packed_);
    for (std::int64_t i = 0; piece > 1 && i < rows.count; ++i) {
      input_.read(step.data + origin + rows[i], {run, {piece, piece_stride[0]}},
                  packed_ + i * pitch);
    }
    kernels_.row(
        {packed_, {rows.count, pitch}, step.length * piece, step.key, key_step, step.first},
        advanced(states, row, kernels_.traits));
  }
}

void TileReducer::direct_columns_step(const Step& step, cpu::States states) const {
  const auto [stride, key_step] = nest_.run.stride;
  plan::Cursor<1> cursor(nest_.kept_in, outputs_.first);
  for (std::int64_t done = 0; done < outputs_.count;) {
    const std::int64_t count = std::min(cursor.run(), outputs_.count - done);
    // After a dense slab, the next one most likely follows.
    const cpu::Upcoming upcoming = {step.data, cursor.offset(0) + step.length * stride,
                                    stride == count * width_ ? step.length * width_ : 0};
    kernels_.column({step.data + cursor.offset(0),
                     {step.length, stride},
                     count,
                     step.key,
                     key_step,
                     step.first,
                     nest_.streaming,
                     upcoming},
                    advanced(states, done, kernels_.traits));
    cursor.advance(count);
    done += count;
  }
}

void TileReducer::packed_columns_step(const Step& step, cpu::States states) const {
  const auto [stride, key_step] = nest_.run.stride;
  input_.read(step.data, {{step.length, stride}, kept_}, packed_);
  // The transposing pack has fetched the first half of the next tile, and the kernel does the rest.
  const bool dense =
      kept_.listed == nullptr && kept_.stride <= 2 * step.length * width_ && stride < kept_.stride;
  kernels_.column({packed_,
                   {step.length, kept_.count * width_},
                   kept_.count,
                   step.key,
                   key_step,
                   step.first,
                   false,
                   {step.data, kept_.count * kept_.stride * 3 / 2, dense ? kept_.stride / 2 : 0}},
                  states);
}

void TileReducer::narrow_step(const Step& step, cpu::States states) const {
  const std::int64_t key_step = nest_.run.stride[ReduceNest::kKey];
  const std::int64_t ways = nest_.ways;
  const std::int64_t columns = outputs_.count;
  const std::int64_t pitch = ways * columns * width_;
  if (!nest_.direct)
    input_.read(step.data, one_row({step.length * columns, kept_.stride}), packed_);
  const std::byte* data = nest_.direct ? step.data : packed_;
  const std::int64_t rows = step.length / ways;
  const std::int64_t left = step.length - rows * ways;
  if (rows > 0) {
    kernels_.column(
        {data, {rows, pitch}, ways * columns, step.key, ways * key_step, false, nest_.streaming},
        states);
  }
  if (left > 0) {
    const std::int64_t key = step.key + rows * ways * key_step;
    kernels_.column({data + rows * pitch, {1, 0}, left * columns, key, 0, false}, states);
  }
}

// Way w holds elements that lie w further along the run than their keys say.
void TileReducer::fold_ways(cpu::States states) const {
  for (std::int64_t half = nest_.ways / 2; half > 0; half /= 2) {
    const std::int64_t count = half * outputs_.count;
    kernels_.merge(states, advanced(states, count, kernels_.traits), count,
                   half * nest_.run.stride[ReduceNest::kKey]);
  }
}

}  // namespace tenfold::exec
