// The keywords that the reductions share, as options.
#pragma once

#include <vector>

#include "arguments.h"
#include "tenfold/group_reduce.h"

namespace tenfold::python {

// A function leaves out those that it does not have.
struct ReduceKeywords {
  nb::handle dtype = {};
  nb::handle keepdims = {};
  nb::handle accumulate = {};
  nb::handle initial = {};
  nb::handle exact = {};
  nb::handle ddof = {};
  nb::handle correction = {};
  nb::handle last = {};
  nb::handle fill_value = {};
  nb::handle ord = {};
};

// Without the layouts of further operands.
ReduceOptions options_from(const char* operation, const ReduceKeywords& given);

// Takes what applies from `options`.
GroupOptions group_options_from(const char* operation, const ReduceOptions& options,
                                nb::handle fill_value);

// From the numbers of the operations.
std::vector<Op> ops_from(const nb::tuple& numbers);

}  // namespace tenfold::python
