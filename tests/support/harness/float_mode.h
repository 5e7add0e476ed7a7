// Gives the calling thread an unusual floating-point mode for a while.
#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tenfold::test {

class ScopedFloatMode {
 public:
  // `rounding` is FE_UPWARD or the like. Flushing applies to operands and to results.
  ScopedFloatMode(int rounding, bool flush_to_zero) {
    std::fegetenv(&saved_);
    std::fesetround(rounding);
    if (flush_to_zero) set_control(control() | kFlushBits);
    chosen_ = control();
  }
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode() { std::fesetenv(&saved_); }

  [[nodiscard]] bool still_set() const { return control() == chosen_; }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kFlushBits = 0x8040;
  static std::uint64_t control() { return _mm_getcsr() & ~0x3FU; }  // less the exception flags
  static void set_control(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlushBits = (1 << 24) | (1 << 19);
  static std::uint64_t control() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  static constexpr std::uint64_t kFlushBits = 0;
  static std::uint64_t control() { return static_cast<std::uint64_t>(std::fegetround()); }
  static void set_control(std::uint64_t /*bits*/) {}
#endif

  std::fenv_t saved_ = {};
  std::uint64_t chosen_ = 0;
};

}  // namespace tenfold::test
