#include "tenfold/embedding_bag.h"

#include <algorithm>
#include <array>

#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

constexpr const char* kBagName = "embedding_bag";

Op op_from(nb::handle op) {
  static constexpr std::array kNames = {"sum", "mean", "max"};
  static constexpr std::array kOps = {Op::kSum, Op::kMean, Op::kMax};
  return kOps[choice_from(kBagName, "op", op, kNames)];
}

// Each factor stops where it no longer matters, so that the product cannot overflow.
std::int64_t bytes_gathered(const NumpyArray& table, const NumpyArray& indices) {
  const Layout& layout = table.layout();
  if (layout.rank() == 0 || layout.size() == 0) return bytes_of(indices);
  return std::min(bytes_of(table) / layout.shape()[0], kBytesWorthReleasing) *
         std::min(indices.layout().size(), kBytesWorthReleasing);
}

nb::object embedding_bag(nb::handle given_table, nb::handle given_indices, nb::handle given_offsets,
                         nb::handle given_op, nb::handle given_weights, nb::handle padding_index,
                         nb::handle out, nb::handle threads) {
  const NumpyArray table = NumpyArray::input(kBagName, given_table);
  const NumpyArray indices = NumpyArray::indices(kBagName, given_indices);
  const OptionalArray offsets = OptionalArray::indices(kBagName, given_offsets);
  const Op op = op_from(given_op);
  const OptionalArray weights(kBagName, given_weights);
  EmbeddingBagOptions options = {
      .offsets = offsets.layout(), .weights = weights.layout(), .disposable_out = out.is_none()};
  if (!padding_index.is_none())
    options.padding_index = integer_from(kBagName, "padding_index", padding_index);
  const Threads executor = executor_from(kBagName, threads);

  const auto allocate = [&] {
    return NumpyArray::allocate(
        kBagName, embedding_bag_result(op, table.layout(), indices.layout(), options));
  };
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_embedding_bag(op, table.layout(), indices.layout(), into.layout(), options),
               EmbeddingBagArgs{table.data(), indices.data(), into.data(), offsets.input(),
                                weights.input()},
               executor, std::max(bytes_gathered(table, indices), bytes_of(into)));
  };
  return into_given_or_new(kBagName, out, false, allocate, compute);
}

TENFOLD_BIND(embedding_bag);

}  // namespace
}  // namespace tenfold::python
