// The untyped face of the kernels of softmax and the norms.
//
// An operation is a program of sweeps over a block of lines. Folds total each line, and the last
// sweep writes the results. Sweeps run along the lines, or across them with a line to a lane. Both
// forms keep to one order of arithmetic, which forms.h describes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "pack/kernels.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

inline constexpr std::size_t kMostNormalLines = 512;
// A shorter line must be swept across. This has a say in the bits.
inline constexpr std::int64_t kLeastAlong = 32;

template <class Byte>
struct Pitched {
  Byte* data;
  std::int64_t pitch;  // from line to line, or across them from one laid group to the next
};

// Memory that a sweep fetches as it goes: at an element, what lies this far from `base`.
struct Lookahead {
  const std::byte* base;
  std::int64_t first;  // which may lie outside the array
  std::int64_t per_line;
  std::int64_t per_member;
};

// One chunk of some lines. Only a fold along the lines needs `out` to lie apart from `in`.
struct NormalBlock {
  Pitched<const std::byte> in;
  Pitched<const std::byte> other;
  Pitched<std::byte> out;
  const std::byte* weight;  // these two have the working type
  const std::byte* bias;
  std::int64_t length;
  std::array<Lookahead, 2> upcoming;  // a map fetches only the second
  // For a map along lines of the working type, each of which fills whole lines of the cache.
  bool bypasses_cache;
};

using PerLine = std::array<double, kMostNormalLines>;
using LineTotals = std::array<PerLine, 3>;

// What the folds have found out about each line.
struct NormalLines {
  std::int64_t count;
  std::int64_t lanes;  // that the sweeps read: across, those of whole groups
  double length;
  double eps;
  bool centres;
  bool has_large_top;
  // Unless this is set, all the pivots stand for 0 and all the scales for 1.
  bool is_adjusted;
  alignas(64) PerLine pivots;
  PerLine scales;
  // Of the working type, for the later sweeps.
  std::array<std::array<std::byte, 8 * kMostNormalLines>, 6> numbers;
};

using NormalFold = void (*)(const NormalBlock&, const NormalLines&, LineTotals&);
using NormalMap = void (*)(const NormalBlock&, const NormalLines&);

struct NormalStage {
  NormalFold fold;
  std::size_t sums;  // how many totals the fold gives; with none, it gives the greatest element
  // Takes the totals of whole lines. If it `may_repeat`, it returns whether it wants them anew.
  bool (*conclude)(const LineTotals&, NormalLines&, bool may_repeat);
};

struct NormalProgram {
  std::array<NormalStage, 2> stages;
  std::size_t count;
  NormalMap write;
  // The last fold leaves elements of the working type in `out`, which `write` takes as its `in`.
  bool keeps = false;

  // For the gradients of the weight and the bias: what each element adds to the first, and a sweep
  // that adds all the lines of `in` to float64 totals in `out`.
  NormalMap write_products = nullptr;
  NormalMap add_lines = nullptr;
};

// The softmaxes come first, then the norms, and then the gradients.
enum class NormalKind : std::uint8_t {
  kSoftmax,
  kLogSoftmax,
  kLayerNorm,
  kRmsNorm,
  // Either norm. `other` has a note on each element: NaN to leave it out, or else what to add to
  // it.
  kNotedNorm,
  // `other` is the gradient with respect to the result.
  kSoftmaxGradient,
  kLogSoftmaxGradient,
  kNormGradient,
};

struct NormalKernels {
  // Elements are float32 or float64, which is then the working type. For the first four kinds along
  // the lines they may also be 16-bit floats, which are worked in float32.
  NormalProgram (*program)(NormalKind kind, DType elements, bool across);
};

}  // namespace tenfold::cpu
