#include "exec/bag.h"

#include <algorithm>
#include <array>

#include "exec/bag_totals.h"
#include "exec/bag_whole.h"
#include "exec/tasks.h"
#include "exec/transfer.h"

namespace tenfold::exec {
namespace {

using plan::kDenseSide;
using plan::kTableSide;

// Where some bags start, and after them where the last one ends.
class Bounds {
 public:
  std::optional<BadOffset> read(const Bag& bag, const BagData& data, Range bags) {
    const std::int64_t total = bag.nest.map.count;
    const std::int64_t all = bag.nest.bag_cut.total;
    std::int64_t* const starts = starts_.data();
    if (!bag.offsets) {
      const std::int64_t length = total / all;
      for (std::int64_t i = 0; i <= bags.count; ++i) starts[i] = (bags.first + i) * length;
      return std::nullopt;
    }
    starts[bags.count] = total;
    const std::int64_t count = std::min(bags.count + 1, all - bags.first);
    Transfer(*bag.isa, *bag.offsets, DType::kInt64)
        .read(data.offsets + bags.first * bag.offset_stride, one_row({count, bag.offset_stride}),
              reinterpret_cast<std::byte*>(starts));
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t most = bags.first + i == 0 ? 0 : total;
      if (starts[i] < (i == 0 ? 0 : starts[i - 1]) || starts[i] > most) {
        return BadOffset{bags.first + i, starts[i]};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::int64_t* starts() const { return starts_.data(); }

 private:
  std::array<std::int64_t, kMaxBags + 1> starts_;
};

// How many of the first `most` bags share totals in L1.
std::int64_t count_in_totals(const Bag& bag, const std::int64_t* starts, std::int64_t most) {
  if (bag.of_whole_bags != nullptr || is_long(bag, starts)) return 1;
  std::int64_t count = 1;
  while (count < most && !is_long(bag, starts + count)) ++count;
  return count;
}

bool run_task(const Bag& bag, const BagData& data, std::int64_t task, const Executor& executor) {
  const plan::BagNest& nest = bag.nest;
  const Range columns = nest.column_cut.peel(task);
  const Range own = nest.bag_cut.peel(task);
  const Range outer = nest.outer_cut.peel(task);
  BagMembers members(bag, data);
  BagTotals totals(bag, members, columns, executor);
  WholeBags whole(bag, members, columns);
  Lookout lookout(executor, 4);
  Bounds bounds;
  for (std::int64_t first = own.first; first < own.end(); first += kMaxBags) {
    const Range bags = own.piece(first, kMaxBags);
    if (bounds.read(bag, data, bags)) return false;
    for (std::int64_t done = 0; done < bags.count;) {
      const std::int64_t* starts = bounds.starts() + done;
      std::int64_t count = whole.count(starts, bags.count - done);
      const bool are_whole = count > 0;
      if (are_whole && (!whole.list(starts, count) || lookout.sees_cancellation())) return false;
      if (!are_whole)
        count = count_in_totals(bag, starts, std::min(totals.capacity(), bags.count - done));
      plan::Cursor<2> slab(nest.outer, outer.first);
      for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
        const std::byte* const table = data.table + slab.offset(kTableSide);
        std::byte* const out =
            data.out + slab.offset(kDenseSide) + (first + done) * nest.bag_stride;
        if (are_whole) {
          whole.reduce(table, out);
        } else {
          if (!totals.reduce(starts, count, table)) return false;
          totals.store(out);
        }
      }
      done += count;
    }
  }
  return true;
}

}  // namespace

bool run_bag(const Bag& bag, const BagData& data, const Executor& executor) {
  return run_tasks_while_true(executor, bag.nest.parallel, bag.nest.tasks, [&](std::int64_t task) {
    return run_task(bag, data, task, executor);
  });
}

std::optional<BadOffset> first_bad_offset(const Bag& bag, const BagData& data) {
  const Range all = {0, bag.nest.bag_cut.total};
  Bounds bounds;
  for (std::int64_t first = 0; first < all.count; first += kMaxBags) {
    if (const auto bad = bounds.read(bag, data, all.piece(first, kMaxBags))) return bad;
  }
  return std::nullopt;
}

}  // namespace tenfold::exec
