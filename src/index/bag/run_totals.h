// Holds the totals of a few bags at a time in L1, and adds the table's rows to them.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "engine/tasks.h"
#include "engine/tuning.h"
#include "index/bag/run_members.h"
#include "pointwise/kernels/kernels.h"

namespace tenfold::exec {

// Plain float64 additions of this many float32 stay within the bound of their sum.
inline constexpr std::int64_t kLongestShortBag = 4096;

inline bool is_long(const Bag& bag, const std::int64_t* start) {
  return bag.of_tiles != nullptr && start[1] - start[0] > kLongestShortBag;
}

// The totals of some neighbouring bags, by some columns.
class BagTotals {
 public:
  BagTotals(const Bag& bag, BagMembers& members, Range columns, const Executor& executor)
      : bag_(bag),
        nest_(bag.nest),
        members_(members),
        columns_(columns),
        pitch_(columns.count * size_of(bag.working)),
        lookout_(executor, 4) {}

  [[nodiscard]] std::int64_t capacity() const {
    return std::min(kMaxBags, plan::kPackBytes / pitch_);
  }

  // Returns false if an index was refused, or on cancellation. A long bag comes alone.
  bool reduce(const std::int64_t* starts, std::int64_t bags, const std::byte* table) {
    const bool in_tiles = is_long(bag_, starts);
    std::byte* const rows = buffer_.data();
    const auto clear = [&](std::byte* from, std::int64_t count) {
      std::memset(from, 0, static_cast<std::size_t>(count * pitch_));
    };
    bags_ = bags;
    fill(*bag_.isa, bag_.identity.data(), bag_.working, bags * columns_.count, rows);
    if (bag_.compensated) clear(rows + kPlane, bags);
    if (in_tiles) clear(rows + kPlane, 2);
    std::fill_n(sizes_.data(), bags, 0);
    std::fill_n(divisors_.data(), bags, 0);
    std::size_t current = 0;
    for (const Range tile : Range{starts[0], starts[bags] - starts[0]}.pieces(BagMembers::kMost)) {
      if (!add_tile(tile, starts, current, table)) return false;
      if (lookout_.sees_cancellation()) return false;
      if (!in_tiles) continue;
      bag_.of_tiles({rows, &kPlane, {rows, {1, 0}}, columns_.count, nullptr, pitch_});
      clear(rows, 1);
    }
    if (in_tiles) add_parts(rows + kPlane, rows + kPlane + pitch_);
    if (bag_.compensated && bag_.integer_mean == nullptr) add_parts(rows, rows + kPlane);
    return true;
  }

  void store(std::byte* out) {
    std::byte* const rows = buffer_.data();
    for (std::size_t i = 0; std::cmp_less(i, bags_); ++i) {
      if (!bag_.weights) divisors_[i] = static_cast<double>(sizes_[i]);
      std::byte* const row = rows + static_cast<std::int64_t>(i) * pitch_;
      if (bag_.integer_mean != nullptr) {
        const bool narrows = real_of(bag_.out.dtype) != DType::kFloat64;
        bag_.integer_mean->finish({row, kPlane}, columns_.count,
                                  {sizes_[i], nullptr, 0, false, narrows}, row);
      }
      if (sizes_[i] > 0) continue;
      std::memset(row, 0, static_cast<std::size_t>(pitch_));
      divisors_[i] = 1;
    }
    if (bag_.divides) {
      const cpu::BinaryOperand divisors = {reinterpret_cast<std::byte*>(divisors_.data()), 8, true};
      bag_.isa->pointwise.binary(cpu::Arithmetic::kDivide, DType::kFloat64)(
          {{rows, pitch_, false}, divisors, rows, pitch_, bags_, pitch_ / 8});
    }
    const std::int64_t stride = nest_.columns.stride[plan::kDenseSide];
    Transfer(*bag_.isa, bag_.out, bag_.integer_mean != nullptr ? DType::kFloat64 : bag_.working)
        .write(rows, out + columns_.first * stride,
               {{bags_, nest_.bag_stride}, {columns_.count, stride}});
  }

 private:
  static constexpr std::int64_t kPlane = plan::kPackBytes + kCacheLine;  // in another cache set

  void add_parts(const std::byte* high, const std::byte* low) {
    bag_.isa->pointwise.binary(cpu::Arithmetic::kAdd, bag_.working)(
        {{high, 0, false}, {low, 0, false}, buffer_.data(), 0, 1, bags_ * columns_.count});
  }

  // `current` is a bag that starts at or before the tile.
  bool add_tile(Range tile, const std::int64_t* starts, std::size_t& current,
                const std::byte* table) {
    if (!members_.read(tile)) return false;
    std::int64_t* const places = places_.data();
    const double* const weights = members_.weights();
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < tile.count;) {
      while (starts[current + 1] <= tile.first + i) ++current;
      const std::int64_t place = static_cast<std::int64_t>(current) * pitch_;
      const std::int64_t before = kept;
      const std::int64_t end = std::min(starts[current + 1] - tile.first, tile.count);
      kept = members_.keep(i, end, kept);
      std::fill(places + before, places + kept, place);
      i = end;
      sizes_[current] += kept - before;
      if (weights != nullptr && bag_.divides) add_weights(current, weights + before, kept - before);
    }

    const std::int64_t stride = nest_.columns.stride[plan::kTableSide];
    bag_.of_rows.run({.into = buffer_.data(),
                      .places = places,
                      .from = {table + columns_.first * stride, {kept, 0, members_.rows()}},
                      .length = columns_.count,
                      .weights = weights,
                      .plane = kPlane,
                      .in_runs = true,
                      .far_from = nest_.far},
                     stride);
    return true;
  }

  void add_weights(std::size_t bag, const double* weights, std::int64_t count) {
    static constexpr std::array<std::int64_t, BagMembers::kMost> kOnePlace = {};
    // The two parts of a total are kept apart only as long as its bag is the current one.
    if (sizes_[bag] == count) total_weight_ = {};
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
  BagMembers& members_;
  Range columns_;
  std::int64_t pitch_;
  Lookout lookout_;
  std::int64_t bags_ = 0;
  std::array<double, 2> total_weight_ = {};
  std::array<std::int64_t, kMaxBags> sizes_;
  std::array<double, kMaxBags> divisors_;
  std::array<std::int64_t, BagMembers::kMost> places_;
  Buffer<2 * kPlane> buffer_;
};

}  // namespace tenfold::exec
