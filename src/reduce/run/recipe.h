// A recipe: the kernels of one reduction, and how the operands reach them.
//
// Kernels keep a partial result, a state, for each output. They may read a second operand, their
// partner. If they cannot leave elements out themselves, those elements are screened: replaced, in
// a packed copy, by values that change nothing.
#pragma once

#include <cstdint>

#include "engine/cut.h"
#include "engine/kernels.h"
#include "engine/memory.h"
#include "reduce/kernels/kernels.h"
#include "reduce/plan/route.h"

namespace tenfold::exec {

enum class PartnerIs : std::uint8_t {
  kNone,
  kMask,
  kOther,
  kKept,  // weights that are 1 for each element that is kept, and 0 for the others
};

using plan::kInput;
using plan::kMask;
using plan::kOperands;
using plan::kOther;
using plan::Range;

struct RecipeStates {
  cpu::States own;
  cpu::States tally;
};

inline cpu::States advanced(cpu::States states, std::int64_t lanes, const ReduceTraits& traits) {
  return {states.data + lanes * traits.slot_bytes, states.pitch};
}

struct Recipe {
  const cpu::Kernels* isa;
  const cpu::ReduceKernels* kernels;
  // Null, or kernels that reduce a bool for each element, which is true if the element is kept. An
  // ordinary tally counts those. A keyed one finds the first, as a screened element may tie with
  // the best.
  const cpu::ReduceKernels* tally;
  cpu::Reducer reducer;
  PartnerIs partner;
  bool masked;
  bool screens_input;    // with `neutral`
  bool screens_partner;  // with zero
  bool screens_nan;      // besides what the mask leaves out
  bool inverts_mask;     // so that true leaves an element out
  bool has_initial;
  bool narrows;       // the states are finished as they are, to a type narrower than float64
  Element neutral;    // in the kernels' input type
  Element initial;    // in the type of their results
  plan::Route route;  // set once the loops are planned

  [[nodiscard]] bool screens() const {
    return screens_input || screens_partner || screens_nan || partner == PartnerIs::kKept;
  }

  [[nodiscard]] plan::Intake intake() const {
    const bool reads_other = partner == PartnerIs::kOther;
    return {kernels->traits,
            tally != nullptr ? &tally->traits : nullptr,
            screens(),
            {true, masked, reads_other},
            {true, masked || screens_nan, reads_other || partner == PartnerIs::kKept}};
  }

  [[nodiscard]] RecipeStates from_lane(const RecipeStates& states, std::int64_t lane) const {
    return {advanced(states.own, lane, kernels->traits),
            tally != nullptr ? advanced(states.tally, lane, tally->traits) : states.tally};
  }

  // Calls use(kernels, their states in `a`, their states in `b`), and the same for the tally.
  template <class Use>
  void pair_up(const RecipeStates& a, const RecipeStates& b, const Use& use) const {
    use(*kernels, a.own, b.own);
    if (tally != nullptr) use(*tally, a.tally, b.tally);
  }

  // Empties the states, or if `seeds` gives them the initial value where there is one.
  void start(const RecipeStates& states, std::int64_t count, bool seeds) const {
    kernels->start(states.own, count, seeds && has_initial ? initial.data() : nullptr);
    if (tally != nullptr) tally->start(states.tally, count, nullptr);
  }

  // Once the states have seen all their elements, this takes back what screened ones have won.
  void settle(const RecipeStates& states, std::int64_t count) const {
    if (tally != nullptr && tally->traits.keyed)
      kernels->prefer_kept(states.own, states.tally, count);
  }

  // Whether the tally is an ordinary one.
  [[nodiscard]] bool counts() const { return tally != nullptr && !tally->traits.keyed; }
};

// A recipe's states, once they have seen all their elements and are settled.
struct Finished {
  Finished(const Recipe& its_recipe, const RecipeStates& all)
      : recipe(its_recipe), states(all.own), counts(recipe.counts() ? all.tally.data : nullptr) {}

  [[nodiscard]] Finished from_lane(std::int64_t lane) const {
    Finished later = *this;
    later.states = advanced(states, lane, recipe.kernels->traits);
    if (counts != nullptr) later.counts += 8 * lane;
    return later;
  }

  const Recipe& recipe;
  cpu::States states;
  const std::byte* counts;  // null, or an int64 for each: how many elements it has kept
};

}  // namespace tenfold::exec
