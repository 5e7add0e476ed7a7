// How an Accumulator takes in a piece.
#include <algorithm>
#include <cinttypes>
#include <utility>

#include "engine/tasks.h"
#include "reduce/accumulator/state.h"
#include "reduce/passes.h"

namespace tenfold::ops {

// How a piece is reduced. Its outputs are the states of a store.
struct PiecePlan {
  std::vector<std::int64_t> layouts;  // all the numbers that it was planned from
  ReducePasses passes;                // if there are no groups
  GroupPass grouped;                  // if there are
  plan::OutputLoops order;            // of the groups, and inside them of the kept elements
};

namespace {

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
std::int64_t place_in_whole(const ReduceRequest& request, std::int64_t offset, Dims whole,
                            plan::Nest<1>& places) {
  const plan::ReduceOperands& operands = request.operands;
  const auto misfit = [&](const char* why) {
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "a piece of shape %s at the offset %" PRId64 " %s whole_shape %s",
                     TupleText({operands.shape.data(), operands.rank}).c_str(), offset, why,
                     TupleText(whole).c_str()));
  };
  if (whole.size() != operands.rank) misfit("has another rank than");
  if (request.reduced == 0 || offset < 0) return 0;

  std::array<std::int64_t, kMaxRank> strides;
  std::int64_t stride = 1;
  std::int64_t reach = 1;
  for (std::size_t axis = operands.rank; axis-- > 0;) {
    if (!operands.reduces(axis)) continue;
    const std::int64_t extent = operands.shape[axis];
    if (extent > whole[axis] || offset / stride % whole[axis] > whole[axis] - extent) {
      misfit("does not fit in");
    }
    if (whole[axis] > kMaxKey / stride) misfit("cannot be counted in 2^61, for");
    strides[axis] = stride;
    reach += (extent - 1) * stride;
    stride *= whole[axis];
  }
  if (offset >= stride) misfit("does not fit in");
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    if (operands.reduces(axis)) places.push_merging({operands.shape[axis], {strides[axis]}});
  }
  return reach;
}

// `request` is for the piece, and keeps its reduced axes. `options` has the piece's operands.
void plan_passes(const Accumulation& state, DType in, const ReduceOptions& options,
                 const ReduceRequest& request, PiecePlan& plan) {
  const std::size_t count = state.ops.size();
  std::array<exec::Recipe, kMaxStats> recipes;
  for (std::size_t i = 0; i < count; ++i) {
    state.choose(i, in, options, recipes[i]);
    recipes[i].has_initial = false;  // it joins the result, so that merging counts it once
    recipes[i].narrows = false;
  }
  const std::vector outs(count, Layout(DType::kBool, request.shape()));
  throw_if_error(
      plan.passes.plan(kAccumulatorName, request.operands, {recipes.data(), count}, outs));
}

void plan_groups(const Accumulation& state, DType in, const ReduceOptions& options,
                 const Layout& labels, ReduceRequest& request, PiecePlan& plan) {
  throw_if_error(parse_labels(labels, *state.groups, state.axes, request));
  // In a store, the outputs of one group lie together.
  const Dims shape = request.shape();
  const std::size_t group_axis = request.operands.first_reduced();
  std::array<std::int64_t, kMaxRank> strides;
  std::int64_t kept = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (axis != group_axis) strides[axis] = std::exchange(kept, kept * shape[axis]);
  }
  strides[group_axis] = kept;

  state.choose(0, in, options, plan.grouped.recipe);
  plan.grouped.plan(*info_of(state.ops[0]), request, labels, state.axes,
                    Layout(DType::kBool, shape, {strides.data(), shape.size()}), true);
  plan.order.origin = 0;
  plan.order.loops.push({*state.groups, {kept}});
  plan.grouped.nest.list_outputs(plan.order.loops);
}

