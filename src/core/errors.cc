#include "core/errors.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdarg>
#include <cstdio>

namespace tenfold {

Status::Status(StatusCode code, std::string_view message) noexcept : code_(code) {
  message_[message.copy(message_.data(), message_.size() - 1)] = '\0';
}

Status fail(StatusCode code, const char* operation, const char* format, ...) {
  std::array<char, sizeof(Status)> text;
  const auto used =
      static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%s: ", operation));
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data() + used, text.size() - used, format, arguments);
  va_end(arguments);
  return {code, text.data()};
}

TupleText::TupleText(std::span<const std::int64_t> values) {
  constexpr std::size_t kRoomForOneMore = 30;
  std::size_t used = 0;
  text_[used++] = '(';
  std::size_t shown = 0;
  for (; shown < values.size() && used + kRoomForOneMore < text_.size(); ++shown) {
    used += static_cast<std::size_t>(std::snprintf(&text_[used], text_.size() - used, "%s%" PRId64,
                                                   shown == 0 ? "" : ", ", values[shown]));
  }
  const char* end = shown < values.size() ? ", ...)" : (shown == 1 ? ",)" : ")");
  std::snprintf(&text_[used], text_.size() - used, "%s", end);
}

NumberText::NumberText(std::int64_t bits, bool is_unsigned) {
  if (is_unsigned) {
    std::snprintf(text_.data(), text_.size(), "%" PRIu64, static_cast<std::uint64_t>(bits));
  } else {
    std::snprintf(text_.data(), text_.size(), "%" PRId64, bits);
  }
}

NumberText::NumberText(double value) {
  std::snprintf(text_.data(), text_.size(), "%.15g", std::isnan(value) ? std::abs(value) : value);
}

}  // namespace tenfold
