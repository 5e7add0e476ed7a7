#include "tenfold/take_gradient.h"

#include <algorithm>
#include <utility>

#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

constexpr const char* kGradientName = "take_gradient";

// In a frame of its own, as it holds a plan.
NB_NOINLINE nb::object sparse_gradient(const NumpyArray& grad, const NumpyArray& indices,
                                       std::int64_t size, std::int64_t axis, IndexMode mode,
                                       const Threads& executor) {
  const Result<SparseLayouts> room =
      sparse_take_gradient_result(grad.layout(), indices.layout(), size, axis);
  check(kGradientName, room.error());
  NumpyArray rows = NumpyArray::allocate(kGradientName, room->rows);
  NumpyArray values = NumpyArray::allocate(kGradientName, room->values);
  const Result<std::int64_t> count = run(
      plan_sparse_take_gradient(grad.layout(), indices.layout(), *room, size, axis, {.mode = mode}),
      SparseTakeGradientArgs{grad.data(), indices.data(), rows.data(), values.data()}, executor,
      std::max(bytes_of(grad), bytes_of(indices)));
  check(kGradientName, count.error());
  const auto along = static_cast<std::size_t>(axis < 0 ? axis + room->values.rank() : axis);
  return nb::make_tuple(std::move(rows).trimmed(0, *count),
                        std::move(values).trimmed(along, *count));
}

nb::object take_gradient(nb::handle given_grad, nb::handle given_indices, nb::handle given_size,
                         nb::handle given_axis, nb::handle given_mode, nb::handle sparse,
                         nb::handle out, nb::handle given_accumulate, nb::handle threads) {
  const char* name = kGradientName;
  const NumpyArray grad = NumpyArray::input(name, given_grad);
  const NumpyArray indices = NumpyArray::indices(name, given_indices);
  const std::int64_t size = integer_from(name, "size", given_size);
  const std::int64_t axis = integer_from(name, "axis", given_axis);
  const IndexMode mode = index_mode_from(name, given_mode);
  const bool accumulate = flag_from(given_accumulate);
  const Threads executor = executor_from(name, threads);
  if (flag_from(sparse)) {
    if (!out.is_none() || accumulate)
      raise(PyExc_ValueError, "%s: sparse=True takes neither out nor accumulate", name);
    return sparse_gradient(grad, indices, size, axis, mode, executor);
  }
  const Result<Layout> table = take_gradient_result(grad.layout(), indices.layout(), size, axis);
  check(name, table.error());

  // Adding to new zeros leaves the pages of rows that were not taken untouched. Less memory than
  // this is recycled by the allocator, which would clear it on one thread.
  constexpr std::int64_t kLeastLazyBytes = 32 << 20;
  const bool lazy = out.is_none() && table->size() * table->element_bytes() >= kLeastLazyBytes;
  const auto allocate = [&] {
    return lazy ? NumpyArray::zeros(*table) : NumpyArray::allocate(name, table);
  };
  const TakeGradientOptions options = {.mode = mode, .accumulate = accumulate || lazy};
  const auto compute = [&](const NumpyArray& into) {
    into.require_shape(name, table->shape(), "grad and size give");
    return run(plan_take_gradient(grad.layout(), indices.layout(), into.layout(), axis, options),
               TakeGradientArgs{grad.data(), indices.data(), into.data()}, executor,
               std::max({bytes_of(grad), bytes_of(indices), bytes_of(into)}));
  };
  return into_given_or_new(name, out, accumulate, allocate, compute);
}

TENFOLD_BIND(take_gradient);

}  // namespace
}  // namespace tenfold::python
