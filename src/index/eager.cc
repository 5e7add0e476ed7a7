#include <algorithm>
#include <array>
#include <cstring>

#include "engine/throwing.h"
#include "tenfold/eager.h"

namespace tenfold {
namespace {

using ops::allocate;
using ops::run;

template <class Options>
Options for_new_array(Options options) {
  options.disposable_out = true;
  return options;
}

// The first `count` positions along `axis`, in an array with no spare memory.
Array trimmed(Array whole, std::size_t axis, std::int64_t count) {
  const std::int64_t extent = whole.shape()[axis];
  if (count == extent) return whole;
  std::array<std::int64_t, kMaxRank> shape;
  std::ranges::copy(whole.shape(), shape.begin());
  shape[axis] = count;
  Array part =
      allocate("sparse_take_gradient", Layout(whole.dtype(), {shape.data(), whole.shape().size()}));

  const std::int64_t stride = whole.layout().strides()[axis];
  const std::int64_t bytes = part.layout().size() * part.layout().element_bytes();
  const auto* from = static_cast<const std::byte*>(whole.view().data);
  auto* to = static_cast<std::byte*>(part.view().data);
  for (std::int64_t done = 0; done < bytes; done += count * stride, from += extent * stride) {
    std::memcpy(to + done, from, static_cast<std::size_t>(count * stride));
  }
  return part;
}

}  // namespace

Array take(const View& in, const View& indices, std::optional<std::int64_t> axis,
           const TakeOptions& options) {
  Array result = allocate("take", take_result(in.layout, indices.layout, axis));
  run("take", plan_take(in.layout, indices.layout, result.layout(), axis, for_new_array(options)),
      TakeArgs{in, indices, result.view()});
  return result;
}

Array take_along_axis(const View& in, const View& indices, std::optional<std::int64_t> axis,
                      const TakeOptions& options) {
  Array result =
      allocate("take_along_axis", take_along_axis_result(in.layout, indices.layout, axis));
  run("take_along_axis",
      plan_take_along_axis(in.layout, indices.layout, result.layout(), axis,
                           for_new_array(options)),
      TakeArgs{in, indices, result.view()});
  return result;
}

Array gather_nd(const View& in, const View& indices, std::int64_t batch_dims,
                const TakeOptions& options) {
  Array result = allocate("gather_nd", gather_nd_result(in.layout, indices.layout, batch_dims));
  run("gather_nd",
      plan_gather_nd(in.layout, indices.layout, result.layout(), batch_dims,
                     for_new_array(options)),
      TakeArgs{in, indices, result.view()});
  return result;
}

Array embedding_bag(Op op, const View& table, const View& indices, const BagOperands& operands,
                    const EmbeddingBagOptions& options) {
  EmbeddingBagOptions all = for_new_array(options);
  all.offsets = ops::layout_of("embedding_bag", operands.offsets, options.offsets);
  all.weights = ops::layout_of("embedding_bag", operands.weights, options.weights);
  Array result =
      allocate("embedding_bag", embedding_bag_result(op, table.layout, indices.layout, all));
  run("embedding_bag", plan_embedding_bag(op, table.layout, indices.layout, result.layout(), all),
      EmbeddingBagArgs{table, indices, result.view(), operands.offsets, operands.weights});
  return result;
}

void scatter_reduce(ScatterOp op, const MutableView& target, const View& indices,
                    const View& values, std::optional<std::int64_t> axis,
                    const ScatterOptions& options) {
  run("scatter_reduce",
      plan_scatter_reduce(op, target.layout, indices.layout, values.layout, axis, options),
      ScatterArgs{target, indices, values});
}

void scatter_along_axis(ScatterOp op, const MutableView& target, const View& indices,
                        const View& values, std::optional<std::int64_t> axis,
                        const ScatterOptions& options) {
  run("scatter_along_axis",
      plan_scatter_along_axis(op, target.layout, indices.layout, values.layout, axis, options),
      ScatterArgs{target, indices, values});
}

void scatter_nd(ScatterOp op, const MutableView& target, const View& indices, const View& values,
                const ScatterOptions& options) {
  run("scatter_nd", plan_scatter_nd(op, target.layout, indices.layout, values.layout, options),
      ScatterArgs{target, indices, values});
}

Array take_gradient(const View& grad, const View& indices, std::int64_t size, std::int64_t axis,
                    IndexMode mode) {
  Array result =
      allocate("take_gradient", take_gradient_result(grad.layout, indices.layout, size, axis));
  run("take_gradient",
      plan_take_gradient(grad.layout, indices.layout, result.layout(), axis, {.mode = mode}),
      TakeGradientArgs{grad, indices, result.view()});
  return result;
}

std::pair<Array, Array> sparse_take_gradient(const View& grad, const View& indices,
                                             std::int64_t size, std::int64_t axis, IndexMode mode) {
  const Result<SparseLayouts> room =
      sparse_take_gradient_result(grad.layout, indices.layout, size, axis);
  ops::throw_if_error(room);
  Array rows = allocate("sparse_take_gradient", room->rows);
  Array values = allocate("sparse_take_gradient", room->values);
  const std::int64_t count =
      run("sparse_take_gradient",
          plan_sparse_take_gradient(grad.layout, indices.layout, *room, size, axis, {.mode = mode}),
          SparseTakeGradientArgs{grad, indices, rows.view(), values.view()});
  const auto along = static_cast<std::size_t>(axis < 0 ? axis + room->values.rank() : axis);
  return {trimmed(std::move(rows), 0, count), trimmed(std::move(values), along, count)};
}

Array group_reduce(Op op, const View& in, const View& labels, std::int64_t num_groups,
                   const Axes& axes, const GroupOptions& options, const Input& weights,
                   const Input& where) {
  GroupOptions all = options;
  all.where = ops::layout_of("group_reduce", where, options.where);
  all.weights = ops::layout_of("group_reduce", weights, options.weights);
  Array result = allocate("group_reduce",
                          group_reduce_result(op, in.layout, labels.layout, num_groups, axes, all));
  run("group_reduce",
      plan_group_reduce(op, in.layout, labels.layout, result.layout(), num_groups, axes, all),
      GroupArgs{in, labels, result.view(), weights, where});
  return result;
}

}  // namespace tenfold
