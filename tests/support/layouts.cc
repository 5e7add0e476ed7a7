#include "support/layouts.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tenfold::test {
namespace {

Shape strides_of(const Layout& layout) {
  return {layout.strides().begin(), layout.strides().end()};
}

}  // namespace

Layout with_strides(const Layout& like, Dims shape, Dims byte_strides) {
  if (like.dtype() == DType::kOpaque) {
    return Layout::opaque(like.element_bytes(), shape, byte_strides);
  }
  return {like.dtype(), shape, byte_strides, like.byte_order()};
}

Layout fortran(const Layout& layout) {
  Shape strides;
  std::int64_t stride = layout.element_bytes();
  for (const std::int64_t extent : layout.shape()) {
    strides.push_back(std::exchange(stride, stride * extent));
  }
  return with_strides(layout, layout.shape(), strides);
}

Layout spaced(const Layout& layout, std::int64_t gap) {
  Shape strides = strides_of(layout);
  std::int64_t stride = layout.element_bytes() + gap;
  for (std::size_t axis = strides.size(); axis-- > 0;) {
    strides[axis] = std::exchange(stride, stride * layout.shape()[axis]);
  }
  return with_strides(layout, layout.shape(), strides);
}

Layout cropped(const Layout& layout, Dims shape) {
  return with_strides(layout, shape, layout.strides());
}

Layout reversed(const Layout& layout, std::size_t axis) {
  Shape strides = strides_of(layout);
  strides.at(axis) *= -1;
  return with_strides(layout, layout.shape(), strides);
}

Layout repeated(const Layout& layout, std::size_t axis) {
  Shape strides = strides_of(layout);
  strides.at(axis) = 0;
  return with_strides(layout, layout.shape(), strides);
}

Layout swapped(const Layout& layout) {
  return {layout.dtype(), layout.shape(), layout.strides(), ByteOrder::kSwapped};
}

Layout broadcast(const Layout& layout, Dims shape) {
  Shape strides(shape.size() - layout.shape().size(), 0);
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    strides.push_back(layout.shape()[axis] == 1 ? 0 : layout.strides()[axis]);
  }
  return with_strides(layout, shape, strides);
}

Layout scrambled(const Layout& layout, Random& random) {
  Shape strides = strides_of(layout);
  std::vector<std::size_t> order(strides.size());
  std::iota(order.rbegin(), order.rend(), std::size_t{0});
  if (random.one_in(2)) random.shuffle(order);
  std::int64_t stride = layout.element_bytes();
  for (const std::size_t axis : order) {
    if (random.one_in(4)) stride += layout.element_bytes() * random.between(1, 2);
    if (random.one_in(12)) stride += 1;
    strides[axis] = random.one_in(4) ? -stride : stride;
    stride *= std::max<std::int64_t>(layout.shape()[axis], 1);
  }
  return with_strides(layout, layout.shape(), strides);
}

Layout any_view(const Layout& layout, Random& random) {
  const Layout view = random.one_in(3) ? layout : scrambled(layout, random);
  return layout.dtype() != DType::kOpaque && random.one_in(8) ? swapped(view) : view;
}

Shape random_shape(int rank, std::int64_t most_elements, Random& random) {
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t longest = random.one_in(3) ? 300 : 6;
    shape.push_back(random.between<std::int64_t>(1, std::min(longest, most_elements)));
    most_elements /= shape.back();
  }
  random.shuffle(shape);
  return shape;
}

Shape offsets_of(Dims shape, Dims strides) {
  Shape offsets = {0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Shape finer;
    finer.reserve(offsets.size() * static_cast<std::size_t>(shape[axis]));
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) finer.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

Slicing::Slicing(const Layout& in, const Shape& axes) {
  Shape kept_strides;
  Shape reduced_shape;
  Shape reduced_strides;
  for (std::size_t axis = 0; axis < in.shape().size(); ++axis) {
    const bool is_reduced = std::ranges::count(axes, static_cast<std::int64_t>(axis)) > 0;
    (is_reduced ? reduced_shape : result_shape).push_back(in.shape()[axis]);
    (is_reduced ? reduced_strides : kept_strides).push_back(in.strides()[axis]);
  }
  starts = offsets_of(result_shape, kept_strides);
  steps = offsets_of(reduced_shape, reduced_strides);
}

std::string describe(Dims values) {
  std::string text = "(";
  for (const std::int64_t value : values) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(value);
  }
  return text + ")";
}

std::string describe(const Layout& layout) {
  std::string text = layout.byte_order() == ByteOrder::kSwapped ? "swapped " : "";
  return text + name_of(layout.dtype()) + describe(layout.shape()) + " with strides " +
         describe(layout.strides());
}

}  // namespace tenfold::test
