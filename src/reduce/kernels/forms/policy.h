// What a reduction has to say about itself. The *_form.h files do the rest.
//
// A block of elements is summed up in a draft: cheap, in registers, and good for only so many
// elements. The draft is then committed to a state, which is good for any number.
//
//   Input, Lane            the element type in memory, and the lane type that it is loaded as
//   Partner                optional: a second operand's type; elements then come as Pairs
//   Slot, kSlots           a state is kSlots values of type Slot
//   kRowBlock, kColumnBlock  the most elements in one draft
//   identity(d)            the state of no elements: zeros, unless the policy says otherwise
//   merge(d, a, b)         the state of a's elements followed by b's
//   begin(x, into), step(draft, x, row)  a draft down columns, a row at a time
//   SecondRead::step(draft, x, row)  optional: is then shown every row again
//   summarize(block, into)  a draft along rows
//   commit(draft, block, into)  merges it into a StateRef; it may read the block again
//   seed(value)            optional: turns an `initial` value into its slot
//   shift(d, state, key)   if kKeyed: moves the key that a state holds
//   is_settled(d, state)   optional: no further element could change these states
//   absorb_one(x, into)    optional: a quicker way to commit a single element
//   read_element(place, inverted)  optional: loads elements and their mask in its own way
//   row, column            optional: whole kernels, in place of the forms and all that they call
//
// Most policies get begin, step and summarize from Folding, and the simplest get everything from
// OneSlot. A finisher turns states into results, so that sum and mean can share one policy's loops:
//
//   Result                 the element type that it writes
//   finish(d, state, how, out), or finish_lane(states, how, out) for one result at a time,
//   or finish_all, which is a whole ReduceKernels::finish
//   settles(first slot, elements seen)  optional: no further element could change this result
//
// GCC 12 for Arm miscompiles And, Or and Not on masks of one 64-bit lane, which commit and merge
// may be given. Nested IfThenElse is safe.
#pragma once

#include <array>

#include "reduce/kernels/forms/monoids.h"
#include "reduce/kernels/kernels.h"
#include "simd/elements.h"
#include "simd/tiers.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class InputType, class LaneType, class SlotType, std::size_t kSlotCount>
struct Policy {
  using Input = InputType;
  using Partner = void;
  using SecondRead = void;
  using Lane = LaneType;
  using Slot = SlotType;
  static constexpr std::size_t kSlots = kSlotCount;
  static_assert(sizeof(Slot) <= 8);
  // Slots after those, which scalar code uses now and then. The policy then has copy_spilled, and
  // absorb in place of merge.
  static constexpr std::size_t kSpillSlots = 0;
  static constexpr std::nullptr_t copy_spilled = nullptr;

  // See simd/tiers.h.
  static constexpr bool kIsRare = Complex<Input>;

  template <class D>
  static HWY_INLINE Vectors<D, kSlots> identity(D d) {
    return identities<Plus, kSlots>(d);
  }

  using ColumnTag = Full<Lane>;  // a draft has as many columns as this has lanes
  using RowLane = Lane;
  // The Row form works as if vectors were 64 bytes wide, whatever the hardware has.
  static constexpr std::int64_t kRowLanes = 64 / kBytes<Lane>;
  static constexpr std::int64_t kRowBlock = 8192 / kBytes<Input>;
  static constexpr std::int64_t kColumnBlock = kMaxColumnRows;
  static HWY_INLINE std::int64_t row_bytes_ahead(std::size_t rows) {
    return bytes_ahead_of_each_stream(rows);
  }
  static constexpr std::size_t kRowTerms = 1;  // registers that a row's draft takes per vector
  static constexpr bool kOrdered = std::is_floating_point_v<Lane>;
  static constexpr bool kKeyed = false;
  static constexpr std::nullptr_t prefer_kept = nullptr;  // if kKeyed: see ReduceKernels
  static constexpr bool kFlips = false;    // elements come with the bits of Tile::flip inverted
  static constexpr bool kCenters = false;  // likewise, and then less Tile::zero_point
  static constexpr bool kScales = false;   // elements come times Tile::scale
};

template <class P>
concept Paired = !std::is_void_v<typename P::Partner>;

template <class P, class Otherwise>
using PartnerOr = std::conditional_t<Paired<P>, typename P::Partner, Otherwise>;

template <class P>
concept ReadsTwice = !std::is_void_v<typename P::SecondRead>;

// A bool partner comes as the mask of the lanes that it leaves out, or as the Opposite of that.
template <class X, class Y>
struct Pair {
  X x;
  Y y;
};

template <class Mask>
struct Opposite {
  Mask mask;
};

// A distance in the input and in its partner.
struct Step {
  std::int64_t data;
  std::int64_t partner;

