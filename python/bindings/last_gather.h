// The plan of the last small gather. A loop that repeats its shapes spends a third of such a call
// on planning otherwise.
#pragma once

#include <new>
#include <optional>

#include "tenfold/take.h"

namespace tenfold::python {

// Hold the GIL from `matches` until the plan has run.
class LastGather {
 public:
  struct Key {
    const void* form;
    std::optional<std::int64_t> axis;
    IndexMode mode;

    bool operator==(const Key&) const = default;
  };

  [[nodiscard]] bool matches(const Key& key, const Layout& in, const Layout& indices) const {
    return key == key_ && same(in, in_) && same(indices, indices_);
  }

  // `make` returns the plan, which is built in place.
  template <class Make>
  void prepare(const Key& key, const Layout& in, const Layout& indices, const Layout& result,
               const Make& make) {
    key_ = key;
    in_ = in;
    indices_ = indices;
    result_ = result;
    new (&plan_) Result<TakePlan>(make());
  }

  [[nodiscard]] const Layout& result() const { return result_; }
  [[nodiscard]] const Result<TakePlan>& plan() const { return plan_; }

 private:
  static bool same(const Layout& a, const Layout& b) {
    bool equal = a.dtype() == b.dtype() && a.element_bytes() == b.element_bytes() &&
                 a.byte_order() == b.byte_order() && a.rank() == b.rank() &&
                 a.defect() == b.defect();
    for (std::size_t axis = 0; equal && axis < a.shape().size(); ++axis) {
      equal = a.shape()[axis] == b.shape()[axis] && a.strides()[axis] == b.strides()[axis];
    }
    return equal;
  }

  Key key_ = {};
  Layout in_;
  Layout indices_;
  Layout result_;
  Result<TakePlan> plan_;
};

}  // namespace tenfold::python
