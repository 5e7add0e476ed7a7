#include <algorithm>
#include <array>

#include "lines/histogram/kernels/kernels.h"
#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// The copies of one line's table.
template <class T, bool kWeighted>
class Counters {
 public:
  static constexpr std::int64_t kAtOnce = 8;

  HWY_INLINE Counters(const Tally& tally, std::int64_t line)
      : bins_(tally.bins),
        weights_(tally.weights),
        copies_(array_from<kTableCopies>([&](std::size_t copy) TENFOLD_INLINED {
          return reinterpret_cast<T*>(tally.tables + line * tally.line_pitch +
                                      static_cast<std::int64_t>(copy) * tally.copy_pitch);
        })) {}

  // All their bins are read first, as a CPU may hold loads back until it knows where stores go.
  HWY_INLINE void add_some(std::int64_t first) const {
    const auto pairs = array_from<kAtOnce / 2>([&](std::size_t k) TENFOLD_INLINED {
      return read<std::uint64_t>(reinterpret_cast<const std::byte*>(bins_ + first) + 8 * k);
    });
    TENFOLD_UNROLL
    for (std::size_t k = 0; k < kAtOnce; ++k) {
      const auto bin = static_cast<std::uint32_t>(pairs[k / 2] >> k % 2 * 32);
      copies_[k % kTableCopies][bin] += weight(first + static_cast<std::int64_t>(k));
    }
  }

  HWY_INLINE void add(std::int64_t first, std::int64_t end) const {
    for (; first + kAtOnce <= end; first += kAtOnce) add_some(first);
    for (; first < end; ++first) copies_[0][bins_[first]] += weight(first);
  }

 private:
  [[nodiscard]] HWY_INLINE T weight(std::int64_t i) const {
    return kWeighted ? read<T>(weights_ + i * kBytes<T>) : T{1};
  }

  const std::int32_t* bins_;
  const std::byte* weights_;
  std::array<T*, kTableCopies> copies_;
};

// Writes bin_of(elements) for each vector. The last is filled up with zeros.
template <class T, class BinOf>
HWY_INLINE void find_each(const std::byte* elements, std::int64_t count, std::int32_t* found,
                          const Tally* tally, const BinOf& bin_of) {
  const Full<T> d;
  const auto find = [&](const std::byte* from, std::int64_t i) TENFOLD_INLINED {
    const auto bins = hn::BitCast(hn::RebindToUnsigned<Full<T>>(), bin_of(load(d, from)));
    auto* const to = reinterpret_cast<std::byte*>(found + i);
    if constexpr (sizeof(T) == 4)
      store(bins, to);
    else
      store(hn::TruncateTo(hn::Rebind<std::uint32_t, Full<T>>(), bins), to);
  };
  constexpr std::int64_t kBlock = 16;
  constexpr std::int64_t kLag = 4 * kBlock;  // by when a vector's store has reached the cache
  const Counters<std::uint32_t, false> counters(tally != nullptr ? *tally : Tally(), 0);
  std::int64_t i = 0;
  std::int64_t counted = 0;
  for (; i + kBlock <= count; i += kBlock) {
    prefetch_piece<kBlock * kBytes<T>>(elements, i * kBytes<T> + kBytesInFlight / 2);
    TENFOLD_UNROLL
    for (std::int64_t lane = 0; lane < kBlock; lane += kLanes<Full<T>>)
      find(elements + (i + lane) * kBytes<T>, i + lane);
    if (tally == nullptr || i < kLag) continue;
    counters.add_some(counted);
    counters.add_some(counted + kBlock / 2);
    counted += kBlock;
  }
  if (i < count) {
    std::array<T, kBlock> last = {};
    std::memcpy(last.data(), elements + i * kBytes<T>,
                static_cast<std::size_t>(count - i) * sizeof(T));
    for (std::int64_t lane = 0; lane < count - i; lane += kLanes<Full<T>>)
      find(reinterpret_cast<const std::byte*>(last.data() + lane), i + lane);
  }
  if (tally != nullptr) counters.add(counted, count);
}

