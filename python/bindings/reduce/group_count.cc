#include "reduce/group_count.h"

#include <algorithm>
#include <limits>

#include "calls/running.h"

namespace tenfold::python {

// In a frame of its own, which takes its plan off the stack again.
NB_NOINLINE std::int64_t group_count_from(nb::handle num_groups, const NumpyArray& labels,
                                          const Threads& executor) {
  if (!num_groups.is_none()) return integer_from(kGroupName, "num_groups", num_groups);
  if (is_explaining())
    raise(PyExc_ValueError, "explain: pass num_groups, as finding it would read the labels");
  // Planning refuses labels of any other type, in better words than `max` would.
  if (labels.layout().size() == 0 || !PyDataType_ISINTEGER(labels.descr())) return 0;
  const bool is_unsigned = PyDataType_ISUNSIGNED(labels.descr());
  const Layout scalar(is_unsigned ? DType::kUInt64 : DType::kInt64, {});
  std::int64_t largest = 0;
  check(kGroupName, run(plan_reduce(Op::kMax, labels.layout(), scalar, Axes::all()),
                        ReduceArgs{labels.data(), &largest}, executor, bytes_of(labels)));
  if (largest == std::numeric_limits<std::int64_t>::max() || (is_unsigned && largest < 0)) {
    raise(PyExc_ValueError, "%s: label %llu would need more groups than an array can hold",
          kGroupName, static_cast<unsigned long long>(largest));
  }
  return std::max<std::int64_t>(largest + 1, 0);
}

}  // namespace tenfold::python
