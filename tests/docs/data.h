// What the manual's C++ fragments take for granted.
#pragma once

#include <tenfold/tenfold.h>

#include <atomic>
#include <iostream>
#include <vector>

inline void require(const tenfold::Status& status) {
  if (!status.ok()) throw tenfold::Error(status);
}

namespace sample_data {

using tenfold::view;

constexpr std::int64_t n = 2, c = 3, h = 2, w = 1;
constexpr float pixels[n * c * h * w] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
constexpr bool kFlags[h] = {true, false};
inline const auto mask = view(kFlags, {h, w});
inline float results[c];

constexpr std::int64_t vocabulary_size = 4, shop_count = 4;
constexpr std::int32_t kIndices[] = {3, 0, 3}, kStarts[] = {0, 2};
inline float embeddings[vocabulary_size * 2];
inline const auto table = view(embeddings, {vocabulary_size, 2});
inline const auto tokens = view(kIndices, {3}), starts = view(kStarts, {2});
inline const auto grad = view(pixels, {3, 2});
inline const auto sales = view(pixels, {3}), shops = view(kIndices, {3});

inline const tenfold::View batches[] = {view(pixels, {2, 3}), view(pixels + 6, {1, 3})};
inline const std::vector<std::byte> bytes = [] {
  tenfold::Accumulator other({tenfold::Op::kMean, tenfold::Op::kVar}, {0}, {.ddof = 1});
  other.update(view(pixels + 9, {1, 3}));
  return other.serialize();
}();

}  // namespace sample_data
