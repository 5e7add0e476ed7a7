// Hands bags to the kernel that takes each from its first row to its result.
#pragma once

#include <algorithm>
#include <array>

#include "engine/tuning.h"
#include "index/bag/run_members.h"

namespace tenfold::exec {

// Some neighbouring bags, by some columns.
class WholeBags {
 public:
  WholeBags(const Bag& bag, BagMembers& members, Range columns)
      : bag_(bag),
        members_(members),
        columns_(columns),
        pitch_(columns.count * size_of(bag.out.dtype)),
        ahead_(bag.nest.far
                   ? std::clamp<std::int64_t>(kBytesAhead / pitch_, 4, BagMembers::kMostAhead)
                   : 0),
        results_{columns.count, bag.nest.columns.stride[plan::kDenseSide]} {}

  // How many of the first `most` bags it can take at once.
  [[nodiscard]] std::int64_t count(const std::int64_t* starts, std::int64_t most) const {
    if (bag_.of_whole_bags == nullptr) return 0;
    if (bag_.stages_results) most = std::min(most, plan::kPackBytes / pitch_);
    return std::upper_bound(starts, starts + most + 1, starts[0] + BagMembers::kMost) - starts - 1;
  }

  // Returns false if an index was refused.
  bool list(const std::int64_t* starts, std::int64_t bags) {
    const std::int64_t first = starts[0];
    if (starts[bags] > first && !members_.read({first, starts[bags] - first})) return false;
    bags_ = bags;
    std::int64_t* const own = starts_.data();
    if (bag_.padding < 0) {
      std::transform(starts, starts + bags + 1, own, [first](auto at) { return at - first; });
    } else {
      own[0] = 0;
      for (std::int64_t i = 0; i < bags; ++i)
        own[i + 1] = members_.keep(starts[i] - first, starts[i + 1] - first, own[i]);
    }
    list_rows_to_fetch(own[bags]);
    return true;
  }

  void reduce(const std::byte* table, std::byte* out) {
    table += columns_.first * bag_.nest.columns.stride[plan::kTableSide];
    out += columns_.first * results_.stride;
    bag_.stages_results ? reduce_and_transfer(table, out) : call(table, out, bag_.nest.bag_stride);
  }

 private:
  static constexpr std::int64_t kBytesAhead = 8192;  // measured on Zen 3

  // After the last member, the kernel fetches the next columns of the first ones, if there are any.
  void list_rows_to_fetch(std::int64_t kept) {
    std::int64_t* const rows = members_.rows();
    const bool has_more = kept > 0 && columns_.end() < bag_.nest.columns.extent;
    for (std::int64_t i = 0; i < ahead_; ++i) rows[kept + i] = has_more ? rows[i] + pitch_ : 0;
  }

  void call(const std::byte* table, std::byte* out, std::int64_t out_stride) const {
    bag_.of_whole_bags({.table = table,
                        .rows = members_.rows(),
                        .weights = members_.weights(),
                        .starts = starts_.data(),
                        .bags = bags_,
                        .length = columns_.count,
                        .out = out,
                        .out_stride = out_stride,
                        .averages = bag_.divides,
                        .ahead = ahead_});
  }

  void reduce_and_transfer(const std::byte* table, std::byte* out) {
    call(table, staging_.data(), pitch_);
    Transfer(*bag_.isa, bag_.out, bag_.out.dtype)
        .write(staging_.data(), out, {{bags_, bag_.nest.bag_stride}, results_});
  }

  const Bag& bag_;
  BagMembers& members_;
  Range columns_;
  std::int64_t pitch_;
  std::int64_t ahead_;  // see cpu::BagTile
  Positions results_;
  std::int64_t bags_ = 0;
  std::array<std::int64_t, kMaxBags + 1> starts_;
  Buffer<plan::kPackBytes> staging_;
};

}  // namespace tenfold::exec
