// The CPU's sticky flags, which tell for nearly nothing what some floating-point work has lost.
#pragma once

#include <cstdint>

#include "simd/target.h"

namespace tenfold::cpu::TENFOLD_ISA {

#ifdef __x86_64__
using StatusWord = std::uint32_t;
inline constexpr StatusWord kRounded = 0x20;
inline constexpr StatusWord kLeftRange = 0x18;

inline StatusWord read_status() {
  StatusWord word = 0;
  asm volatile("stmxcsr %0" : "=m"(word) : : "memory");
  return word;
}
inline void write_status(StatusWord word) { asm volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
#else
using StatusWord = std::uint64_t;
inline constexpr StatusWord kRounded = 0x10;
inline constexpr StatusWord kLeftRange = 0x0C;

inline StatusWord read_status() {
  StatusWord word = 0;
  asm volatile("mrs %0, fpsr" : "=r"(word) : : "memory");
  return word;
}
inline void write_status(StatusWord word) { asm volatile("msr fpsr, %0" : : "r"(word) : "memory"); }
#endif

// Runs `work`, and says whether it raised any of these flags. The work must take its operands from
// memory and leave its results there, or the compiler could move it past the questions.
template <class Work>
[[gnu::always_inline]] inline bool raises(StatusWord flags, const Work& work) {
  if (const StatusWord before = read_status(); (before & flags) != 0) write_status(before & ~flags);
  work();
  return (read_status() & flags) != 0;
}

}  // namespace tenfold::cpu::TENFOLD_ISA
