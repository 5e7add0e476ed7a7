// take, and the search for a bad index that comes before it.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/packs.h"

namespace tenfold::cuda {
namespace {

constexpr std::int64_t kMissing = -1;

// A position in [0, length), or kMissing.
TENFOLD_DEVICE std::int64_t resolve(std::int64_t index, const IndexRule& rule) {
  const std::int64_t length = rule.length;
  if (index >= 0 && index < length) return index;
  const bool negative = index < 0 && rule.dtype != DType::kUInt64;
  if (rule.mode == IndexMode::kClip) return negative ? 0 : length - 1;
  if (negative && index >= -length) return index + length;
  if (rule.mode != IndexMode::kWrap) return kMissing;
  const auto distance = static_cast<std::uint64_t>(negative ? -(index + 1) : index);
  const auto rest = static_cast<std::int64_t>(distance % static_cast<std::uint64_t>(length));
  return negative ? length - 1 - rest : rest;
}

TENFOLD_DEVICE std::int64_t item_of(const Block& block, int thread, int k) {
  return (block.index * kTakeBatch + k) * kBlockThreads + thread;
}

struct IndexCheck {
  using Tiling = IndexScan;

  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const IndexScan& scan = arguments.tiling;
    block.each([&](int thread) {
      for (int k = 0; k < kTakeBatch; ++k) {
        const std::int64_t position = item_of(block, thread, k);
        if (position >= scan.positions.size()) return;
        const std::byte* index = arguments.other + scan.positions.at(position, 1).offset[0];
        if (resolve(load_integer(index, scan.rule.dtype), scan.rule) == kMissing)
          return lower_atomically(arguments.workspace, static_cast<std::uint64_t>(position));
      }
    });
  }
};

template <class W>
struct Take {
  using Tiling = WordCopy;

  // Runs hold whole elements, and the pattern does too.
  static TENFOLD_DEVICE W fill_for(const WordCopy& copy, std::int64_t word) {
    constexpr std::int64_t kBytes = sizeof(W);
    return load<W>(copy.fill.data() + word % (kWidestAccess / kBytes) * kBytes);
  }

  // In stages, so that a thread waits for memory twice and not twice for each word.
  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const WordCopy& copy = arguments.tiling;
    block.each([&](int thread) {
      const std::int64_t last = copy.words.size() - 1;
      Pack<3> places[kTakeBatch];
      std::int64_t indices[kTakeBatch];
      W words[kTakeBatch];
      TENFOLD_UNROLLED
      for (int k = 0; k < kTakeBatch; ++k) {
        const std::int64_t word = item_of(block, thread, k);
        places[k] = copy.words.at(word < last ? word : last, 1);
        indices[k] =
            load_integer(arguments.other + places[k].offset[TakeTiling::kIndices], copy.rule.dtype);
      }
      TENFOLD_UNROLLED
      for (int k = 0; k < kTakeBatch; ++k) {
        const std::int64_t chosen = resolve(indices[k], copy.rule);
        words[k] = chosen == kMissing
                       ? fill_for(copy, item_of(block, thread, k))
                       : load<W>(arguments.in + places[k].offset[TakeTiling::kTable] +
                                 copy.chosen.at(chosen, 1).offset[0]);
      }
      TENFOLD_UNROLLED
      for (int k = 0; k < kTakeBatch; ++k) {
        if (item_of(block, thread, k) <= last)
          store(arguments.out + places[k].offset[TakeTiling::kOut], words[k]);
      }
    });
  }
};

}  // namespace

Kernel<IndexScan> index_check_kernel() { return kernel_of<IndexCheck>(); }

Kernel<WordCopy> take_kernel(int word_bytes) {
  if (word_bytes == kWidestAccess) return kernel_of<Take<Word<kWidestAccess>>>();
  return with_bits(word_bytes, [](auto word) { return kernel_of<Take<decltype(word)>>(); });
}

}  // namespace tenfold::cuda
