#include "arrays.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>

#include "arguments.h"
#include "result_memory.h"

namespace tenfold::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(std::int64_t));

// ml_dtypes registers its bfloat16 at run time, and the package has a stand-in of that name.
bool is_bfloat16(PyArray_Descr* descr) {
  if (!PyTypeNum_ISUSERDEF(descr->type_num) && descr->type_num != NPY_VOID) return false;
  if (PyDataType_ELSIZE(descr) != 2) return false;
  // Asking for a name takes as long as a tiny call, so the type that last had it is kept.
  static nb::handle known;
  const nb::handle type = reinterpret_cast<PyObject*>(descr->typeobj);
  if (type.is(known)) return true;
  if (!std::string_view(nb::type_name(type).c_str()).ends_with("bfloat16")) return false;
  std::exchange(known, type.inc_ref()).dec_ref();
  return true;
}

PyArray_Descr* load_bfloat16() {
  static PyObject* descr = nullptr;
  if (descr == nullptr)
    descr = nb::module_::import_("tenfold._bfloat16").attr("dtype")().release().ptr();
  return reinterpret_cast<PyArray_Descr*>(descr);
}

Layout layout_of(const char* operation, PyArrayObject* array, NumpyArray::Elements elements) {
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(array));
  if (rank > kMaxRank) {
    raise(PyExc_ValueError, "%s: an array has %zu axes, more than %d", operation, rank, kMaxRank);
  }
  const Dims shape(reinterpret_cast<const std::int64_t*>(PyArray_DIMS(array)), rank);
  const Dims strides(reinterpret_cast<const std::int64_t*>(PyArray_STRIDES(array)), rank);
  PyArray_Descr* descr = PyArray_DESCR(array);
  if (elements == NumpyArray::Elements::kAnyButObjects && !PyDataType_REFCHK(descr) &&
      !dtype_from(descr)) {
    return Layout::opaque(PyArray_ITEMSIZE(array), shape, strides);
  }
  return {numeric_dtype_from(operation, descr), shape, strides,
          PyArray_ISNOTSWAPPED(array) ? ByteOrder::kNative : ByteOrder::kSwapped};
}

nb::object copy_of(PyArrayObject* array, NPY_ORDER order) {
  return checked(sleeping_at_exit([&] { return PyArray_NewCopy(array, order); }));
}

// By trial, since on x86 fegetround knows only the mode of the x87 unit.
bool rounds_to_nearest() {
  const volatile float tiny = 0x1p-30F;
  return 1 + tiny == 1 - tiny;
}

// A Python number as an array of its partner's type, where that takes no more than a cast.
nb::object cast_beside(nb::handle number, nb::handle partner) {
  if (!PyArray_CheckExact(partner.ptr()) || !rounds_to_nearest()) return {};
  double value = 0;
  if (PyFloat_CheckExact(number.ptr())) {
    value = PyFloat_AsDouble(number.ptr());
  } else if (int small = 0; PyLong_CheckExact(number.ptr()) && nb::try_cast(number, small)) {
    value = small;
  } else {
    return {};
  }
  const int type = PyArray_TYPE(as_array(partner));
  // Beyond these, the cast could be flushed to zero or overflow.
  const bool narrows = type == NPY_FLOAT && std::isgreater(std::abs(value), 1e-37) &&
                       std::isless(std::abs(value), 1e38);
  if (type != NPY_DOUBLE && !narrows) return {};
  nb::object array = checked(PyArray_SimpleNew(0, nullptr, type));
  void* const data = PyArray_DATA(as_array(array));
  if (narrows) {
    *static_cast<float*>(data) = static_cast<float>(value);
  } else {
    *static_cast<double*>(data) = value;
  }
  return array;
}

}  // namespace

std::optional<DType> dtype_from(PyArray_Descr* descr) {
  switch (descr->type_num) {
    case NPY_BOOL: return DType::kBool;
    case NPY_BYTE: return DType::kInt8;
    case NPY_UBYTE: return DType::kUInt8;
    case NPY_SHORT: return DType::kInt16;
    case NPY_USHORT: return DType::kUInt16;
    case NPY_INT: return DType::kInt32;
    case NPY_UINT: return DType::kUInt32;
    case NPY_LONG: return dtype_of<npy_long>();
    case NPY_ULONG: return dtype_of<npy_ulong>();
    case NPY_LONGLONG: return dtype_of<npy_longlong>();
    case NPY_ULONGLONG: return dtype_of<npy_ulonglong>();
    case NPY_HALF: return DType::kFloat16;
    case NPY_FLOAT: return DType::kFloat32;
    case NPY_DOUBLE: return DType::kFloat64;
    case NPY_CFLOAT: return DType::kComplex64;
    case NPY_CDOUBLE: return DType::kComplex128;
    default: return is_bfloat16(descr) ? std::optional(DType::kBFloat16) : std::nullopt;
  }
}

