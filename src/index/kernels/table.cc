#include "index/kernels/entry_points.h"

namespace tenfold::cpu::TENFOLD_ISA {

extern constinit const IndexKernels kIndexKernels = {
    truncate_indices, resolve_indices, gather_chunks, find_combine, find_bag, find_scatter_sum};

}  // namespace tenfold::cpu::TENFOLD_ISA
