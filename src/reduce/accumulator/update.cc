// How an Accumulator takes in a piece.
#include <algorithm>
#include <cinttypes>

#include "engine/tasks.h"
#include "engine/throwing.h"
#include "reduce/accumulator/state.h"

namespace tenfold {
namespace {

using ops::throw_if_error;

// An update that may be cancelled works on a copy of the states. That must cost next to nothing, or
// else the piece must be large enough to take a noticeable time.
bool is_worth_a_copy(const Layout& piece, std::size_t state_bytes) {
  const double bytes =
      static_cast<double>(piece.size()) * static_cast<double>(piece.element_bytes());
  const auto states = static_cast<double>(state_bytes);
  return bytes >= std::max(0x1p24, 64 * states) || bytes >= std::max(0x1p28, states);
}

// The lists are equal only if all the layouts are, and the same ones are null.
std::vector<std::int64_t> numbers_of(std::initializer_list<const Layout*> layouts) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(2 * kMaxRank);
  for (const Layout* layout : layouts) {
    numbers.push_back(layout != nullptr && layout->defect() == nullptr ? layout->rank() : -1);
    if (layout == nullptr) continue;
    numbers.push_back(static_cast<std::int64_t>(layout->dtype()));
    numbers.push_back(static_cast<std::int64_t>(layout->byte_order()));
    numbers.insert(numbers.end(), layout->shape().begin(), layout->shape().end());
    numbers.insert(numbers.end(), layout->strides().begin(), layout->strides().end());
  }
  return numbers;
}

// Sets where the piece's elements lie in the whole, and returns how far they reach from `offset`.
std::int64_t place_in_whole(const ops::ReduceRequest& request, std::int64_t offset, Dims whole,
                            plan::Nest<1>& places) {
  const plan::ReduceOperands& operands = request.operands;
  const auto refuse = [&](const char* why) {
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "a piece of shape %s at the offset %" PRId64 " %s whole_shape %s",
                     TupleText({operands.shape.data(), operands.rank}).c_str(), offset, why,
                     TupleText(whole).c_str()));
  };
  if (whole.size() != operands.rank) refuse("has another rank than");
  if (request.reduced == 0 || offset < 0) return 0;

  std::array<std::int64_t, kMaxRank> strides;
  std::int64_t stride = 1;
  std::int64_t reach = 1;
  for (std::size_t axis = operands.rank; axis-- > 0;) {
    if (!operands.reduces(axis)) continue;
    const std::int64_t extent = operands.shape[axis];
    if (extent > whole[axis] || offset / stride % whole[axis] > whole[axis] - extent) {
      refuse("does not fit in");
    }
    if (whole[axis] > kMaxKey / stride) refuse("cannot be counted in 2^61, for");
    strides[axis] = stride;
    reach += (extent - 1) * stride;
    stride *= whole[axis];
  }
  if (offset >= stride) refuse("does not fit in");
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    if (operands.reduces(axis)) places.push_merging({operands.shape[axis], {strides[axis]}});
  }
  return reach;
}

}  // namespace

void Accumulator::State::check_operands(const UpdateOptions& given) const {
  const bool labelled = ops::layout_of(kAccumulatorName, given.labels, nullptr) != nullptr;
  if (labelled && !groups_) refuse("labels need an accumulator that was given num_groups");
  if (!labelled && groups_) refuse("with groups, every piece needs labels");
  if (!given.whole_shape.empty() && !given.offset) refuse("whole_shape needs an offset");
}

