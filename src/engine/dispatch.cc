#include "engine/dispatch.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "build_config.h"
#include "core/errors.h"
#include "core/fetch_distance.h"

namespace tenfold::cpu {

// The build defines TENFOLD_FOR_EACH_ISA(X) as X(name) for each compiled instruction set, best
// first.
#define TENFOLD_DECLARE_ISA(name) \
  namespace name {                \
  extern const Kernels kKernels;  \
  }
TENFOLD_FOR_EACH_ISA(TENFOLD_DECLARE_ISA)

constinit bool prefers_near_fetches = false;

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

class Dispatcher {
 public:
  Dispatcher() {
#ifdef __x86_64__
    __builtin_cpu_init();
    prefers_near_fetches = __builtin_cpu_is("amdfam19h");
#endif
    for (const Kernels* kernels : kCompiled) {
      if (cpu_runs(kernels->isa)) names_[count_++] = kernels->isa;
    }
    const char* forced = std::getenv("TENFOLD_ISA");
    if (count_ == 0) {
      error_ = fail(StatusCode::kUnsupported, "tenfold", "this build needs a CPU with %s",
                    kCompiled.back()->isa);
    } else if (!use(forced != nullptr && *forced != '\0' ? forced : names_[0])) {
      std::array<char, 64> choices = {};
      for (const char* name : names()) {
        const std::size_t used = std::strlen(choices.data());
        std::snprintf(&choices[used], choices.size() - used, "%s%s", used == 0 ? "" : ", ", name);
      }
      error_ = fail(StatusCode::kUnsupported, "tenfold",
                    "TENFOLD_ISA is '%.64s', but the instruction sets available here are: %s",
                    forced, choices.data());
    }
  }

  bool use(std::string_view name) {
    for (const Kernels* kernels : kCompiled) {
      if (kernels->isa != name || !cpu_runs(name)) continue;
      active_ = kernels;
      return true;
    }
    return false;
  }

  [[nodiscard]] std::span<const char* const> names() const { return {names_.data(), count_}; }
  [[nodiscard]] const Kernels* active() const { return active_; }
  const Status& error() const { return error_; }

 private:
  std::array<const char*, kCompiled.size()> names_ = {};
  std::size_t count_ = 0;
  std::atomic<const Kernels*> active_ = nullptr;
  Status error_;
};

Dispatcher& dispatcher() {
  static Dispatcher instance;
  return instance;
}

}  // namespace

std::span<const char* const> available_isas() { return dispatcher().names(); }
const Kernels* active_kernels() { return dispatcher().active(); }
Status dispatch_error() { return dispatcher().error(); }
bool use_isa(std::string_view name) { return dispatcher().use(name); }

}  // namespace tenfold::cpu
