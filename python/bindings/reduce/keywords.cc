#include "reduce/keywords.h"

#include <algorithm>
#include <array>

#include "memory_order.h"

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

std::optional<Scalar> index_fill_from(const char* operation, nb::handle fill_value) {
  if (is_absent(fill_value)) return std::nullopt;
  return integer_from(operation, "fill_value", fill_value);
}

ReduceKeywords without_fill_value(ReduceKeywords given) {
  given.fill_value = {};
  return given;
}

}  // namespace

ReduceKeywords ReduceKeywords::with(const nb::tuple& options) const {
  ReduceKeywords all = *this;
  const std::array fields = {&all.dtype, &all.ddof, &all.exact,     &all.initial,
                             &all.ord,   &all.last, &all.fill_value};
  if (options.size() != fields.size()) raise(PyExc_TypeError, "%R are not options", options.ptr());
  for (std::size_t i = 0; i < fields.size(); ++i) *fields[i] = options[i].ptr();
  return all;
}

ReduceSettings::ReduceSettings(const char* operation, const ReduceKeywords& given)
    : where(OptionalArray::mask(operation, given.where)),
      weights(operation, given.weights),
      mean(operation, given.mean),
      options{.keepdims = flag_from(given.keepdims),
              .accumulate = flag_from(given.accumulate),
              .last = flag_from(given.last),
              .ord = norm_order_from(operation, given.ord),
              .initial = scalar_from(operation, "initial", given.initial),
              .dtype = asks_to_truncate(given.dtype) ? std::nullopt
                                                     : result_dtype_from(operation, given.dtype),
              .ddof = ddof_from(operation, given),
              .exact = flag_from(given.exact),
              .fill_value = index_fill_from(operation, given.fill_value),
              .where = where.layout(),
              .weights = weights.layout(),
              .mean = mean.layout(),
              .invert_where = where.inverted(),
              .truncate = asks_to_truncate(given.dtype)} {}

GroupSettings::GroupSettings(const char* operation, const ReduceKeywords& given)
    : ReduceSettings(operation, without_fill_value(given)),
      for_groups{.fill_value = scalar_from(operation, "fill_value", given.fill_value),
                 .weights = options.weights,
                 .dtype = options.dtype,
                 .ddof = options.ddof,
                 .exact = options.exact,
                 .last = options.last,
                 .ord = options.ord,
                 .truncate = options.truncate,
                 .where = options.where,
                 .invert_where = options.invert_where} {
  if (options.keepdims || options.initial)
    raise(PyExc_ValueError, "%s: groups take neither keepdims nor initial", operation);
}

NumpyArray allocate_reduced(const char* operation, const Result<Layout>& result, const Layout& in,
                            const Axes& axes, bool keepdims) {
  return NumpyArray::allocate(operation, result, reduction_weights(in, axes, keepdims).data());
}

Op op_from(const char* operation, nb::handle name, std::span<const Op> choices) {
  std::array<const char*, kEveryOp.size()> names;
  std::ranges::transform(choices, names.begin(), [](Op op) { return name_of(op); });
  return choices[choice_from(operation, "op", name, {names.data(), choices.size()})];
}

std::vector<Op> ops_from(const nb::tuple& numbers) {
  std::vector<Op> ops;
  ops.reserve(numbers.size());
  for (const nb::handle number : numbers)
    ops.push_back(static_cast<Op>(nb::cast<std::uint8_t>(number)));
  return ops;
}

}  // namespace tenfold::python
