// NumPy arrays as layouts, and layouts as new NumPy arrays.
#pragma once

#include <array>
#include <optional>

#include "numpy_api.h"
#include "tenfold/layout.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold::python {

// Empty for a type that only gathers can move.
std::optional<DType> dtype_from(PyArray_Descr* descr);

// Raises a TypeError that names any other type.
DType numeric_dtype_from(const char* operation, PyArray_Descr* descr);

inline PyArrayObject* as_array(nb::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

// Row-major if there are no `strides`. It is uninitialised, or else a read-only view of `data`.
nb::object new_array(PyArray_Descr* descr, Dims shape, const std::int64_t* strides = nullptr,
                     void* data = nullptr);

class NumpyArray {
 public:
  enum class Elements { kNumbers, kAnyButObjects };

  // Reads anything as np.asarray would, unless that would misread it.
  static NumpyArray input(const char* operation, nb::handle object,
                          Elements elements = Elements::kNumbers);
  // Likewise, but Python's integers stay integers, and an empty list is one of integers.
  static NumpyArray indices(const char* operation, nb::handle object);
  // `name` is the keyword.
  static NumpyArray output(const char* operation, nb::handle object,
                           Elements elements = Elements::kNumbers, const char* name = "out");

  // Uninitialised. `like` is row-major. With `weights`, one per axis, the heavier of two axes gets
  // the larger stride.
  static NumpyArray allocate(const Layout& like, PyArray_Descr* descr,
                             const std::int64_t* weights = nullptr);
  // The same for what a C++ function says of its result, or else its error.
  static NumpyArray allocate(const char* operation, const Result<Layout>& result,
                             const std::int64_t* weights = nullptr);
  // Row-major. A large one costs nothing until its pages are touched.
  static NumpyArray zeros(const Layout& like);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] void* data() const { return PyArray_DATA(array()); }
  [[nodiscard]] PyArray_Descr* descr() const { return PyArray_DESCR(array()); }
  [[nodiscard]] const nb::object& object() const { return object_; }

  // A NumPy scalar in place of an array with no axes.
  [[nodiscard]] nb::object result() const;
  // The first `length` slices along `axis` of a new row-major array, with no spare memory.
  [[nodiscard]] nb::object trimmed(std::size_t axis, std::int64_t length) &&;

  // For an `out` from which a plan takes its shape, and so cannot refuse.
  void require_shape(const char* operation, Dims shape, const char* reason) const;

  [[nodiscard]] NumpyArray copy(const char* operation) const;
  void assign(const NumpyArray& from) const;

 private:
  NumpyArray(const char* operation, nb::object object, Elements elements);
  NumpyArray(nb::object object, const Layout& layout)
      : object_(std::move(object)), layout_(layout) {}
  [[nodiscard]] PyArrayObject* array() const { return as_array(object_); }

  nb::object object_;
  Layout layout_;
};

// For `where`: a mask that is true for what is left out, as that of a masked array is.
struct Unless {
  nb::object mask;
};

// A further operand, such as `where` or `weights`: an array, or nothing.
class OptionalArray {
 public:
  OptionalArray(const char* operation, nb::handle given);

  // NumPy's default of True is no mask.
  static OptionalArray mask(const char* operation, nb::handle where);

  static OptionalArray indices(const char* operation, nb::handle given);

  [[nodiscard]] const NumpyArray* array() const { return array_ ? &*array_ : nullptr; }
  [[nodiscard]] const Layout* layout() const { return array_ ? &array_->layout() : nullptr; }

  // Whether it is a mask that came in an Unless.
  [[nodiscard]] bool inverted() const { return inverted_; }

  [[nodiscard]] Input input() const {
    Input operand(array_ ? array_->data() : nullptr);
    operand.layout = layout();
    return operand;
  }

 private:
  std::optional<NumpyArray> array_;
  bool inverted_ = false;
};

struct OperandPair {
  NumpyArray a;
  NumpyArray b;
};

// A Python number takes its partner's type where it can.
OperandPair operand_pair_from(const char* operation, nb::handle a, nb::handle b);

// A borrowed reference that lives as long as the process.
PyArray_Descr* descr_of(DType dtype);

}  // namespace tenfold::python
