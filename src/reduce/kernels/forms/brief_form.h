// The Brief form: each output has so few elements that it is finished in registers, with no state.
//
// Wide rows are read where they lie. Blocks of narrow rows are transposed, a vector of them at a
// time, so that each block has one lane. A rule says what becomes of the lanes:
//
//   Input, Result
//   begin(x, tile), step(draft, x, row, tile)  x is a BriefVector of elements, or their address
//   end(draft, tile, out)                      writes one result for each lane
#pragma once

#include "pack/transpose.h"
#include "reduce/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T>
using BriefBits = typename Transposer<hwy::UnsignedFromSize<sizeof(T)>>::D;
template <class T>
using BriefVector = hn::Vec<BriefBits<T>>;

template <class Rule>
class BriefSweep {
 public:
  static HWY_NOINLINE void run(const BriefTile& given) {
    const Finishing how = given.how;  // stores to the results cannot alias copies
    const BriefTile tile = {given.data,   given.blocks, given.columns, given.length,
                            given.stride, given.flip,   how,           given.out};
    if (tile.columns >= kCount) return in_place(tile);
    // A square reads past a block that is shorter than its side, which the last few may not do.
    const std::int64_t in_squares =
        tile.blocks.count - (tile.length * tile.columns < kSide ? kSide : 0);
    if constexpr (kIn <= kWidestChannel) {
      if (tile.columns == 1 && tile.blocks.count >= kCount &&
          are_pixels(tile.length, tile.blocks.stride, kIn))
        return by_channels(tile);
    }
    through_memory(tile, tile.columns == 1 ? in_registers(tile, in_squares) : 0, in_squares);
  }

 private:
  using Bits = hwy::UnsignedFromSize<sizeof(typename Rule::Input)>;
  using Turner = Transposer<Bits>;
  static constexpr std::int64_t kCount = kLanes<typename Turner::D>;
  static constexpr std::int64_t kSide = Turner::kSide;
  static constexpr std::int64_t kIn = kBytes<Bits>;
  static constexpr std::int64_t kOut = kBytes<typename Rule::Result>;
  static constexpr std::int64_t kLine = kCount * kIn;
  static_assert(kLine <= kBriefRowBytes);
  static constexpr std::int64_t kAhead = 2048;  // measured on Zen 3

  static HWY_INLINE void reduce_lines(const BriefTile& tile, const std::byte* line,
                                      std::int64_t stride, std::byte* out) {
    auto draft = Rule::begin(line, tile);
    for (std::int64_t row = 1; row < tile.length; ++row)
      draft = Rule::step(draft, line += stride, row, tile);
    Rule::end(draft, tile, out);
  }

  // The last vector of each row overlaps its neighbour.
  static HWY_INLINE void in_place(const BriefTile& tile) {
    const std::int64_t last = tile.columns - kCount;
    for (std::int64_t block = 0; block < tile.blocks.count; ++block) {
      const std::byte* const top = tile.data + block * tile.blocks.stride;
      std::byte* const out = tile.out + block * tile.columns * kOut;
      for (std::int64_t next = 0; next < tile.columns; next += kCount) {
        const std::int64_t column = std::min(next, last);
        reduce_lines(tile, top + column * kIn, tile.stride, out + column * kOut);
      }
    }
  }

  // Pixels would fill little of a square. The last vector of them overlaps its neighbour.
  static HWY_INLINE void by_channels(const BriefTile& tile) {
    const typename Turner::D d;
    const auto sweep = [&]<std::int64_t kChannels>(Constant<kChannels>) TENFOLD_INLINED {
      for (std::int64_t next = 0; next < tile.blocks.count; next += kCount) {
        const std::int64_t pixel = std::min(next, tile.blocks.count - kCount);
        const std::byte* const from = tile.data + pixel * kChannels * kIn;
        prefetch_piece<kChannels * kLine>(from, kAhead);
        const auto* const elements = reinterpret_cast<const Bits*>(from);
        std::array<hn::Vec<typename Turner::D>, kChannels> x;
        if constexpr (kChannels == 2) hn::LoadInterleaved2(d, elements, x[0], x[1]);
        if constexpr (kChannels == 3) hn::LoadInterleaved3(d, elements, x[0], x[1], x[2]);
        if constexpr (kChannels == 4) hn::LoadInterleaved4(d, elements, x[0], x[1], x[2], x[3]);
        auto draft = Rule::begin(x[0], tile);
        TENFOLD_UNROLL
        for (std::int64_t i = 1; i < kChannels; ++i)
          draft = Rule::step(draft, x[static_cast<std::size_t>(i)], i, tile);
        Rule::end(draft, tile, tile.out + pixel * kOut);
      }
    };
    if (tile.length == 2) return sweep(Constant<2>());
    tile.length == 3 ? sweep(Constant<3>()) : sweep(Constant<4>());
  }

