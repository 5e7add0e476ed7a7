// Turns final states into results, and converts those to the type of the output.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "engine/transfer.h"
#include "pointwise/kernels/kernels.h"
#include "reduce/run/output.h"

namespace tenfold::exec {

inline cpu::Finishing finishing_of(const Outlet& outlet, const Finished& finished) {
  return {.reduced = finished.reduced,
          .counts = finished.counts,
          .ddof = outlet.ddof,
          .needs_freedom = outlet.needs_freedom,
          .narrows = real_of(outlet.result) != DType::kFloat64,
          .requantization = finished.requantization};
}

// Some results, which move between two buffers as their type changes.
class Results {
 public:
  static constexpr std::int64_t kMost = 256;
  static_assert(kMost % cpu::kMostLanesInVector == 0, "a whole vector must fit at the end");

  Results(const cpu::Kernels& isa, const Outlet& outlet, const Finished& finished,
          std::int64_t count)
      : isa_(isa), dtype_(outlet.kernels->result), count_(count) {
    outlet.kernels->finish(finished.states, count, finishing_of(outlet, finished), values_);
  }

  std::byte* data() { return values_; }

  // An index is missing if its slice had no element. Returns whether any was.
  bool replace_missing_indices(std::int64_t fill) {
    bool missing = false;
    for (std::int64_t i = 0; i < count_; ++i) {
      if (integer_at(values_, i) < kMaxKey) continue;
      std::memcpy(values_ + 8 * i, &fill, 8);
      missing = true;
    }
    return missing;
  }

  void convert_to(DType dtype) {
    if (dtype == dtype_) return;
    isa_.pack.convert(dtype_, values_, dtype, spare_, count_);
    std::swap(values_, spare_);
    dtype_ = dtype;
  }

  // Adds what the output holds. That is done in the widest type of the output's kind, so that a
  // float is rounded only once and an integer loses nothing.
  void add_stored(Encoding stored, const std::byte* base, const cpu::Grid& grid) {
    convert_to(widest_of(stored.dtype));
    Transfer(isa_, stored, dtype_).read(base, grid, spare_);
    isa_.pointwise.binary(cpu::Arithmetic::kAdd,
                          dtype_)({{values_, 0, false}, {spare_, 0, false}, values_, 0, 1, count_});
  }

  void store(Encoding stored, std::byte* base, const cpu::Grid& grid) const {
    Transfer(isa_, stored, dtype_).write(values_, base, grid);
  }

 private:
  const cpu::Kernels& isa_;
  DType dtype_;
  std::int64_t count_;
  std::array<Buffer<kMost * 16>, 2> buffers_;
  std::byte* values_ = buffers_[0].data();
  std::byte* spare_ = buffers_[1].data();
};

}  // namespace tenfold::exec
