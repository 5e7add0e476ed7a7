// The bytes behind an opaque plan, held inline so that planning allocates nothing. Not for users.
#pragma once

#include <cstddef>

namespace tenfold::detail {

struct PlanAccess;

template <std::size_t kBytes = 6144>
class PlanStorage {
 public:
  PlanStorage() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the bytes

 private:
  friend struct PlanAccess;

  bool planned_ = false;
  alignas(16) std::byte bytes_[kBytes];
};

}  // namespace tenfold::detail
