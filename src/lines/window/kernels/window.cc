// Van Herk's way: a window is a suffix of one piece and a prefix of another, so it takes two adds
// and one finish, however long it is.
#include "lines/window/kernels/doubling.h"
#include "lines/window/kernels/median.h"
#include "lines/window/kernels/policies.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class P>
void slide(const FoldOptions& options, const Slide& given) {
  const P policy(options);
  const Slide job = given;  // stores to the results cannot alias a copy
  Fetcher fetcher(job.entering);
  constexpr std::int64_t kSlot = std::int64_t{P::kWays} * HWY_MAX_BYTES;
  const auto tails_at = [&](std::int64_t step) TENFOLD_INLINED {
    return TrackStates{job.scratch + step * std::int64_t{P::kSlots} * kSlot, kSlot};
  };
  for (std::int64_t lane = 0; lane < job.entering.groups * kTrackGroup;
       lane += Abreast<P>::kTracks) {
    const std::byte* leaving =
        job.leaving.data != nullptr ? column_of<P>(job.leaving, lane) : nullptr;
    std::int64_t leaving_pitch = job.leaving.row_pitch;
    const std::byte* entering = column_of<P>(job.entering, lane);
    std::byte* to = column_of<P>(job.results, lane);
    for (std::int64_t left = job.entering.rows; left > 0; left -= job.piece) {
      Abreast<P> tails(policy, job.cores, lane);
      for (std::int64_t step = job.piece - 1; step > 0; --step) {
        tails.save(tails_at(step), 0);
        tails.each([&](auto& tail, std::size_t, std::int64_t at) TENFOLD_INLINED {
          leaving != nullptr ? policy.add(tail, leaving + step * leaving_pitch + at)
                             : policy.add_missing(tail);
        });
      }
      tails.save(tails_at(0), 0);

      leaving = entering;
      leaving_pitch = job.entering.row_pitch;
      Abreast<P> heads(policy, {}, 0);
      for (std::int64_t step = 0; step < std::min(left, job.piece); ++step) {
        fetcher.step<Abreast<P>::kRowBytes>();
        heads.each([&](auto& head, std::size_t way, std::int64_t at) TENFOLD_INLINED {
          policy.add(head, entering + at);
          policy.finish(load_state<P>(tails_at(step), Abreast<P>::lane_of(way)), head, to + at);
        });
        entering += job.entering.row_pitch;
        to += job.results.row_pitch;
      }
    }
  }
}

template <class P>
constexpr WindowKernels kernels_of(decltype(WindowKernels::doubling) doubling = nullptr) {
  return {fold_of<P>(), slide<P>, doubling};
}

// For a policy that serves short windows alone, and so never merges.
template <class P>
constexpr WindowKernels short_kernels_of() {
  return {{P::kSlots, 8, nullptr, nullptr}, slide<P>};
}

}  // namespace

extern constinit const WindowCatalogue kWindowCatalogue = {
    .sums = {kernels_of<WindowSum<float>>(), kernels_of<WindowSum<double>>(),
             kernels_of<WindowSum<double, true>>()},
    .variances = {short_kernels_of<WindowSquares>(), kernels_of<WindowMoments<false>>(),
                  kernels_of<WindowMoments<true>>()},
    .whole_sums = {short_kernels_of<WholeSum<float, false>>(),
                   short_kernels_of<WholeSum<double, true>>(),
                   short_kernels_of<WholeSum<double, true, true>>()},
    .whole_integer_sum = short_kernels_of<WholeSum<double, false>>(),
    .whole_variance = short_kernels_of<WholeSquares>(),
    .extremes = {kernels_of<WindowExtreme<float>>(), kernels_of<WindowExtreme<double>>()},
    .uncounted = {kernels_of<LeastKey<float>>(double_windows<float>),
                  kernels_of<LeastKey<double>>(double_windows<double>)},
    .medians = {{{}, SortedWindows<float>::slide}, {{}, SortedWindows<double>::slide}},
    .vector_bytes = HWY_MAX_BYTES,
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
