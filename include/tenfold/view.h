// Borrowed arrays: a pointer to the element at index (0, 0, ...), a layout and a device.
#pragma once

#include <cstdint>
#include <type_traits>

#include "tenfold/layout.h"

namespace tenfold {

// Values of `type` follow DLPack. kCuda is for tenfold/experimental/cuda.h alone.
struct Device {
  enum class Type : std::int32_t { kCpu = 1, kCuda = 2 };
  Type type = Type::kCpu;
  std::int32_t index = 0;
};

struct View {
  const void* data = nullptr;
  Layout layout = {};
  Device device = {};
};

struct MutableView {
  void* data = nullptr;
  Layout layout = {};
  Device device = {};

  operator View() const noexcept { return {data, layout, device}; }
};

namespace detail {
template <class T>
using ViewOf = std::conditional_t<std::is_const_v<T>, View, MutableView>;
}  // namespace detail

template <class T>
[[nodiscard]] detail::ViewOf<T> view(T* data, Dims shape) noexcept {
  return {data, Layout(dtype_of<T>(), shape)};
}

template <class T>
[[nodiscard]] detail::ViewOf<T> view(T* data, Dims shape, Dims byte_strides) noexcept {
  return {data, Layout(dtype_of<T>(), shape, byte_strides)};
}

// What a plan runs on: a bare pointer to CPU memory, or a view, whose layout is then checked
// against the plan's. It borrows the view, so use it as an argument only.
struct Input {
  Input() noexcept = default;
  Input(const void* pointer) noexcept : data(pointer) {}
  Input(const View& v) noexcept : data(v.data), layout(&v.layout), device(v.device) {}
  Input(const MutableView& v) noexcept : data(v.data), layout(&v.layout), device(v.device) {}

  const void* data = nullptr;
  const Layout* layout = nullptr;
  Device device = {};
};

struct Output {
  Output() noexcept = default;
  Output(void* pointer) noexcept : data(pointer) {}
  Output(const MutableView& v) noexcept : data(v.data), layout(&v.layout), device(v.device) {}

  void* data = nullptr;
  const Layout* layout = nullptr;
  Device device = {};
};

}  // namespace tenfold
