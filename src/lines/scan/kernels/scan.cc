#include "lines/kernels/least_key.h"
#include "lines/scan/kernels/kernels.h"
#include "lines/scan/kernels/policies.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class P>
void scan(const FoldOptions& options, const Laid& given, bool is_fresh, TrackStates states,
          TrackStates carried) {
  const P policy(options);
  const Laid tile = given;  // stores to the elements cannot alias a copy
  Fetcher fetcher(tile);
  for (std::int64_t lane = 0; lane < tile.groups * kTrackGroup; lane += Abreast<P>::kTracks) {
    const Abreast<P> before(policy, carried, lane);
    Abreast<P> totals(policy, is_fresh ? TrackStates() : states, lane);
    std::byte* row = column_of<P>(tile, lane);
    for (std::int64_t i = 0; i < tile.rows; ++i, row += P::kRow) {
      fetcher.step<Abreast<P>::kRowBytes>();
      totals.each([&](auto& own, std::size_t way, std::int64_t at) TENFOLD_INLINED {
        policy.add(own, row + at);
        policy.finish(before.ways[way], own, row + at);
      });
      totals.settle_if_due(i);
    }
    totals.save(states, lane);
  }
}

template <class P>
constexpr ScanKernels kernels_of() {
  return {fold_of<P>(), scan<P>};
}

}  // namespace

extern constinit const ScanCatalogue kScanCatalogue = {
    .sums = {kernels_of<WrappingScan<false>>(), kernels_of<ScanSum<float>>(),
             kernels_of<ScanSum<double>>(), kernels_of<ScanSum<std::complex<double>>>()},
    .products = {kernels_of<WrappingScan<true>>(), kernels_of<ScanProduct<float>>(),
                 kernels_of<ScanProduct<double>>(),
                 kernels_of<ScanProduct<std::complex<double>>>()},
    .extremes = {kernels_of<LeastKey<std::int64_t>>(), kernels_of<LeastKey<float>>(),
                 kernels_of<LeastKey<double>>(), kernels_of<LeastKey<std::int32_t>>()},
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