template <class T>
class BinFinder {
 public:
  HWY_INLINE BinFinder(const BinSearch& search, Signless<T> flip = 0)
      : search_(search),
        edges_(reinterpret_cast<const T*>(search.edges)),
        flip_(hn::Set(D(), static_cast<T>(flip))),
        low_(flipped(hn::Set(D(), edges_[0]))),
        top_(flipped(hn::Set(D(), edges_[search.bins]))),
        scale_(hn::Set(D(), static_cast<T>(search.scale))),
        none_(index(search.bins)),
        last_(index(search.bins - 1)) {}

  HWY_INLINE void run(const std::byte* elements, std::int64_t count, std::int32_t* found,
                      const Tally* tally) const {
    const auto with = [&](const auto& bin_of) TENFOLD_INLINED {
      find_each<T>(elements, count, found, tally, [&](V given) TENFOLD_INLINED {
        const V x = flipped(given);
        const auto is_inside = inside(x);
        return hn::IfThenElse(hn::RebindMask(DI(), is_inside), bin_of(x, is_inside), none_);
      });
    };
    if constexpr (std::is_floating_point_v<T>) {
      if (search_.is_even) {
        const V doubt = hn::Set(D(), static_cast<T>(search_.doubt));
        return with([&](V x, auto is_inside) TENFOLD_INLINED { return even(x, is_inside, doubt); });
      }
    }
    with([&](V x, auto is_inside) TENFOLD_INLINED { return searched(x, is_inside); });
  }

 private:
  using D = Full<T>;
  using DI = hn::RebindToSigned<D>;
  using V = hn::Vec<D>;
  using VI = hn::Vec<DI>;

  static HWY_INLINE VI index(std::int64_t value) {
    return hn::Set(DI(), static_cast<hn::TFromD<DI>>(value));
  }
  // Adding it leaves the nearest integer in the last digits.
  static HWY_INLINE V rounder() { return hn::Set(D(), sizeof(T) == 4 ? 0x1p23 : 0x1p52); }
  static HWY_INLINE VI integer_in(V rounded) {
    return hn::BitCast(DI(), hn::Xor(rounded, rounder()));
  }

  [[nodiscard]] HWY_INLINE V flipped(V x) const {
    return std::is_integral_v<T> ? hn::Xor(x, flip_) : x;
  }
  [[nodiscard]] HWY_INLINE hn::Mask<D> inside(V x) const {
    if constexpr (std::is_integral_v<T>)
      return hn::Not(hn::Or(hn::Lt(x, low_), hn::Gt(x, top_)));
    else
      return hn::And(hn::Ge(x, low_), hn::Le(x, top_));
  }
  [[nodiscard]] HWY_INLINE V position(V x, hn::Mask<D> is_inside) const {
    return hn::IfThenElseZero(is_inside, hn::Mul(hn::Sub(x, low_), scale_));
  }

  [[nodiscard]] HWY_INLINE VI even(V x, hn::Mask<D> is_inside, V doubt) const {
    const V at = position(x, is_inside);
    const V rounded = hn::Add(at, rounder());
    const V past = hn::Sub(at, hn::Sub(rounded, rounder()));
    const VI nearest = integer_in(rounded);
    auto is_below = hn::Lt(past, hn::Zero(D()));
    if (HWY_UNLIKELY(!hn::AllFalse(D(), hn::And(is_inside, hn::Le(hn::Abs(past), doubt)))))
      is_below = hn::Lt(x, hn::GatherIndex(D(), edges_, nearest));
    const VI bin = hn::Add(nearest, hn::VecFromMask(DI(), hn::RebindMask(DI(), is_below)));
    return hn::Min(bin, last_);
  }

  [[nodiscard]] HWY_INLINE VI searched(V x, [[maybe_unused]] hn::Mask<D> is_inside) const {
    VI bin = hn::Zero(DI());
    if constexpr (std::is_floating_point_v<T>) {
      if (search_.cells != nullptr) {
        bin = hn::GatherIndex(DI(), reinterpret_cast<const hn::TFromD<DI>*>(search_.cells),
                              integer_in(hn::Add(position(x, is_inside), rounder())));
      }
    }
    for (int step = search_.steps; step-- > 0;) {
      const VI probe = hn::Min(hn::Add(bin, index(std::int64_t{1} << step)), last_);
      const auto is_below = hn::Lt(x, flipped(hn::GatherIndex(D(), edges_, probe)));
      bin = hn::IfThenElse(hn::RebindMask(DI(), is_below), bin, probe);
    }
    return bin;
  }