std::shared_ptr<const PiecePlan> plan_for(const Accumulation& state, const Layout& piece,
                                          const ReduceOptions& options, const Layout* labels,
                                          ReduceRequest& request) {
  std::vector<std::int64_t> layouts = numbers_of({&piece, options.where, options.weights, labels});
  layouts.push_back(options.invert_where ? 1 : 0);
  if (state.last_plan != nullptr && state.last_plan->layouts == layouts) return state.last_plan;
  auto plan = std::make_unique_for_overwrite<PiecePlan>();
  plan->layouts = std::move(layouts);
  state.groups ? plan_groups(state, piece.dtype(), options, *labels, request, *plan)
               : plan_passes(state, piece.dtype(), options, request, *plan);
  return plan;
}

}  // namespace

void Accumulation::update(const View& piece, const UpdateOptions& given, const Executor& executor) {
  const Layout* const labels = layout_of(kAccumulatorName, given.labels, nullptr);
  if (labels != nullptr && !groups)
    refuse_use("labels need an accumulator that was given num_groups");
  if (labels == nullptr && groups) refuse_use("with groups, every piece needs labels");
  if (!given.whole_shape.empty() && !given.offset) refuse_use("whole_shape needs an offset");
  ReduceOptions own = with_operands(kAccumulatorName, options, {given.where, given.weights});
  check(own);
  own.keepdims = true;
  own.invert_where = given.invert_where;
  ReduceRequest request = parsed(piece.layout, own);
  ExpectedInputs inputs;
  inputs.remember(piece.layout, own);
  OperandCheck operands(kAccumulatorName, {}, 0);
  const auto data = inputs.show(operands, piece, given.where, given.weights, {});
  if (!operands.passed()) throw Error(operands.error());

  const Dims shape = request.shape();
  Pieces kind = {piece.layout.dtype(), own.weights != nullptr, {shape.begin(), shape.end()}, {}};
  exec::KeyMap keys;
  keys.offset = given.offset.value_or(extent.next);
  keys.negated = options.last;
  const std::int64_t reach =
      given.whole_shape.empty()
          ? request.reduced
          : place_in_whole(request, keys.offset, given.whole_shape, keys.places);
  for (std::size_t axis = 0; axis < given.whole_shape.size(); ++axis) {
    if (request.operands.reduces(axis)) kind.whole.push_back(given.whole_shape[axis]);
  }
  if (pieces) pieces->check_alike(kind);
  const Extent grown =
      extent.with({request.reduced, 0, reach, 0, given.offset.has_value()}, keys.offset);

  const auto add = [&](std::vector<exec::Store>& stores, const Executor& runner) {
    const std::shared_ptr<const PiecePlan> plan =
        plan_for(*this, piece.layout, own, labels, request);
    // Many accumulators get only one piece, and those need not hold on to its plan.
    if (pieces) last_plan = plan;
    const auto workspace = allocate_workspace(
        kAccumulatorName, static_cast<std::size_t>(groups ? plan->grouped.workspace_bytes()
                                                          : plan->passes.workspace_bytes()));
    if (!groups) {
      const auto take = [&](std::size_t i, const plan::OutputLoops& order,
                            const exec::Finished& tile, plan::Range outputs) {
        stores[i].take(tile, request.reduced, keys, order, outputs);
      };
      return plan->passes.read(data, workspace.get(), runner, take);
    }
    const std::byte* const label_data = plan->grouped.expected_labels.show(operands, given.labels);
    if (!operands.passed()) throw Error(operands.error());
    const auto take = [&](exec::GroupTile outputs, const exec::Finished& tile,
                          const std::int64_t* sizes) {
      stores[0].take_groups(tile, sizes, keys, plan->order, outputs);
    };
    // A bad label is found before the first tile is merged, so the totals stay as they were.
    throw_if_error(
        plan->grouped.read(kAccumulatorName, data, label_data, workspace.get(), runner, take));
  };
  if (pieces && !is_worth_a_copy(piece.layout, state_bytes()) && reserve_digits()) {
    add(totals, exec::Uncancellable(executor));
    release_unused_digits();
  } else {
    std::vector<exec::Store> copy = pieces ? totals : empty_totals(kind);
    add(copy, executor);
    throw_if_error(unless_cancelled(kAccumulatorName, executor));
    adopt(std::move(copy));
  }
  pieces = std::move(kind);
  extent = grown;
}

}  // namespace tenfold::ops
