// The CPUs that this process's work may use, which an OpenMP runtime can hide from its own threads.
#pragma once

#include <pthread.h>

namespace tenfold::runtime {

// Those in the caller's affinity mask. If an OpenMP runtime has bound the caller to one of its
// places, then those in all its places.
int visible_cpu_count();

// Gives a thread that is about to start those same CPUs, where it would else inherit the binding.
void free_from_binding(pthread_attr_t& attributes);

}  // namespace tenfold::runtime