  const BinSearch search_;
  const T* edges_;
  V flip_;  // makes unsigned integers compare as signed ones
  V low_, top_, scale_;
  VI none_, last_;
};

void find_bins(const BinSearch& search, const std::byte* elements, std::int64_t count,
               std::int32_t* found, const Tally* tally) {
  if (search.working == DType::kFloat32)
    return BinFinder<float>(search).run(elements, count, found, tally);
  if (search.working == DType::kFloat64)
    return BinFinder<double>(search).run(elements, count, found, tally);
  BinFinder<std::int64_t>(search, search.working == DType::kUInt64 ? std::uint64_t{1} << 63 : 0)
      .run(elements, count, found, tally);
}

template <class T>
bool clip_as(bool is_signed, std::int64_t bins, const std::byte* elements, std::int64_t count,
             std::int32_t* found, const Tally* tally) {
  const Full<T> d;
  const auto none = hn::Set(d, static_cast<T>(bins));
  const auto of_negative = hn::Set(d, static_cast<T>(bins + (is_signed ? 1 : 0)));
  auto signs = hn::Zero(d);
  find_each<T>(elements, count, found, tally, [&](auto x) TENFOLD_INLINED {
    signs = hn::Or(signs, x);
    return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), of_negative, hn::Min(x, none));
  });
  return is_signed && !hn::AllFalse(d, hn::Lt(signs, hn::Zero(d)));
}

bool clip_bins(DType dtype, std::int64_t bins, const std::byte* elements, std::int64_t count,
               std::int32_t* found, const Tally* tally) {
  return (dtype == DType::kInt32 ? clip_as<std::int32_t>
                                 : clip_as<std::int64_t>)(dtype != DType::kUInt64, bins, elements,
                                                          count, found, tally);
}

void combine_bins(std::int32_t* rows, std::int64_t height, const std::int32_t* columns,
                  std::int64_t width, std::int64_t count) {
  const Full<std::int32_t> d;
  const auto all = [&](std::int64_t value)
                       TENFOLD_INLINED { return hn::Set(d, static_cast<std::int32_t>(value)); };
  for (std::int64_t i = 0; i < count; i += kLanes<Full<std::int32_t>>) {
    const auto row = hn::LoadU(d, rows + i);
    const auto column = hn::LoadU(d, columns + i);
    const auto is_inside = hn::And(hn::Lt(row, all(height)), hn::Lt(column, all(width)));
    hn::StoreU(
        hn::IfThenElse(is_inside, hn::Add(hn::Mul(row, all(width)), column), all(height * width)),
        d, rows + i);
  }
}

template <class T, bool kWeighted>
HWY_NOINLINE void tally_as(const Tally job) {
  for (std::int64_t line = 0; line < job.lines; ++line) {
    const Counters<T, kWeighted> counters(job, line);
    counters.add(line * job.length, (line + 1) * job.length);
  }
}

void tally_bins(const Tally& tally) {
  if (tally.weights == nullptr)
    return (tally.counter == DType::kUInt32 ? tally_as<std::uint32_t, false>
                                            : tally_as<std::uint64_t, false>)(tally);
  (tally.counter == DType::kFloat64 ? tally_as<double, true>
                                    : tally_as<std::uint64_t, true>)(tally);
}

template <class T>
void add_as(const std::byte* more, std::byte* to, std::int64_t count) {
  for_each_vector<T>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
    store(hn::Add(load(d, to + i * kBytes<T>), load(d, more + i * kBytes<T>)), to + i * kBytes<T>);
  });
}

void add_tables(DType counter, const std::byte* more, std::byte* to, std::int64_t count) {
  if (counter == DType::kUInt32) return add_as<std::uint32_t>(more, to, count);
  (counter == DType::kFloat64 ? add_as<double> : add_as<std::uint64_t>)(more, to, count);
}

}  // namespace

extern constinit const BinKernels kBinKernels = {find_bins, clip_bins, combine_bins, tally_bins,
                                                 add_tables};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
