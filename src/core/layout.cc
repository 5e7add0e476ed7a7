#include "tenfold/layout.h"

#include <algorithm>

namespace tenfold {
namespace {

// Leaves room to add and subtract the spans of two arrays without overflow.
constexpr std::int64_t kMaxSpan = std::int64_t{1} << 60;
constexpr const char* kTooLarge = "is too large to address";

}  // namespace

Layout::Layout(DType dtype, Dims shape) noexcept : dtype_(dtype), element_bytes_(size_of(dtype)) {
  if (element_bytes_ == 0) defect_ = "has an element type with no size";
  set_shape(shape);
}

Layout::Layout(DType dtype, Dims shape, Dims byte_strides, ByteOrder order) noexcept
    : Layout(dtype, shape) {
  if (element_bytes_ > 1) byte_order_ = order;
  set_strides(byte_strides);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each field is copied onto itself
Layout& Layout::operator=(const Layout& other) noexcept {
  dtype_ = other.dtype_;
  byte_order_ = other.byte_order_;
  rank_ = other.rank_;
  element_bytes_ = other.element_bytes_;
  size_ = other.size_;
  defect_ = other.defect_;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    shape_[axis] = other.shape_[axis];
    strides_[axis] = other.strides_[axis];
  }
  return *this;
}

Layout Layout::opaque(std::int64_t element_bytes, Dims shape) noexcept {
  Layout layout;
  layout.dtype_ = DType::kOpaque;
  layout.element_bytes_ = element_bytes;
  if (element_bytes < 0) layout.defect_ = "has a negative element size";
  layout.set_shape(shape);
  return layout;
}

Layout Layout::opaque(std::int64_t element_bytes, Dims shape, Dims byte_strides) noexcept {
  Layout layout = opaque(element_bytes, shape);
  layout.set_strides(byte_strides);
  return layout;
}

void Layout::set_shape(Dims shape) noexcept {
  if (shape.size() > kMaxRank) defect_ = "has more than 32 axes";
  if (defect_ != nullptr) return;
  rank_ = shape.size();
  std::int64_t step = std::max<std::int64_t>(element_bytes_, 1);
  if (step > kMaxSpan) defect_ = kTooLarge;
  for (std::size_t axis = rank_; axis-- > 0;) {
    const std::int64_t extent = shape[axis];
    shape_[axis] = extent;
    strides_[axis] = element_bytes_ == 0 ? 0 : step;
    if (extent < 0) defect_ = "has a negative extent";
    if (defect_ != nullptr) continue;
    // An empty axis does not excuse the others: reducing it away would bring them back.
    if (__builtin_mul_overflow(step, std::max<std::int64_t>(extent, 1), &step) || step > kMaxSpan) {
      defect_ = kTooLarge;
    } else {
      size_ *= extent;
    }
  }
}

void Layout::set_strides(Dims byte_strides) noexcept {
  if (defect_ != nullptr) return;
  if (byte_strides.size() != rank_) {
    defect_ = "does not have one stride per axis";
    return;
  }
  std::int64_t span = 0;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    strides_[axis] = byte_strides[axis];
    const bool fits = strides_[axis] >= -kMaxSpan && strides_[axis] <= kMaxSpan;
    std::int64_t reach = 0;
    if (fits &&
        !__builtin_mul_overflow(std::abs(strides_[axis]),
                                std::max<std::int64_t>(shape_[axis] - 1, 0), &reach) &&
        reach <= kMaxSpan - span) {
      span += reach;
    } else if (size_ == 0 || shape_[axis] == 1) {
      strides_[axis] = 0;  // it leads to no element, but planners would still multiply it
    } else {
      defect_ = kTooLarge;
    }
  }
}

}  // namespace tenfold
