// A task holds the totals of a few bags at a time in L1, and adds the table's rows to them.
#include "exec/bag.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "exec/tasks.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {
namespace {

using plan::kDenseSide;
using plan::kTableSide;

constexpr std::int64_t kMaxBags = 256;
constexpr std::int64_t kTile = plan::kMaxListed;
// Plain float64 additions of this many float32 stay within the bound of their sum.
constexpr std::int64_t kLongestShortBag = 4096;
constexpr std::int64_t kPlane = plan::kPackBytes + kCacheLine;  // in another set of the cache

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

// The totals of some neighbouring bags, by some columns.
class Totals {
 public:
  Totals(const Bag& bag, const BagData& data, Range columns, const Executor& executor)
      : bag_(bag),
        nest_(bag.nest),
        data_(data),
        columns_(columns),
        pitch_(columns.count * size_of(bag.working)),
        lookout_(executor, 4) {}

  [[nodiscard]] std::int64_t capacity() const {
    return std::min(kMaxBags, plan::kPackBytes / pitch_);
  }

  // Returns false if an index was refused, or on cancellation. A long bag comes alone.
  bool reduce(const std::int64_t* starts, std::int64_t bags, bool is_long, const std::byte* table) {
    std::byte* const rows = buffer_.data();
    const auto clear = [&](std::byte* from, std::int64_t count) {
      std::memset(from, 0, static_cast<std::size_t>(count * pitch_));
    };
    bags_ = bags;
    fill(*bag_.isa, bag_.identity.data(), bag_.working, bags * columns_.count, rows);
    if (bag_.compensated) clear(rows + kPlane, bags);
    if (is_long) clear(rows + kPlane, 2);
    std::fill_n(members_.data(), bags, 0);
    std::fill_n(divisors_.data(), bags, 0);
    const Range all = {starts[0], starts[bags] - starts[0]};
    std::size_t current = 0;
    for (std::int64_t first = all.first; first < all.end(); first += kTile) {
      if (!add_tile(all.piece(first, kTile), starts, current, table)) return false;
      if (lookout_.sees_cancellation()) return false;
      if (!is_long) continue;
      bag_.of_tiles({rows, &kPlane, {rows, {1, 0}}, columns_.count, nullptr, pitch_});
      clear(rows, 1);
    }
    if (is_long) add_parts(rows + kPlane, rows + kPlane + pitch_);
    if (bag_.compensated && bag_.integer_mean == nullptr) add_parts(rows, rows + kPlane);
    return true;
  }

  void store(std::byte* out) {
    std::byte* const rows = buffer_.data();
    for (std::size_t i = 0; std::cmp_less(i, bags_); ++i) {
      if (!bag_.weights) divisors_[i] = static_cast<double>(members_[i]);
      std::byte* const row = rows + static_cast<std::int64_t>(i) * pitch_;
      if (bag_.integer_mean != nullptr) {
        const bool narrows = real_of(bag_.out.dtype) != DType::kFloat64;
        bag_.integer_mean->finish({row, kPlane}, columns_.count,
                                  {members_[i], nullptr, 0, false, narrows}, row);
      }
      if (members_[i] > 0) continue;
      std::memset(row, 0, static_cast<std::size_t>(pitch_));
      divisors_[i] = 1;
    }
    if (bag_.divides) {
      const cpu::BinaryOperand divisors = {reinterpret_cast<std::byte*>(divisors_.data()), 8, true};
      bag_.isa->binary(cpu::Arithmetic::kDivide, DType::kFloat64)(
          {{rows, pitch_, false}, divisors, rows, pitch_, bags_, pitch_ / 8});
    }
    const std::int64_t stride = nest_.columns.stride[kDenseSide];
    Transfer(*bag_.isa, bag_.out, bag_.integer_mean != nullptr ? DType::kFloat64 : bag_.working)
        .write(rows, out + columns_.first * stride,
               {{bags_, nest_.bag_stride}, {columns_.count, stride}});
  }

 private:
  void add_parts(const std::byte* high, const std::byte* low) {
    bag_.isa->binary(cpu::Arithmetic::kAdd, bag_.working)(
        {{high, 0, false}, {low, 0, false}, buffer_.data(), 0, 1, bags_ * columns_.count});
  }