DType numeric_dtype_from(const char* operation, PyArray_Descr* descr) {
  if (const auto dtype = dtype_from(descr)) return *dtype;
  const char* way_out = "";
  if (descr->kind == 'O')
    way_out = "; convert it with .astype(float) or .astype(int), and mark gaps with np.ma.masked";
  if (descr->kind == 'S' || descr->kind == 'U' || descr->kind == 'T')
    way_out = "; convert text to numbers, or number labels with np.unique(x, return_inverse=True)";
  raise(PyExc_TypeError, "%s: the type %S is not supported%s", operation, descr, way_out);
}

PyArray_Descr* descr_of(DType dtype) {
  // In the order of DType.
  static constexpr std::array<int, 15> kNumbers = {
      NPY_BOOL,   NPY_INT8,    NPY_INT16,   NPY_INT32,     NPY_INT64,
      NPY_UINT8,  NPY_UINT16,  NPY_UINT32,  NPY_UINT64,    NPY_HALF,
      NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};
  if (dtype == DType::kBFloat16) return load_bfloat16();
  const nb::object builtin =
      checked(PyArray_DescrFromType(kNumbers[static_cast<std::size_t>(dtype)]));
  return reinterpret_cast<PyArray_Descr*>(builtin.ptr());
}

nb::object new_array(PyArray_Descr* descr, Dims shape, const std::int64_t* strides, void* data) {
  Py_INCREF(reinterpret_cast<PyObject*>(descr));
  return checked(PyArray_NewFromDescr(&PyArray_Type, descr, static_cast<int>(shape.size()),
                                      reinterpret_cast<const npy_intp*>(shape.data()),
                                      reinterpret_cast<const npy_intp*>(strides), data, 0,
                                      nullptr));
}

NumpyArray::NumpyArray(const char* operation, nb::object object, Elements elements)
    : object_(std::move(object)), layout_(layout_of(operation, array(), elements)) {}

NumpyArray NumpyArray::input(const char* operation, nb::handle object, Elements elements) {
  // Python refuses an array of objects, as it can tell what they are and name a remedy.
  if (PyArray_CheckExact(object.ptr()) && !PyArray_ISOBJECT(as_array(object)))
    return {operation, nb::borrow(object), elements};
  nb::object array = call_helper("as_array", operation, object);
  if (!PyArray_Check(array.ptr())) raise(PyExc_TypeError, "%s: expected an array", operation);
  return {operation, std::move(array), elements};
}

NumpyArray NumpyArray::indices(const char* operation, nb::handle object) {
  if (PyArray_CheckExact(object.ptr())) return input(operation, object);
  return input(operation, call_helper("as_indices", operation, object));
}

NumpyArray NumpyArray::output(const char* operation, nb::handle object, Elements elements,
                              const char* name) {
  if (!PyArray_CheckExact(object.ptr())) call_helper("refuse_misreadable", operation, object);
  if (!PyArray_Check(object.ptr())) {
    raise(PyExc_TypeError, "%s: %s must be a NumPy array or a bare tensor, not %s", operation, name,
          nb::inst_name(object).c_str());
  }
  NumpyArray out(operation, nb::borrow(object), elements);
  if (!PyArray_ISWRITEABLE(out.array()))
    raise(PyExc_ValueError, "%s: %s is read-only", operation, name);
  return out;
}

NumpyArray NumpyArray::allocate(const Layout& like, PyArray_Descr* descr,
                                const std::int64_t* weights) {
  const std::size_t rank = like.shape().size();
  std::array<std::int64_t, kMaxRank> strides;
  const bool reordered =
      weights != nullptr && !std::is_sorted(weights, weights + rank, std::greater());
  if (reordered) {
    std::array<std::size_t, kMaxRank> order;
    std::iota(order.begin(), order.begin() + rank, 0);
    std::stable_sort(order.begin(), order.begin() + rank,
                     [&](std::size_t a, std::size_t b) { return weights[a] > weights[b]; });
    npy_intp step = like.element_bytes();
    for (std::size_t i = rank; i-- > 0;) {
      strides[order[i]] = step;
      step *= std::max<npy_intp>(like.shape()[order[i]], 1);
    }
  }
  const ReusingMemory reusing(static_cast<std::size_t>(like.size() * like.element_bytes()));
  nb::object array = new_array(descr, like.shape(), reordered ? strides.data() : nullptr);
  // NumPy gives a string of no length one character.
  if (!reordered && like.element_bytes() > 0) return {std::move(array), like};
  return {"tenfold", std::move(array), Elements::kAnyButObjects};
}

