// One call of a C function: reads its arguments as those of C++, and reports how it ended.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "capi/abi.h"

namespace tenfold::capi {

// A bad argument reads as a harmless value, and the first failure is the one that is reported. So
// a function may convert and plan in one expression, but must check ok() before it writes.
//
// `name` is always the argument's or field's in the C header.
class Call {
 public:
  explicit Call(const char* function) : function_(function) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] bool ok() const { return status_ == TENFOLD_OK; }
  [[nodiscard]] tenfold_status status() const { return status_; }

  // These return status(). A message of C++ already names its operation; fail() adds the function.
  [[gnu::cold, gnu::format(printf, 3, 4)]] tenfold_status fail(tenfold_status status,
                                                               const char* format, ...);
  tenfold_status finish(const Status& status);

  // Returns ok().
  template <class Pointer>
  bool require(const char* name, Pointer pointer) {
    if (pointer == nullptr) fail(TENFOLD_INVALID_ARGUMENT, "%s is null", name);
    return ok();
  }
  // Whether `count` is in [0, most], and `values` can be read that far.
  bool require_list(const char* name, const void* values, const char* count_name,
                    std::int32_t count, std::int32_t most);

  // The fields that this version knows; those that the caller's lacks are zero.
  template <class T>
  T read(const char* name, const T* given) {
    T known = {};
    if (given == nullptr || !check_size(name, given, given->size, kFirstSize<T>, sizeof(T))) {
      return known;
    }
    std::memcpy(&known, given, std::min(given->size, sizeof(T)));
    if constexpr (requires { known.reserved; }) {
      if (known.reserved != 0) fail(TENFOLD_UNSUPPORTED, "%s->reserved is not 0", name);
    }
    return known;
  }

  // A value with its flag `has_<name>`. A forgotten flag must not drop the value in silence.
  template <class T>
  std::optional<T> optional(const char* name, std::int32_t flag, T value) {
    if (flag != 0) return value;
    if (value != 0) fail(TENFOLD_INVALID_ARGUMENT, "%s is set, but has_%s is not", name, name);
    return std::nullopt;
  }

  template <class Enum>
  Enum enumerator(const char* name, std::int32_t value) {
    if (const std::optional<Enum> known = from_c<Enum>(value)) return *known;
    fail(std::is_same_v<Enum, DType> ? TENFOLD_INVALID_TYPE : TENFOLD_INVALID_ARGUMENT,
         "%s is %d, which is not a %s", name, value, in_c(Enum{}).type);
    return Enum{};
  }

  // For an option whose 0 leaves the choice to the operation.
  template <class Enum>
  std::optional<Enum> choice(const char* name, std::int32_t value) {
    return value == 0 ? std::nullopt : std::optional(enumerator<Enum>(name, value));
  }

  Ops ops(const tenfold_op* ops, std::int32_t count);
  Axes axes(const std::int64_t* axes, std::int32_t count);
  std::optional<Scalar> scalar(const char* name, const tenfold_scalar& scalar);
  Layout layout(const char* name, const tenfold_view* view);

  // Gives an Input or an Output. It sets `its_layout`, and borrows it.
  template <class Operand>
  Operand operand(const char* name, const tenfold_view* view, Layout& its_layout) {
    its_layout = layout(name, view);
    if (!ok()) return {};
    Operand operand(view->data);
    operand.layout = &its_layout;
    if (view->device_type != 0) operand.device.type = Device::Type{view->device_type};
    operand.device.index = view->device_index;
    return operand;
  }

  // These last as long as the call.
  Input input(const char* name, const tenfold_view* view) {
    return operand<Input>(name, view, layouts_.at(layout_count_++));
  }
  Output output(const char* name, const tenfold_view* view) {
    return operand<Output>(name, view, layouts_.at(layout_count_++));
  }
  Input optional_input(const char* name, const tenfold_view* view) {
    return view == nullptr ? Input() : input(name, view);
  }

 private:
  bool check_size(const char* name, const void* given, std::size_t size, std::size_t least,
                  std::size_t known);

  const char* function_;
  tenfold_status status_ = TENFOLD_OK;
  std::array<Op, kMaxStats> ops_;
  std::array<Layout, 7> layouts_;  // no operation has more operands
  std::size_t layout_count_ = 0;
};

// Dense, with null data.
tenfold_view result_view(const Layout& layout);

// The threads that a caller asked for: its own, or the pool's.
class ChosenExecutor final : public Executor {
 public:
  ChosenExecutor(Call& call, std::int32_t threads, const tenfold_executor* own);

  [[nodiscard]] int concurrency() const noexcept override;
  void run(std::int64_t count, TaskRef task) const noexcept override;
  [[nodiscard]] bool cancelled() const noexcept override {
    return own_.cancelled != nullptr && own_.cancelled(own_.context) != 0;
  }

 private:
  PoolExecutor pool_;
  tenfold_executor own_;
};

}  // namespace tenfold::capi
