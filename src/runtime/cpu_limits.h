// How many threads this process should use by default.
#pragma once

#include <optional>

namespace tenfold::runtime {

inline constexpr int kMaxThreads = 1024;

// The tightest CPU quota on this process's cgroup and its ancestors (v1 or v2), rounded up.
// It reads `root`/proc/self/cgroup and `root`/sys/fs/cgroup, so that tests can supply both.
std::optional<int> cgroup_cpu_quota(const char* root);

// TENFOLD_NUM_THREADS if it is a positive integer; else the smallest of OMP_NUM_THREADS,
// `visible_cpus` and the cgroup quota under `root`.
int default_thread_count(int visible_cpus, const char* root);

}  // namespace tenfold::runtime
