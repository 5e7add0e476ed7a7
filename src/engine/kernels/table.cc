// Joins the families' kernels for one instruction set. Each family defines its own part.
#include "core/lending_isa.h"
#include "engine/kernels.h"
#include "pack/entry_points.h"

#define TENFOLD_QUOTE_EXPANDED(name) #name
#define TENFOLD_QUOTE(name) TENFOLD_QUOTE_EXPANDED(name)

namespace tenfold::cpu::TENFOLD_LENDING_ISA {
extern const SelectKernels kSelectKernels;
}  // namespace tenfold::cpu::TENFOLD_LENDING_ISA

namespace tenfold::cpu::TENFOLD_ISA {

extern const ReduceCatalogue kReduceCatalogue;
extern const IndexKernels kIndexKernels;
extern const PointwiseKernels kPointwiseKernels;
extern const WindowCatalogue kWindowCatalogue;
extern const ScanCatalogue kScanCatalogue;
extern const PairCatalogue kPairCatalogue;
extern const BinKernels kBinKernels;
extern const NormalKernels kNormalKernels;

extern constinit const Kernels kKernels = {
    .isa = TENFOLD_QUOTE(TENFOLD_ISA),
    .pack = {gather_grid, scatter_grid, swap_bytes, convert, select, mark_numbers, invert, lay,
             unlay, split_integers},
    .reduce = kReduceCatalogue,
    .index = kIndexKernels,
    .pointwise = kPointwiseKernels,
    .select = TENFOLD_LENDING_ISA::kSelectKernels,
    .window = kWindowCatalogue,
    .scan = kScanCatalogue,
    .pairs = kPairCatalogue,
    .bins = kBinKernels,
    .normal = kNormalKernels,
};

}  // namespace tenfold::cpu::TENFOLD_ISA
