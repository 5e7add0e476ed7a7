// The version, and the process-wide settings. The strings last as long as the library.
#pragma once

#include <stdint.h>

#include "tenfold/c/status.h"
#include "tenfold/version.h"

// The library's, such as "1.2.3".
TENFOLD_C_API const char* tenfold_version(void);

// The default thread count. Until it is set: TENFOLD_NUM_THREADS, else the smallest of
// OMP_NUM_THREADS, the CPUs in the affinity mask and the cgroup CPU quota. If an OpenMP runtime has
// bound the caller, all of its places count as the mask.
TENFOLD_C_API int32_t tenfold_get_num_threads(void);
TENFOLD_C_API tenfold_status tenfold_set_num_threads(int32_t threads);

// The instruction sets that this build has and this CPU runs, from the best at 0. Null for an index
// out of range.
TENFOLD_C_API const char* tenfold_available_isa(int32_t index);

// The best of them, or the one that TENFOLD_ISA names. If this fails, so does every plan.
TENFOLD_C_API tenfold_status tenfold_active_isa(const char** name);
