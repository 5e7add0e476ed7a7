#include "reduce/passes.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "reduce/recipe.h"

namespace tenfold::ops {
namespace {

// More would leave room for only a narrow tile.
constexpr std::int64_t kMostSharedStateBytes = 256;
constexpr std::int64_t kMostSharedSlots = 40;

// Whether they have the same loops and are fed the same, as a sum and a mean are.
bool are_alike(const exec::Recipe& a, const exec::Recipe& b) {
  const auto work = [](const exec::Recipe& m) {
    return std::tie(m.kernels->row, m.kernels->column, m.kernels->flip, m.kernels->traits.input,
                    m.tally, m.partner, m.screens_input, m.screens_partner, m.screens_nan,
                    m.inverts_mask, m.has_initial, m.neutral, m.initial);
  };
  return work(a) == work(b);
}

}  // namespace

void ReducePasses::plan_nest(std::span<const exec::Recipe> recipes, plan::ReduceNest& nest) const {
  plan::plan_reduce_nest(operands_, needs_of(recipes, operands_, masked_), nest);
}

bool ReducePasses::can_share_a_pass(std::span<const exec::Recipe> recipes) const {
  if (recipes.size() == 1) return true;
  const plan::ReduceNeeds needs = needs_of(recipes, operands_, masked_);
  if (needs.state_bytes > kMostSharedStateBytes || needs.slots > kMostSharedSlots) return false;
  plan::ReduceNest shared;
  plan::ReduceNest own;
  plan_nest(recipes, shared);
  return std::ranges::all_of(recipes, [&](const exec::Recipe& recipe) {
    if (!recipe.kernels->traits.ordered) return true;
    plan_nest({&recipe, 1}, own);
    return plan::same_arithmetic(shared, own);
  });
}

void ReducePasses::plan(const plan::ReduceOperands& operands, bool masked,
                        std::span<const exec::Recipe> wanted, std::span<const Layout> outs,
                        std::span<exec::Outlet> outlets) {
  operands_ = operands;
  masked_ = masked;
  passes_ = 0;
  workspace_bytes_ = 0;

  // The first recipe waits for memory, which is best hidden behind the slowest: the one with the
  // largest states.
  std::array<std::size_t, kMaxStats> order;
  std::span waiting(order.data(), wanted.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::sort(waiting, {}, [&](std::size_t i) {
    return std::pair(-wanted[i].kernels->traits.state_bytes(), i);
  });

  for (std::size_t count = 0; !waiting.empty(); ends_[passes_++] = count) {
    exec::Recipe* const first = recipes_.data() + count;
    const auto joins = [&](std::size_t i) {
      exec::Recipe* const end = recipes_.data() + count;
      const exec::Recipe* const own = std::find_if(
          first, end, [&](const exec::Recipe& recipe) { return are_alike(recipe, wanted[i]); });
      if (own == end) {
        *end = wanted[i];
        if (!can_share_a_pass({first, end + 1})) return false;
        ++count;
      }
      outlets[i].recipe = static_cast<std::size_t>(own - recipes_.data());
      return true;
    };
    std::array<std::size_t, kMaxStats> joined;
    std::size_t taken = 0;
    std::size_t left = 0;
    for (const std::size_t i : waiting) (joins(i) ? joined[taken++] : waiting[left++]) = i;
    waiting = waiting.first(left);

    plan::ReduceNest nest;
    plan_nest({first, recipes_.data() + count}, nest);
    workspace_bytes_ = std::max(workspace_bytes_, static_cast<std::size_t>(nest.workspace_bytes()));
    for (const std::size_t i : std::span(joined.data(), taken)) {
      plan::plan_output(operands_, nest, outs[i], outlets[i].order);
    }
  }
}

}  // namespace tenfold::ops
