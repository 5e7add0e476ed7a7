// Memory with an unmapped page right beside it, so that one stray byte is a crash.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace tenfold::test {

// Which edge of a buffer touches the unmapped page.
enum class Guard { kEnd, kStart };

// What fresh buffers hold. As any number it is huge or NaN, so a result that read it is wrong.
inline constexpr std::byte kPoison{0x7F};

class GuardedBuffer {
 public:
  // `shift` bytes lie between the buffer and the unmapped page, to vary the alignment.
  explicit GuardedBuffer(std::size_t size, Guard guard = Guard::kEnd, std::size_t shift = 0);

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  // Whether the mapped bytes next to the buffer are still poison.
  [[nodiscard]] bool margins_untouched() const;
  void make_read_only();

 private:
  struct Mapping;
  struct Recycle {
    void operator()(Mapping* mapping) const;
  };

  std::unique_ptr<Mapping, Recycle> mapping_;
  std::span<std::byte> bytes_;
  std::span<std::byte> with_margins_;
};

}  // namespace tenfold::test
