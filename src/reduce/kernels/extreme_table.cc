// Minima and maxima, and the distance between them.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/quantized.h"
#include "reduce/kernels/policies/range.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

using enum Gate;
using enum Reducer;

template <class T>
using Best = Extreme<Signed<T>>;
template <class T>
using BestNumber = Extreme<T, Nan::kLoses>;
template <class T>
using Min = ValueOfRank<T, Want::kLeast>;
template <class T>
using Max = ValueOfRank<T, Want::kGreatest>;
template <class T>
using NanMin = ValueOfRank<T, Want::kLeast, Nan::kLoses>;
template <class T>
using NanMax = ValueOfRank<T, Want::kGreatest, Nan::kLoses>;
template <class T>
using LowEnd = EndOfRange<T, Want::kLeast>;
template <class T>
using HighEnd = EndOfRange<T, Want::kGreatest>;
template <class T>
using LowCode = CodeOfRank<T, Want::kLeast>;
template <class T>
using HighCode = CodeOfRank<T, Want::kGreatest>;

// The terms of ptp: an element's bits as a signed integer of the same order, for each of the ends.
template <class T>
struct BothEnds {
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(V bits) const {
    if constexpr (std::is_integral_v<T>) {
      const V key = hn::Xor(bits, hn::Set(hn::DFromV<V>(), kFlipFor<T, Want::kGreatest>));
      return {key, key};
    } else {
      return OrderedEnds<T>()(bits);
    }
  }
  // With a mask, which marks the lanes to leave out.
  template <class V, class M>
  HWY_INLINE std::array<V, 2> operator()(Pair<V, M> element) const {
    const auto nothing = OrderedEnds<T>::identity(hn::DFromV<V>());
    const auto ends = (*this)(element.x);
    return {hn::IfThenElse(element.y, nothing[0], ends[0]),
            hn::IfThenElse(element.y, nothing[1], ends[1])};
  }
};

// The state is the least and the greatest of those keys, as that of Range is.
template <class T, class PartnerType>
struct Ends : Policy<Signed<T>, RankOf<T>, RankOf<T>, 2>, Folding<OrderedEnds<T>, BothEnds<T>> {
  using Partner = PartnerType;
  static constexpr std::size_t kRowTerms = 2;
  template <class D>
  using State = std::array<hn::Vec<D>, 2>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return OrderedEnds<T>::identity(d);
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    into.add(typename Block::Tag(), draft);
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    return OrderedEnds<T>::combine(a, b);
  }
};

// A distance between integers is unsigned, and so wraps only as it is converted to the result's
// type. With no elements the ends lie the wrong way round, which gives 0, or for floats NaN.
template <class T>
struct Distance {
  using Result = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& ends, const Finishing&, std::byte* out) {
    if constexpr (std::is_integral_v<T>) {
      store(hn::Sub(hn::Max(ends[0], ends[1]), ends[0]), out);
    } else {
      const hn::Rebind<T, D> df;
      const auto distance = hn::Sub(hn::BitCast(df, Ranking<T>::invert_negatives(ends[1])),
                                    hn::BitCast(df, Ranking<T>::invert_negatives(ends[0])));
      // CPUs differ in which NaN a subtraction gives.
      const auto nan = hn::Set(df, std::numeric_limits<T>::quiet_NaN());
      store(hn::IfThenElse(hn::Eq(distance, distance), distance, nan), out);
    }
  }
};

template <class T>
using AllEnds = std::conditional_t<std::is_integral_v<T>, Ends<T, void>, Range<T>>;
template <class T>
using MaskedEnds = Ends<T, bool>;
using PtpTypes = Types<float, double, std::int32_t, std::int64_t, std::uint64_t>;

constexpr std::array kRows = {
    table_row<Best, Min>(kMin, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<Best, Max>(kMax, kOpen, Floats(), NarrowIntegers(), WideIntegers()),
    table_row<BestNumber, NanMin>(kMin, kNumbers, WideFloats()),
    table_row<BestNumber, NanMax>(kMax, kNumbers, WideFloats()),
    table_row<Range, LowEnd>(kMinOfRange, kOpen, WideFloats()),
    table_row<Range, HighEnd>(kMaxOfRange, kOpen, WideFloats()),
    table_row<AllEnds, Distance>(kPtp, kOpen, PtpTypes()),
    table_row<MaskedEnds, Distance>(kPtp, kMask, PtpTypes()),
    table_row<Best, LowCode>(kQuantizedMin, kOpen, Codes()),
    table_row<Best, HighCode>(kQuantizedMax, kOpen, Codes()),
};

}  // namespace

constinit const Table kExtremeTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
