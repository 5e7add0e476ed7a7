// The reductions that have a Brief kernel. AVX-512 borrows them all, since it transposes no faster.
#include "reduce/kernels/forms/brief_form.h"
#include "reduce/kernels/forms/row_block.h"
#include "reduce/kernels/policies/arg_extreme.h"
#include "reduce/kernels/policies/variance_results.h"
#include "reduce/kernels/tables.h"
#include "simd/sticky_flags.h"

#ifndef TENFOLD_ISA_AVX512
HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using Wide = Full<double>;

// A rule that works in float64. Steps has begin(x), step(draft, x) and end(draft, tile).
template <class T, class Steps, class ResultType = T>
struct InFloat64 {
  using Input = T;
  using Result = ResultType;

  static constexpr std::size_t kVectors = kLanes<BriefBits<T>> / kLanes<Wide>;

  template <class X>
  static HWY_INLINE auto begin(X x, const BriefTile&) {
    const auto wide = widened(x);
    return array_from<kVectors>([&](std::size_t v)
                                    TENFOLD_INLINED { return Steps::begin(wide[v]); });
  }

  template <class Drafts, class X>
  static HWY_INLINE Drafts step(const Drafts& drafts, X x, std::int64_t, const BriefTile&) {
    const auto wide = widened(x);
    return array_from<kVectors>([&](std::size_t v)
                                    TENFOLD_INLINED { return Steps::step(drafts[v], wide[v]); });
  }

  template <class Drafts>
  static HWY_INLINE void end(const Drafts& drafts, const BriefTile& tile, std::byte* out) {
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kVectors; ++v)
      store_as<Result>(Steps::end(drafts[v], tile), out + v * kLanes<Wide> * sizeof(Result));
  }

 private:
  static HWY_INLINE Vectors<Wide, kVectors> widened(const std::byte* from) {
    return array_from<kVectors>([from](std::size_t v) TENFOLD_INLINED {
      return load_as<T>(Wide(), from + v * kLanes<Wide> * sizeof(T));
    });
  }

  // Widening from memory takes one instruction, and from half a register it takes three.
  static HWY_INLINE Vectors<Wide, kVectors> widened(BriefVector<T> bits) {
    alignas(sizeof bits) std::array<std::byte, sizeof bits> stored;
    store(bits, stored.data());
    if constexpr (kVectors > 1) asm("" : "+m"(stored));
    return widened(stored.data());
  }
};

using V = hn::Vec<Wide>;

HWY_INLINE V length_of(const BriefTile& tile) {
  return hn::Set(Wide(), static_cast<double>(tile.length));
}

// Adding +0 gives a sum of zeros one sign.
template <class Gate, bool kDivides = false>
struct Adding {
  static HWY_INLINE V begin(V x) { return Gate::admit(x, x); }
  static HWY_INLINE V step(V total, V x) { return add_on_multipliers(total, begin(x)); }
  static HWY_INLINE V end(V total, const BriefTile& tile) {
    total = add_on_multipliers(total, hn::Zero(Wide()));
    return kDivides ? hn::Div(total, length_of(tile)) : total;
  }
};

struct CountingNumbers : Adding<OpenGate> {
  static HWY_INLINE V begin(V x) { return NumbersGate::weight(x); }
  static HWY_INLINE V step(V count, V x) { return add_on_multipliers(count, begin(x)); }
};

struct AveragingNumbers {
  using Draft = std::array<V, 2>;

  static HWY_INLINE Draft begin(V x) { return Gated<NumbersGate, true>()(x); }
  static HWY_INLINE Draft step(const Draft& draft, V x) { return combine<Plus>(draft, begin(x)); }
  static HWY_INLINE V end(const Draft& draft, const BriefTile& tile) {
    return hn::Div(Adding<OpenGate>::end(draft[0], tile), draft[1]);
  }
};

struct Multiplying {
  static HWY_INLINE V begin(V x) { return x; }
  static HWY_INLINE V step(V product, V x) { return hn::Mul(product, x); }
  static HWY_INLINE V end(V product, const BriefTile&) { return product; }
};