  // `current` is a bag that starts at or before the tile.
  bool add_tile(Range tile, const std::int64_t* starts, std::size_t& current,
                const std::byte* table) {
    std::int64_t* const rows = rows_.data();
    std::int64_t* const places = places_.data();
    double* const weights = bag_.weights ? weights_.data() : nullptr;
    const IndexReader reader = {*bag_.isa, bag_.indices, nest_.map, data_.indices};
    if (reader.resolve(tile, rows) == Resolved::kRefused) return false;
    if (bag_.weights) {
      const Stretch where = stretch_of(nest_.map.dense, 0, tile.first, tile.count, places);
      Transfer(*bag_.isa, *bag_.weights, DType::kFloat64)
          .read(data_.weights + where.origin, one_row(where.positions),
                reinterpret_cast<std::byte*>(weights));
    }

    const std::int64_t padding = bag_.padding;
    const std::int64_t row_stride = nest_.row_stride;
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < tile.count;) {
      while (starts[current + 1] <= tile.first + i) ++current;
      const std::int64_t place = static_cast<std::int64_t>(current) * pitch_;
      const std::int64_t before = kept;
      const std::int64_t end = std::min(starts[current + 1] - tile.first, tile.count);
      if (padding < 0) {
        std::fill(places + i, places + end, place);
        kept = i = end;
      }
      for (; i < end; ++i) {
        const std::int64_t row = rows[i];
        rows[kept] = row * row_stride;
        places[kept] = place;
        if (weights != nullptr) weights[kept] = weights[i];
        kept += row != padding ? 1 : 0;
      }
      members_[current] += kept - before;
      if (weights != nullptr && bag_.divides) add_weights(current, weights + before, kept - before);
    }

    const std::int64_t stride = nest_.columns.stride[kTableSide];
    bag_.of_rows.run({.into = buffer_.data(),
                      .places = places,
                      .from = {table + columns_.first * stride, {kept, 0, rows}},
                      .length = columns_.count,
                      .weights = weights,
                      .plane = kPlane,
                      .in_runs = true,
                      .far_from = nest_.far},
                     stride);
    return true;
  }

  void add_weights(std::size_t bag, const double* weights, std::int64_t count) {
    static constexpr std::array<std::int64_t, kTile> kOnePlace = {};
    // The two parts of a total are kept apart only as long as its bag is the current one.
    if (members_[bag] == count) total_weight_ = {};
    bag_.isa->index.combine(cpu::Combine::kCompensatedSum, DType::kFloat64, DType::kFloat64)(
        {.into = reinterpret_cast<std::byte*>(total_weight_.data()),
         .places = kOnePlace.data(),
         .from = {reinterpret_cast<const std::byte*>(weights), {count, 8}},
         .length = 1,
         .plane = 8});
    const double total = total_weight_[0] + total_weight_[1];
    divisors_[bag] = total != 0 ? total : std::numeric_limits<double>::quiet_NaN();
  }

  const Bag& bag_;
  const plan::BagNest& nest_;
  const BagData& data_;
  Range columns_;
  std::int64_t pitch_;
  Lookout lookout_;
  std::int64_t bags_ = 0;
  std::array<double, 2> total_weight_ = {};
  std::array<std::int64_t, kMaxBags> members_;
  std::array<double, kMaxBags> divisors_;
  std::array<std::int64_t, kTile> rows_;
  std::array<std::int64_t, kTile> places_;
  std::array<double, kTile> weights_;
  Buffer<2 * kPlane> buffer_;
};

bool run_task(const Bag& bag, const BagData& data, std::int64_t task, const Executor& executor) {
  const plan::BagNest& nest = bag.nest;
  Totals totals(bag, data, nest.column_cut.peel(task), executor);
  const Range own = nest.bag_cut.peel(task);
  const Range outer = nest.outer_cut.peel(task);
  Bounds bounds;
  for (std::int64_t first = own.first; first < own.end(); first += kMaxBags) {
    const Range bags = own.piece(first, kMaxBags);
    if (bounds.read(bag, data, bags)) return false;
    for (std::int64_t done = 0; done < bags.count;) {
      const std::int64_t* starts = bounds.starts() + done;
      const auto is_long = [&](auto i) {
        return bag.of_tiles != nullptr && starts[i + 1] - starts[i] > kLongestShortBag;
      };
      const std::int64_t most = std::min(totals.capacity(), bags.count - done);
      std::int64_t count = 1;
      while (count < most && !is_long(0) && !is_long(count)) ++count;
      plan::Cursor<2> slab(nest.outer, outer.first);
      for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
        if (!totals.reduce(starts, count, is_long(0), data.table + slab.offset(kTableSide)))
          return false;
        totals.store(data.out + slab.offset(kDenseSide) + (first + done) * nest.bag_stride);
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
