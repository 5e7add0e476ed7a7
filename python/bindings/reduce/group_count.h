// The number of groups in a call of group_reduce.
#pragma once

#include "arguments.h"
#include "arrays.h"

namespace tenfold::python {

inline constexpr const char* kGroupName = "group_reduce";

// None stands for one more than the largest label.
std::int64_t group_count_from(nb::handle num_groups, const NumpyArray& labels,
                              const Threads& executor);

}  // namespace tenfold::python
