#include "engine/dispatch.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "build_config.h"
#include "core/cpu_family.h"
#include "core/errors.h"

namespace tenfold::cpu {

// The build defines TENFOLD_FOR_EACH_ISA(X) as X(name) for each compiled instruction set, best
// first.
#define TENFOLD_DECLARE_ISA(name) \
  namespace name {                \
  extern const Kernels kKernels;  \
  }
TENFOLD_FOR_EACH_ISA(TENFOLD_DECLARE_ISA)

constinit bool prefers_near_fetches = false;
constinit bool halves_bypass = false;

namespace {

#define TENFOLD_LIST_ISA(name) &name::kKernels,  // NOLINT(bugprone-macro-parentheses)
constexpr std::array kCompiled = {TENFOLD_FOR_EACH_ISA(TENFOLD_LIST_ISA)};

bool cpu_runs([[maybe_unused]] std::string_view isa) {
#ifdef __x86_64__
  // These also check that the operating system saves the registers. Every CPU with AVX2 has F16C.
  if (isa == "sse4") return __builtin_cpu_supports("sse4.2");
  if (isa == "avx2") {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma");
  }
  if (isa == "avx512") {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  }
#endif
  return true;
}

struct Dispatcher {
  Dispatcher() {
#ifdef __x86_64__
    __builtin_cpu_init();
    prefers_near_fetches = __builtin_cpu_is("amdfam19h");
    halves_bypass = __builtin_cpu_is("amd");
#endif
    std::array<char, 64> choices = {};
    for (const Kernels* kernels : kCompiled) {
      if (!cpu_runs(kernels->isa)) continue;
      const std::size_t used = std::strlen(choices.data());
      std::snprintf(&choices[used], choices.size() - used, used > 0 ? ", %s" : "%s", kernels->isa);
      names[count++] = kernels->isa;
    }
    const char* forced = std::getenv("TENFOLD_ISA");
    if (count == 0) {
      error = fail(StatusCode::kUnsupported, "tenfold", "this build needs a CPU with %s",
                   kCompiled.back()->isa);
    } else if (!use(forced != nullptr && *forced != '\0' ? forced : names[0])) {
      error = fail(StatusCode::kUnsupported, "tenfold",
                   "TENFOLD_ISA is '%.64s', but the instruction sets available here are: %s",
                   forced, choices.data());
    }
  }

  bool use(std::string_view name) {
    const auto* const found = std::find_if(kCompiled.begin(), kCompiled.end(),
                                           [&](const Kernels* each) { return each->isa == name; });
    if (found == kCompiled.end() || !cpu_runs(name)) return false;
    active = *found;
    return true;
  }

  // Those that were compiled and that this CPU runs, best first.
  std::array<const char*, kCompiled.size()> names = {};
  std::size_t count = 0;
  std::atomic<const Kernels*> active = nullptr;
  Status error;
};

Dispatcher& dispatcher() {
  static Dispatcher instance;
  return instance;
}

}  // namespace

const Kernels* active_kernels() { return dispatcher().active; }
Status dispatch_error() { return dispatcher().error; }
bool use_isa(std::string_view name) { return dispatcher().use(name); }

}  // namespace tenfold::cpu

namespace tenfold {

std::span<const char* const> available_isas() noexcept {
  return {cpu::dispatcher().names.data(), cpu::dispatcher().count};
}

Result<const char*> active_isa() noexcept {
  const cpu::Kernels* kernels = cpu::active_kernels();
  if (kernels == nullptr) return cpu::dispatch_error();
  return kernels->isa;
}

const char* version() noexcept { return TENFOLD_VERSION; }

}  // namespace tenfold
