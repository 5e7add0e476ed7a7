#include "tenfold/array.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "core/arithmetic.h"
#include "core/dtypes.h"
#include "engine/checks.h"

namespace tenfold {
namespace {

constexpr std::int64_t kHugePage = 2 << 20;

// Faulting in a large result 4 KiB at a time can take several times as long as computing it.
void* allocate(std::int64_t bytes) {
  const std::int64_t alignment = bytes >= 2 * kHugePage ? kHugePage : kCacheLine;
  const auto size = static_cast<std::size_t>(round_up(std::max<std::int64_t>(bytes, 1), alignment));
  void* data = std::aligned_alloc(static_cast<std::size_t>(alignment), size);
  if (data == nullptr) throw OutOfMemory("Array", "its elements", static_cast<std::size_t>(bytes));
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) ::madvise(data, size, MADV_HUGEPAGE);
#endif
  return data;
}

}  // namespace

OutOfMemory::OutOfMemory(const char* operation, const char* purpose, std::size_t bytes) noexcept
    : bytes_(bytes) {
  std::snprintf(message_.data(), message_.size(),
                "%s: out of memory: cannot allocate %s%zu bytes for %s", operation,
                bytes == std::numeric_limits<std::size_t>::max() ? "over " : "", bytes, purpose);
}

Array::Array(const Layout& like) : layout_(dense_like(like, like.shape())) {
  if (const Status status = ops::check_layout("Array", "the layout", like); !status.ok())
    throw Error(status);
  data_.reset(allocate(layout_.size() * layout_.element_bytes()));
}

void Array::Free::operator()(void* data) const noexcept { std::free(data); }

void* Array::checked_data(DType expected) const {
  if (!encoding_of(layout_).is_native(expected)) {
    throw Error(fail(StatusCode::kInvalidType, "Array", "the elements are %s%s, not %s",
                     layout_.byte_order() == ByteOrder::kSwapped ? "byte-swapped " : "",
                     name_of(dtype()), name_of(expected)));
  }
  return data_.get();
}

void Array::require_one_element() const {
  if (element_count() != 1) {
    throw Error(fail(StatusCode::kInvalidArgument, "Array", "item() needs one element, not %zu",
                     element_count()));
  }
}

}  // namespace tenfold
