#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

// The package asks for a std in whole ticks by this name in place of a dtype.
bool asks_to_truncate(nb::handle dtype) {
  return dtype.is_valid() && PyUnicode_Check(dtype.ptr()) &&
         PyUnicode_CompareWithASCIIString(dtype.ptr(), "truncated") == 0;
}

double ddof_from(const char* operation, const ReduceKeywords& given) {
  const double ddof = real_from(operation, "ddof", given.ddof);
  if (is_absent(given.correction)) return ddof;
  if (ddof != 0) raise(PyExc_ValueError, "%s: give ddof or correction, not both", operation);
  return real_from(operation, "correction", given.correction);
}

}  // namespace

ReduceOptions options_from(const char* operation, const ReduceKeywords& given) {
  const bool truncate = asks_to_truncate(given.dtype);
  ReduceOptions options = {
      .keepdims = flag_from(given.keepdims),
      .accumulate = flag_from(given.accumulate),
      .last = flag_from(given.last),
      .ord = norm_order_from(operation, given.ord),
      .initial = scalar_from(operation, "initial", given.initial),
      .dtype = truncate ? std::nullopt : result_dtype_from(operation, given.dtype),
      .ddof = ddof_from(operation, given),
      .exact = flag_from(given.exact),
      .truncate = truncate};
  if (!is_absent(given.fill_value))
    options.fill_value = integer_from(operation, "fill_value", given.fill_value);
  return options;
}

GroupOptions group_options_from(const char* operation, const ReduceOptions& options,
                                nb::handle fill_value) {
  return {.fill_value = scalar_from(operation, "fill_value", fill_value),
          .dtype = options.dtype,
          .ddof = options.ddof,
          .exact = options.exact,
          .last = options.last,
          .ord = options.ord,
          .truncate = options.truncate};
}

std::vector<Op> ops_from(const nb::tuple& numbers) {
  std::vector<Op> ops;
  ops.reserve(numbers.size());
  for (const nb::handle number : numbers)
    ops.push_back(static_cast<Op>(nb::cast<std::uint8_t>(number)));
  return ops;
}

}  // namespace tenfold::python
