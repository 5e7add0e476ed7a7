#include "index/scatter/run/tables.h"

#include <cstring>
#include <numeric>

#include "engine/tasks.h"
#include "index/scatter/run/slot_batch.h"

namespace tenfold::exec {
namespace {

// Merges some columns of a table, and of those of the later parts, which follow it.
class Merger {
 public:
  Merger(const Scatter& scatter, const ScatterTable& table, ScatterBuffers& buffers, Range columns)
      : scatter_(scatter),
        nest_(scatter.nest),
        table_(table),
        buffers_(buffers),
        columns_(columns),
        batch_(scatter, buffers, columns,
               scatter.merges_everything() ? scatter.target.dtype : scatter.working) {}

  void merge(Range slots, Range slabs, std::byte* target) {
    const bool everything = scatter_.merges_everything();
    if (!everything) prepare_to_choose();
    if (everything && scatter_.marks_slots) prepare_to_forget();
    const auto [run, stride] = nest_.slots.innermost();
    const bool dense = everything && !scatter_.target.swapped && stride[0] == batch_.pitch() &&
                       (nest_.slots.rank() == 1 || run >= 16);
    // Whole slabs that follow one another, in the table and in the target, settle as one.
    const bool joined = dense && !scatter_.marks_slots && slots.count == run &&
                        nest_.slots.rank() == 1 && nest_.outer.rank() == 1 &&
                        nest_.outer[0].stride[kTableSide] == run * stride[0];
    if (joined) {
      return settle(table_.at(slabs.first, 0), {0, slabs.count * run},
                    target + slabs.first * run * stride[0]);
    }
    plan::Cursor<2> slab(nest_.outer, slabs.first);
    for (std::int64_t number = slabs.first; number < slabs.end(); ++number, slab.advance()) {
      std::byte* const into = target + slab.offset(kTableSide);
      for (Range some = {slots.first, 0}; some.end() < slots.end();) {
        std::byte* const totals = table_.at(number, columns_.first) + table_.offset_of(some.end());
        if (dense) {
          const plan::Cursor<1> first(nest_.slots, some.end());
          some = slots.piece(some.end(), scatter_.marks_slots
                                             ? std::min(first.run(), batch_.capacity())
                                             : first.run());
          settle(totals, some, into + first.offset(0));
        } else {
          some = slots.piece(some.end(), batch_.capacity());
          everything ? settle_in_batch(totals, some, into) : merge_touched(totals, some, into);
        }
      }
    }
  }

 private:
  // A sum that excludes the target's own values resets the marked ones, and then adds like any
  // other.
  [[nodiscard]] bool adds() const { return scatter_.include_self || scatter_.marks_slots; }

  void prepare_to_forget() {
    const Element identity = identity_in(*scatter_.isa, -0.0, scatter_.target.dtype);
    const std::int64_t rows = std::min(batch_.capacity(), table_.slots().count);
    fill(*scatter_.isa, identity.data(), scatter_.target.dtype, rows * columns_.count,
         buffers_.totals.data());
  }

  void forget_marked(Range slots, std::byte* rows) const {
    std::int64_t* const offsets = buffers_.offsets.data();
    const ScatterTable table = table_;  // a copy that stores cannot alias
    const std::int64_t pitch = batch_.pitch();
    const std::int64_t parts = nest_.parts.count;
    const std::int64_t part_stride = nest_.table_bytes;
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < slots.count; ++i) {
      const std::byte* const marks = table.mark_of(slots.first + i);
      std::byte marked = marks[0];
      for (std::int64_t part = 1; part < parts; ++part) marked |= marks[part * part_stride];
      offsets[count] = i * pitch;
      count += std::to_integer<std::int64_t>(marked);
    }
    if (count == 0) return;
    const std::int64_t width = size_of(scatter_.target.dtype);
    scatter_.isa->pack.scatter(buffers_.totals.data(), width, rows,
                               {{count, 0, offsets}, {columns_.count, width}});
  }

  // `rows` are dense, and of the target's type.
  void settle(std::byte* totals, Range slots, std::byte* rows) const {
    if (scatter_.marks_slots) forget_marked(slots, rows);
    const std::int64_t together = nest_.column_cut.count == 1 ? slots.count : 1;
    for (std::int64_t i = 0; i < slots.count; i += together) {
      scatter_.of_target_sums->settle({.target = rows + i * batch_.pitch(),
                                       .totals = totals + i * table_.pitch(),
                                       .count = scatter_.reals(together * columns_.count),
                                       .parts = nest_.parts.count,
                                       .part_stride = nest_.table_bytes,
                                       .adds = adds()});
    }
  }

  void settle_in_batch(std::byte* totals, Range slots, std::byte* target) {
    std::iota(batch_.slots(), batch_.slots() + slots.count, slots.first);
    batch_.take_up(slots.count);
    settle(totals, slots, batch_.read(target, adds()));
    batch_.write(target);
  }