  HWY_INLINE Step operator+(Step more) const { return {data + more.data, partner + more.partner}; }
  HWY_INLINE Step operator*(std::int64_t times) const { return {data * times, partner * times}; }
};

// Where an element lies, and its partner if it has one.
struct Place {
  const std::byte* data;
  const std::byte* partner;

  HWY_INLINE Place operator+(Step step) const { return {data + step.data, partner + step.partner}; }
};

// The bytes in one element, and in its partner.
template <class P>
inline constexpr Step kWidths = {kBytes<typename P::Input>,
                                 Paired<P> ? kBytes<PartnerOr<P, char>> : 0};

// Loads a policy's elements from a tile.
template <class P>
class Reader {
 public:
  HWY_INLINE explicit Reader(const Tile& tile)
      : flip_(tile.flip), to_next_source_(tile.to_next_source) {
    if constexpr (P::kCenters) zero_ = static_cast<std::int32_t>(tile.zero_point + tile.flip);
    if constexpr (P::kScales) scale_ = tile.scale;
    if constexpr (Paired<P>) partner_step_ = tile.partner.repeats ? 0 : kBytes<typename P::Partner>;
    if constexpr (std::is_same_v<typename P::Partner, bool>)
      mask_flip_ = tile.partner.inverted ? -1 : 0;
    if constexpr (std::is_same_v<typename P::Partner, std::int64_t>)
      partner_is_signed_ = !tile.partner.is_unsigned;
  }

  // From one element of a row to the next.
  [[nodiscard]] HWY_INLINE Step step() const {
    return {kBytes<typename P::Input>, Paired<P> ? partner_step_ : 0};
  }

  // The same within one turn of a loop. A mask that repeats has enough copies to be stepped
  // through.
  [[nodiscard]] HWY_INLINE Step step_in_turn() const {
    return std::is_same_v<typename P::Partner, bool> ? kWidths<P> : step();
  }

  // From an element of one of these `rows` to what is fetched as it is read.
  [[nodiscard]] HWY_INLINE Step ahead(std::size_t rows) const {
    const Step own = step() * (P::row_bytes_ahead(rows) / kBytes<typename P::Input>);
    return {to_next_source_ != 0 ? to_next_source_ : own.data, own.partner};
  }

  template <class V>
  [[nodiscard]] HWY_INLINE V flipped(V bits) const {
    return hn::Xor(bits, hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(flip_)));
  }

  template <class D>
  [[nodiscard]] HWY_INLINE auto operator()(D d, Place at) const {
    if constexpr (requires { P::read_element(at, false); }) {
      return P::read_element(at, mask_flip_ != 0);
    } else if constexpr (P::kCenters) {
      return centered(d, at);
    } else {
      return stored(d, at);
    }
  }

 private:
  template <class D>
  [[nodiscard]] HWY_INLINE auto centered(D d, Place at) const {
    const hn::Rebind<std::int32_t, D> di;
    const auto codes =
        hn::Xor(load_as<std::uint8_t>(di, at.data), hn::Set(di, static_cast<std::int32_t>(flip_)));
    const auto steps = hn::Sub(codes, hn::Set(di, zero_));
    if constexpr (std::is_integral_v<hn::TFromD<D>>) {
      return steps;
    } else {
      return hn::PromoteTo(d, steps);
    }
  }

  // In lanes of float64, a 64-bit integer is the nearest of those and the rest. Each of its halves
  // is put into the fraction of a power of two, which is then taken away.
  template <class T, class D>
  [[nodiscard]] static HWY_INLINE auto number(D d, const std::byte* from,
                                              [[maybe_unused]] bool is_signed) {
    if constexpr (std::is_same_v<T, std::int64_t> && std::is_same_v<hn::TFromD<D>, double>) {
      const hn::RebindToUnsigned<D> du;
      const auto bits =
          hn::Xor(load(du, from), hn::Set(du, is_signed ? std::uint64_t{1} << 63 : 0));
      const auto upper = hn::Or(hn::BitCast(d, hn::ShiftRight<32>(bits)), hn::Set(d, 0x1p84));
      const auto lower =
          hn::Or(hn::BitCast(d, hn::And(bits, hn::Set(du, 0xFFFFFFFF))), hn::Set(d, 0x1p52));
      const auto high = hn::Sub(upper, hn::Set(d, 0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)));
      const auto nearest = hn::Add(high, lower);
      return Parts<hn::Vec<D>>{nearest, hn::Sub(lower, hn::Sub(nearest, high))};
    } else {
      return load_as<T>(d, from);
    }
  }

  template <class D>
  [[nodiscard]] HWY_INLINE auto left_out(D d, const std::byte* bools) const {
    const auto flip = hn::BitCast(
        d,
        hn::Set(hn::RebindToSigned<D>(), static_cast<hwy::MakeSigned<hn::TFromD<D>>>(mask_flip_)));
    if constexpr (kLanes<D> == 1) {
      const bool is_zero = *bools == std::byte{0};
      return hn::MaskFromVec(is_zero ? hn::Not(flip) : flip);
    } else if constexpr (!requires { P::kInverted; }) {
      return hn::Xor(load_zero_bytes(d, bools), hn::MaskFromVec(flip));
    } else if constexpr (P::kInverted) {
      return Opposite<hn::Mask<D>>{load_zero_bytes(d, bools)};
    } else {
      return load_zero_bytes(d, bools);
    }
  }

  template <class D>
  [[nodiscard]] HWY_INLINE auto stored(D d, Place at) const {
    auto x = number<typename P::Input>(d, at.data, flip_ != 0);
    using X = decltype(x);
    if constexpr (P::kScales) x = scaled(x, hn::Set(d, scale_));
    if constexpr (P::kFlips) x = flipped(x);
    if constexpr (std::is_same_v<typename P::Partner, bool>) {
      return Pair<X, decltype(left_out(d, at.partner))>{x, left_out(d, at.partner)};
    } else if constexpr (Paired<P>) {
      static_assert(kLanes<D> <= kRepeatedElements);
      const auto y = number<typename P::Partner>(d, at.partner, partner_is_signed_);
      return Pair<X, std::remove_const_t<decltype(y)>>{x, y};
    } else {
      return x;
    }
  }

  std::int64_t partner_step_ = 0;
  std::int64_t flip_;
  std::int64_t mask_flip_ = 0;
  std::int64_t to_next_source_;
  double scale_ = 1;
  std::int32_t zero_ = 0;
  bool partner_is_signed_ = false;
};

