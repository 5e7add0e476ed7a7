// Python's spelling of everything that is not an array, and statuses as NumPy's exceptions.
#pragma once

#include <cstdint>
#include <optional>

#include "numpy_api.h"
#include "tenfold/executor.h"
#include "tenfold/reduce.h"
#include "tenfold/take.h"

namespace tenfold::python {

[[noreturn]] void raise_status(const Status& status);

inline void check(const Status& status) {
  if (!status.ok()) raise_status(status);
}

// `name` is the keyword. Bools are refused.
std::int64_t integer_from(const char* operation, const char* name, nb::handle value);
int thread_count_from(const char* operation, nb::handle count);
PoolExecutor executor_from(const char* operation, nb::handle threads);
bool flag_from(nb::handle value);

Axes axes_from(const char* operation, nb::handle axis);
std::optional<DType> result_dtype_from(const char* operation, nb::handle dtype);
std::optional<Scalar> scalar_from(const char* operation, const char* name, nb::handle value);
NormOrder norm_order_from(nb::handle ord);
IndexMode index_mode_from(const char* operation, nb::handle mode);

}  // namespace tenfold::python