  void prepare_to_choose() {
    fill(*scatter_.isa, scatter_.identity.data(), scatter_.working, columns_.count,
         buffers_.totals.data());
    for (std::int64_t i = 0; i < batch_.capacity(); ++i)
      buffers_.places.data()[i] = i * batch_.pitch();
  }

  void merge_touched(const std::byte* totals, Range slots, std::byte* target) {
    const std::int64_t pitch = table_.pitch();
    std::int64_t* const offsets = buffers_.offsets.data();
    std::int64_t* const touched = batch_.slots();
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < slots.count; ++i) {
      touched[count] = slots.first + i;
      offsets[count] = i * pitch;
      count += is_touched(slots.first + i, totals + i * pitch) ? 1 : 0;
    }
    if (count == 0) return;
    batch_.take_up(count);
    std::byte* const rows = batch_.read(target, scatter_.include_self);
    // Rows that are dense on both sides make one.
    const bool dense = count == slots.count && pitch == batch_.pitch();
    for (std::int64_t part = 0; part < nest_.parts.count; ++part) {
      scatter_.of_tables.run({rows,
                              buffers_.places.data(),
                              {totals + part * nest_.table_bytes,
                               dense ? Positions{1, 0} : Positions{count, 0, offsets}},
                              columns_.count * (dense ? count : 1)},
                             size_of(scatter_.working));
    }
    batch_.write(target);
  }

  [[nodiscard]] bool is_touched(std::int64_t slot, const std::byte* row) const {
    for (std::int64_t part = 0, at = 0;; at += nest_.table_bytes) {
      const bool touched =
          scatter_.marks_slots ? table_.mark_of(slot)[at] != std::byte{0} : !is_identity(row + at);
      if (++part == nest_.parts.count || touched) return touched;
    }
  }

  // Such a row would change nothing, whether or not it was touched.
  [[nodiscard]] bool is_identity(const std::byte* row) const {
    const std::byte* identities = buffers_.totals.data();
    if (batch_.pitch() == 4) return std::memcmp(row, identities, 4) == 0;
    if (batch_.pitch() == 8) return std::memcmp(row, identities, 8) == 0;
    return std::memcmp(row, identities, static_cast<std::size_t>(batch_.pitch())) == 0;
  }

  const Scatter& scatter_;
  const plan::ScatterNest& nest_;
  const ScatterTable& table_;
  ScatterBuffers& buffers_;
  Range columns_;
  SlotBatch batch_;
};

}  // namespace

void ScatterTable::clear(const Scatter& scatter, Range elements) const {
  fill(*scatter.isa, scatter.identity.data(), scatter.working, elements.count,
       data_ + elements.first * width_);
  if (!scatter.marks_slots || elements.first >= slots_.count) return;
  const std::int64_t end = std::min(elements.end(), slots_.count);
  std::fill(marks() + (elements.first * pitch_ >> shift_), marks() + (end * pitch_ >> shift_),
            std::byte{0});
}

void merge_table(const Scatter& scatter, const ScatterTable& table, Range slots,
                 ScatterBuffers& buffers, std::byte* target) {
  Merger(scatter, table, buffers, scatter.nest.column_cut[0]).merge(slots, table.slabs(), target);
}

void clear_tables(const ScatterRun& run) {
  const Scatter& scatter = run.scatter;
  const plan::Cut pieces = plan::cut(ScatterTable(scatter, run.data.workspace, 0).elements(),
                                     2 * plan::kTaskBytes / size_of(scatter.working));
  const std::int64_t tasks = run.nest.parts.count * pieces.count;
  run_tasks(run.executor, scatter.route.merges_in_parallel, tasks, [&](std::int64_t task) {
    const Range piece = pieces.peel(task);
    ScatterTable(scatter, run.data.workspace, task).clear(scatter, piece);
  });
}

void merge_tables(const ScatterRun& run) {
  const Scatter& scatter = run.scatter;
  const plan::ScatterNest& nest = run.nest;
  const std::int64_t slot_bytes =
      nest.parts.count * nest.outer_cut.size * nest.column_cut.size * size_of(scatter.working);
  const plan::Cut slot_cut = plan::cut(nest.slots.size(), 2 * plan::kTaskBytes / slot_bytes);
  const ScatterTable first(scatter, run.data.workspace, 0);
  const std::int64_t tasks = nest.column_cut.count * slot_cut.count * nest.outer_cut.count;
  run_tasks(run.executor, scatter.route.merges_in_parallel, tasks, [&](std::int64_t task) {
    const Range columns = nest.column_cut.peel(task);
    const Range slots = slot_cut.peel(task);
    const Slot slot(run.scratch);
    Merger(scatter, first, slot.make<ScatterBuffers>(), columns)
        .merge(slots, nest.outer_cut.peel(task), run.data.target);
  });
}

}  // namespace tenfold::exec
