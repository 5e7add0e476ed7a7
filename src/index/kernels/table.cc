// Joins what the other sources of indexing kernels define for one instruction set.
#include "index/kernels/kernels.h"

namespace tenfold::cpu::TENFOLD_ISA {

bool truncate_indices(const std::byte* floats, std::int64_t count, std::byte* indices);
bool resolve_indices(const std::byte* indices, std::int64_t count, const IndexRule& rule,
                     std::int64_t* offsets);
void gather_chunks(const GatherTile& tile);
std::int64_t copy_along(const AlongTile& tile);
CombineKernel find_combine(Combine op, DType from, DType into);
BagKernel find_bag(DType dtype, bool weighted);
const ScatterSumKernels* find_scatter_sum(DType dtype);

extern constinit const IndexKernels kIndexKernels = {
    truncate_indices, resolve_indices, gather_chunks,   copy_along,
    find_combine,     find_bag,        find_scatter_sum};

}  // namespace tenfold::cpu::TENFOLD_ISA
