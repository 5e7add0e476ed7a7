// An array of any layout in a guarded buffer that is exactly as large as the layout needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/harness/guarded_buffer.h"
#include "support/layouts.h"
#include "support/number.h"
#include "tenfold/view.h"

namespace tenfold::test {

using Bytes = std::vector<std::byte>;

class Tensor {
 public:
  // All poison.
  explicit Tensor(const Layout& layout, Guard guard = Guard::kEnd, std::size_t shift = 0);
  // Row-major `values`, repeated as often as needed.
  Tensor(const Layout& layout, const Numbers& values);

  [[nodiscard]] const Layout& layout() const { return view_.layout; }
  [[nodiscard]] DType dtype() const { return layout().dtype(); }
  [[nodiscard]] const MutableView& view() const { return view_; }
  [[nodiscard]] std::span<std::byte> memory() const { return buffer_.bytes(); }
  [[nodiscard]] Shape offsets() const { return offsets_of(layout().shape(), layout().strides()); }

  // By byte offset from the first element.
  [[nodiscard]] Number get(std::int64_t offset) const;
  void set(std::int64_t offset, const Number& number);

  // In row-major order.
  [[nodiscard]] Numbers values() const;
  [[nodiscard]] Numbers values_broadcast_to(Dims shape) const;
  [[nodiscard]] Bytes element_bytes() const;
  // One slice after another. The slicing is of this layout, or of a broadcast of it.
  [[nodiscard]] Numbers slices(const Slicing& slicing) const;

  [[nodiscard]] Tensor copy(Guard guard = Guard::kEnd, std::size_t shift = 0) const;
  // Whether all bytes between and around the elements are still poison.
  [[nodiscard]] bool gaps_untouched() const;
  void make_read_only() { buffer_.make_read_only(); }

 private:
  [[nodiscard]] std::byte* at(std::int64_t offset) const {
    return static_cast<std::byte*>(view_.data) + offset;
  }
  [[nodiscard]] std::size_t width() const {
    return static_cast<std::size_t>(layout().element_bytes());
  }

  GuardedBuffer buffer_;
  MutableView view_;
};

// A dense array of one axis.
Tensor vector_of(DType dtype, const Numbers& values);

// Element by element, NaN payloads aside.
bool same_bits(const Tensor& a, const Tensor& b);

}  // namespace tenfold::test
