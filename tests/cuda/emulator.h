// The controls of a CUDA runtime and driver that run kernels on the host, and have two GPUs.
//
// It is as strict as a GPU where tests can tell. Work waits until its stream is synchronised.
// Device memory lies between unmapped pages, and only its own GPU's work may touch it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

extern "C" {

// Runs later launches from their last block and thread to their first.
void emulator_run_backwards(bool backwards);
// After so many more calls, one fails with `error`. Returns whether the last such order was used.
bool emulator_fail_after(int calls, cudaError_t error);
// Launches, copies and fills that wait on the stream.
int emulator_pending(cudaStream_t stream);
// Counts host memory as a GPU's, until the next call with a `size` of 0 ends all of that.
void emulator_adopt(const void* data, std::size_t size, int device);
// As for a new thread, in a process that has used no GPU but this one.
void emulator_keep_only_context(int device);
bool emulator_has_context(int device);
// To that context, which were retained through the driver and not released.
int emulator_references(int device);
// The calls of cudaMalloc so far.
int emulator_allocations();
}
