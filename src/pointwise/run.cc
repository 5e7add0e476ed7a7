#include "pointwise/run.h"

#include <algorithm>

#include "engine/memory.h"
#include "engine/scratch.h"
#include "engine/tasks.h"
#include "engine/transfer.h"
#include "engine/tuning.h"

namespace tenfold::exec {
namespace {

using plan::PointwiseNest;
using Access = PointwiseNest::Access;

struct Window {
  plan::Range rows;
  plan::Range columns;
};

// One array's side of the tiles that a task works through.
class Operand {
 public:
  // A packed one takes its buffer from `room`.
  Operand(const Pointwise& pointwise, std::size_t array, std::byte*& room)
      : nest_(pointwise.nest),
        array_(array),
        access_(nest_.access[array]),
        width_(size_of(pointwise.compute)),
        transfer_(*pointwise.isa, pointwise.stored[array], pointwise.compute) {
    if (access_ != Access::kPacked) return;
    buffer_ = room;
    room += nest_.buffer_bytes;
    columns_ = stretch_of(nest_.columns, array, 0, nest_.columns.size(), listed_.data()).positions;
  }

  cpu::BinaryOperand read(const std::byte* slab, const Window& window) {
    const std::byte* data = slab + offset_of(window);
    if (access_ != Access::kPacked) return {data, row_stride(), access_ == Access::kRepeated};
    // A broadcast operand often shows the same tile again.
    if (data != held_ || window.columns.count != held_window_.columns.count ||
        window.rows.count > held_window_.rows.count) {
      transfer_.read(data, grid_of(window), buffer_);
      held_ = data;
      held_window_ = window;
    }
    return {buffer_, window.columns.count * width_, false};
  }

  // Runs the kernel, given its inputs, into this array.
  void write(cpu::BinaryKernel kernel, cpu::BinaryOperand a, cpu::BinaryOperand b, std::byte* slab,
             const Window& window, cpu::Traffic traffic) {
    std::byte* data = slab + offset_of(window);
    const bool packed = access_ == Access::kPacked;
    kernel({a, b, packed ? buffer_ : data, packed ? window.columns.count * width_ : row_stride(),
            nest_.flat ? 1 : window.rows.count,
            nest_.flat ? window.rows.count * window.columns.count : window.columns.count, traffic});
    if (packed) transfer_.write(buffer_, data, grid_of(window));
  }

  // Where one side's tile is dense, the other is packed straight into it or out of it.
  void copy(cpu::BinaryKernel kernel, Operand& source, const std::byte* from, std::byte* slab,
            const Window& window, cpu::Traffic traffic) {
    std::byte* const data = slab + offset_of(window);
    if (source.access_ == Access::kPacked && is_dense(window) &&
        traffic != cpu::Traffic::kPastCache)
      return source.transfer_.read(from + source.offset_of(window), source.grid_of(window), data);
    const cpu::BinaryOperand tile = source.read(from, window);
    if (access_ == Access::kPacked &&
        (source.access_ == Access::kPacked || source.is_dense(window)))
      return transfer_.write(tile.data, data, grid_of(window));
    write(kernel, tile, tile, slab, window, traffic);
  }

 private:
  [[nodiscard]] std::int64_t row_stride() const { return nest_.rows.stride[array_]; }

  [[nodiscard]] bool is_dense(const Window& window) const {
    return access_ == Access::kDirect &&
           (nest_.flat || window.rows.count == 1 || row_stride() == window.columns.count * width_);
  }

  // Listed columns are never cut, so a window starts at the first of them.
  [[nodiscard]] std::int64_t offset_of(const Window& window) const {
    return nest_.origin[array_] + window.rows.first * row_stride() +
           window.columns.first * nest_.columns.innermost().stride[array_];
  }
  [[nodiscard]] cpu::Grid grid_of(const Window& window) const {
    return {{window.rows.count, row_stride()},
            {window.columns.count, columns_.stride, columns_.listed}};
  }

