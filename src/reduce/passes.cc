#include "reduce/passes.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>

#include "core/errors.h"

namespace tenfold::ops {
namespace {

// The most that the recipes of a pass have together. More would leave room for only a narrow tile.
constexpr std::int64_t kMostSharedStateBytes = 256;
constexpr std::int64_t kMostSharedSlots = 40;
// The loops of so many reductions fit in a plan, whatever their axes.
constexpr std::size_t kAlwaysFit = 9;

// Whether they have the same loops and are fed the same, as a sum and a mean are.
bool are_alike(const exec::Recipe& a, const exec::Recipe& b) {
  const auto work = [](const exec::Recipe& m) {
    return std::tie(m.kernels->row, m.kernels->column, m.kernels->flip, m.kernels->traits.input,
                    m.tally, m.partner, m.screens_input, m.screens_partner, m.screens_nan,
                    m.inverts_mask, m.has_initial, m.narrows, m.neutral, m.initial);
  };
  return work(a) == work(b);
}

bool can_share_a_pass(std::span<const exec::Recipe> recipes, const plan::ReduceOperands& operands) {
  if (recipes.size() == 1) return true;
  const plan::ReduceNeeds needs = needs_of(recipes, operands);
  if (needs.charged_bytes() > kMostSharedStateBytes || needs.slots > kMostSharedSlots) return false;
  plan::ReduceNest shared;
  plan::ReduceNest own;
  plan::plan_reduce_nest(operands, needs, shared);
  return std::ranges::all_of(recipes, [&](const exec::Recipe& recipe) {
    if (!recipe.kernels->traits.ordered) return true;
    plan::plan_reduce_nest(operands, needs_of({&recipe, 1}, operands), own);
    return plan::same_arithmetic(shared, own);
  });
}

}  // namespace

plan::ReduceNeeds needs_of(std::span<const exec::Recipe> recipes,
                           const plan::ReduceOperands& operands) {
  plan::ReduceNeeds needs;
  needs.gates_mask = true;
  for (const exec::Recipe& recipe : recipes) {
    const ReduceTraits& traits = recipe.kernels->traits;
    needs.include(traits);
    if (recipe.tally != nullptr) needs.include(recipe.tally->traits);
    needs.row_lanes = std::max(needs.row_lanes, traits.row_lanes);
    if (recipe.masked) needs.reads[plan::kMask] = true;
    if (recipe.partner == exec::PartnerIs::kOther) needs.reads[plan::kOther] = true;
    if (recipe.partner != exec::PartnerIs::kMask) needs.gates_mask = false;
    needs.plain = needs.plain && recipe.partner == exec::PartnerIs::kNone && !recipe.screens() &&
                  operands.encoding[plan::kInput].is_native(traits.input);
  }
  return needs;
}

void plan_pass(const plan::ReduceOperands& operands, std::span<exec::Recipe> recipes,
               plan::ReduceNest& nest) {
  plan::plan_reduce_nest(operands, needs_of(recipes, operands), nest);
  if (nest.outputs == 0) return;
  for (exec::Recipe& recipe : recipes) recipe.route = plan::plan_route(recipe.intake(), nest);
}

Explanation explain_pass(const plan::ReduceNest& nest, std::span<const exec::Recipe> recipes) {
  if (nest.outputs == 0 || nest.reduced == 0) return {};
  const auto packs = [](const exec::Recipe& recipe) { return recipe.route.packs; };
  return {.strategy = nest.strategy(),
          .packs = std::ranges::any_of(recipes, packs),
          .parts = nest.parts,
          .tasks = nest.tiling.tiles * (nest.parts_bytes > 0 ? nest.parts : 1),
          .parallel = nest.parallel};
}

template <std::size_t N>
ReducePasses::Place ReducePasses::store(const plan::Nest<N>& loops) {
  const auto bytes = std::as_bytes(std::span(loops.begin(), loops.end()));
  std::byte* const end = room_.data() + std::min(used_, room_.size());
  std::byte* const at = std::search(room_.data(), end, bytes.begin(), bytes.end());
  if (at == end) {
    used_ += bytes.size();
    if (used_ <= room_.size()) std::ranges::copy(bytes, at);
  }
  return {static_cast<std::uint16_t>(at - room_.data()), static_cast<std::uint16_t>(loops.rank())};
}

template <std::size_t N>
void ReducePasses::load(Place place, plan::Nest<N>& loops) const {
  plan::Loop<N> loop;
  for (loops.clear(); loops.rank() < place.count; loops.push_always(loop)) {
    std::memcpy(&loop, room_.data() + place.at + loops.rank() * sizeof loop, sizeof loop);
  }
}

Status ReducePasses::plan(const char* name, const plan::ReduceOperands& operands,
                          std::span<const exec::Recipe> wanted, std::span<const Layout> outs) {
  result_count_ = wanted.size();
  pass_count_ = used_ = 0;
  workspace_bytes_ = 0;

  // The first recipe waits for memory, which is best hidden behind the slowest: the one with the
  // largest states.
  std::array<std::size_t, kMaxStats> numbers;
  std::span waiting(numbers.data(), wanted.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::sort(waiting, {}, [&](std::size_t i) {
    return std::pair(
        -wanted[i].kernels->traits.stored_slots() * wanted[i].kernels->traits.slot_bytes, i);
  });

  for (std::uint8_t count = 0; !waiting.empty();) {
    StoredPass& pass = passes_[pass_count_++];
    pass.first_recipe = count;
    exec::Recipe* const first = recipes_.data() + count;
    const auto joins = [&](std::size_t i) {
      exec::Recipe* const end = recipes_.data() + count;
      const exec::Recipe* const own = std::find_if(
          first, end, [&](const exec::Recipe& recipe) { return are_alike(recipe, wanted[i]); });
      if (own == end) {
        *end = wanted[i];
        if (!can_share_a_pass({first, end + 1}, operands)) return false;
        ++count;
      }
      results_[i].recipe = static_cast<std::uint8_t>(own - recipes_.data());
      return true;
    };
    std::array<std::size_t, kMaxStats> joined;
    std::size_t taken = 0;
    std::size_t left = 0;
    for (const std::size_t i : waiting) (joins(i) ? joined[taken++] : waiting[left++]) = i;
    waiting = waiting.first(left);

    plan::ReduceNest nest;
    pass.recipes = static_cast<std::uint8_t>(count - pass.first_recipe);
    plan_pass(operands, {first, pass.recipes}, nest);
    if (pass_count_ == 1) explanation_ = explain_pass(nest, {first, pass.recipes});
    workspace_bytes_ = std::max(workspace_bytes_, nest.workspace_bytes());
    const plan::ReduceSchedule& schedule = nest;
    static_assert(kMaxStats * sizeof schedule <= sizeof room_);
    std::memcpy(&room_[schedule_at(pass_count_ - 1)], &schedule, sizeof schedule);
    pass.kept = store(nest.kept);
    pass.steps = store(nest.steps);
    for (const std::size_t i : std::span(joined.data(), taken)) {
      plan::OutputLoops order;
      plan::plan_output(operands, nest, outs[i], order);
      results_[i].origin = order.origin;
      results_[i].loops = store(order.loops);
    }
  }
  explanation_.reads = static_cast<std::int64_t>(pass_count_);
  if (used_ <= schedule_at(pass_count_ - 1)) return {};
  // No axis takes more room than a reduced one, whose loop is as large as a kept loop and an
  // order's.
  static_assert(kAlwaysFit * (sizeof(plan::ReduceSchedule) +
                              kMaxRank * sizeof(plan::Loop<plan::kAlongRun + 1>)) <=
                sizeof room_);
  return fail(
      StatusCode::kUnsupported, name,
      "one plan cannot hold the loops of %zu operations over these %zu axes; ask for %zu at a time",
      wanted.size(), operands.rank, kAlwaysFit);
}

void ReducePasses::read(const plan::PerOperand<const std::byte*>& data, std::byte* workspace,
                        const Executor& executor, Sink sink) const {
  const auto deal = [&](const exec::Finished& finished, plan::Range outputs) {
    plan::OutputLoops order;
    for (std::size_t i = 0; i < result_count_; ++i) {
      if (&recipes_[results_[i].recipe] != &finished.recipe) continue;
      order.origin = results_[i].origin;
      load(results_[i].loops, order.loops);
      sink(i, order, finished, outputs);
    }
  };
  plan::ReduceNest nest;
  for (std::size_t number = 0; number < pass_count_; ++number) {
    const StoredPass& pass = passes_[number];
    plan::ReduceSchedule schedule;
    std::memcpy(&schedule, &room_[schedule_at(number)], sizeof schedule);
    static_cast<plan::ReduceSchedule&>(nest) = schedule;
    load(pass.kept, nest.kept);
    load(pass.steps, nest.steps);
    const std::span recipes(recipes_.data() + pass.first_recipe, pass.recipes);
    exec::run_pass({nest, recipes, data}, workspace, executor, deal);
  }
}

}  // namespace tenfold::ops
