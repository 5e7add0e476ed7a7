// Turns final states into results, and converts those to the type of the output.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "engine/transfer.h"
#include "index/kernels/kernels.h"
#include "pointwise/kernels/kernels.h"
#include "reduce/run/output.h"

namespace tenfold::exec {

// Some results, which move between two buffers as their type changes.
class Results {
 public:
  static constexpr std::int64_t kMost = 256;
  static_assert(kMost % cpu::kMostLanesInVector == 0, "a whole vector must fit at the end");

  Results(const Outlet& outlet, const Finished& finished, std::int64_t count)
      : isa_(*finished.recipe.isa), outlet_(outlet), dtype_(outlet.kernels->result), count_(count) {
    outlet.finish(finished, count, values_);
    if (outlet.if_empty != IfEmpty::kFinish) find_empty(finished.counts);
    if (outlet.result != outlet.out.dtype) convert_to(outlet.result);
  }

  // The first that had no element, if that is a failure.
  [[nodiscard]] std::optional<std::int64_t> failure() const { return failure_; }

  // Sees the results as rows of `length`, and gives those that are listed the outlet's fill value.
  // It overwrites the list.
  void fill_rows(std::span<std::int64_t> rows, std::int64_t length) {
    convert_to(outlet_.result);
    fill(isa_, outlet_.fill.data(), dtype_, length, spare_);
    for (std::int64_t& row : rows) row *= length * size_of(dtype_);
    isa_.index.combine(cpu::Combine::kAssign, dtype_,
                       dtype_)({values_, rows.data(), {spare_, {std::ssize(rows), 0}}, length});
  }

  void convert_to(DType dtype) {
    if (dtype == dtype_) return;
    isa_.pack.convert(dtype_, values_, dtype, spare_, count_);
    std::swap(values_, spare_);
    dtype_ = dtype;
  }

  // Adds what the output holds. That is done in the widest type of the output's kind, so that a
  // float is rounded only once and an integer loses nothing.
  void add_stored(const std::byte* base, const cpu::Grid& grid) {
    convert_to(widest_of(outlet_.out.dtype));
    Transfer(isa_, outlet_.out, dtype_).read(base, grid, spare_);
    isa_.pointwise.binary(cpu::Arithmetic::kAdd,
                          dtype_)({{values_, 0, false}, {spare_, 0, false}, values_, 0, 1, count_});
  }

  void store(std::byte* base, const cpu::Grid& grid) const {
    Transfer(isa_, outlet_.out, dtype_).write(values_, base, grid);
  }

 private:
  // An index shows for itself that it had no element. For an extreme, it takes the counts.
  void find_empty(const std::byte* counts) {
    const bool keyed = outlet_.kernels->traits.keyed;
    std::array<std::int64_t, kMost> empty;
    std::size_t empties = 0;
    for (std::int64_t i = 0; i < count_; ++i) {
      if (keyed ? integer_at(values_, i) >= kMaxKey : integer_at(counts, i) == 0)
        empty[empties++] = i;
    }
    if (empties > 0 && outlet_.if_empty == IfEmpty::kFail) failure_ = empty[0];
    if (empties > 0 && outlet_.if_empty == IfEmpty::kFill) fill_rows({empty.data(), empties}, 1);
  }

  const cpu::Kernels& isa_;
  const Outlet& outlet_;
  DType dtype_;
  std::int64_t count_;
  std::optional<std::int64_t> failure_;
  std::array<Buffer<kMost * 16>, 2> buffers_;
  std::byte* values_ = buffers_[0].data();
  std::byte* spare_ = buffers_[1].data();
};

}  // namespace tenfold::exec
