// Marks a function that both the host and a CUDA device may call.
#pragma once

#ifdef __CUDACC__
#define TENFOLD_PORTABLE __host__ __device__
#else
#define TENFOLD_PORTABLE
#endif
