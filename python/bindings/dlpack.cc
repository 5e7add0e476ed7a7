// DLPack capsules as NumPy arrays. np.from_dlpack lacks bfloat16, and in NumPy 1 the flags too.
#include "dlpack.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "arrays.h"
#include "binding.h"
#include "tenfold/c_api.h"

namespace tenfold::python {
namespace {

// DLManagedTensorVersioned. The unversioned struct starts with its tensor.
struct VersionedTensor {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};
constexpr std::uint64_t kReadOnly = 1;
constexpr std::uint64_t kCopied = 2;

struct Opened {
  const nb::dlpack::dltensor* tensor;
  bool writable;
};

Opened open(const char* operation, PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor") != 0) {
    return {static_cast<nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule, "dltensor")), false};
  }
  if (PyCapsule_IsValid(capsule, "dltensor_versioned") == 0) {
    raise(PyExc_TypeError, "%s: __dlpack__ gave %R, not an unused DLPack capsule", operation,
          capsule);
  }
  const auto* held =
      static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
  if (held->major != 1)
    raise(PyExc_TypeError, "%s: DLPack version %u is not supported", operation, held->major);
  return {&held->tensor, (held->flags & (kReadOnly | kCopied)) == 0};
}

tenfold_view view_of(const char* operation, const nb::dlpack::dltensor& tensor) {
  tenfold_view view;
  const tenfold_status status = tenfold_view_from_dlpack_fields(
      tensor.data, tensor.device.device_type, tensor.device.device_id, tensor.ndim,
      tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes, tensor.shape, tensor.strides,
      tensor.byte_offset, &view);
  if (status == TENFOLD_INVALID_TYPE) {
    raise(PyExc_TypeError,
          "%s: the DLPack type with code %d, %d bits and %d lanes is not supported", operation,
          tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes);
  }
  if (status != TENFOLD_OK) raise(PyExc_ValueError, "%s: %s", operation, tenfold_last_error());
  return view;
}

// The array holds the capsule unconsumed, so that the capsule's own destructor frees the tensor.
// `vouched` is for a caller that knows the memory to be writable, whatever the capsule says.
nb::object array_from_dlpack(const char* operation, nb::handle capsule, bool vouched) {
  const Opened opened = open(operation, capsule.ptr());
  const tenfold_view view = view_of(operation, *opened.tensor);
  if (view.device_type != static_cast<int>(Device::Type::kCpu)) {
    raise(PyExc_TypeError,
          "%s: an array on DLPack device type %d is not supported; move it to the CPU", operation,
          view.device_type);
  }
  std::size_t bytes = 0;
  if (view.data == nullptr && (tenfold_dense_bytes(&view, &bytes) != TENFOLD_OK || bytes > 0))
    raise(PyExc_TypeError, "%s: an array has elements but no data", operation);

  PyArray_Descr* descr = descr_of(static_cast<DType>(view.dtype - TENFOLD_BOOL));
  Py_INCREF(descr);
  const bool strided = view.strided != 0 && view.data != nullptr;
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, descr, view.rank, reinterpret_cast<const npy_intp*>(view.shape),
      strided ? reinterpret_cast<const npy_intp*>(view.strides) : nullptr, view.data, 0, nullptr));
  auto* const raw = reinterpret_cast<PyArrayObject*>(array.ptr());
  (vouched || opened.writable ? PyArray_ENABLEFLAGS : PyArray_CLEARFLAGS)(raw, NPY_ARRAY_WRITEABLE);
  if (view.data != nullptr && PyArray_SetBaseObject(raw, Py_NewRef(capsule.ptr())) < 0)
    throw nb::python_error();
  return array;
}

TENFOLD_BIND(array_from_dlpack);

}  // namespace

MutableView view_from_dlpack(const char* operation, nb::handle capsule) {
  nb::dlpack::dltensor tensor = *open(operation, capsule.ptr()).tensor;
  // CuPy 14 divides a negative stride by the element's size as if both were unsigned.
  std::array<std::int64_t, kMaxRank> strides;
  if (tensor.strides != nullptr && std::cmp_less_equal(tensor.ndim, kMaxRank)) {
    const int shift = std::countr_zero(std::max(tensor.dtype.bits / 8U, 1U));
    for (int axis = 0; axis < tensor.ndim; ++axis)
      strides[static_cast<std::size_t>(axis)] = tensor.strides[axis] << shift >> shift;
    tensor.strides = strides.data();
  }
  const tenfold_view view = view_of(operation, tensor);
  const auto dtype = static_cast<DType>(view.dtype - TENFOLD_BOOL);
  const Dims shape(view.shape, static_cast<std::size_t>(view.rank));
  return {
      view.data,
      view.strided != 0 ? Layout(dtype, shape, {view.strides, shape.size()}) : Layout(dtype, shape),
      {static_cast<Device::Type>(view.device_type), view.device_index}};
}

}  // namespace tenfold::python
