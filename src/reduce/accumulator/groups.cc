// What differs in an Accumulator that has groups.
#include <algorithm>
#include <bit>

#include "engine/throwing.h"
#include "reduce/accumulator/state.h"

namespace tenfold {
namespace {

using ops::throw_if_error;

// The result's shape, with strides that count states in a store.
Layout store_order(Dims shape, std::size_t group_axis) {
  std::array<std::int64_t, kMaxRank> strides;
  std::int64_t kept = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (axis == group_axis) continue;
    strides[axis] = kept;
    kept *= shape[axis];
  }
  strides[group_axis] = kept;
  return {DType::kBool, shape, {strides.data(), shape.size()}};
}

std::size_t group_axis_of(const ops::ReduceRequest& request) {
  return static_cast<std::size_t>(std::countr_zero(request.operands.axes));
}

}  // namespace

Accumulator::State::State(Op op, std::int64_t num_groups, const Axes& axes,
                          const GroupOptions& options)
    : State(Ops{op}, axes, ops::reduce_options_of(options),
            Groups{num_groups, options.fill_value}) {
  static_cast<void>(group_request(options_));  // refuses bad options now
}

ops::GroupRequest Accumulator::State::group_request(const ReduceOptions& options) const {
  ops::GroupRequest request;
  throw_if_error(request.parse_options(ops_[0], groups_->count, options, groups_->fill_value));
  return request;
}

void Accumulator::State::plan_groups(const Piece& piece, PiecePlan& plan) const {
  const Layout& labels = *piece.given.labels.layout;
  ops::GroupRequest request = group_request(piece.options);
  request.options.keepdims = false;
  throw_if_error(request.parse_layouts(piece.view.layout, labels, axes_));
  static_cast<exec::GroupRecipe&>(plan.group) = recipe_for(0, piece.kind.dtype, piece.options);
  request.plan_loops(labels, store_order(request.shape(), group_axis_of(request.reduction)), true,
                     plan.group, plan.labels);
}

Layout Accumulator::State::grouped_layout(const Pieces& pieces) const {
  const ops::ReduceRequest request = parsed(pieces.outputs(), axes_, {});
  std::vector<std::int64_t> shape(request.shape().begin(), request.shape().end());
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(group_axis_of(request)), groups_->count);
  return {recipe_for(0, pieces).outlet.result, shape};
}

void Accumulator::State::write_groups(exec::GroupRecipe& group, const MutableView& out) const {
  const Layout& layout = out.layout;
  if (layout.size() == 0) return;
  const std::size_t axis = group_axis_of(parsed(pieces_->outputs(), axes_, {}));
  for (std::size_t i = 0; i < layout.shape().size(); ++i) {
    if (i != axis)
      group.outlet.order.loops.push_merging({layout.shape()[i], {layout.strides()[i]}});
  }
  throw_if_error(
      ops::status_of(exec::write_stored_groups(group, totals_[0], static_cast<std::byte*>(out.data),
                                               layout.strides()[axis]),
                     ops_[0]));
}

}  // namespace tenfold
