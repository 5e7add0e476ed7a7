// Process-wide settings: the default thread count and the instruction set in use.
#pragma once

#include <span>

#include "tenfold/export.h"
#include "tenfold/status.h"
#include "tenfold/version.h"

namespace tenfold {

// Until it is set: TENFOLD_NUM_THREADS, else the smallest of OMP_NUM_THREADS, the CPUs in the
// affinity mask and the cgroup CPU quota. If an OpenMP runtime has bound the caller, all of its
// places count as the mask.
[[nodiscard]] TENFOLD_API int get_num_threads() noexcept;
TENFOLD_API Status set_num_threads(int threads) noexcept;

// The instruction sets that this build has and this CPU runs, best first.
[[nodiscard]] TENFOLD_API std::span<const char* const> available_isas() noexcept;

// The best of them, or the one that TENFOLD_ISA names. If this fails, so does every plan.
TENFOLD_API Result<const char*> active_isa() noexcept;

// Such as "1.2.3".
[[nodiscard]] TENFOLD_API const char* version() noexcept;

}  // namespace tenfold