// As in policies/variance.h. Among so few float32, the first is always a good enough pivot.
template <bool kRoot>
struct Deviating {
  struct Draft {
    V pivot, deviations, squares;
  };

  static HWY_INLINE Draft begin(V x) { return {x, nan_unless_finite(x), nan_unless_finite(x)}; }
  static HWY_INLINE Draft step(const Draft& draft, V x) {
    const V deviation = hn::Sub(x, draft.pivot);
    return {draft.pivot, add_on_multipliers(draft.deviations, deviation),
            hn::Add(draft.squares, hn::Mul(deviation, deviation))};
  }
  static HWY_INLINE V end(const Draft& draft, const BriefTile& tile) {
    const V offset = hn::Div(draft.deviations, length_of(tile));
    const V m2 = hn::Sub(draft.squares, hn::Mul(draft.deviations, offset));
    const V variance = per_degree_of_freedom(hn::IfThenZeroElse(hn::Lt(m2, hn::Zero(Wide())), m2),
                                             length_of(tile), tile.how);
    return kRoot ? hn::Sqrt(variance) : variance;
  }
};

// A rule that orders the elements' bits, as in policies/extreme.h.
template <class T>
struct Ordering {
  using Input = T;
  using D = hn::Rebind<RankOf<T>, BriefBits<T>>;

  static HWY_INLINE hn::Vec<D> flipped(hn::Vec<D> bits, const BriefTile& tile) {
    return hn::Xor(bits, hn::Set(D(), static_cast<RankOf<T>>(tile.flip)));
  }
  static HWY_INLINE hn::Vec<D> flipped(BriefVector<T> bits, const BriefTile& tile) {
    return flipped(hn::BitCast(D(), bits), tile);
  }
  static HWY_INLINE hn::Vec<D> flipped(const std::byte* from, const BriefTile& tile) {
    return flipped(load(D(), from), tile);
  }
};

template <class T, Nan kNan>
struct Choosing : Ordering<T> {
  using Result = T;
  using Ordering<T>::flipped;

  template <class X>
  static HWY_INLINE auto begin(X x, const BriefTile& tile) {
    return Ranking<T, kNan>()(flipped(x, tile));
  }
  template <class Ranks, class X>
  static HWY_INLINE Ranks step(Ranks best, X x, std::int64_t, const BriefTile& tile) {
    return hn::Max(best, begin(x, tile));
  }
  template <class Ranks>
  static HWY_INLINE void end(Ranks best, const BriefTile& tile, std::byte* out) {
    store(flipped(Ranking<T, kNan>::bits_of(best), tile), out);
  }
};

template <class T>
struct Finding : Ordering<T> {
  using Result = std::int64_t;
  using Ordering<T>::flipped;

  template <class X>
  static HWY_INLINE auto begin(X x, const BriefTile& tile) {
    return ArgExtreme<T>::begin(flipped(x, tile), 0);
  }
  template <class Draft, class X>
  static HWY_INLINE Draft step(const Draft& draft, X x, std::int64_t row, const BriefTile& tile) {
    return ArgExtreme<T>::step(draft, flipped(x, tile), row);
  }
  template <class Draft>
  static HWY_INLINE void end(const Draft& draft, const BriefTile&, std::byte* out) {
    const auto put = [&](auto, std::int64_t lane, auto rows)
                         TENFOLD_INLINED { store(rows[0], out + 8 * lane); };
    for_each_widened<Result>(std::array{draft[1]}, put);
  }
};

// A sum of 64-bit integers, signed or not.
struct AddingWords {
  using Input = std::uint64_t;
  using Result = Input;
  using Words = BriefVector<Input>;

  static HWY_INLINE Words begin(Words x, const BriefTile&) { return x; }
  static HWY_INLINE Words begin(const std::byte* from, const BriefTile&) {
    return load(BriefBits<Input>(), from);
  }
  template <class X>
  static HWY_INLINE Words step(Words total, X x, std::int64_t, const BriefTile& tile) {
    return hn::Add(total, begin(x, tile));
  }
  static HWY_INLINE void end(Words total, const BriefTile&, std::byte* out) { store(total, out); }
};