  // For blocks of one column, which are short rows. Returns how many it has reduced. The last
  // square of a row overlaps its neighbour.
  static HWY_INLINE std::int64_t in_registers(const BriefTile& tile, std::int64_t blocks) {
    const std::int64_t apart = tile.blocks.stride;
    const std::int64_t rest = tile.length > kSide ? tile.length % kSide : 0;
    const std::int64_t whole = round_down(std::max<std::int64_t>(blocks, 0), kCount);
    const std::byte* from = tile.data;
    for (std::byte *out = tile.out, *end = out + whole * kOut; out != end;
         out += kCount * kOut, from += kCount * apart) {
      const auto square_at = [&](std::int64_t at) TENFOLD_INLINED {
        TENFOLD_UNROLL
        for (std::int64_t line = 0; line < kCount * 16; line += kCacheLine)
          prefetch(from, kAhead + kCount * at * kIn + line);
        return Turner::across(from + at * kIn, apart);
      };
      auto square = square_at(0);
      auto draft = Rule::begin(square[0], tile);
      const auto take = [&](std::int64_t at, auto wanted) TENFOLD_INLINED {
        TENFOLD_UNROLL
        for (std::int64_t i = 0; i < kSide; ++i) {
          if (wanted(i))
            draft = Rule::step(draft, square[static_cast<std::size_t>(i)], at + i, tile);
        }
      };
      take(0, [&](std::int64_t i) { return i > 0 && i < tile.length; });
      for (std::int64_t at = kSide; at + kSide <= tile.length; at += kSide) {
        square = square_at(at);
        take(at, [](std::int64_t) { return true; });
      }
      if (rest > 0) {
        square = square_at(tile.length - kSide);
        take(tile.length - kSide, [&](std::int64_t i) { return i > 0 && i >= kSide - rest; });
      }
      Rule::end(draft, tile, out);
    }
    return whole;
  }

  static HWY_INLINE void through_memory(const BriefTile& tile, std::int64_t first,
                                        std::int64_t in_squares) {
    const std::int64_t size = tile.length * tile.columns;
    const std::int64_t apart = tile.blocks.stride;
    const std::int64_t last_square = std::max<std::int64_t>(size - kSide, 0);
    alignas(kCacheLine) std::array<std::byte, kMaxBriefBlock * kLine> lines;
    alignas(kCacheLine) std::array<std::byte, kCount * kCount * kOut> results;
    for (std::int64_t block = first; block < tile.blocks.count; block += kCount) {
      const std::byte* const from = tile.data + block * apart;
      const std::int64_t count = std::min(kCount, tile.blocks.count - block);
      if (HWY_LIKELY(block + kCount <= in_squares)) {
        for (std::int64_t next = 0; next < size; next += kSide) {
          const std::int64_t at = std::min(next, last_square);
          prefetch_piece<kCount * 16>(from, kAhead + kCount * at * kIn);
          const auto square = Turner::across(from + at * kIn, apart);
          TENFOLD_UNROLL
          for (std::size_t i = 0; i < square.size(); ++i)
            store(square[i], lines.data() + (at + static_cast<std::int64_t>(i)) * kLine);
        }
      } else {
        transpose_slowly(from, {count, apart}, size, lines.data());
      }
      for (std::int64_t j = 0; j < tile.columns; ++j) {
        reduce_lines(tile, lines.data() + j * kLine, tile.columns * kLine,
                     results.data() + j * kCount * kOut);
      }
      std::byte* const out = tile.out + block * tile.columns * kOut;
      for (std::int64_t j = 0; j < tile.columns; ++j) {
        TENFOLD_UNROLL
        for (std::int64_t i = 0; i < kCount; ++i) {
          if (i == count) break;
          std::memcpy(out + (i * tile.columns + j) * kOut, results.data() + (j * kCount + i) * kOut,
                      kOut);
        }
      }
    }
  }

  // Lanes beyond the last block repeat it.
  static HWY_NOINLINE void transpose_slowly(const std::byte* from, Positions blocks,
                                            std::int64_t size, std::byte* lines) {
    for (std::int64_t lane = 0; lane < kCount; ++lane) {
      const std::byte* const block = from + std::min(lane, blocks.count - 1) * blocks.stride;
      for (std::int64_t i = 0; i < size; ++i)
        std::memcpy(lines + i * kLine + lane * kIn, block + i * kIn, kIn);
    }
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
