// What this build is and which of its instruction sets it uses.
#include "build_config.h"
#include "engine/dispatch.h"
#include "tenfold/runtime.h"

namespace tenfold {

std::span<const char* const> available_isas() noexcept { return cpu::available_isas(); }

Result<const char*> active_isa() noexcept {
  const cpu::Kernels* kernels = cpu::active_kernels();
  if (kernels == nullptr) return cpu::dispatch_error();
  return kernels->isa;
}

const char* version() noexcept { return TENFOLD_VERSION; }

}  // namespace tenfold
