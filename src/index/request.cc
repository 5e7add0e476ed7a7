#include "index/request.h"

#include <algorithm>
#include <cinttypes>

#include "core/arithmetic.h"
#include "core/dtypes.h"
#include "engine/checks.h"

namespace tenfold::ops {
namespace {

using plan::Choice;
using plan::Indexing;

constexpr std::size_t kNone = Indexing::kNone;

Status check_rank(const char* name, std::size_t rank) {
  if (rank <= kMaxRank) return {};
  return fail(StatusCode::kInvalidArgument, name, "the result would have %zu axes, more than %d",
              rank, kMaxRank);
}

Status parse_take(const char* name, Dims table, Dims indices, Indexing& indexing) {
  const std::size_t first = indexing.first_chosen;
  TENFOLD_RETURN_IF_ERROR(check_rank(name, table.size() - indexing.chosen + indices.size()));
  for (std::size_t i = 0; i < first; ++i) indexing.add(table[i], i, kNone);
  for (std::size_t i = 0; i < indices.size(); ++i) indexing.add(indices[i], kNone, i);
  for (std::size_t i = first + indexing.chosen; i < table.size(); ++i) {
    indexing.add(table[i], i, kNone);
  }
  return {};
}

Status parse_along_axis(const char* name, Dims table, Dims indices, Indexing& indexing) {
  const bool flattened = indexing.choice == Choice::kFlattened;
  if (const std::size_t rank = flattened ? 1 : table.size(); indices.size() != rank) {
    return fail(StatusCode::kInvalidArgument, name,
                "indices of shape %s must have %zu dimension%s, like the %s",
                TupleText(indices).c_str(), rank, rank == 1 ? "" : "s",
                flattened ? "flattened array" : "array");
  }
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (i == indexing.first_chosen) {
      indexing.add(indices[i], kNone, i);
    } else if (indices[i] == table[i] || indices[i] == 1 || table[i] == 1) {
      indexing.add(table[i] == 1 ? indices[i] : table[i], i, i);
    } else {
      return fail(StatusCode::kInvalidArgument, name,
                  "indices of shape %s and an array of shape %s do not broadcast along axis %zu",
                  TupleText(indices).c_str(), TupleText(table).c_str(), i);
    }
  }
  return {};
}

Status parse_coordinates(const char* name, Dims table, Dims indices, std::int64_t batch_dims,
                         Indexing& indexing) {
  if (indices.empty()) {
    return fail(StatusCode::kInvalidArgument, name, "indices need a last axis of coordinates");
  }
  if (batch_dims < 0 || batch_dims >= std::ssize(indices) || batch_dims > std::ssize(table)) {
    return fail(StatusCode::kInvalidArgument, name,
                "batch_dims is %" PRId64
                ", which indices of shape %s and an array of shape %s do "
                "not allow",
                batch_dims, TupleText(indices).c_str(), TupleText(table).c_str());
  }
  const auto batch = static_cast<std::size_t>(batch_dims);
  if (indices.back() > std::ssize(table) - batch_dims) {
    return fail(StatusCode::kInvalidArgument, name,
                "indices have %" PRId64
                " coordinates, but an array of shape %s has %zu axes to "
                "choose along",
                indices.back(), TupleText(table).c_str(), table.size() - batch);
  }
  if (!std::ranges::equal(table.first(batch), indices.first(batch))) {
    return fail(StatusCode::kInvalidArgument, name,
                "indices of shape %s and an array of shape %s differ in their %zu batch axes",
                TupleText(indices).c_str(), TupleText(table).c_str(), batch);
  }
  indexing.choice = Choice::kCoordinates;
  indexing.first_chosen = batch;
  indexing.chosen = static_cast<std::size_t>(indices.back());
  const std::size_t rest = batch + indexing.chosen;
  TENFOLD_RETURN_IF_ERROR(check_rank(name, indices.size() - 1 + table.size() - rest));
  for (std::size_t i = 0; i + 1 < indices.size(); ++i) {
    indexing.add(indices[i], i < batch ? i : kNone, i);
  }
  for (std::size_t i = rest; i < table.size(); ++i) indexing.add(table[i], i, kNone);
  return {};
}

}  // namespace

Status check_integers(const char* name, const char* role, const Layout& layout) {
  if (is_integer(layout.dtype())) return {};
  return fail(StatusCode::kInvalidType, name, "%s must be integers, not %s", role,
              name_of(layout.dtype()));
}

Status check_count(const char* name, const char* role, Dims shape) {
  return check_layout(name, role, Layout::opaque(kCacheLine, shape));
}

Status parse_index_kind(const char* name, const Layout& indices, IndexMode mode, bool float_indices,
                        exec::IndexKind& kind) {
  if (mode > IndexMode::kFill) {
    return fail(StatusCode::kInvalidArgument, name, "%d is not a mode", static_cast<int>(mode));
  }
  kind = {encoding_of(indices), mode, false};
  return float_indices && kind.floats() ? Status() : check_integers(name, "indices", indices);
}

Status parse_indexing(const char* name, Gather gather, Dims table, const Layout& indices,
                      Indexing& indexing) {
  TENFOLD_RETURN_IF_ERROR(check_layout(name, "the index array", indices));
  if (kind_of(indices.dtype()) != Kind::kFloat) {
    TENFOLD_RETURN_IF_ERROR(check_integers(name, "indices", indices));
  }
  if (gather.form == Gather::kCoordinates) {
    return parse_coordinates(name, table, indices.shape(), gather.axis.value_or(0), indexing);
  }
  if (gather.axis) {
    const auto rank = static_cast<int>(table.size());
    TENFOLD_RETURN_IF_ERROR(check_axis(name, *gather.axis, rank));
    indexing.first_chosen = static_cast<std::size_t>(*gather.axis + (*gather.axis < 0 ? rank : 0));
  } else {
    indexing.choice = Choice::kFlattened;
    indexing.chosen = table.size();
  }
  return (gather.form == Gather::kTake ? parse_take : parse_along_axis)(name, table,
                                                                        indices.shape(), indexing);
}

}  // namespace tenfold::ops
