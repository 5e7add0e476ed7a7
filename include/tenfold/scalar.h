// One number that remembers its kind, so that a 64-bit integer never passes through a double.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <cstring>

#include "tenfold/dtype.h"

namespace tenfold {

class Scalar {
 public:
  template <std::signed_integral T>
  Scalar(T value) noexcept : Scalar(DType::kInt64, static_cast<std::int64_t>(value)) {}
  template <std::unsigned_integral T>
  Scalar(T value) noexcept : Scalar(DType::kUInt64, static_cast<std::uint64_t>(value)) {}
  Scalar(float value) noexcept : Scalar(DType::kFloat32, value) {}
  Scalar(double value) noexcept : Scalar(DType::kFloat64, value) {}
  Scalar(Float16 value) noexcept : Scalar(DType::kFloat16, value) {}
  Scalar(BFloat16 value) noexcept : Scalar(DType::kBFloat16, value) {}
  Scalar(std::complex<float> value) noexcept : Scalar(DType::kComplex64, value) {}
  Scalar(std::complex<double> value) noexcept : Scalar(DType::kComplex128, value) {}

  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  // The value, as one element of dtype().
  [[nodiscard]] const void* data() const noexcept { return bytes_; }

 private:
  template <class T>
  Scalar(DType dtype, T value) noexcept : dtype_(dtype) {
    std::memcpy(bytes_, &value, sizeof value);
  }

  alignas(8) unsigned char bytes_[16] = {};
  DType dtype_;
};

}  // namespace tenfold
