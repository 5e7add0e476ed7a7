#include "capi/call.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>

#include "tenfold/runtime.h"

namespace tenfold::capi {
namespace {

thread_local char last_error[256];

// No struct will grow this far, so such a size was never set, and its bytes must not be read.
constexpr std::size_t kLargestStruct = 4096;

// Leaves the planners room to multiply it.
constexpr std::int32_t kMostConcurrency = 1 << 16;

}  // namespace

tenfold_status Call::fail(tenfold_status status, const char* format, ...) {
  if (!ok()) return status_;
  const auto used =
      static_cast<std::size_t>(std::snprintf(last_error, sizeof last_error, "%s: ", function_));
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(last_error + used, sizeof last_error - used, format, arguments);
  va_end(arguments);
  return status_ = status;
}

tenfold_status Call::finish(const Status& status) {
  if (!ok() || status.ok()) return status_;
  std::snprintf(last_error, sizeof last_error, "%s", status.message());
  return status_ = to_c(status.code());
}

bool Call::require_list(const char* name, const void* values, const char* count_name,
                        std::int32_t count, std::int32_t most) {
  if (count < 0 || count > most) {
    fail(TENFOLD_INVALID_ARGUMENT, "%s is %d, which is not from 0 to %d", count_name, count, most);
  }
  return count == 0 ? ok() : require(name, values);
}

bool Call::check_size(const char* name, const void* given, std::size_t size, std::size_t least,
                      std::size_t known) {
  if (size < least || size > kLargestStruct) {
    fail(TENFOLD_INVALID_ARGUMENT, "%s->size is %zu: set it to the size of the struct", name, size);
    return false;
  }
  for (std::size_t at = known; at < size; ++at) {
    if (static_cast<const unsigned char*>(given)[at] == 0) continue;
    fail(TENFOLD_UNSUPPORTED, "%s sets a field at byte %zu, which version %s does not have", name,
         at, version());
    return false;
  }
  return true;
}

Ops Call::ops(const tenfold_op* ops, std::int32_t count) {
  if (!require_list("ops", ops, "op_count", count, TENFOLD_MAX_STATS)) return {};
  const std::span listed(ops_.data(), static_cast<std::size_t>(count));
  for (Op& op : listed) op = enumerator<Op>("op", *ops++);
  return listed;
}

Axes Call::axes(const std::int64_t* axes, std::int32_t count) {
  if (count == TENFOLD_ALL_AXES) return Axes::all();
  if (!require_list("axes", axes, "axis_count", count, TENFOLD_MAX_RANK)) return {};
  return Axes(Dims(axes, static_cast<std::size_t>(count)));
}

std::optional<Scalar> Call::scalar(const char* name, const tenfold_scalar& scalar) {
  switch (scalar.kind) {
    case TENFOLD_SCALAR_ABSENT:
      if (scalar.value.as_uint != 0)
        fail(TENFOLD_INVALID_ARGUMENT, "%s has a value, but no kind", name);
      return std::nullopt;
    case TENFOLD_SCALAR_INT: return scalar.value.as_int;
    case TENFOLD_SCALAR_UINT: return scalar.value.as_uint;
    case TENFOLD_SCALAR_REAL: return scalar.value.as_real;
    case TENFOLD_SCALAR_COMPLEX:
      return std::complex(scalar.value.as_complex[0], scalar.value.as_complex[1]);
    default:
      fail(TENFOLD_INVALID_ARGUMENT, "%s.kind is %d, which is not a tenfold_scalar_kind", name,
           scalar.kind);
      return std::nullopt;
  }
}

// What C++ can express, such as a negative extent, is left for C++ to refuse.
Layout Call::layout(const char* name, const tenfold_view* view) {
  if (!require(name, view)) return {};
  if (!from_c<DType>(view->dtype)) {
    fail(TENFOLD_INVALID_TYPE, "%s->dtype is %d, which is not a tenfold_dtype", name, view->dtype);
    return {};
  }
  if (view->rank < 0 || view->rank > TENFOLD_MAX_RANK) {
    fail(TENFOLD_INVALID_ARGUMENT, "%s->rank is %d, which is not from 0 to %d", name, view->rank,
         TENFOLD_MAX_RANK);
    return {};
  }
  if (view->rank == 0 && view->shape[0] != 0) {
    fail(TENFOLD_INVALID_ARGUMENT, "%s has a shape, but %s->rank is 0", name, name);
  }
  if (view->reserved != 0) {
    fail(TENFOLD_UNSUPPORTED, "%s sets `reserved`, which version %s does not use", name, version());
  }
  const DType dtype = *from_c<DType>(view->dtype);
  const Dims shape(view->shape, static_cast<std::size_t>(view->rank));
  const Dims strides(view->strides, shape.size());
  const bool strided = view->strided != 0;
  if (!strided && std::ranges::any_of(strides, [](std::int64_t stride) { return stride != 0; })) {
    fail(TENFOLD_INVALID_ARGUMENT, "%s has strides, but %s->strided is not set", name, name);
  }

  if (dtype == DType::kOpaque) {
    if (view->byte_swapped != 0) {
      fail(TENFOLD_INVALID_ARGUMENT, "%s is opaque, so it cannot be byte_swapped", name);
    }
    return strided ? Layout::opaque(view->element_bytes, shape, strides)
                   : Layout::opaque(view->element_bytes, shape);
  }
  if (view->element_bytes != 0 && view->element_bytes != size_of(dtype)) {
    fail(TENFOLD_INVALID_ARGUMENT, "%s->element_bytes is %" PRId64 ", which is not the size of %s",
         name, view->element_bytes, name_of(dtype));
  }
  const ByteOrder order = view->byte_swapped != 0 ? ByteOrder::kSwapped : ByteOrder::kNative;
  if (strided) return {dtype, shape, strides, order};
  if (order == ByteOrder::kNative) return {dtype, shape};
  return {dtype, shape, Layout(dtype, shape).strides(), order};
}

// `element_bytes` stays 0 where it can, so that a caller may change the type and nothing else.
tenfold_view result_view(const Layout& layout) {
  tenfold_view view = {};
  view.dtype = to_c(layout.dtype());
  view.rank = layout.rank();
  std::ranges::copy(layout.shape(), view.shape);
  view.byte_swapped = layout.byte_order() == ByteOrder::kSwapped;
  if (layout.dtype() == DType::kOpaque) view.element_bytes = layout.element_bytes();
  return view;
}

ChosenExecutor::ChosenExecutor(Call& call, std::int32_t threads, const tenfold_executor* own)
    : pool_(threads), own_(call.read("executor", own)) {
  if (threads < 0) call.fail(TENFOLD_INVALID_ARGUMENT, "threads is %d, which is negative", threads);
  if (own == nullptr || (own_.run == nullptr && own_.cancelled != nullptr && own_.concurrency == 0))
    return;
  if (threads > 0) call.fail(TENFOLD_INVALID_ARGUMENT, "threads is %d beside an executor", threads);
  call.require("executor->run", own_.run);
  if (own_.concurrency < 1) {
    call.fail(TENFOLD_INVALID_ARGUMENT, "executor->concurrency is %d, which is less than 1",
              own_.concurrency);
  }
}

int ChosenExecutor::concurrency() const noexcept {
  return own_.run != nullptr ? std::min(own_.concurrency, kMostConcurrency) : pool_.concurrency();
}

void ChosenExecutor::run(std::int64_t count, TaskRef task) const noexcept {
  if (own_.run == nullptr) return pool_.run(count, task);
  const tenfold_task call_task = [](void* context, std::int64_t index) {
    (*static_cast<const TaskRef*>(context))(index);
  };
  own_.run(own_.context, count, call_task, &task);
}

}  // namespace tenfold::capi

const char* tenfold_last_error() { return tenfold::capi::last_error; }
