#include "tenfold/take_gradient.h"

#include <algorithm>
#include <utility>

#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

constexpr const char* kGradientName = "take_gradient";

// The arguments that the dense and the sparse form share.
struct Request {
  Request(nb::handle given_grad, nb::handle given_indices, nb::handle given_size,
          nb::handle given_axis, nb::handle given_mode, nb::handle threads)
      : grad(NumpyArray::input(kGradientName, given_grad)),
        indices(NumpyArray::indices(kGradientName, given_indices)),
        size(integer_from(kGradientName, "size", given_size)),
        axis(integer_from(kGradientName, "axis", given_axis)),
        mode(index_mode_from(kGradientName, given_mode)),
        executor(executor_from(kGradientName, threads)) {}

  [[nodiscard]] std::int64_t traffic() const { return std::max(bytes_of(grad), bytes_of(indices)); }

  NumpyArray grad;
  NumpyArray indices;
  std::int64_t size;
  std::int64_t axis;
  IndexMode mode;
  PoolExecutor executor;
};

nb::object take_gradient(nb::handle grad, nb::handle indices, nb::handle size, nb::handle axis,
                         nb::handle mode, nb::handle out, nb::handle given_accumulate,
                         nb::handle threads) {
  const Request request(grad, indices, size, axis, mode, threads);
  const bool accumulate = flag_from(given_accumulate);
  const Result<Layout> table = take_gradient_result(request.grad.layout(), request.indices.layout(),
                                                    request.size, request.axis);
  check(kGradientName, table.error());

  // Adding to new zeros leaves the pages of rows that were not taken untouched. Less memory than
  // this is recycled by the allocator, which would clear it on one thread.
  constexpr std::int64_t kLeastLazyBytes = 32 << 20;
  const bool lazy = out.is_none() && table->size() * table->element_bytes() >= kLeastLazyBytes;
  const auto allocate = [&] {
    return lazy ? NumpyArray::zeros(*table) : NumpyArray::allocate(kGradientName, table);
  };
  const TakeGradientOptions options = {.mode = request.mode, .accumulate = accumulate || lazy};
  const auto compute = [&](const NumpyArray& into) {
    into.require_shape(kGradientName, table->shape(), "grad and size give");
    return run(plan_take_gradient(request.grad.layout(), request.indices.layout(), into.layout(),
                                  request.axis, options),
               TakeGradientArgs{request.grad.data(), request.indices.data(), into.data()},
               request.executor, std::max(request.traffic(), bytes_of(into)));
  };
  return into_given_or_new(kGradientName, out, accumulate, allocate, compute);
}

nb::object sparse_take_gradient(nb::handle grad, nb::handle indices, nb::handle size,
                                nb::handle axis, nb::handle mode, nb::handle threads) {
  const Request request(grad, indices, size, axis, mode, threads);
  const Result<SparseLayouts> room = sparse_take_gradient_result(
      request.grad.layout(), request.indices.layout(), request.size, request.axis);
  check(kGradientName, room.error());
  NumpyArray rows = NumpyArray::allocate(room->rows, descr_of(room->rows.dtype()));
  NumpyArray values = NumpyArray::allocate(room->values, descr_of(room->values.dtype()));

  const Result<std::int64_t> count =
      run(plan_sparse_take_gradient(request.grad.layout(), request.indices.layout(),
                                    {rows.layout(), values.layout()}, request.size, request.axis,
                                    {.mode = request.mode}),
          SparseTakeGradientArgs{request.grad.data(), request.indices.data(), rows.data(),
                                 values.data()},
          request.executor, request.traffic());
  check(kGradientName, count.error());
  const auto along = static_cast<std::size_t>(request.axis < 0 ? request.axis + room->values.rank()
                                                               : request.axis);
  return nb::make_tuple(std::move(rows).trimmed(0, *count),
                        std::move(values).trimmed(along, *count));
}

TENFOLD_BIND(take_gradient);
TENFOLD_BIND(sparse_take_gradient);

}  // namespace
}  // namespace tenfold::python
