#include "index/expected_indices.h"

#include <bit>
#include <cinttypes>
#include <cstdio>

#include "engine/transfer.h"
#include "index/run_float_indices.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {
namespace {

constexpr std::int64_t kTile = 256;

// An index comes as the bits of the widest type of its kind.
bool is_refused(const exec::IndexKind& kind, std::int64_t value, std::int64_t length) {
  if (kind.floats()) {
    const auto integer = exec::integer_index(std::bit_cast<double>(value), kind.mode, length);
    if (!integer) return true;
    value = *integer;
  }
  const bool beyond_int64 = value < 0 && kind.stored.dtype == DType::kUInt64;
  if (kind.labels) return beyond_int64 || value >= length;
  if (kind.mode != IndexMode::kRaise) return length == 0 && kind.mode != IndexMode::kFill;
  return beyond_int64 || value < -length || value >= length;
}

NumberText text_of(const exec::IndexKind& kind, std::int64_t value) {
  if (kind.floats()) return NumberText(std::bit_cast<double>(value));
  return NumberText(value, kind.stored.dtype == DType::kUInt64);
}

}  // namespace

void ExpectedIndices::remember(const Layout& indices, const plan::Indexing& indexing, Dims table) {
  role = "the index array";
  expected_.remember(indices);
  axes_.clear();
  for (std::size_t axis = 0; axis < indices.shape().size(); ++axis) {
    axes_.push_always({indices.shape()[axis], {indices.strides()[axis]}});
  }
  flattened_ = indexing.choice == plan::Choice::kFlattened;
  first_chosen_ = indexing.first_chosen;
  coordinates_ = flattened_ ? 1 : indexing.chosen;
  lengths_[0] = 1;
  for (std::size_t i = 0; i < indexing.chosen; ++i) {
    const std::int64_t length = table[first_chosen_ + i];
    flattened_ ? lengths_[0] *= length : lengths_[i] = length;
  }
}

Status ExpectedIndices::refuse(const char* name, const cpu::Kernels& isa,
                               const exec::IndexKind& kind, const std::byte* data) const {
  const runtime::DefaultFloatMode mode;
  plan::Nest<1> loops = axes_;
  loops.merge();
  const exec::Transfer transfer(isa, kind.stored, widest_of(kind.stored.dtype));
  std::array<std::int64_t, kTile> listed;
  std::array<std::int64_t, kTile> values;
  std::size_t coordinate = 0;
  for (const auto [first, count] : plan::Range{0, loops.size()}.pieces(kTile)) {
    const Stretch where = stretch_of(loops, 0, first, count, listed.data());
    transfer.read(data + where.origin, exec::one_row(where.positions),
                  reinterpret_cast<std::byte*>(values.data()));
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t value = values[static_cast<std::size_t>(i)];
      if (is_refused(kind, value, lengths_[coordinate]))
        return describe(name, kind, first + i, value);
      if (++coordinate == coordinates_) coordinate = 0;
    }
  }
  return fail(StatusCode::kIndexOutOfRange, name, "%s changed while it was being read", role);
}

Status ExpectedIndices::describe(const char* name, const exec::IndexKind& kind, std::int64_t flat,
                                 std::int64_t value) const {
  const NumberText number = text_of(kind, value);
  const NumberText plain(flat);
  const std::size_t coordinate = static_cast<std::size_t>(flat) % coordinates_;
  std::array<std::int64_t, kMaxRank> place;
  for (std::size_t axis = axes_.rank(); axis-- > 0; flat /= axes_[axis].extent) {
    place[axis] = flat % axes_[axis].extent;
  }
  const TupleText tuple({place.data(), axes_.rank()});
  const char* position = axes_.rank() <= 1 ? plain.c_str() : tuple.c_str();
  if (kind.labels) {
    return fail(StatusCode::kIndexOutOfRange, name,
                "label %s at position %s is out of bounds for %" PRId64 " groups", number.c_str(),
                position, lengths_[0]);
  }
  std::array<char, 32> axis = {"the flattened array"};
  if (!flattened_) std::snprintf(axis.data(), axis.size(), "axis %zu", first_chosen_ + coordinate);
  return fail(StatusCode::kIndexOutOfRange, name,
              "index %s at position %s is out of bounds for %s with size %" PRId64, number.c_str(),
              position, axis.data(), lengths_[coordinate]);
}

}  // namespace tenfold::ops
