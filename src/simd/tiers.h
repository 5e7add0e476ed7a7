// How much each instruction set spends on the rare kernels, which are about two fifths of the code.
//
// Every set gives the same bits from the same states, so one may run another's kernels. AVX-512
// compiles only the common ones, and borrows the rest from AVX2. SSE4 is only there for old CPUs,
// and so compiles the rare ones without the loops that work on several rows or vectors at once.
#pragma once

#include "core/lending_isa.h"

namespace tenfold::cpu::TENFOLD_ISA {

enum class RareKernels { kBorrowed, kFull, kCompact };

#if defined(TENFOLD_ISA_AVX512)
inline constexpr RareKernels kRareKernels = RareKernels::kBorrowed;
#elif defined(TENFOLD_ISA_SSE4)
inline constexpr RareKernels kRareKernels = RareKernels::kCompact;
#else
inline constexpr RareKernels kRareKernels = RareKernels::kFull;
#endif

// The policy or rule from which a kernel is made says whether it is rare.
template <class P>
concept Borrowed = (P::kIsRare && kRareKernels == RareKernels::kBorrowed);
template <class P>
concept Compact = (P::kIsRare && kRareKernels == RareKernels::kCompact);

}  // namespace tenfold::cpu::TENFOLD_ISA
