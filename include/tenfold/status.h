// How the plan interface reports errors: by value, with no exception and no allocation.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "tenfold/export.h"

namespace tenfold {

enum class StatusCode : int {
  kOk = 0,
  kInvalidArgument = 1,  // a shape, stride, pointer or option
  kInvalidAxis = 2,      // an axis out of range
  kInvalidType = 3,
  kIndexOutOfRange = 4,
  kOverflow = 5,  // a scalar or an arg result that its type cannot hold
  kShortWorkspace = 6,
  kOverlap = 7,       // the output shares memory with an input; nothing was written
  kUnsupported = 8,   // this device or CPU
  kEmptySlice = 9,    // NaN or a mask left nothing to choose from; the outputs are unspecified
  kCancelled = 10,    // by the executor
  kDeviceError = 11,  // the GPU or its driver failed
};

class [[nodiscard]] TENFOLD_API Status {
 public:
  Status() noexcept { message_[0] = '\0'; }
  // Messages longer than the internal buffer are cut.
  Status(StatusCode code, std::string_view message) noexcept;

  [[nodiscard]] bool ok() const noexcept { return code_ == StatusCode::kOk; }
  [[nodiscard]] StatusCode code() const noexcept { return code_; }
  // Names the operation and the bad value. Empty on success.
  [[nodiscard]] const char* message() const noexcept { return message_.data(); }

 private:
  StatusCode code_ = StatusCode::kOk;
  std::array<char, 252> message_;
};

// A value, or the reason why there is none. After an error the value is default-constructed.
template <class T>
class [[nodiscard]] Result {
 public:
  Result() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the whole value
  Result(const T& value) noexcept : value_(value) {}
  Result(const Status& error) noexcept : status_(error) {}

  explicit operator bool() const noexcept { return status_.ok(); }
  const Status& error() const noexcept { return status_; }

  T& operator*() noexcept { return value_; }
  const T& operator*() const noexcept { return value_; }
  T* operator->() noexcept { return &value_; }
  const T* operator->() const noexcept { return &value_; }

 private:
  Status status_;
  T value_;
};

}  // namespace tenfold
