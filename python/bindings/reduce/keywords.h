// The arguments that the reductions share, read as those of C++.
#pragma once

#include <vector>

#include "arguments.h"
#include "arrays.h"
#include "tenfold/group_reduce.h"

namespace tenfold::python {

// A function leaves out those that it does not have.
struct ReduceKeywords {
  nb::handle keepdims = {};
  nb::handle accumulate = {};
  nb::handle where = {};
  nb::handle weights = {};
  nb::handle mean = {};
  nb::handle dtype = {};
  nb::handle ddof = {};
  nb::handle exact = {};
  nb::handle initial = {};
  nb::handle ord = {};
  nb::handle last = {};
  nb::handle fill_value = {};
  nb::handle correction = {};

  // The functions that are told their reductions by name get dtype, ddof, exact, initial, ord, last
  // and fill_value as one tuple. The result borrows its items.
  [[nodiscard]] ReduceKeywords with(const nb::tuple& options) const;
};

// The further operands as arrays, and the options, which point to their layouts.
struct ReduceSettings {
  ReduceSettings(const char* operation, const ReduceKeywords& given);
  ReduceSettings(const ReduceSettings&) = delete;

  OptionalArray where;
  OptionalArray weights;
  OptionalArray mean;
  ReduceOptions options;
};

// Likewise for groups, whose `fill_value` may be any number.
struct GroupSettings : ReduceSettings {
  GroupSettings(const char* operation, const ReduceKeywords& given);

  GroupOptions for_groups;
};

// A new array for a reduction's result, with its axes in the order that they have in the input.
NumpyArray allocate_reduced(const char* operation, const Result<Layout>& result, const Layout& in,
                            const Axes& axes, bool keepdims);

// From the numbers of the operations.
std::vector<Op> ops_from(const nb::tuple& numbers);
// From the name of one of `choices`.
Op op_from(const char* operation, nb::handle name, std::span<const Op> choices = kEveryOp);

}  // namespace tenfold::python
