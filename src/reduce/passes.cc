#include "reduce/passes.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <numeric>
#include <tuple>

#include "reduce/explain.h"

namespace tenfold::ops {
namespace {

// The most that the recipes of a pass have together. More would leave room for only a narrow tile.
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

void plan_nest(const plan::ReduceOperands& operands, bool masked,
               std::span<const exec::Recipe> recipes, plan::ReduceNest& nest) {
  plan::plan_reduce_nest(operands, needs_of(recipes, operands, masked), nest);
}

// A stored nest is this, and then its kept loops and the loops of its steps.
struct NestHead {
  plan::ReduceSchedule schedule;
  std::size_t kept;
  std::size_t steps;
};

// Takes the bytes from the front of `room`. Returns false if it is too small.
bool store(const plan::ReduceNest& nest, std::span<std::byte>& room) {
  const NestHead head = {nest, nest.kept.rank(), nest.steps.rank()};
  for (const std::span<const std::byte> bytes :
       {std::as_bytes(std::span(&head, 1)), std::as_bytes(std::span(nest.kept.begin(), head.kept)),
        std::as_bytes(std::span(nest.steps.begin(), head.steps))}) {
    if (bytes.size() > room.size()) return false;
    std::ranges::copy(bytes, room.begin());
    room = room.subspan(bytes.size());
  }
  return true;
}

// Moves `next` past the nest.
void load(const std::byte*& next, plan::ReduceNest& nest) {
  const auto take = [&](auto& value) {
    std::memcpy(&value, next, sizeof value);
    next += sizeof value;
  };
  const auto take_loops = [&]<std::size_t N>(plan::Nest<N>& loops, std::size_t count) {
    plan::Loop<N> loop;
    for (loops.clear(); loops.rank() < count; loops.push_always(loop)) take(loop);
  };
  NestHead head;
  take(head);
  static_cast<plan::ReduceSchedule&>(nest) = head.schedule;
  take_loops(nest.kept, head.kept);
  take_loops(nest.steps, head.steps);
}

}  // namespace

plan::ReduceNeeds needs_of(std::span<const exec::Recipe> recipes,
                           const plan::ReduceOperands& operands, bool masked) {
  plan::ReduceNeeds needs;
  needs.reads[plan::kMask] = masked;
  needs.gates_mask = true;
  for (const exec::Recipe& recipe : recipes) {
    const ReduceTraits& traits = recipe.kernels->traits;
    needs.include(traits);
    if (recipe.tally != nullptr) needs.include(recipe.tally->traits);
    needs.row_lanes = std::max(needs.row_lanes, traits.row_lanes);
    if (recipe.partner == exec::PartnerIs::kOther) needs.reads[plan::kOther] = true;
    if (recipe.partner != exec::PartnerIs::kMask) needs.gates_mask = false;
    needs.plain = needs.plain && !masked && recipe.partner == exec::PartnerIs::kNone &&
                  !recipe.screens_nan && operands.encoding[plan::kInput].is_native(traits.input);
  }
  return needs;
}

void plan_pass(const plan::ReduceOperands& operands, bool masked, std::span<exec::Recipe> recipes,
               plan::ReduceNest& nest) {
  plan_nest(operands, masked, recipes, nest);
  if (nest.outputs == 0) return;
  for (exec::Recipe& recipe : recipes) {
    recipe.route = plan::plan_route(recipe.intake(masked), operands.encoding, nest);
  }
}

std::span<exec::Outlet> ReducePasses::make_outlets(std::size_t count) {
  static_assert(8 * (sizeof(exec::Outlet) + sizeof(NestHead) +
                     kMaxRank * sizeof(plan::Loop<plan::kAlongRun + 1>)) <=
                sizeof room_);
  outlet_count_ = count;
  auto* const outlets = reinterpret_cast<exec::Outlet*>(room_.data());
  std::uninitialized_default_construct_n(outlets, count);
  return {std::launder(outlets), count};
}

bool ReducePasses::can_share_a_pass(std::span<const exec::Recipe> recipes) const {
  if (recipes.size() == 1) return true;
  const plan::ReduceNeeds needs = needs_of(recipes, operands_, masked_);
  if (needs.state_bytes > kMostSharedStateBytes || needs.slots > kMostSharedSlots) return false;
  plan::ReduceNest shared;
  plan::ReduceNest own;
  plan::plan_reduce_nest(operands_, needs, shared);
  return std::ranges::all_of(recipes, [&](const exec::Recipe& recipe) {
    if (!recipe.kernels->traits.ordered) return true;
    plan_nest(operands_, masked_, {&recipe, 1}, own);
    return plan::same_arithmetic(shared, own);
  });
}

void ReducePasses::plan(const cpu::Kernels& isa, const plan::ReduceOperands& operands, bool masked,
                        std::span<const exec::Recipe> wanted, std::span<const Layout> outs) {
  isa_ = &isa;
  operands_ = operands;
  masked_ = masked;
  passes_ = stored_nests_ = 0;
  workspace_bytes_ = 0;
  auto* const outlets = std::launder(reinterpret_cast<exec::Outlet*>(room_.data()));
  std::span<std::byte> room = std::span(room_).subspan(outlet_count_ * sizeof(exec::Outlet));

  // The first recipe waits for memory, which is best hidden behind the slowest: the one with the
  // largest states.
  std::array<std::size_t, kMaxStats> order;
  std::span waiting(order.data(), wanted.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::sort(waiting, {}, [&](std::size_t i) {
    return std::pair(-wanted[i].kernels->traits.state_bytes(), i);
  });

  for (std::uint8_t count = 0; !waiting.empty(); ends_[passes_++] = count) {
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
    plan_pass(operands_, masked_, {first, recipes_.data() + count}, nest);
    if (stored_nests_ == passes_ && store(nest, room)) ++stored_nests_;
    workspace_bytes_ = std::max(workspace_bytes_, nest.workspace_bytes());
    for (const std::size_t i : std::span(joined.data(), taken)) {
      plan::plan_output(operands_, nest, outs[i], outlets[i].order);
    }
  }
}

template <class Use>
void ReducePasses::for_each(const plan::PerOperand<const std::byte*>& data, const Use& use) const {
  const std::span outlets(std::launder(reinterpret_cast<const exec::Outlet*>(room_.data())),
                          outlet_count_);
  const std::byte* next = room_.data() + outlets.size_bytes();
  plan::ReduceNest nest;
  for (std::size_t pass = 0, first = 0; pass < passes_; first = ends_[pass++]) {
    const std::span recipes(recipes_.data() + first, ends_[pass] - first);
    if (pass < stored_nests_) {
      load(next, nest);
    } else {
      plan_nest(operands_, masked_, recipes, nest);
    }
    use(exec::Pass{*isa_, nest, recipes, first, outlets, operands_.encoding, data});
  }
}

Explanation ReducePasses::explain() const {
  Explanation explanation;
  for_each({}, [&](const exec::Pass& pass) {
    if (pass.first_recipe == 0) explanation = explain_pass(pass);
  });
  explanation.reads = static_cast<std::int64_t>(passes_);
  return explanation;
}

void ReducePasses::run(const plan::PerOperand<const std::byte*>& data, std::byte* workspace,
                       const Executor& executor, exec::Sink& sink) const {
  for_each(data, [&](const exec::Pass& pass) { exec::run_pass(pass, workspace, executor, sink); });
}

}  // namespace tenfold::ops
