// The owning result of the one-line helpers, and the exceptions that they throw.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

class TENFOLD_API Error : public std::runtime_error {
 public:
  explicit Error(const Status& status)
      : std::runtime_error(status.message()), code_(status.code()) {}

  [[nodiscard]] StatusCode code() const noexcept { return code_; }

 private:
  StatusCode code_;
};

// Its message names the operation, the size and what the memory was for.
class TENFOLD_API OutOfMemory : public std::bad_alloc {
 public:
  OutOfMemory(const char* operation, const char* purpose, std::size_t bytes) noexcept;

  [[nodiscard]] const char* what() const noexcept override { return message_.data(); }
  // The largest std::size_t stands for anything beyond it too.
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  std::size_t bytes_;
  std::array<char, 160> message_;
};

// A dense row-major array in CPU memory. It moves and does not copy.
class TENFOLD_API Array {
 public:
  // Uninitialised elements, with the shape, type and byte order of `like`.
  explicit Array(const Layout& like);

  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] DType dtype() const noexcept { return layout_.dtype(); }
  [[nodiscard]] std::span<const std::int64_t> shape() const noexcept { return layout_.shape(); }

  [[nodiscard]] MutableView view() noexcept { return {data_.get(), layout_}; }
  [[nodiscard]] View view() const noexcept { return {data_.get(), layout_}; }
  operator View() const noexcept { return view(); }

  // The elements in row-major order. Throws unless T is their type.
  template <class T>
  [[nodiscard]] std::span<T> values() & {
    return {static_cast<T*>(checked_data(dtype_of<T>())), element_count()};
  }
  template <class T>
  [[nodiscard]] std::span<const T> values() const& {
    return {static_cast<const T*>(checked_data(dtype_of<T>())), element_count()};
  }
  template <class T>
  void values() const&& = delete;  // the span would outlive the array

  // The only element. Throws unless there is exactly one and T is its type.
  template <class T>
  [[nodiscard]] T item() const {
    require_one_element();
    return values<T>()[0];
  }

 private:
  struct TENFOLD_API Free {
    void operator()(void* data) const noexcept;
  };

  [[nodiscard]] void* checked_data(DType expected) const;
  [[nodiscard]] std::size_t element_count() const noexcept {
    return data_ ? static_cast<std::size_t>(layout_.size()) : 0;
  }
  void require_one_element() const;

  Layout layout_;
  std::unique_ptr<void, Free> data_;
};

}  // namespace tenfold