  const PointwiseNest& nest_;
  std::size_t array_;
  Access access_;
  std::int64_t width_;
  Transfer transfer_;
  Positions columns_ = {};
  const std::byte* held_ = nullptr;
  Window held_window_ = {};
  std::array<std::int64_t, plan::kLeastPointwiseTile> listed_;
  std::byte* buffer_ = nullptr;
};

// The last tile takes in a rest that would be too small for the kernel.
plan::Range with_rest(const plan::Cut& cut, std::int64_t& tile, std::int64_t extent) {
  const plan::Range own = cut.peel(tile);
  return own.end() < cut.total ? own : plan::Range{own.first, extent - own.first};
}

void run_turned(const Pointwise& pointwise, const std::byte* in, std::byte* out,
                const Executor& executor) {
  const PointwiseNest& nest = pointwise.nest;
  const std::int64_t width = size_of(pointwise.compute);
  const std::int64_t in_pitch = nest.columns[0].stride[PointwiseNest::kA];
  const std::int64_t out_pitch = nest.rows.stride[PointwiseNest::kOut];
  const bool bypasses_cache = should_bypass_cache(out, nest.bypass.middle);
  run_tasks_until_cancelled(executor, nest.parallel, nest.task_cut.count, [&](std::int64_t task) {
    for (const plan::Range one : nest.task_cut[task].pieces(1)) {
      std::int64_t tile = one.first;
      const plan::Range columns = with_rest(nest.column_cut, tile, nest.columns[0].extent);
      const plan::Range rows = with_rest(nest.row_cut, tile, nest.rows.extent);
      const plan::Cursor<3> slab(nest.outer, tile);
      const auto start = [&](std::size_t array) { return nest.origin[array] + slab.offset(array); };
      pointwise.isa->pointwise.turn(
          {in + start(PointwiseNest::kA) + columns.first * in_pitch + rows.first * width, in_pitch,
           out + start(PointwiseNest::kOut) + rows.first * out_pitch + columns.first * width,
           out_pitch, rows.count, columns.count, bypasses_cache},
          width);
    }
  });
}

}  // namespace

void run_pointwise(const Pointwise& pointwise, const std::byte* a, const std::byte* b,
                   std::byte* out, std::byte* workspace, const Executor& executor) {
  const PointwiseNest& nest = pointwise.nest;
  if (nest.task_cut.count == 0) return;
  if (nest.turns) return run_turned(pointwise, a, out, executor);
  const bool in_place = out == a || out == b;
  const cpu::Traffic usual =
      nest.from_memory && !in_place ? cpu::Traffic::kFromMemory : cpu::Traffic::kCached;
  const bool bypasses_cache = !in_place && should_bypass_cache(out, nest.bypass.middle);
  const Scratch scratch(nest.slots, workspace, executor);
  run_tasks_until_cancelled(executor, nest.parallel, nest.task_cut.count, [&](std::int64_t task) {
    const cpu::Traffic traffic =
        bypasses_cache && nest.bypass.includes(task) ? cpu::Traffic::kPastCache : usual;
    const Slot slot(scratch);
    std::byte* room = slot.data();
    Operand left(pointwise, PointwiseNest::kA, room);
    Operand right(pointwise, PointwiseNest::kB, room);
    Operand result(pointwise, PointwiseNest::kOut, room);
    auto [first, count] = nest.task_cut[task];
    Window window = {.rows = {}, .columns = nest.column_cut.peel(first)};
    window.rows = nest.row_cut.peel(first);
    for (plan::Cursor<3> slab(nest.outer, first); count > 0; --count) {
      const std::byte* const from = a + slab.offset(PointwiseNest::kA);
      std::byte* const to = out + slab.offset(PointwiseNest::kOut);
      if (b != nullptr) {
        result.write(pointwise.kernel, left.read(from, window),
                     right.read(b + slab.offset(PointwiseNest::kB), window), to, window, traffic);
      } else {
        result.copy(pointwise.kernel, left, from, to, window, traffic);
      }
      if (!nest.column_cut.advance(window.columns) && !nest.row_cut.advance(window.rows))
        slab.advance();
    }
  });
}

}  // namespace tenfold::exec
