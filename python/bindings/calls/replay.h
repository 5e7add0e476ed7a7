// Small calls that repeat run their plan again, with no Python frame, parsing or planning.
//
// The second call with some key is recorded. It is kept only if it ran a single plan, on exactly
// the arrays that it was given, and returned that plan's result.
#pragma once

#include <array>
#include <functional>

#include "arrays.h"
#include "calls/plain_function.h"

namespace tenfold::python {

// Above this, planning is lost in the work.
inline constexpr std::int64_t kMostReplayedBytes = 4 << 20;

// A plan's inputs; null where it has none.
using Operands = std::array<const NumpyArray*, 4>;
using OperandData = std::array<const void*, 4>;
using Rerun = std::function<Status(const OperandData& in, void* out)>;

[[nodiscard]] bool is_recording();
// `name` lives for ever.
void record_plan(const char* name, const Operands& operands, const NumpyArray& out, Rerun rerun);
// Says that `result` stands for `out`, and hands it back.
nb::object record_result(const NumpyArray& out, nb::object result);
// Likewise for a tuple of two new arrays, of which `out` was recorded with the plan. In place of an
// output's address, the plan is then given that of a PairData.
using PairData = std::array<void*, 2>;
nb::object record_pair(const NumpyArray& out, const NumpyArray& second, nb::object pair);

// Like PyObject_Vectorcall, but it throws. The function must not depend on the arrays' contents.
nb::object call_or_replay(const PlainFunction& plain, PyObject* const* values,
                          std::size_t positional, PyObject* keywords);

}  // namespace tenfold::python
