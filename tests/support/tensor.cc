#include "support/tensor.h"

#include <algorithm>
#include <cstring>

namespace tenfold::test {
namespace {

// The bytes from the first element to the lowest (direction -1) or the highest (+1).
std::size_t reach(const Layout& layout, int direction) {
  if (layout.size() == 0) return 0;
  std::int64_t bytes = 0;
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    bytes +=
        (layout.shape()[axis] - 1) * std::max<std::int64_t>(direction * layout.strides()[axis], 0);
  }
  return static_cast<std::size_t>(bytes);
}

std::size_t footprint(const Layout& layout) {
  if (layout.size() == 0) return 0;
  return reach(layout, -1) + reach(layout, 1) + static_cast<std::size_t>(layout.element_bytes());
}

// The parts of a complex number are swapped separately.
void swap_bytes(DType dtype, std::byte* element) {
  const std::int64_t part = size_of(real_type(dtype));
  for (std::int64_t i = 0; i < size_of(dtype); i += part) {
    std::reverse(element + i, element + i + part);
  }
}

}  // namespace

Tensor::Tensor(const Layout& layout, Guard guard, std::size_t shift)
    : buffer_(footprint(layout), guard, shift),
      view_{buffer_.bytes().data() + reach(layout, -1), layout} {}

Tensor::Tensor(const Layout& layout, const Numbers& values) : Tensor(layout) {
  std::size_t next = 0;
  for (const std::int64_t offset : offsets()) {
    set(offset, values.at(next));
    if (++next == values.size()) next = 0;
  }
}

Number Tensor::get(std::int64_t offset) const {
  if (layout().byte_order() == ByteOrder::kNative) return load(dtype(), at(offset));
  Bytes element(at(offset), at(offset) + width());
  swap_bytes(dtype(), element.data());
  return load(dtype(), element.data());
}

void Tensor::set(std::int64_t offset, const Number& number) {
  store(dtype(), number, at(offset));
  if (layout().byte_order() == ByteOrder::kSwapped) swap_bytes(dtype(), at(offset));
}

Numbers Tensor::values() const { return values_broadcast_to(layout().shape()); }

Numbers Tensor::values_broadcast_to(Dims shape) const {
  const Shape places = offsets_of(shape, broadcast(layout(), shape).strides());
  Numbers values;
  values.reserve(places.size());
  for (const std::int64_t offset : places) values.push_back(get(offset));
  return values;
}

Bytes Tensor::element_bytes() const {
  Bytes bytes(static_cast<std::size_t>(layout().size()) * width());
  std::byte* next = bytes.data();
  for (const std::int64_t offset : offsets()) {
    std::memcpy(next, at(offset), width());
    next += width();
  }
  return bytes;
}

Numbers Tensor::slices(const Slicing& slicing) const {
  Numbers values;
  values.reserve(slicing.starts.size() * slicing.steps.size());
  for (const std::int64_t start : slicing.starts) {
    for (const std::int64_t step : slicing.steps) values.push_back(get(start + step));
  }
  return values;
}

Tensor Tensor::copy(Guard guard, std::size_t shift) const {
  Tensor twin(layout(), guard, shift);
  std::memcpy(twin.memory().data(), memory().data(), memory().size());
  return twin;
}

bool Tensor::gaps_untouched() const {
  if (!buffer_.margins_untouched()) return false;
  if (memory().size() == static_cast<std::size_t>(layout().size()) * width()) return true;
  const Tensor blanked = copy();
  for (const std::int64_t offset : offsets()) std::fill_n(blanked.at(offset), width(), kPoison);
  return std::ranges::all_of(blanked.memory(), [](std::byte b) { return b == kPoison; });
}

Tensor vector_of(DType dtype, const Numbers& values) {
  return {Layout(dtype, {std::ssize(values)}), values};
}

bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || shape_of(a.layout()) != shape_of(b.layout())) return false;
  if (a.element_bytes() == b.element_bytes()) return true;
  if (a.dtype() == kOpaque || is_integer(a.dtype())) return false;
  return std::ranges::equal(a.values(), b.values(),
                            [](const Number& x, const Number& y) { return identical(x, y); });
}

}  // namespace tenfold::test
