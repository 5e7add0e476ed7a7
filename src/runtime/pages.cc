#include "runtime/pages.h"

#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace tenfold::runtime {

bool is_fresh_page([[maybe_unused]] const void* address) {
#ifdef __linux__
  const auto size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) / size * size;
  unsigned char resident = 1;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return mincore(reinterpret_cast<void*>(page), 1, &resident) == 0 && (resident & 1) == 0;
#else
  return false;
#endif
}

}  // namespace tenfold::runtime
