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

MutableView view_of(const char* operation, const nb::dlpack::dltensor& tensor) {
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
  const auto dtype = static_cast<DType>(view.dtype - TENFOLD_BOOL);
  const Dims shape(view.shape, static_cast<std::size_t>(view.rank));
  return {
      view.data,
      view.strided != 0 ? Layout(dtype, shape, {view.strides, shape.size()}) : Layout(dtype, shape),
      {static_cast<Device::Type>(view.device_type), view.device_index}};
}

// The array holds the capsule unconsumed, so that the capsule's own destructor frees the tensor.
// `vouched` is for a caller that knows the memory to be writable, whatever the capsule says.
nb::object array_from_dlpack(const char* operation, nb::handle capsule, bool vouched) {
  const Opened opened = open(operation, capsule.ptr());
  const auto [data, layout, device] = view_of(operation, *opened.tensor);
  if (device.type != Device::Type::kCpu) {
    raise(PyExc_TypeError,
          "%s: an array on DLPack device type %d is not supported; move it to the CPU", operation,
          static_cast<int>(device.type));
  }
  if (layout.defect() != nullptr)
    raise(PyExc_ValueError, "%s: an array %s", operation, layout.defect());
  if (data == nullptr && layout.size() > 0)
    raise(PyExc_TypeError, "%s: an array has elements but no data", operation);

  nb::object array = new_array(descr_of(layout.dtype()), layout.shape(),
                               data != nullptr ? layout.strides().data() : nullptr, data);
  PyArrayObject* const raw = as_array(array);
  (vouched || opened.writable ? PyArray_ENABLEFLAGS : PyArray_CLEARFLAGS)(raw, NPY_ARRAY_WRITEABLE);
  if (data != nullptr && PyArray_SetBaseObject(raw, Py_NewRef(capsule.ptr())) < 0)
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
  return view_of(operation, tensor);
}

}  // namespace tenfold::python
