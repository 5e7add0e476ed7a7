// What needs no handle: the process's settings, names, sizes and DLPack's descriptions.
#include <cinttypes>
#include <utility>

#include "capi/call.h"
#include "tenfold/runtime.h"

using namespace tenfold;
using capi::Call;

namespace {

// DLPack's values, which its versions only add to.
enum DlDevice : std::int32_t { kDlCpu = 1, kDlCudaHost = 3, kDlRocmHost = 11 };
enum DlCode : std::int32_t {
  kDlInt = 0,
  kDlUInt = 1,
  kDlFloat = 2,
  kDlBFloat = 4,
  kDlComplex = 5,
  kDlBool = 6
};

constexpr std::pair<DlCode, DType> kDlTypes[] = {
    {kDlBool, DType::kBool},     {kDlInt, DType::kInt8},          {kDlInt, DType::kInt16},
    {kDlInt, DType::kInt32},     {kDlInt, DType::kInt64},         {kDlUInt, DType::kUInt8},
    {kDlUInt, DType::kUInt16},   {kDlUInt, DType::kUInt32},       {kDlUInt, DType::kUInt64},
    {kDlFloat, DType::kFloat16}, {kDlBFloat, DType::kBFloat16},   {kDlFloat, DType::kFloat32},
    {kDlFloat, DType::kFloat64}, {kDlComplex, DType::kComplex64}, {kDlComplex, DType::kComplex128}};

DType dlpack_dtype(Call& call, std::int32_t code, std::int32_t bits, std::int32_t lanes) {
  for (const auto& [its_code, dtype] : kDlTypes) {
    if (code == its_code && bits == 8 * size_of(dtype) && lanes == 1) return dtype;
  }
  call.fail(TENFOLD_INVALID_TYPE, "no tenfold_dtype has code %d, %d bits and %d lanes", code, bits,
            lanes);
  return {};
}

// DLPack counts in elements. A stride that leads to no element may be anything.
void set_strides(Call& call, const Layout& dense, const std::int64_t* strides, tenfold_view& view) {
  view.strided = 1;
  for (int axis = 0; axis < view.rank; ++axis) {
    if (view.shape[axis] == 1 || dense.size() == 0) continue;
    if (__builtin_mul_overflow(strides[axis], dense.element_bytes(), &view.strides[axis])) {
      call.fail(TENFOLD_INVALID_ARGUMENT, "the stride %" PRId64 " is too large to address",
                strides[axis]);
    }
  }
}

bool check_defect(Call& call, const char* name, const Layout& layout) {
  if (layout.defect() != nullptr)
    call.fail(TENFOLD_INVALID_ARGUMENT, "%s %s", name, layout.defect());
  return call.ok();
}

}  // namespace

const char* tenfold_version() { return version(); }

int32_t tenfold_get_num_threads() { return get_num_threads(); }

tenfold_status tenfold_set_num_threads(int32_t threads) {
  return Call(__func__).finish(set_num_threads(threads));
}

const char* tenfold_available_isa(int32_t index) {
  const auto isas = available_isas();
  return index >= 0 && index < std::ssize(isas) ? isas[static_cast<std::size_t>(index)] : nullptr;
}

tenfold_status tenfold_active_isa(const char** name) {
  Call call(__func__);
  call.require("name", name);
  const Result<const char*> isa = active_isa();
  if (call.finish(isa.error()) == TENFOLD_OK) *name = *isa;
  return call.status();
}

const char* tenfold_op_name(tenfold_op op) {
  return capi::from_c<Op>(op) ? name_of(*capi::from_c<Op>(op)) : nullptr;
}

const char* tenfold_dtype_name(tenfold_dtype dtype) {
  return capi::from_c<DType>(dtype) ? name_of(*capi::from_c<DType>(dtype)) : nullptr;
}

tenfold_status tenfold_dense_bytes(const tenfold_view* view, size_t* bytes) {
  Call call(__func__);
  const Layout layout = call.layout("view", view);
  if (check_defect(call, "view", layout) && call.require("bytes", bytes)) {
    *bytes = static_cast<std::size_t>(layout.size() * layout.element_bytes());
  }
  return call.status();
}

tenfold_status tenfold_view_from_dlpack_fields(void* data, int32_t device_type, int32_t device_id,
                                               int32_t ndim, int32_t code, int32_t bits,
                                               int32_t lanes, const int64_t* shape,
                                               const int64_t* strides, uint64_t byte_offset,
                                               tenfold_view* view) {
  Call call("tenfold_view_from_dlpack");
  call.require("tensor or view", view);
  if (device_type < kDlCpu) {
    call.fail(TENFOLD_INVALID_ARGUMENT, "device_type is %d, which is not a DLDeviceType",
              device_type);
  }
  if (byte_offset > PTRDIFF_MAX) {
    call.fail(TENFOLD_INVALID_ARGUMENT, "byte_offset %" PRIu64 " is too large to address",
              byte_offset);
  }
  const DType dtype = dlpack_dtype(call, code, bits, lanes);
  if (!call.require_list("shape", shape, "ndim", ndim, TENFOLD_MAX_RANK)) return call.status();
  const Layout dense(dtype, Dims(shape, static_cast<std::size_t>(ndim)));
  if (!check_defect(call, "tensor", dense)) return call.status();

  tenfold_view converted = capi::result_view(dense);
  if (strides != nullptr) set_strides(call, dense, strides, converted);
  if (data != nullptr) converted.data = static_cast<std::byte*>(data) + byte_offset;
  const bool pinned = device_type == kDlCudaHost || device_type == kDlRocmHost;
  converted.device_type = pinned ? kDlCpu : device_type;
  converted.device_index = pinned ? 0 : device_id;
  if (check_defect(call, "tensor", call.layout("tensor", &converted))) *view = converted;
  return call.status();
}
