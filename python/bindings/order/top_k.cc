#include "tenfold/top_k.h"

#include "binding.h"
#include "calls/running.h"
#include "memory_order.h"

namespace tenfold::python {
namespace {

nb::object top_k(nb::handle a, nb::handle given_k, nb::handle given_axis, nb::handle mode,
                 nb::handle sorted, nb::handle threads, nb::handle given_where, nb::handle dates,
                 nb::handle nan_is_greatest) {
  const char* name = "top_k";
  const NumpyArray in = NumpyArray::input(name, a);
  const std::int64_t k = integer_from(name, "k", given_k);
  const std::optional<std::int64_t> axis = index_axis_from(name, given_axis);
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const TopKOptions options = {
      .smallest = choice_from(name, "mode", mode, std::array{"largest", "smallest"}) == 1,
      .sorted = flag_from(sorted),
      .dates = flag_from(dates),
      .where = where.layout(),
      .invert_where = where.inverted(),
      .nan_is_greatest = flag_from(nan_is_greatest)};
  const Threads executor = executor_from(name, threads);

  const Result<Layout> result = top_k_result(in.layout(), k, axis, options);
  check(name, result.error());
  const Weights order = axis ? weights_as_in(in.layout(), *result) : Weights{};
  const NumpyArray values = NumpyArray::allocate(name, result, order.data());
  const NumpyArray indices =
      NumpyArray::allocate(name, Layout(DType::kInt64, result->shape()), order.data());
  const auto args_of = [](const OperandData& data, void* pair) {
    const PairData& into = *static_cast<const PairData*>(pair);
    return TopKArgs{data[0], into[0], into[1], data[1]};
  };
  PairData pair = {values.data(), indices.data()};
  check(name,
        run_repeatable(
            name, plan_top_k(in.layout(), values.layout(), indices.layout(), k, axis, options),
            {&in, where.array()}, values, args_of, executor, bytes_of(in), OnSignal::kStop, &pair));
  return record_pair(values, indices, nb::make_tuple(values.object(), indices.object()));
}

const Binding tops([](nb::module_& module) {
  define<top_k>(module, "top_k", std::array{"nan_is_greatest"});
});

}  // namespace
}  // namespace tenfold::python