// Drafts that combine the terms of each element, a vector or an array of them, in any grouping.
template <class Monoid, class Terms>
struct Folding {
  template <class X, class Into>
  static HWY_INLINE auto begin(X x, Into) {
    return parts_of(Terms()(x));
  }
  template <class Draft, class X>
  static HWY_INLINE Draft step(const Draft& draft, X x, std::int64_t /*row*/) {
    return take_in<Monoid>(draft, Terms(), x);
  }
  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    return block.template reduce<Monoid>(Terms());
  }
};

// A policy whose state is one value, which combines just as the drafts do. Slot may be wider than
// Lane.
template <class Input, class Lane, class Slot, class Monoid, class Terms>
struct OneSlot : Policy<Input, Lane, Slot, 1>, Folding<Monoid, Terms> {
  template <class D>
  static HWY_INLINE Vectors<D, 1> identity(D d) {
    return {Monoid::identity(d)};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    for_each_widened<Slot>(draft, [&](auto d, std::int64_t lane, const auto& total)
                                      HWY_ATTR { into.at(lane).add(d, total); });
  }
  template <class D>
  static HWY_INLINE Vectors<D, 1> merge(D, const Vectors<D, 1>& a, const Vectors<D, 1>& b) {
    return {Monoid::combine(a[0], b[0])};
  }
};

// Writes the only slot as it is.
template <class T>
struct Plain {
  using Result = T;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, const Finishing&, std::byte* out) {
    store(state[0], out);
  }
};

// The result of a floating total of T.
template <class T>
using Widest = std::conditional_t<Complex<T>, std::complex<double>, double>;

// Writes results of that type, from part(0) and maybe part(1).
template <class Result, class Part>
HWY_INLINE void store_parts(const Part& part, std::byte* out) {
  if constexpr (Complex<Result>) {
    hn::StoreInterleaved2(part(0U), part(1U), Full<double>(), reinterpret_cast<double*>(out));
  } else {
    store(part(0U), out);
  }
}

HWY_INLINE std::int64_t count_of(const Finishing& how) {
  return how.counts != nullptr ? read<std::int64_t>(how.counts) : how.reduced;
}

// For integers below 2^51 in magnitude: adding them to the bits of 1.5 * 2^52 adds to its value.
template <class V>
HWY_INLINE auto small_to_double(V integers) {
  const hn::Rebind<double, hn::DFromV<V>> df;
  const auto magic = hn::Set(df, 0x1.8p52);
  return hn::Sub(hn::BitCast(df, hn::Add(integers, hn::BitCast(hn::DFromV<V>(), magic))), magic);
}

template <class D>
HWY_INLINE hn::Vec<D> counts_of(D d, const Finishing& how) {
  using T = hn::TFromD<D>;
  if (how.counts == nullptr) return hn::Set(d, static_cast<T>(how.reduced));
  if constexpr (std::is_floating_point_v<T>) {
    return small_to_double(load(hn::RebindToSigned<D>(), how.counts));
  } else {
    return load(d, how.counts);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
