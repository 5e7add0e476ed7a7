// Whole bags, whose totals stay in registers from their first row to their result.
//
// float32 is added in float64. 16-bit floats are added in float32, in blocks, so that an element
// meets at most 31 + 31 roundings, and a mean one more: their bound allows 64.
#include <algorithm>
#include <array>

#include "index/kernels/combine_rules.h"
#include "index/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr std::int64_t kBlockOfHalves = 32;
static_assert(kLongestWholeBag <= kBlockOfHalves * kBlockOfHalves);

constexpr std::size_t kMostVectors = 8;

// kVectors vectors of kCount lanes, whose second half may overlap the first to fit any width.
template <class R, std::int64_t kCount, std::size_t kVectors>
class Piece {
 public:
  // Totals `width` columns from `column` on, for bags [first, end).
  static HWY_NOINLINE void run(const BagTile& given, std::int64_t column, std::int64_t width,
                               std::int64_t first, std::int64_t end) {
    const BagTile tile = given;  // stores to the results cannot alias a copy
    const std::int64_t widest = std::min(width, kWidth);
    const std::int64_t second = (widest - kWidth / 2) * kBytes<From>;
    for (std::int64_t bag = first; bag < end; ++bag) {
      for (std::int64_t at = column; at < column + width; at += widest) {
        const Piece piece(tile, at * kBytes<From>, second);
        piece.total(tile.starts[bag], tile.starts[bag + 1], tile.out + bag * tile.out_stride);
      }
    }
  }

 private:
  using From = typename R::From;
  using D = hn::FixedTag<typename R::Lane, kCount>;
  using Totals = std::array<hn::Vec<D>, kVectors>;
  static constexpr std::int64_t kWidth = kCount * kVectors;
  static constexpr std::size_t kFirstHalf = (kVectors + 1) / 2;

  HWY_INLINE Piece(const BagTile& tile, std::int64_t offset, std::int64_t second)
      : tile_(tile), offset_(offset), second_(second) {}

  [[nodiscard]] HWY_INLINE std::int64_t offset_of(std::size_t v) const {
    const auto within = static_cast<std::int64_t>(v % kFirstHalf);
    return (v < kFirstHalf ? 0 : second_) + within * kCount * kBytes<From>;
  }

  [[nodiscard]] HWY_INLINE Totals add_up(std::int64_t first, std::int64_t end) const {
    Totals totals = array_from<kVectors>([](std::size_t) TENFOLD_INLINED { return hn::Zero(D()); });
    const std::byte* const table = tile_.table + offset_;
    for (std::int64_t i = first; i < end; ++i) {
      if (tile_.ahead > 0) {
        const std::int64_t next = tile_.rows[i + tile_.ahead];
        prefetch(table, next);
        prefetch_piece<kWidth * kBytes<From>>(table, next);
      }
      const double weight = R::kWeighted ? tile_.weights[i] : 0;
      TENFOLD_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v)
        totals[v] = hn::Add(totals[v], R::term(D(), table + tile_.rows[i] + offset_of(v), weight));
    }
    // GCC would keep the totals in memory if they were returned as they are.
    return array_from<kVectors>([&](std::size_t v) TENFOLD_INLINED { return totals[v]; });
  }

  HWY_INLINE void total(std::int64_t first, std::int64_t end, std::byte* out) const {
    Totals totals = add_up(first, Half<From> ? first : end);
    for (std::int64_t next = first; Half<From> && next < end; next += kBlockOfHalves) {
      const Totals more = add_up(next, std::min(next + kBlockOfHalves, end));
      TENFOLD_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) totals[v] = hn::Add(totals[v], more[v]);
    }
    if (tile_.averages && end - first > 1) {
      const auto members = hn::Set(D(), static_cast<typename R::Lane>(end - first));
      TENFOLD_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) totals[v] = hn::Div(totals[v], members);
    }
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kVectors; ++v)
      store_as<From>(totals[v], out + offset_ + offset_of(v));
  }

  const BagTile& tile_;
  std::int64_t offset_;
  std::int64_t second_;
};

// The narrowest piece that covers `width` columns.
template <class R, std::int64_t kCount = kLanes<Full<typename R::Lane>>,
          std::size_t kVectors = kMostVectors>
auto piece_for(std::int64_t width) {
  if constexpr (constexpr std::int64_t kHalf = kCount * kVectors / 2; kHalf > 0) {
    constexpr bool kFewer = kVectors > 2 || kCount == 1;
    constexpr std::int64_t kNextCount = kFewer ? kCount : kCount / 2;
    constexpr std::size_t kNextVectors = kFewer ? kVectors / 2 : kVectors;
    if (width <= kHalf) return piece_for<R, kNextCount, kNextVectors>(width);
  }
  return &Piece<R, kCount, kVectors>::run;
}

template <class R>
void total_bags(const BagTile& tile) {
  constexpr std::int64_t kWidest = kLanes<Full<typename R::Lane>> * kMostVectors;
  const std::int64_t whole = round_down(tile.length, kWidest);
  const std::int64_t rest = tile.length - whole;
  const auto of_whole = piece_for<R>(kWidest);
  const auto of_rest = piece_for<R>(rest);
  // A few bags at a time, so that the ends of their rows are still in cache.
  const std::int64_t together = whole > 0 && rest > 0 ? 4 : tile.bags;
  for (std::int64_t first = 0; first < tile.bags; first += together) {
    const std::int64_t end = std::min(first + together, tile.bags);
    if (whole > 0) of_whole(tile, 0, whole, first, end);
    if (rest > 0) of_rest(tile, whole, rest, first, end);
  }
}

// Two terms add in float32 to what they would in float64, once that is rounded.
void total_float32_bags(const BagTile& tile) {
  const std::int64_t most = tile.averages ? 1 : 2;
  bool are_short = tile.starts[tile.bags] - tile.starts[0] <= most * tile.bags;
  if (are_short) {
    std::int64_t signs = 0;
    for (std::int64_t i = 0; i < tile.bags; ++i)
      signs |= most - (tile.starts[i + 1] - tile.starts[i]);
    are_short = signs >= 0;
  }
  are_short ? total_bags<Terms<float, float>>(tile) : total_bags<Terms<float, double>>(tile);
}

}  // namespace

BagKernel find_bag(DType dtype, bool weighted) {
  if (dtype == DType::kFloat32)
    return weighted ? total_bags<Terms<float, double, true>> : total_float32_bags;
  if (weighted) return nullptr;
  if (dtype == DType::kFloat16) return total_bags<Terms<Float16, float>>;
  return dtype == DType::kBFloat16 ? total_bags<Terms<BFloat16, float>> : nullptr;
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
