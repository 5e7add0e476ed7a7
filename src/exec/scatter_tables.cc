#include "exec/scatter_tables.h"

#include <array>
#include <cstring>

#include "exec/slot_batch.h"
#include "exec/tasks.h"

namespace tenfold::exec {
namespace {

// Merges some slots, by some columns, in one slab after another.
class Merger {
 public:
  Merger(const Scatter& scatter, const ScatterData& data, Range columns)
      : scatter_(scatter), data_(data), columns_(columns), batch_(scatter, columns) {
    fill(*scatter.isa, scatter.identity.data(), scatter.working, columns.count, identities_.data());
    for (std::int64_t i = 0; i < capacity(); ++i) places_.data()[i] = i * batch_.pitch();
  }

  [[nodiscard]] std::int64_t capacity() const { return batch_.capacity(); }

  void merge(Range slots, std::int64_t slab, std::byte* target) {
    const std::int64_t pitch = table(0).pitch();
    std::byte* const totals = table(0).at(slab, columns_.first) + slots.first * pitch;
    std::int64_t* const offsets = offsets_.data();
    for (std::int64_t i = 0; i < slots.count; ++i) offsets[i] = i * pitch;
    for (std::int64_t part = 1; part < scatter_.nest.position_cut.count; ++part) {
      combine(totals, offsets, table(part).at(slab, columns_.first) + slots.first * pitch,
              {slots.count, pitch});
    }

    std::int64_t count = 0;
    for (std::int64_t i = 0; i < slots.count; ++i) {
      batch_.slots()[count] = slots.first + i;
      offsets[count] = i * pitch;
      const bool touched =
          scatter_.marks_slots ? is_marked(slots.first + i) : !is_identity(totals + i * pitch);
      count += touched ? 1 : 0;
    }
    if (count == 0) return;
    batch_.take_up(count);
    batch_.update(target, [&](std::byte* rows) {
      combine(rows, places_.data(), totals,
              {count, pitch, count < slots.count ? offsets : nullptr});
    });
  }

 private:
  [[nodiscard]] ScatterTable table(std::int64_t part) const {
    return {scatter_, data_.workspace, part};
  }

  // Rows that are dense on both sides make one.
  void combine(std::byte* into, const std::int64_t* places, const std::byte* from,
               Positions rows) const {
    const bool dense = rows.has_stride(batch_.pitch());
    scatter_.of_tables.run({into,
                            places,
                            {from, dense ? Positions{1, 0} : rows},
                            columns_.count * (dense ? rows.count : 1)},
                           size_of(scatter_.working));
  }

  [[nodiscard]] bool is_marked(std::int64_t slot) const {
    for (std::int64_t part = 0; part < scatter_.nest.position_cut.count; ++part) {
      if (table(part).is_marked(slot)) return true;
    }
    return false;
  }

  // Such a row would change nothing, whether or not it was touched.
  [[nodiscard]] bool is_identity(const std::byte* row) const {
    const std::byte* identities = identities_.bytes.data();
    if (batch_.pitch() == 4) return std::memcmp(row, identities, 4) == 0;
    if (batch_.pitch() == 8) return std::memcmp(row, identities, 8) == 0;
    return std::memcmp(row, identities, static_cast<std::size_t>(batch_.pitch())) == 0;
  }

  const Scatter& scatter_;
  const ScatterData& data_;
  Range columns_;
  SlotBatch batch_;
  std::array<std::int64_t, SlotBatch::kMaxSlots> places_;
  std::array<std::int64_t, SlotBatch::kMaxSlots> offsets_;
  Buffer<plan::kScatterRowBytes> identities_;
};

void merge_slots(const Scatter& scatter, const ScatterData& data, Range slots, Range columns,
                 Range outer) {
  Merger merger(scatter, data, columns);
  plan::Cursor<2> slab(scatter.nest.outer, outer.first);
  for (std::int64_t number = outer.first; number < outer.end(); ++number, slab.advance()) {
    for (std::int64_t first = slots.first; first < slots.end(); first += merger.capacity()) {
      merger.merge(slots.piece(first, merger.capacity()), number,
                   data.target + slab.offset(plan::kTableSide));
    }
  }
}

}  // namespace

void clear_tables(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t slots = nest.slots.size();
  const plan::Cut pieces = plan::cut(nest.outer.size() * slots * nest.columns.extent,
                                     2 * plan::kTaskBytes / size_of(scatter.working));
  run_tasks(executor, nest.workspace_bytes >= plan::kParallelBytes,
            nest.position_cut.count * pieces.count, [&](std::int64_t task) {
              const Range piece = pieces.peel(task);
              const ScatterTable table(scatter, data.workspace, task);
              fill(*scatter.isa, scatter.identity.data(), scatter.working, piece.count,
                   table.at(0, piece.first));
              if (scatter.marks_slots && piece.first < slots)
                table.unmark(Range{0, slots}.piece(piece.first, piece.count));
            });
}

void merge_tables(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t slot_bytes = nest.position_cut.count * nest.outer_cut.size *
                                  nest.column_cut.size * size_of(scatter.working);
  const plan::Cut slot_cut = plan::cut(nest.slots.size(), 2 * plan::kTaskBytes / slot_bytes);
  run_tasks(executor, nest.workspace_bytes >= plan::kParallelBytes,
            nest.column_cut.count * slot_cut.count * nest.outer_cut.count, [&](std::int64_t task) {
              const Range columns = nest.column_cut.peel(task);
              const Range slots = slot_cut.peel(task);
              merge_slots(scatter, data, slots, columns, nest.outer_cut.peel(task));
            });
}

}  // namespace tenfold::exec