// Whether any byte is set, or all are.
template <bool kAll>
struct Witnessing {
  using Input = std::uint8_t;
  using Result = bool;
  using Bytes = BriefVector<Input>;

  static HWY_INLINE Bytes begin(Bytes x, const BriefTile&) { return x; }
  static HWY_INLINE Bytes begin(const std::byte* from, const BriefTile&) {
    return load(BriefBits<Input>(), from);
  }
  template <class X>
  static HWY_INLINE Bytes step(Bytes draft, X x, std::int64_t, const BriefTile& tile) {
    return kAll ? hn::Min(draft, begin(x, tile)) : hn::Max(draft, begin(x, tile));
  }
  static HWY_INLINE void end(Bytes draft, const BriefTile&, std::byte* out) {
    store(hn::Min(draft, hn::Set(BriefBits<Input>(), 1)), out);
  }
};

template <class Rule>
bool always(const BriefTile& tile) {
  BriefSweep<Rule>::run(tile);
  return true;
}

template <class Rule>
bool unless_out_of_range(const BriefTile& tile) {
  return !raises(kLeftRange, [&] { BriefSweep<Rule>::run(tile); });
}

// Adds up rows where they lie, in any order, a vector of rows at a time. The last vector of a row
// overlaps its neighbour, and so do the last rows.
template <class Steps, class Result>
HWY_NOINLINE void add_along_rows(const BriefTile tile) {
  constexpr std::int64_t kCount = kLanes<Wide>;
  constexpr std::int64_t kAhead = 768;  // measured on Zen 3
  const std::int64_t whole = round_down(tile.length - 1, kCount);
  const auto seen = hn::FirstN(Wide(), static_cast<std::size_t>(whole + kCount - tile.length));
  const std::int64_t quarter = round_up(ceil_div(tile.blocks.count, 4), kCount);
  // Four streams draw more from memory than one.
  for (std::int64_t turn = 0; turn < quarter; turn += kCount) {
    for (std::int64_t next = turn; next < tile.blocks.count; next += quarter) {
      const std::int64_t first = std::min(next, tile.blocks.count - kCount);
      const std::byte* const from = tile.data + first * tile.blocks.stride;
      const auto at = [&](std::size_t row, std::int64_t i) TENFOLD_INLINED {
        return load_as<float>(Wide(),
                              from + static_cast<std::int64_t>(row) * tile.blocks.stride + 4 * i);
      };
      prefetch(from, kAhead + 4 * kCount * whole);
      auto totals = array_from<kCount>([&](std::size_t row) TENFOLD_INLINED {
        return std::array{hn::IfThenZeroElse(seen, Steps::begin(at(row, tile.length - kCount)))};
      });
      for (std::int64_t i = 0; i < whole; i += kCount) {
        prefetch(from, kAhead + 4 * kCount * i);
        TENFOLD_UNROLL
        for (std::size_t row = 0; row < kCount; ++row)
          totals[row][0] = Steps::step(totals[row][0], at(row, i));
      }
      store_as<Result>(Steps::end(fold_each<Plus>(totals)[0], tile),
                       tile.out + first * kBytes<Result>);
    }
  }
}

template <class Steps, class Result>
HWY_INLINE void add_up(const BriefTile& tile) {
  if (tile.columns == 1 && tile.length >= kLanes<Wide> && tile.blocks.count >= kLanes<Wide>)
    return add_along_rows<Steps, Result>(tile);
  BriefSweep<InFloat64<float, Steps, Result>>::run(tile);
}

// The totals must be shown to be exact before anything else is rounded.
template <class Gate, bool kDivides>
bool unless_rounded(const BriefTile& tile) {
  constexpr bool kCounts = kDivides && std::is_same_v<Gate, NumbersGate>;
  alignas(kCacheLine) std::array<std::byte, 8 * kMaxBriefOutputs> totals;
  BriefTile wide = tile;
  wide.out = totals.data();
  if (raises(kRounded, [&] { add_up<Adding<Gate>, double>(wide); })) return false;
  if constexpr (kCounts) add_up<CountingNumbers, float>(tile);
  const auto length = static_cast<double>(tile.length);
  std::byte* const out = tile.out;
  for_each_vector<double>(tile.blocks.count * tile.columns, [&](auto d, auto i) TENFOLD_INLINED {
    const auto total = load(d, totals.data() + 8 * i);
    const auto count = kCounts ? load_as<float>(d, out + 4 * i) : hn::Set(d, length);
    store_as<float>(kDivides ? hn::Div(total, count) : total, out + 4 * i);
  });
  return true;
}

