// Arguments for the C interface that are mostly sound, so that the odd one gets far.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "fuzz/choices.h"
#include "support/harness/guarded_buffer.h"
#include "tenfold/c_api.h"

namespace tenfold::test {

class WildArguments {
 public:
  explicit WildArguments(Choices& choices);

  // Near a power of two, where sums and products begin to overflow.
  std::int64_t extreme();
  // From `low` to `high`, or now and then any at all.
  std::int64_t number(int low, int high);
  std::int32_t code(int low, int high) { return static_cast<std::int32_t>(number(low, high)); }
  std::int32_t flag() { return choices_.one_in(6) ? code(1, 1) : 0; }
  double real();
  tenfold_scalar scalar();
  std::vector<std::int64_t> axes();

  // Their shapes vary on one theme, so that they often agree.
  tenfold_view* values() { return array(code(TENFOLD_BOOL, TENFOLD_COMPLEX128)); }
  tenfold_view* integers() { return array(code(TENFOLD_INT8, TENFOLD_UINT64)); }
  tenfold_view* array(tenfold_dtype dtype);
  tenfold_view* rarely(tenfold_view* view) { return choices_.one_in(6) ? view : nullptr; }
  // Once a result function has filled it: other strides, and now and then worse.
  void disturb(tenfold_view& view);

  // Gives memory to every array, exactly as much as it spans. Fails if one is too large.
  bool give_memory();

 private:
  Choices& choices_;
  std::vector<std::int64_t> theme_;
  std::deque<tenfold_view> views_;
  std::vector<GuardedBuffer> buffers_;
};

}  // namespace tenfold::test
