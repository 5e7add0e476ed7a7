// Brings in Highway for the one instruction set that this translation unit is compiled for.
//
// The build compiles every kernel source once per instruction set and sets TENFOLD_ISA to its name.
// Instructions are enabled per function, between HWY_BEFORE_NAMESPACE and HWY_AFTER_NAMESPACE, and
// never by compiler flags: the linker could then pick an AVX-512 copy of some shared inline
// function. So include all headers before that point, and mark lambdas HWY_ATTR.
//
// It has a guard because it is precompiled, perhaps in another copy of the tree that shares ccache.
#ifndef TENFOLD_SIMD_TARGET_H
#define TENFOLD_SIMD_TARGET_H

#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES  // unused, and some CPUs with SSE4 lack them

#if defined(TENFOLD_ISA_AVX512)
#define HWY_BASELINE_TARGETS HWY_AVX3
#elif defined(TENFOLD_ISA_AVX2)
#define HWY_BASELINE_TARGETS HWY_AVX2
#elif defined(TENFOLD_ISA_SSE4)
#define HWY_BASELINE_TARGETS HWY_SSE4
#else
// NEON is 64-bit Arm's own baseline. SVE has no fixed width, which the kernels rely on.
// Highway 1.0.3 would otherwise ask for the crypto extension, which not every Arm CPU has.
#define TOOLCHAIN_MISS_SYS_AUXV_H
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>

// For short loops of constant length, so that the arrays that they index stay in registers.
#define TENFOLD_UNROLL _Pragma("GCC unroll 16")

// For lambdas in inner loops, which GCC stops inlining once a kernel has grown.
#define TENFOLD_INLINED HWY_ATTR __attribute__((always_inline))

namespace tenfold::cpu::TENFOLD_ISA {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(HWY_MAX_BYTES >= 16 && HWY_MAX_BYTES <= 64 && !HWY_HAVE_SCALABLE);

template <class T>
using Full = hn::ScalableTag<T>;
template <class T>
using Single = hn::CappedTag<T, 1>;

template <class D, std::size_t kCount>
using Vectors = std::array<hn::Vec<D>, kCount>;

template <class D>
inline constexpr std::int64_t kLanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
template <class T>
inline constexpr std::int64_t kBytes = static_cast<std::int64_t>(sizeof(T));

}  // namespace tenfold::cpu::TENFOLD_ISA

#endif
