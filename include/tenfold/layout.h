// Where an array's elements lie, with no data attached: all that planning needs.
//
// Building a layout never fails. A bad one (too many axes, a negative extent, a size beyond 64
// bits) is reported by the function that receives it.
#pragma once

#if __cplusplus < 202002L
#error "tenfold needs C++20; older code can use tenfold/c_api.h"
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "tenfold/dtype.h"
#include "tenfold/export.h"

namespace tenfold {

inline constexpr int kMaxRank = 32;

// A borrowed list of extents or strides, for use as an argument: `{2, 3}`, a vector, a span.
class Dims : public std::span<const std::int64_t> {
 public:
  using span::span;  // NOLINT(modernize-use-equals-default): a false report
  constexpr Dims(std::span<const std::int64_t> values) noexcept : span(values) {}
  constexpr Dims(std::initializer_list<std::int64_t> values) noexcept
      : span(values.begin(), values.size()) {}
};

enum class ByteOrder : std::uint8_t { kNative = 0, kSwapped = 1 };

class TENFOLD_API Layout {
 public:
  // One float32.
  Layout() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero every axis
  // Dense and row-major.
  Layout(DType dtype, Dims shape) noexcept;
  // Strides are in bytes, and may be negative, zero, overlapping or unaligned.
  Layout(DType dtype, Dims shape, Dims byte_strides, ByteOrder order = ByteOrder::kNative) noexcept;

  // Copies touch only the axes in use, which small calls notice.
  Layout(const Layout& other) noexcept { *this = other; }
  Layout& operator=(const Layout& other) noexcept;
  ~Layout() = default;

  // Elements of any size, such as records or strings, which only gathers accept.
  [[nodiscard]] static Layout opaque(std::int64_t element_bytes, Dims shape) noexcept;
  [[nodiscard]] static Layout opaque(std::int64_t element_bytes, Dims shape,
                                     Dims byte_strides) noexcept;

  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  [[nodiscard]] ByteOrder byte_order() const noexcept { return byte_order_; }
  [[nodiscard]] std::int64_t element_bytes() const noexcept { return element_bytes_; }
  [[nodiscard]] int rank() const noexcept { return static_cast<int>(rank_); }
  [[nodiscard]] std::span<const std::int64_t> shape() const noexcept {
    return {shape_.data(), rank_};
  }
  [[nodiscard]] std::span<const std::int64_t> strides() const noexcept {
    return {strides_.data(), rank_};
  }
  // The number of elements.
  [[nodiscard]] std::int64_t size() const noexcept { return size_; }
  // Null, or what is wrong with the arguments that this layout was built from.
  [[nodiscard]] const char* defect() const noexcept { return defect_; }

 private:
  void set_shape(Dims shape) noexcept;
  void set_strides(Dims byte_strides) noexcept;

  DType dtype_ = DType::kFloat32;
  ByteOrder byte_order_ = ByteOrder::kNative;
  std::size_t rank_ = 0;
  std::int64_t element_bytes_ = 4;
  std::int64_t size_ = 1;
  const char* defect_ = nullptr;
  std::array<std::int64_t, kMaxRank> shape_;
  std::array<std::int64_t, kMaxRank> strides_;
};

}  // namespace tenfold
