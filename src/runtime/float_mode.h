// Shields arithmetic from the caller's rounding mode, flush-to-zero and unmasked exceptions.
#pragma once

#include <cstdint>

namespace tenfold::runtime {

// The mode is per thread, so each task sets it. Writing it is slow, so that is done only if needed.
class DefaultFloatMode {
 public:
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

  DefaultFloatMode() : saved_(read()) {
    if (differs()) write(kDefault);
  }
  ~DefaultFloatMode() {
    if (differs()) write(saved_);
  }

 private:
#ifdef __x86_64__
  using Word = std::uint32_t;
  static constexpr Word kDefault = 0x1F80;
  static constexpr Word kStickyFlags = 0x3F;
  static Word read() {
    Word word = 0;
    asm volatile("stmxcsr %0" : "=m"(word));
    return word;
  }
  static void write(Word word) { asm volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
#else
  using Word = std::uint64_t;
  static constexpr Word kDefault = 0;
  static constexpr Word kStickyFlags = 0;
  static Word read() {
    Word word = 0;
    asm volatile("mrs %0, fpcr" : "=r"(word));
    return word;
  }
  static void write(Word word) { asm volatile("msr fpcr, %0" : : "r"(word) : "memory"); }
#endif
  [[nodiscard]] bool differs() const { return (saved_ & ~kStickyFlags) != kDefault; }

  Word saved_;
};

}  // namespace tenfold::runtime
