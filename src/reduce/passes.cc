#include "reduce/passes.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "reduce/member.h"

namespace tenfold::ops {
namespace {

// More would leave room for only a narrow tile.
constexpr std::int64_t kMostSharedStateBytes = 256;
constexpr std::int64_t kMostSharedSlots = 40;

// Whether they have the same loops and are fed the same, as a sum and a mean are.
bool are_alike(const exec::Member& a, const exec::Member& b) {
  const auto work = [](const exec::Member& m) {
    return std::tie(m.kernels->row, m.kernels->column, m.kernels->flip, m.kernels->traits.input,
                    m.tally, m.partner, m.screens_input, m.screens_partner, m.screens_nan,
                    m.inverts_mask, m.has_initial, m.neutral, m.initial);
  };
  return work(a) == work(b);
}

}  // namespace

void ReducePasses::plan_nest(std::span<const exec::Member> members, plan::ReduceNest& nest) const {
  plan::plan_reduce_nest(operands_, needs_of(members, operands_, masked_), nest);
}

bool ReducePasses::can_share_a_pass(std::span<const exec::Member> members) const {
  if (members.size() == 1) return true;
  const plan::ReduceNeeds needs = needs_of(members, operands_, masked_);
  if (needs.state_bytes > kMostSharedStateBytes || needs.slots > kMostSharedSlots) return false;
  plan::ReduceNest shared;
  plan::ReduceNest own;
  plan_nest(members, shared);
  return std::ranges::all_of(members, [&](const exec::Member& member) {
    if (!member.kernels->traits.ordered) return true;
    plan_nest({&member, 1}, own);
    return plan::same_arithmetic(shared, own);
  });
}

void ReducePasses::plan(const plan::ReduceOperands& operands, bool masked,
                        std::span<const exec::Member> wanted, std::span<const Layout> outs,
                        std::span<exec::Outlet> outlets) {
  operands_ = operands;
  masked_ = masked;
  passes_ = 0;
  workspace_bytes_ = 0;

  // The first member waits for memory, which is best hidden behind the slowest: the one with the
  // largest states.
  std::array<std::size_t, kMaxStats> order;
  std::span waiting(order.data(), wanted.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::sort(waiting, {}, [&](std::size_t i) {
    return std::pair(-wanted[i].kernels->traits.state_bytes(), i);
  });

  for (std::size_t count = 0; !waiting.empty(); ends_[passes_++] = count) {
    exec::Member* const first = members_.data() + count;
    const auto joins = [&](std::size_t i) {
      exec::Member* const end = members_.data() + count;
      const exec::Member* const own = std::find_if(
          first, end, [&](const exec::Member& member) { return are_alike(member, wanted[i]); });
      if (own == end) {
        *end = wanted[i];
        if (!can_share_a_pass({first, end + 1})) return false;
        ++count;
      }
      outlets[i].member = static_cast<std::size_t>(own - members_.data());
      return true;
    };
    std::array<std::size_t, kMaxStats> joined;
    std::size_t taken = 0;
    std::size_t left = 0;
    for (const std::size_t i : waiting) (joins(i) ? joined[taken++] : waiting[left++]) = i;
    waiting = waiting.first(left);

    plan::ReduceNest nest;
    plan_nest({first, members_.data() + count}, nest);
    workspace_bytes_ = std::max(workspace_bytes_, static_cast<std::size_t>(nest.workspace_bytes()));
    for (const std::size_t i : std::span(joined.data(), taken)) {
      plan::plan_output(operands_, nest, outs[i], outlets[i].order);
    }
  }
}

}  // namespace tenfold::ops
