// Python's spelling of everything that is not an array, and statuses as NumPy's exceptions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "calls/threads.h"
#include "numpy_api.h"
#include "tenfold/reduce.h"
#include "tenfold/take.h"

namespace tenfold::python {

// The message starts with `operation`, even if the status names one that it is built on.
[[noreturn]] void raise_status(const char* operation, const Status& status);

inline void check(const char* operation, const Status& status) {
  if (!status.ok()) raise_status(operation, status);
}

// A null handle, None, or NumPy's marker for "not given", which wrappers around NumPy pass on.
bool is_absent(nb::handle value);

// `name` is the keyword, and `expected` all that it accepts. Bools are refused.
std::int64_t integer_from(const char* operation, const char* name, nb::handle value,
                          const char* expected = "an integer");
// The position of a string among `choices`.
std::size_t choice_from(const char* operation, const char* name, nb::handle value,
                        std::span<const char* const> choices);
// The operation that has this name. It is for the package's own calls, and not for a user's words.
template <class Enum>
Enum enumerator_named(nb::handle name) {
  for (std::uint8_t number = 0; PyUnicode_Check(name.ptr()); ++number) {
    const char* const own = name_of(Enum{number});
    if (own == nullptr) break;
    if (PyUnicode_CompareWithASCIIString(name.ptr(), own) == 0) return Enum{number};
  }
  raise(PyExc_ValueError, "%R is not an operation of this kind", name.ptr());
}
// Zero if it is absent.
double real_from(const char* operation, const char* name, nb::handle value);
int thread_count_from(const char* operation, nb::handle count);
Threads executor_from(const char* operation, nb::handle threads);
bool flag_from(nb::handle value);

// NumPy lets a single axis of 0 or -1 stand for a scalar's only element.
inline bool names_the_scalar(int rank, nb::handle axis, std::int64_t value) {
  return rank == 0 && !PyTuple_Check(axis.ptr()) && (value == 0 || value == -1);
}

// `rank` is the input's, where it is known.
Axes axes_from(const char* operation, nb::handle axis, std::optional<int> rank = std::nullopt);
// None is kFlatten. With the array's `rank`, so is a scalar's only axis, as in np.take.
std::optional<std::int64_t> index_axis_from(const char* operation, nb::handle axis,
                                            std::optional<int> rank = std::nullopt);
std::vector<std::int64_t> shape_from(const char* operation, nb::handle shape);
std::optional<DType> result_dtype_from(const char* operation, nb::handle dtype);
std::optional<Scalar> scalar_from(const char* operation, const char* name, nb::handle value);
NormOrder norm_order_from(const char* operation, nb::handle ord);
IndexMode index_mode_from(const char* operation, nb::handle mode);

}  // namespace tenfold::python
