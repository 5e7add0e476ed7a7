// A variance and a sum from one conversion of each element, with the states and the bits that each
// has alone. The sum's slots follow the variance's, and each is finished by its own kernels.
#pragma once

#include "reduce/kernels/forms/state_ref.h"
#include "reduce/kernels/policies/variance.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// For real T. A draft is the plain total, followed by the variance's draft.
template <class T, class Gate, class Sum = FloatSum<T, Gate, !std::is_same_v<Gate, OpenGate>>>
struct MomentsAndSum : InDoubles<T, MomentStatesOf<T, Gate>::kSlots + Sum::kSlots> {
  using Var = Moments<T, Gate>;
  static_assert(Var::kRowBlock == Sum::kRowBlock && Var::kColumnBlock == Sum::kColumnBlock);
  static constexpr std::size_t kSlots = Var::kSlots + Sum::kSlots;
  static constexpr std::size_t kRowTerms = 1 + Var::kRowTerms;

  template <class V, class Into>
  static HWY_INLINE auto begin(V x, Into into) {
    return joined(std::array{Gate::admit(x, x)}, Var::begin(x, into));
  }
  template <class Draft, class V>
  static HWY_INLINE Draft step(const Draft& draft, V x, std::int64_t row) {
    return joined(std::array{hn::Add(draft[0], Gate::admit(x, x))},
                  Var::step(part_of<1, kRowTerms>(draft), x, row));
  }
  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into into) {
    const auto pivots = Var::pivots_for(block, into);
    return joined(block.template reduce<Plus>(Terms(), pivots[0]), pivots);
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    Var::commit(part_of<1, kRowTerms>(draft), block,
                StateRef<Var>({into.data, into.pitch}, into.empty));
    // A sum that counts its elements shares the variance's weight.
    Sum::commit(std::array{draft[0], draft[Var::kRowTerms]}, block,
                StateRef<Sum>({into.slot(Var::kSlots), into.pitch}, into.empty));
  }
  template <class D>
  static HWY_INLINE Vectors<D, kSlots> merge(D d, const Vectors<D, kSlots>& a,
                                             const Vectors<D, kSlots>& b) {
    constexpr std::size_t kVar = Var::kSlots;
    return joined(Var::merge(d, part_of<0, kVar>(a), part_of<0, kVar>(b)),
                  Sum::merge(d, part_of<kVar, Sum::kSlots>(a), part_of<kVar, Sum::kSlots>(b)));
  }

 private:
  struct Terms {
    template <class V>
    HWY_INLINE auto operator()(V x, V pivot) const {
      return joined(std::array{Gate::admit(x, x)}, typename Var::Deviations()(x, pivot, pivot));
    }
    static constexpr bool kAddsOnMultipliers = true;
  };
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