struct Row {
  Reducer reducer;
  Gate gate;
  DType dtype;
  BriefKernel kernel;
};

// Results that depend on the order have the Column kernel's bits for one of its blocks. The others
// are quicker in the Row form from these lengths on.
constexpr std::int64_t kOneBlock = 16;
constexpr std::int64_t kLongestAdded = 64;
constexpr std::int64_t kLongestChosen = 24;
constexpr std::int64_t kLongestSearched = 64;

template <class Gate, bool kDivides>
constexpr BriefKernel kExactly = {unless_rounded<Gate, kDivides>, kLongestAdded};
template <class T, class Steps>
constexpr BriefKernel kInRange = {unless_out_of_range<InFloat64<T, Steps>>, kOneBlock};
template <bool kRoot>
constexpr BriefKernel kDeviating = {always<InFloat64<float, Deviating<kRoot>>>, kOneBlock};
template <class T, Nan kNan>
constexpr BriefKernel kChoosing = {always<Choosing<T, kNan>>, kLongestChosen};
template <class T>
constexpr BriefKernel kFinding = {always<Finding<T>>, kLongestSearched};
template <bool kAll>
constexpr BriefKernel kWitnessing = {always<Witnessing<kAll>>, kLongestChosen};
constexpr BriefKernel kAddingWords = {always<AddingWords>, kLongestChosen};

using enum Reducer;
using enum Gate;
using enum DType;

constexpr std::array kRows = {
    Row{kExactSum, kOpen, kFloat32, kExactly<OpenGate, false>},
    Row{kExactMean, kOpen, kFloat32, kExactly<OpenGate, true>},
    Row{kExactSum, kNumbers, kFloat32, kExactly<NumbersGate, false>},
    Row{kExactMean, kNumbers, kFloat32, kExactly<NumbersGate, true>},
    Row{kSum, kOpen, kFloat64, kInRange<double, Adding<OpenGate>>},
    Row{kMean, kOpen, kFloat64, kInRange<double, Adding<OpenGate, true>>},
    Row{kSum, kNumbers, kFloat64, kInRange<double, Adding<NumbersGate>>},
    Row{kMean, kNumbers, kFloat64, kInRange<double, AveragingNumbers>},
    Row{kProd, kOpen, kFloat32, kInRange<float, Multiplying>},
    Row{kProd, kOpen, kFloat64, kInRange<double, Multiplying>},
    Row{kSum, kOpen, kInt64, kAddingWords},
    Row{kSum, kOpen, kUInt64, kAddingWords},
    Row{kAny, kOpen, kBool, kWitnessing<false>},
    Row{kAll, kOpen, kBool, kWitnessing<true>},
    Row{kVar, kOpen, kFloat32, kDeviating<false>},
    Row{kStd, kOpen, kFloat32, kDeviating<true>},
};

}  // namespace

const BriefKernel* find_brief(Reducer reducer, Gate gate, DType dtype) {
  for (const Row& row : kRows) {
    if (row.reducer == reducer && row.gate == gate && row.dtype == dtype) return &row.kernel;
  }
  return with_type(dtype, [=]<class T>(T) -> const BriefKernel* {
    const bool chooses = reducer == kMin || reducer == kMax;
    if constexpr (std::is_floating_point_v<T>) {
      if (gate == kNumbers) return chooses ? &kChoosing<T, Nan::kLoses> : nullptr;
    }
    if (gate != kOpen) return nullptr;
    if constexpr (!Complex<T> && !std::is_same_v<T, bool>) {
      if (chooses) return &kChoosing<Signed<T>, Nan::kWins>;
    }
    if constexpr (sizeof(T) >= 4 && !Complex<T>) {
      if (reducer == kArgMin || reducer == kArgMax) return &kFinding<Signed<T>>;
    }
    return nullptr;
  });
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
#endif
