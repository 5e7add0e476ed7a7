#include "index/bag/run.h"

#include <algorithm>
#include <array>

#include "engine/scratch.h"
#include "engine/tasks.h"
#include "engine/transfer.h"
#include "index/bag/run_repair.h"
#include "index/bag/run_totals.h"
#include "index/bag/run_whole.h"
#include "runtime/range_flags.h"

namespace tenfold::exec {
namespace {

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
    if (are_valid(starts, count, bags.first == 0 ? 0 : total, total)) return std::nullopt;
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
  // With no branch for each offset, as short bags would notice those.
  static bool are_valid(const std::int64_t* starts, std::int64_t count, std::int64_t most_of_first,
                        std::int64_t most) {
    auto signs = static_cast<std::uint64_t>(starts[0]);
    for (std::int64_t i = 1; i < count; ++i) {
      const auto start = static_cast<std::uint64_t>(starts[i]);
      signs |= start | (start - static_cast<std::uint64_t>(starts[i - 1]));
    }
    return signs >> 63 == 0 && starts[0] <= most_of_first && starts[count - 1] <= most;
  }

  std::array<std::int64_t, kMaxBags + 1> starts_;
};

// How many of the first `most` bags share totals in L1.
std::int64_t count_in_totals(const Bag& bag, const std::int64_t* starts, std::int64_t most) {
  if (bag.of_whole_bags != nullptr || is_long(bag, starts)) return 1;
  std::int64_t count = 1;
  while (count < most && !is_long(bag, starts + count)) ++count;
  return count;
}

// Some columns of some bags. It lives in a scratch slot.
class BagTask {
 public:
  BagTask(const Bag& bag, const BagData& data, Range columns, const Executor& executor)
      : bag_(bag),
        data_(data),
        columns_(columns),
        members_(bag, data),
        totals_(bag, members_, columns, executor),
        whole_(bag, members_, columns),
        lookout_(executor, 4) {}

  bool run(Range own, Range outer) {
    for (const Range bags : own.pieces(kMaxBags)) {
      if (bounds_.read(bag_, data_, bags)) return false;
      for (std::int64_t done = 0; done < bags.count;) {
        const std::int64_t* starts = bounds_.starts() + done;
        std::int64_t count = whole_.count(starts, bags.count - done);
        const bool are_whole = count > 0;
        if (are_whole && (!whole_.list(starts, count) || lookout_.sees_cancellation()))
          return false;
        if (!are_whole)
          count = count_in_totals(bag_, starts, std::min(totals_.capacity(), bags.count - done));
        if (!reduce(starts, {bags.first + done, count}, are_whole, outer)) return false;
        done += count;
      }
    }
    return true;
  }

 private:
  bool reduce(const std::int64_t* starts, Range bags, bool are_whole, Range outer) {
    const plan::BagNest& nest = bag_.nest;
    plan::Cursor<2> slab(nest.outer, outer.first);
    for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
      const std::byte* const table = data_.table + slab.offset(kTableSide);
      std::byte* const out = data_.out + slab.offset(kDenseSide) + bags.first * nest.bag_stride;
      std::optional<runtime::RangeFlags> flags;
      if (bag_.may_leave_range) flags.emplace();
      if (are_whole)
        whole_.reduce(table, out);
      else if (!totals_.reduce(starts, bags.count, table))
        return false;
      // Only the division by small weights can bring back what has underflowed.
      const bool left_range =
          flags && (flags->overflowed() || (bag_.weights && bag_.divides && flags->underflowed()));
      if (!are_whole) totals_.store(out);
      for (std::int64_t i = 0; left_range && i < bags.count; ++i) {
        if (!repair_bag(bag_, repairs_, {starts[i], starts[i + 1] - starts[i]}, columns_, table,
                        out + i * nest.bag_stride, lookout_))
          return false;
      }
    }
    return true;
  }

  const Bag& bag_;
  const BagData& data_;
  Range columns_;
  BagMembers members_;
  BagTotals totals_;
  WholeBags whole_;
  Bounds bounds_;
  Lookout lookout_;
  BagMembers repairs_{bag_, data_};  // whole bags still need theirs for the next slab
};

}  // namespace

std::int64_t bag_task_bytes() { return sizeof(BagTask); }

bool run_bag(const Bag& bag, const BagData& data, const Executor& executor) {
  const plan::BagNest& nest = bag.nest;
  if (nest.tasks == 0) return true;
  if (bag.checks_first) {
    if (bag.offsets && first_bad_offset(bag, data)) return false;
    if (nest.map.count > 0 &&
        !all_indices_pass({*bag.isa, bag.indices, nest.map, data.indices}, executor))
      return false;
  }
  const Scratch scratch(bag.scratch, data.workspace, executor);
  return run_tasks_while_true(executor, nest.parallel, nest.tasks, [&](std::int64_t task) {
    const Range columns = nest.column_cut.peel(task);
    const Range bags = nest.bag_cut.peel(task);
    const Slot slot(scratch);
    return slot.make<BagTask>(bag, data, columns, executor).run(bags, nest.outer_cut.peel(task));
  });
}

std::optional<BadOffset> first_bad_offset(const Bag& bag, const BagData& data) {
  Bounds bounds;
  for (const Range bags : Range{0, bag.nest.bag_cut.total}.pieces(kMaxBags)) {
    if (const auto bad = bounds.read(bag, data, bags)) return bad;
  }
  return std::nullopt;
}

}  // namespace tenfold::exec
