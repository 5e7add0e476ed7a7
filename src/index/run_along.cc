#include "index/run_along.h"

#include <array>
#include <bit>

namespace tenfold::exec {
namespace {

// Shorter rows are joined into rows of about the second length, by listing their offsets. As many
// of the table's inner loops as fit the third count as one row for that.
constexpr std::int64_t kShortestRow = 16;
constexpr std::int64_t kJoinedRow = 64;
constexpr std::int64_t kLongestPeriod = 128;

// One call of the kernel can then take several rows.
bool has_even_rows(const plan::IndexMap& map) {
  return map.dense.rank() == 1 && map.indices.rank() == 1;
}

class Copier {
 public:
  Copier(const IndexReader& reader, const Along& along, Range positions)
      : reader_(reader),
        map_(reader.map),
        along_(along),
        positions_(positions),
        dense_(map_.dense, positions.first),
        index_(map_.indices, positions.first) {}

  [[nodiscard]] std::int64_t done() const { return done_; }

  void copy_rows() {
    const plan::Nest<1>& loops = map_.table;
    const auto [length, step] = loops.innermost();
    const bool has_rows = loops.rank() > 1 && has_even_rows(map_);
    for (plan::Cursor<1> own(loops, positions_.first); left() > 0;) {
      const std::int64_t columns = std::min({own.run(), dense_.run(), index_.run(), left()});
      const std::int64_t rows =
          has_rows && columns == length ? std::min(own.runs(), left() / length) : 1;
      if (!copy(own.offset(0), {rows, has_rows ? loops[loops.rank() - 2].stride[0] : 0},
                {columns, step[0]}))
        return;
      if (rows > 1) own.skip_runs(rows - 1);
      own.advance(columns);
    }
  }

  // The table has two loops or more, and the rows are even.
  void copy_short_rows() {
    plan::Nest<1> outer = map_.table;
    std::int64_t period = 1;
    while (outer.rank() > 1 && outer.innermost().extent <= kLongestPeriod / period)
      period *= outer.pop().extent;
    const auto [turns, shift] = outer.innermost();
    const std::int64_t each = std::min(ceil_div(kJoinedRow, period), turns);
    const std::int64_t joined = each * period;
    // A row may start anywhere in a period, so the list runs on for one more.
    std::array<std::int64_t, kJoinedRow + 2 * kLongestPeriod> listed;
    const Stretch first = stretch_of(map_.table, 0, 0, period, listed.data());
    for (std::int64_t i = 0; i < joined + period; ++i) {
      listed[static_cast<std::size_t>(i)] =
          i < period ? first.positions[i] : listed[static_cast<std::size_t>(i - period)] + shift[0];
    }

    std::int64_t phase = positions_.first % period;
    for (plan::Cursor<1> own(outer, positions_.first / period); left() > 0; phase = 0) {
      const std::int64_t count = std::min(own.run() * period - phase, left());
      const std::int64_t rows = count / joined;
      const std::int64_t apart = each * shift[0];
      if (!copy(own.offset(0), {rows, apart}, {joined, 0, listed.data() + phase}) ||
          !copy(own.offset(0) + rows * apart, {1, 0}, {count % joined, 0, listed.data() + phase}))
        return;
      own.advance(own.run());
    }
  }

 private:
  [[nodiscard]] std::int64_t left() const { return positions_.count - done_; }

  // Takes the next positions, and says whether it copied them all.
  bool copy(std::int64_t offset, Positions rows, Positions columns) {
    const std::int64_t count = rows.count * columns.count;
    if (count == 0) return true;
    const std::int64_t copied =
        reader_.isa.index.copy_along({.table = along_.table + offset,
                                      .dense = along_.dense + dense_.offset(0),
                                      .dense_stride = map_.dense.innermost().stride[0],
                                      .indices = reader_.data + index_.offset(0),
                                      .index_bytes = map_.indices.innermost().stride[0],
                                      .limit = map_.chosen[0].extent,
                                      .stride = map_.chosen[0].stride[0],
                                      .rows = rows,
                                      .columns = columns,
                                      .width = along_.width,
                                      .into_table = along_.into_table});
    done_ += copied;
    dense_.advance(copied);
    index_.advance(copied);
    return copied == count;
  }

  const IndexReader& reader_;
  const plan::IndexMap& map_;
  const Along& along_;
  Range positions_;
  plan::Cursor<1> dense_;
  plan::Cursor<1> index_;
  std::int64_t done_ = 0;
};

}  // namespace

bool can_copy_along(const plan::IndexMap& map, const IndexKind& kind, std::int64_t width) {
  // Elements that may lie further apart have to be fetched one by one, ahead of their turn. But
  // where neighbours advance through the table, each line that one fetches serves the next rows
  // too.
  const bool advances = map.table.innermost().stride[0] != 0;
  const std::int64_t longest_reach = (advances ? 32 : 1) * kCachedBytes;
  const auto repays_a_call = [](const plan::Nest<1>& loops) {
    return loops.innermost().extent >= kJoinedRow;
  };
  const bool has_rows = has_even_rows(map) ? map.table.rank() > 0
                                           : repays_a_call(map.table) && repays_a_call(map.dense) &&
                                                 repays_a_call(map.indices);
  return (kind.stored.is_native(DType::kInt64) || kind.stored.is_native(DType::kInt32)) &&
         std::has_single_bit(static_cast<std::uint64_t>(width)) && width <= 16 && !map.flattened &&
         map.chosen.rank() == 1 && has_rows &&
         map.indices.innermost().stride[0] == size_of(kind.stored.dtype) &&
         plan::reach_of(map.chosen).bytes <= longest_reach;
}

std::int64_t copy_along(const IndexReader& reader, const Along& along, Range positions) {
  const plan::Nest<1>& table = reader.map.table;
  Copier copier(reader, along, positions);
  if (table.rank() > 1 && table.innermost().extent < kShortestRow)
    copier.copy_short_rows();
  else
    copier.copy_rows();
  return copier.done();
}

}  // namespace tenfold::exec
