// With OMP_PROC_BIND, a runtime binds the thread that loads or first uses it to a single place, and
// new threads inherit that. It made its places from the mask that the process had before, so they
// still honour taskset. Only runtimes that are already loaded are asked.
#include "runtime/affinity.h"

#include <unistd.h>

#ifdef __linux__

#include <dlfcn.h>
#include <link.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>

namespace tenfold::runtime {
namespace {

// Asking starts a runtime that was idle, and starting a second one can abort a process. So none is
// asked without cause.
bool binding_was_requested() {
  constexpr std::array kVariables = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                     "KMP_AFFINITY"};
  return std::ranges::any_of(kVariables, [](auto* name) { return std::getenv(name) != nullptr; });
}

// Wheels rename their copies, as in libgomp-a34b3233.so.1.
bool names_a_runtime(std::string_view path) {
  constexpr std::array kPrefixes = {"libgomp", "libomp", "libiomp"};
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(kPrefixes, [&](auto* prefix) { return file.starts_with(prefix); });
}

// Null if fewer are loaded. Python loads libraries privately, so they must be found by name.
void* open_loaded_runtime(int number) {
  struct Search {
    int to_skip;
    std::array<char, PATH_MAX> path;
  } search = {number, {}};
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* context) {
    auto& [to_skip, path] = *static_cast<Search*>(context);
    if (!names_a_runtime(library->dlpi_name) || to_skip-- > 0) return 0;
    std::snprintf(path.data(), path.size(), "%s", library->dlpi_name);
    return 1;
  };
  // The loader holds a lock during the visits, under which dlopen could deadlock.
  if (::dl_iterate_phdr(visit, &search) == 0) return nullptr;
  return ::dlopen(search.path.data(), RTLD_LAZY | RTLD_NOLOAD);
}

template <class Signature>
Signature* function_of(void* runtime, const char* name) {
  return reinterpret_cast<Signature*>(::dlsym(runtime, name));
}

// The union of the runtime's places, if it binds threads and `own` is one of them.
std::optional<cpu_set_t> places_around(const cpu_set_t& own, void* runtime) {
  auto* const binding = function_of<int()>(runtime, "omp_get_proc_bind");
  auto* const places = function_of<int()>(runtime, "omp_get_num_places");
  auto* const size_of = function_of<int(int)>(runtime, "omp_get_place_num_procs");
  auto* const list = function_of<void(int, int*)>(runtime, "omp_get_place_proc_ids");
  if (binding == nullptr || places == nullptr || size_of == nullptr || list == nullptr) return {};
  if (binding() == 0) return {};

  cpu_set_t all = {};
  bool bound = false;
  for (int place = 0, count = places(); place < count; ++place) {
    std::array<int, CPU_SETSIZE> cpus;
    const auto size = static_cast<std::size_t>(size_of(place));
    if (size > cpus.size()) return {};
    list(place, cpus.data());
    cpu_set_t one = {};
    for (const int cpu : std::span(cpus).first(size)) CPU_SET(static_cast<std::size_t>(cpu), &one);
    bound = bound || CPU_EQUAL(&one, &own);
    CPU_OR(&all, &all, &one);
  }
  return bound ? std::optional(all) : std::nullopt;
}

// Empty unless the mask is known. A runtime that came after another had bound the caller knows only
// that one place, so all have their say.
std::optional<cpu_set_t> visible_cpus() {
  cpu_set_t own;
  if (::sched_getaffinity(0, sizeof own, &own) != 0) return {};
  if (!binding_was_requested() || CPU_COUNT(&own) >= ::sysconf(_SC_NPROCESSORS_ONLN)) return own;
  cpu_set_t all = own;
  for (int number = 0; void* const runtime = open_loaded_runtime(number); ++number) {
    if (const auto places = places_around(own, runtime)) CPU_OR(&all, &all, &*places);
    ::dlclose(runtime);
    // LLVM's runtime binds whoever asks it.
    ::sched_setaffinity(0, sizeof own, &own);
  }
  return all;
}

}  // namespace

int visible_cpu_count() {
  const std::optional<cpu_set_t> cpus = visible_cpus();
  return cpus ? CPU_COUNT(&*cpus) : static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
}

void free_from_binding(pthread_attr_t& attributes) {
  if (!binding_was_requested()) return;
  if (const auto cpus = visible_cpus())
    ::pthread_attr_setaffinity_np(&attributes, sizeof *cpus, &*cpus);
}

}  // namespace tenfold::runtime

#else

namespace tenfold::runtime {

int visible_cpu_count() { return static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)); }

void free_from_binding(pthread_attr_t& /*attributes*/) {}

}  // namespace tenfold::runtime

#endif
