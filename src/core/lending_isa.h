// The instruction set from which this one borrows the kernels that it does not compile.
#pragma once

#ifdef TENFOLD_ISA_AVX512
#define TENFOLD_LENDING_ISA avx2
#else
#define TENFOLD_LENDING_ISA TENFOLD_ISA
#endif