NumpyArray NumpyArray::allocate(const char* operation, const Result<Layout>& result,
                                const std::int64_t* weights) {
  check(operation, result.error());
  return allocate(*result, descr_of(result->dtype()), weights);
}

NumpyArray NumpyArray::zeros(const Layout& like) {
  PyArray_Descr* descr = descr_of(like.dtype());
  Py_INCREF(reinterpret_cast<PyObject*>(descr));
  const auto* shape = reinterpret_cast<const npy_intp*>(like.shape().data());
  PyObject* zeros = sleeping_at_exit([&] { return PyArray_Zeros(like.rank(), shape, descr, 0); });
  return {"tenfold", checked(zeros), Elements::kNumbers};
}

nb::object NumpyArray::result() const {
  if (layout_.rank() > 0) return object_;
  return checked(PyArray_ToScalar(data(), array()));
}

nb::object NumpyArray::trimmed(std::size_t axis, std::int64_t length) && {
  if (layout_.shape()[axis] == length) return std::move(object_);
  std::array<std::int64_t, kMaxRank> shape;
  std::ranges::copy(layout_.shape(), shape.begin());
  shape[axis] = length;
  if (axis == 0) {  // what is kept comes first in memory, so it need not move
    PyArray_Dims dims = {reinterpret_cast<npy_intp*>(shape.data()), layout_.rank()};
    checked(PyArray_Resize(array(), &dims, 0, NPY_CORDER));
    return std::move(object_);
  }
  const Dims kept(shape.data(), layout_.shape().size());
  return copy_of(as_array(new_array(descr(), kept, layout_.strides().data(), data())), NPY_CORDER);
}

void NumpyArray::require_shape(const char* operation, Dims shape, const char* reason) const {
  if (std::ranges::equal(layout_.shape(), shape)) return;
  const nb::object actual = object_.attr("shape");
  const nb::object wanted = checked(PyArray_IntTupleFromIntp(
      static_cast<int>(shape.size()), reinterpret_cast<const npy_intp*>(shape.data())));
  raise(PyExc_ValueError, "%s: out has shape %R, but %s %R", operation, actual.ptr(), reason,
        wanted.ptr());
}

NumpyArray NumpyArray::copy(const char* operation) const {
  return {operation, copy_of(array(), NPY_KEEPORDER), Elements::kAnyButObjects};
}

void NumpyArray::assign(const NumpyArray& from) const {
  if (sleeping_at_exit([&] { return PyArray_CopyInto(array(), from.array()); }) < 0)
    throw nb::python_error();
}

OptionalArray::OptionalArray(const char* operation, nb::handle given) {
  if (!is_absent(given)) array_.emplace(NumpyArray::input(operation, given));
}

OptionalArray OptionalArray::mask(const char* operation, nb::handle where) {
  if (!where.is_valid() || where.ptr() == Py_True) return {operation, nb::handle()};
  if (PyArray_CheckExact(where.ptr()) || !nb::isinstance<Unless>(where)) return {operation, where};
  OptionalArray mask(operation, nb::cast<const Unless&>(where).mask);
  mask.inverted_ = true;
  return mask;
}

OptionalArray OptionalArray::indices(const char* operation, nb::handle given) {
  if (is_absent(given)) return {operation, given};
  return {operation, NumpyArray::indices(operation, given).object()};
}

OperandPair operand_pair_from(const char* operation, nb::handle a, nb::handle b) {
  if (PyArray_CheckExact(a.ptr()) && PyArray_CheckExact(b.ptr()))
    return {NumpyArray::input(operation, a), NumpyArray::input(operation, b)};
  if (const nb::object second = cast_beside(b, a)) return operand_pair_from(operation, a, second);
  if (const nb::object first = cast_beside(a, b)) return operand_pair_from(operation, first, b);
  const nb::object arrays = call_helper("as_operands", operation, a, b);
  return {NumpyArray::input(operation, arrays[0]), NumpyArray::input(operation, arrays[1])};
}

}  // namespace tenfold::python
