// The packs that a thread holds at once, and the view that one output's state has of them.
#pragma once

#include <algorithm>

#include "cuda/kernels/packs.h"

namespace tenfold::cuda {

// Packs that lack no element and lie evenly spaced, so that their keys only rise or only fall.
template <class T, Form kForm>
struct WholePacks {
  static constexpr bool kAreWhole = true;
  static constexpr int kWidth = pack_width(kForm, sizeof(T));
  static constexpr int kPacks = batch_packs(kForm, sizeof(T));

  [[nodiscard]] TENFOLD_DEVICE bool has(int /*pack*/, int /*element*/) const { return true; }
  [[nodiscard]] TENFOLD_DEVICE std::int64_t key_of(int pack) const {
    return first_key + pack * pack_key;
  }

  Word<sizeof(T) * kWidth> words[kPacks];
  std::int64_t first_key;
  std::int64_t pack_key;
  std::int64_t element_key;
};

// Any packs, at the cost of finding and testing each.
template <class T, Form kForm>
struct RaggedPacks {
  static constexpr bool kAreWhole = false;
  static constexpr int kWidth = pack_width(kForm, sizeof(T));
  static constexpr int kPacks = std::min(batch_packs(kForm, sizeof(T)), 4);

  [[nodiscard]] TENFOLD_DEVICE bool has(int pack, int element) const {
    return element < counts[pack];
  }
  [[nodiscard]] TENFOLD_DEVICE std::int64_t key_of(int pack) const { return keys[pack]; }

  Word<sizeof(T) * kWidth> words[kPacks];
  int counts[kPacks];  // 0 beyond the last step
  std::int64_t keys[kPacks];
  std::int64_t element_key;
};

// Those elements of some packs that belong to one output, numbered in the order of the steps.
template <class T, Form kForm, class Packs>
struct Batch {
  using Element = T;
  static constexpr bool kIsWhole = Packs::kAreWhole;
  static constexpr int kEach = kForm == Form::kRows ? Packs::kWidth : 1;  // of a pack
  static constexpr int kSize = Packs::kPacks * kEach;

  [[nodiscard]] TENFOLD_DEVICE bool has(int n) const {
    return packs.has(n / kEach, column + n % kEach);
  }
  TENFOLD_DEVICE T operator[](int n) const {
    return element_of<T>(packs.words[n / kEach], column + n % kEach);
  }
  [[nodiscard]] TENFOLD_DEVICE std::int64_t key(unsigned n) const {
    return packs.key_of(static_cast<int>(n / kEach)) + n % kEach * packs.element_key;
  }
  [[nodiscard]] TENFOLD_DEVICE bool keys_rise() const { return packs.element_key > 0; }

  // Calls `visit(element, number)`.
  template <class Visit>
  TENFOLD_DEVICE void each(const Visit& visit) const {
    TENFOLD_UNROLLED
    for (int n = 0; n < kSize; ++n) {
      if (has(n)) visit((*this)[n], static_cast<unsigned>(n));
    }
  }

  const Packs& packs;
  int column;
};

}  // namespace tenfold::cuda
