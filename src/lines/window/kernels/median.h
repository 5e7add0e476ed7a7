// Keeps short windows in order, a window to a lane, in steps that do not depend on the data.
#pragma once

#include "lines/kernels/fold.h"
#include "lines/window/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// A group's scratch has a row of counts, and then a row for each rank and one more. What is missing
// stands there as infinity.
template <class T>
class SortedWindows {
 public:
  static void slide(const FoldOptions& options, const Slide& given) {
    const Slide job = given;  // stores to the windows cannot alias a copy
    const auto min_count = static_cast<T>(options.min_count);
    Fetcher fetcher(job.entering);
    for (std::int64_t lane = 0; lane < job.entering.groups * kTrackGroup; lane += kLanes<D>) {
      std::byte* const counts = column_of<P>({job.scratch, (job.piece + 2) * kRow, 0, 0}, lane);
      std::byte* const sorted = counts + kRow;
      const std::byte* const entering = column_of<P>(job.entering, lane);
      const bool is_new = job.leaving.data == nullptr;
      const std::byte* const leaving = is_new ? nullptr : column_of<P>(job.leaving, lane);
      for (std::int64_t rank = 0; is_new && rank <= job.piece; ++rank)
        store(missing(), sorted + rank * kRow);
      V count = is_new ? P::all(0) : load(D(), counts);
      for (std::int64_t i = 0; i < job.entering.rows; ++i) {
        fetcher.step<HWY_MAX_BYTES>();
        const V added = load(D(), entering + i * job.entering.row_pitch);
        count = hn::Add(count, tally(added));
        if (is_new && i < job.piece) {
          replace(sorted, i + 1, missing(), key_of(added));
        } else {
          const V removed =
              load(D(), i < job.piece ? leaving + i * job.leaving.row_pitch
                                      : entering + (i - job.piece) * job.entering.row_pitch);
          count = hn::Sub(count, tally(removed));
          replace(sorted, job.piece, key_of(removed), key_of(added));
        }
        if (job.results.data != nullptr) {
          store(median(sorted, job.piece, count, min_count),
                column_of<P>(job.results, lane) + i * job.results.row_pitch);
        }
      }
      store(count, counts);
    }
  }

 private:
  using P = TrackPolicy<T, T, 1>;
  using D = Full<T>;
  using V = hn::Vec<D>;
  static constexpr std::int64_t kRow = P::kRow;

  static HWY_INLINE V missing() { return P::all(std::numeric_limits<T>::infinity()); }
  static HWY_INLINE V tally(V x) { return hn::IfThenElseZero(hn::Eq(x, x), P::all(1)); }
  // Adding zero leaves only one kind of it, as instruction sets disagree on the lesser of the two.
  static HWY_INLINE V key_of(V x) {
    return hn::IfThenElse(hn::Eq(x, x), hn::Add(x, P::all(0)), missing());
  }

  // The ranks from `removed` on move down by one, and then those above `added` move up.
  static HWY_INLINE void replace(std::byte* sorted, std::int64_t ranks, V removed, V added) {
    V below = hn::Neg(missing());
    V own = load(D(), sorted);
#pragma GCC unroll 4
    for (std::int64_t rank = 0; rank < ranks; ++rank) {
      const V above = load(D(), sorted + (rank + 1) * kRow);
      const V closed = hn::IfThenElse(hn::Lt(own, removed), own, above);
      store(hn::Max(below, hn::Min(closed, added)), sorted + rank * kRow);
      below = closed;
      own = above;
    }
  }

  static HWY_INLINE V median(const std::byte* sorted, std::int64_t window, V count, T min_count) {
    const auto has_enough = hn::Ge(count, P::all(min_count));
    V lower = load(D(), sorted + (window - 1) / 2 * kRow);
    V upper = load(D(), sorted + window / 2 * kRow);
    if (!hn::AllFalse(D(), hn::And(has_enough, hn::Lt(count, P::all(static_cast<T>(window)))))) {
      lower = at_half_of(hn::Sub(hn::Max(count, P::all(1)), P::all(1)), sorted);
      upper = at_half_of(count, sorted);
    }
    const V sum = hn::Add(lower, upper);
    const V half = P::all(0.5);
    const V mean = hn::IfThenElse(hn::Lt(hn::Abs(sum), missing()), hn::Mul(sum, half),
                                  hn::Add(hn::Mul(lower, half), hn::Mul(upper, half)));
    return hn::IfThenElse(has_enough, mean, P::all(static_cast<T>(kNotANumber)));
  }

  // Each lane's key of the rank `twice` / 2.
  static HWY_INLINE V at_half_of(V twice, const std::byte* sorted) {
    const hn::RebindToSigned<D> di;
    const V whole = P::all(sizeof(T) == 4 ? 0x1p23 : 0x1p52);  // whose last digit counts ones
    const auto rank = hn::ShiftRight<1>(hn::BitCast(di, hn::Xor(hn::Add(twice, whole), whole)));
    static_assert(kTrackGroup == 1 << 4);
    return hn::GatherIndex(D(), reinterpret_cast<const T*>(sorted),
                           hn::Add(hn::ShiftLeft<4>(rank), hn::Iota(di, 0)));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