void Accumulator::State::update(const View& view, const UpdateOptions& given,
                                const Executor& executor) {
  check_operands(given);
  Piece piece = {view, given,
                 ops::with_operands(kAccumulatorName, options_, {given.where, given.weights})};
  check_options(piece.options);
  piece.options.keepdims = true;
  piece.options.invert_where = given.invert_where;
  const ops::ReduceRequest request = parsed(view.layout, axes_, piece.options);
  ops::ExpectedInputs inputs;
  inputs.remember(view.layout, piece.options);
  ops::OperandCheck check(kAccumulatorName, {}, 0);
  const auto data = inputs.show(check, view, given.where, given.weights, {});
  if (!check.passed()) throw Error(check.error());

  const Dims shape = request.shape();
  exec::KeyMap keys;
  piece.kind = {
      view.layout.dtype(), piece.options.weights != nullptr, {shape.begin(), shape.end()}, {}};
  const std::int64_t offset = given.offset.value_or(extent_.next);
  const std::int64_t reach = given.whole_shape.empty()
                                 ? request.reduced
                                 : place_in_whole(request, offset, given.whole_shape, keys.places);
  for (std::size_t axis = 0; axis < given.whole_shape.size(); ++axis) {
    if (request.operands.reduces(axis)) piece.kind.whole.push_back(given.whole_shape[axis]);
  }
  if (pieces_) pieces_->check_alike(piece.kind);
  const Extent extent =
      extent_.with({request.reduced, 0, reach, 0, given.offset.has_value()}, offset);
  keys.offset = offset;
  keys.negated = options_.last;

  const auto add = [&](std::vector<exec::Store>& totals, const Executor& runner) {
    const std::shared_ptr<const PiecePlan> plan = plan_for(piece, request);
    // Many accumulators get only one piece, and those need not hold on to its plan.
    if (pieces_) last_plan_ = plan;
    const auto workspace = ops::allocate_workspace(
        kAccumulatorName, static_cast<std::size_t>(groups_ ? plan->group.nest.workspace_bytes()
                                                           : plan->passes.workspace_bytes()));
    if (!groups_) {
      exec::StoreMerger merger(totals, keys);
      return plan->passes.run(data, workspace.get(), runner, merger);
    }
    const std::byte* const labels = plan->labels.show(check, given.labels);
    if (!check.passed()) throw Error(check.error());
    exec::GroupMerger merger(plan->group, totals[0], keys);
    // A bad label is found before the first tile is merged, so the totals stay as they were.
    if (!exec::run_group(plan->group, {data, labels, workspace.get()}, runner, merger) &&
        !runner.cancelled())
      throw Error(
          plan->labels.refuse(kAccumulatorName, *plan->group.isa, plan->group.labels, labels));
  };
  if (pieces_ && !can_spill() && !is_worth_a_copy(view.layout, state_bytes())) {
    add(totals_, exec::Uncancellable(executor));
  } else {
    std::vector<exec::Store> totals = pieces_ ? totals_ : empty_totals(piece.kind);
    add(totals, executor);
    throw_if_error(ops::unless_cancelled(kAccumulatorName, executor));
    check_not_spoilt(totals);
    totals_ = std::move(totals);
  }
  pieces_ = std::move(piece.kind);
  extent_ = extent;
}

std::shared_ptr<const Accumulator::State::PiecePlan> Accumulator::State::plan_for(
    const Piece& piece, const ops::ReduceRequest& request) const {
  std::vector<std::int64_t> layouts = numbers_of(
      {&piece.view.layout, piece.options.where, piece.options.weights, piece.given.labels.layout});
  layouts.push_back(piece.options.invert_where ? 1 : 0);
  if (last_plan_ != nullptr && last_plan_->layouts == layouts) return last_plan_;
  auto plan = std::make_unique_for_overwrite<PiecePlan>();
  plan->layouts = std::move(layouts);
  groups_ ? plan_groups(piece, *plan) : plan_passes(piece, request, *plan);
  return plan;
}

void Accumulator::State::plan_passes(const Piece& piece, const ops::ReduceRequest& request,
                                     PiecePlan& plan) const {
  std::array<exec::Recipe, kMaxStats> recipes;
  const std::span<exec::Outlet> outlets = plan.passes.make_outlets(ops_.size());
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const exec::GroupRecipe own = recipe_for(i, piece.kind.dtype, piece.options);
    recipes[i] = own.recipe;
    recipes[i].has_initial = false;  // it joins the result, so that merging counts it once
    outlets[i] = own.outlet;
  }
  plan.passes.plan(active_kernels(), request.operands, piece.options.where != nullptr,
                   {recipes.data(), ops_.size()}, std::vector(ops_.size(), piece.kind.outputs()));
}

}  // namespace tenfold
