// Which elements of a table some indices name, by plain loops, and gathers judged by that.
#pragma once

#include <optional>
#include <string>

#include "support/harness/job.h"
#include "tenfold/index_mode.h"

namespace tenfold::test {

using Axis = std::optional<std::int64_t>;

inline constexpr IndexMode kModes[] = {IndexMode::kRaise, IndexMode::kClip, IndexMode::kWrap,
                                       IndexMode::kFill};

// As in take, take_along_axis and gather_nd.
enum class Addressing { kRows, kAlongAxis, kCoordinates };

struct Lookup {
  // Not negative, and 0 if the table is flattened.
  [[nodiscard]] std::size_t first_axis() const;
  [[nodiscard]] Shape result_shape() const;
  // For each element of the result, its row-major position in the table, or -1 if it has none.
  [[nodiscard]] Shape picks(const Tensor& given) const;
  [[nodiscard]] Tensor random_indices(Random& random) const;
  [[nodiscard]] std::string text() const;

  Addressing addressing;
  Layout table;
  Layout indices;
  Axis axis = 0;  // for coordinates, the number of batch axes
  IndexMode mode = IndexMode::kRaise;
};

// -1 for an index that names nothing.
std::int64_t resolve(Int128 index, std::int64_t n, IndexMode mode);
// A valid one for kRaise, and perhaps one far outside the axis for other modes.
Int128 random_index(DType dtype, std::int64_t n, IndexMode mode, Random& random);

// The same two for an element of any real type. Floats have fractions, and some are huge.
std::int64_t resolve_element(const Number& index, std::int64_t n, IndexMode mode);
Number random_index_element(DType dtype, std::int64_t n, IndexMode mode, Random& random);
// Jobs ask for `float_indices` whenever their indices are floats.
inline bool holds_floats(const Layout& indices) { return !is_integer(indices.dtype()); }

// Small, with any shapes, strides, index type, axis and mode.
Lookup random_lookup(Addressing addressing, DType dtype, bool batches, Random& random);

// The inputs are the table and the indices. `own_fill` asks for a fill value other than zeros.
Job gather_job(const Lookup& lookup, Random& random, bool own_fill = false);

}  // namespace tenfold::test
