// The keywords that the reductions share, as options and further operands.
#pragma once

#include <optional>
#include <vector>

#include "arguments.h"
#include "arrays.h"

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

// From the numbers of the operations.
std::vector<Op> ops_from(const nb::tuple& numbers);

// `where`, `weights` or `mean`: an array, or nothing.
class OptionalArray {
 public:
  OptionalArray(const char* operation, nb::handle given) {
    if (!is_absent(given)) array_.emplace(NumpyArray::input(operation, given));
  }

  // NumPy's default of True is no mask.
  static OptionalArray mask(const char* operation, nb::handle where) {
    return {operation, where.ptr() == Py_True ? nb::handle() : where};
  }

  [[nodiscard]] const Layout* layout() const { return array_ ? &array_->layout() : nullptr; }

  [[nodiscard]] Input input() const {
    Input operand(array_ ? array_->data() : nullptr);
    operand.layout = layout();
    return operand;
  }

 private:
  std::optional<NumpyArray> array_;
};

}  // namespace tenfold::python
