// What differs in an Accumulator that has groups.
#include <algorithm>
#include <bit>

#include "engine/throwing.h"
#include "reduce/accumulator/run_group_store.h"
#include "reduce/accumulator/state.h"
#include "reduce/types.h"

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

std::unique_ptr<exec::Group> kernels_for(const ops::GroupRequest& request, DType in) {
  const DType result = ops::result_type(request.op, in, request.options);
  auto group = std::make_unique<exec::Group>();
  throw_if_error(request.choose_kernels(in, {result, false}, kMaxKey, *group));
  return group;
}

}  // namespace

Accumulator::State::State(Op op, std::int64_t num_groups, const Axes& axes,
                          const GroupOptions& options)
    : State(Ops{op}, axes, ops::reduce_options_of(options),
            Groups{num_groups, options.fill_value}) {
  ops::GroupRequest request;
  parse_group_options({}, request);
}

void Accumulator::State::parse_group_options(const ReduceOptions& operands,
                                             ops::GroupRequest& request) const {
  throw_if_error(request.parse_options(ops_[0], groups_->count,
                                       {.fill_value = groups_->fill_value,
                                        .weights = operands.weights,
                                        .dtype = options_.dtype,
                                        .ddof = options_.ddof,
                                        .exact = options_.exact,
                                        .last = options_.last,
                                        .ord = options_.ord,
                                        .truncate = options_.truncate,
                                        .where = operands.where,
                                        .invert_where = operands.invert_where}));
}

std::unique_ptr<exec::Group> Accumulator::State::group_kernels(const Pieces& pieces) const {
  ops::GroupRequest request;
  parse_group_options(
      {.where = &some_operand(), .weights = pieces.weighted ? &some_operand() : nullptr}, request);
  return kernels_for(request, pieces.dtype);
}

void Accumulator::State::add_to_groups(const Piece& piece, Totals& totals,
                                       const Executor& executor) const {
  const Input& labels = piece.given.labels;
  ops::GroupRequest request;
  parse_group_options(piece.options, request);
  throw_if_error(request.parse_layouts(piece.view.layout, *labels.layout, axes_));
  const auto group = kernels_for(request, piece.kind.dtype);
  ops::ExpectedIndices expected;
  request.plan_loops(*labels.layout, store_order(request.shape(), group_axis_of(request.reduction)),
                     true, *group, expected);
  ops::OperandCheck check(kName, {}, 0);
  expected.show(check, labels);
  if (!check.passed()) throw Error(check.error());

  const auto workspace =
      ops::allocate_workspace(kName, static_cast<std::size_t>(group->nest.workspace_bytes()));
  const exec::GroupData data = {piece.data, static_cast<const std::byte*>(labels.data),
                                workspace.get()};
  exec::GroupMerger merger(*group, totals.store(), totals.sizes.data(), piece.keys);
  // Every label has passed before the first tile is merged.
  if (exec::run_group(*group, data, executor, merger) || executor.cancelled()) return;
  throw Error(expected.refuse(kName, *group->isa, group->labels, data.labels));
}

Layout Accumulator::State::grouped_layout(const Pieces& pieces) const {
  const ops::ReduceRequest request = parsed(pieces.outputs(), axes_, {});
  std::vector<std::int64_t> shape(request.shape().begin(), request.shape().end());
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(group_axis_of(request)), groups_->count);
  return {group_kernels(pieces)->outlet.result, shape};
}

void Accumulator::State::write_groups(const MutableView& out) const {
  const auto group = group_kernels(*pieces_);
  group->outlet.out = encoding_of(out.layout);
  const Totals& totals = totals_[0];
  throw_if_error(ops::status_of(
      exec::write_stored_groups(*group, totals.store(), totals.sizes.data(), out,
                                group_axis_of(parsed(pieces_->outputs(), axes_, {}))),
      ops_[0]));
}

}  // namespace tenfold
