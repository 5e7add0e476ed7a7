// The axes that a reduction runs over. Negative ones count from the end; order does not matter.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "tenfold/layout.h"

namespace tenfold {

class Axes {
 public:
  // No axes: nothing is reduced.
  Axes() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the whole list
  Axes(std::initializer_list<std::int64_t> axes) noexcept : Axes(Dims(axes)) {}
  explicit Axes(Dims axes) noexcept : count_(std::min(axes.size(), axes_.size())) {
    std::copy_n(axes.begin(), count_, axes_.begin());
  }

  [[nodiscard]] static Axes all() noexcept {
    Axes axes;
    axes.all_ = true;
    return axes;
  }

  [[nodiscard]] bool is_all() const noexcept { return all_; }
  [[nodiscard]] std::span<const std::int64_t> listed() const noexcept {
    return {axes_.data(), count_};
  }

 private:
  // One more than fits, so that a list that is too long still shows a repeated or invalid axis.
  std::array<std::int64_t, kMaxRank + 1> axes_;
  std::size_t count_ = 0;
  bool all_ = false;
};

}  // namespace tenfold
