#include "support/index/gathers.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/values.h"
#include "tenfold/take.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using Extents = std::span<const std::int64_t>;

std::int64_t product(Extents extents) {
  std::int64_t total = 1;
  for (const std::int64_t extent : extents) total *= extent;
  return total;
}

// The table's shape, as the axes before the indexed ones, those themselves and the rest.
struct Split {
  explicit Split(const Lookup& lookup)
      : shape(lookup.axis ? shape_of(lookup.table) : Shape{lookup.table.size()}) {
    const std::size_t first = lookup.first_axis();
    const auto count = static_cast<std::size_t>(
        lookup.addressing == kCoordinates ? lookup.indices.shape().back() : 1);
    outer = Extents(shape).first(first);
    indexed = Extents(shape).subspan(first, count);
    inner = Extents(shape).subspan(first + count);
  }
  Split(const Split&) = delete;
  Split& operator=(const Split&) = delete;

  Shape shape;
  Extents outer;
  Extents indexed;
  Extents inner;
};

Shape picks_along_axis(const Lookup& lookup, const Tensor& given) {
  const Split split(lookup);
  const Shape shape = lookup.result_shape();
  const Layout positions = broadcast(Layout(kUInt8, split.shape), shape);
  Shape picks = offsets_of(shape, repeated(positions, lookup.first_axis()).strides());
  const Numbers indices = given.values_broadcast_to(shape);
  const std::int64_t inner = product(split.inner);
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const std::int64_t index = resolve_element(indices[i], split.indexed[0], lookup.mode);
    picks[i] = index < 0 ? -1 : picks[i] + index * inner;
  }
  return picks;
}

std::string judge_gather(const Tensor& table, const Shape& picks, const Bytes& fill,
                         const Tensor& out) {
  const Bytes source = table.element_bytes();
  const Bytes got = out.element_bytes();
  const std::size_t width = fill.size();
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const std::byte* wanted =
        picks[i] < 0 ? fill.data() : &source[static_cast<std::size_t>(picks[i]) * width];
    if (std::memcmp(&got[i * width], wanted, width) != 0) {
      return "wrong element " + std::to_string(i);
    }
  }
  return "";
}

}  // namespace

std::int64_t resolve(Int128 index, std::int64_t n, IndexMode mode) {
  if (n == 0) return -1;
  if (mode == IndexMode::kClip) {
    return static_cast<std::int64_t>(std::clamp<Int128>(index, 0, n - 1));
  }
  if (index >= -n && index < n) return static_cast<std::int64_t>(index < 0 ? index + n : index);
  return mode == IndexMode::kWrap ? static_cast<std::int64_t>((index % n + n) % n) : -1;
}

Int128 random_index(DType dtype, std::int64_t n, IndexMode mode, Random& random) {
  const Int128 reach = Int128{n} * (mode == IndexMode::kRaise || !random.one_in(3) ? 1 : 3);
  const Int128 low = std::max(-reach, lowest(dtype));
  const auto choices = static_cast<UInt128>(std::min(reach - 1, highest(dtype)) - low + 1);
  return low + static_cast<Int128>(choices * random.bits() >> 64);
}

std::int64_t resolve_element(const Number& index, std::int64_t n, IndexMode mode) {
  if (index.integer != 0 || index.re == 0 || n == 0) return resolve(index.integer, n, mode);
  if (std::abs(index.re) < 0x1p100) return resolve(static_cast<Int128>(index.re), n, mode);
  if (mode != IndexMode::kWrap) return resolve(index.re < 0 ? -Int128{n} - 1 : n, n, mode);
  // fmod is exact, and a long double holds any length.
  const long double rest =
      std::fmod(static_cast<long double>(index.re), static_cast<long double>(n));
  return resolve(static_cast<Int128>(rest), n, mode);
}

Number random_index_element(DType dtype, std::int64_t n, IndexMode mode, Random& random) {
  if (is_integer(dtype)) return random_index(dtype, n, mode, random);
  while (true) {
    double index = static_cast<double>(random_index(kInt64, n, mode, random));
    if (!random.one_in(4)) index += std::copysign(random.fraction(), index);
    if (mode != IndexMode::kRaise && random.one_in(8)) {
      const int exponent = random.between(0, random.one_in(4) ? 1100 : 70);
      index = random.with_any_sign(std::ldexp(1 + random.fraction(), exponent));
    }
    // Rounding to the type may leave the axis.
    index = round_to(dtype, index);
    if (mode == IndexMode::kRaise ? resolve_element(index, n, mode) >= 0
                                  : mode != IndexMode::kWrap || std::isfinite(index)) {
      return index;
    }
  }
}

std::size_t Lookup::first_axis() const {
  const std::int64_t given = axis.value_or(0);
  return static_cast<std::size_t>(given < 0 ? given + table.rank() : given);
}

Shape Lookup::result_shape() const {
  const Split split(*this);
  Shape shape = shape_of(indices);
  if (addressing == kAlongAxis) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (i != first_axis() && shape[i] == 1) shape[i] = split.shape[i];
    }
    return shape;
  }
  if (addressing == kCoordinates) shape.pop_back();
  if (addressing == kRows) shape.insert(shape.begin(), split.outer.begin(), split.outer.end());
  shape.insert(shape.end(), split.inner.begin(), split.inner.end());
  return shape;
}

Shape Lookup::picks(const Tensor& given) const {
  if (addressing == kAlongAxis) return picks_along_axis(*this, given);
  const Split split(*this);
  const Extents shape = indices.shape();
  const std::size_t batch_axes = split.outer.size();
  const std::int64_t per_outer = product(
      addressing == kRows ? shape : shape.subspan(batch_axes, shape.size() - batch_axes - 1));
  const std::int64_t inner = product(split.inner);
  const Numbers values = given.values();

  Shape result;
  std::size_t next = 0;
  for (std::int64_t outer = 0; outer < product(split.outer); ++outer) {
    if (addressing == kRows) next = 0;
    for (std::int64_t j = 0; j < per_outer; ++j) {
      std::int64_t row = outer;
      for (const std::int64_t n : split.indexed) {
        const std::int64_t index = resolve_element(values[next++], n, mode);
        row = row < 0 || index < 0 ? -1 : row * n + index;
      }
      for (std::int64_t i = 0; i < inner; ++i) result.push_back(row < 0 ? -1 : row * inner + i);
    }
  }
  return result;
}

Tensor Lookup::random_indices(Random& random) const {
  const Split split(*this);
  Numbers values(static_cast<std::size_t>(indices.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t n = split.indexed[i % split.indexed.size()];
    values[i] = random_index_element(indices.dtype(), n, mode, random);
  }
  return {indices, values};
}

std::string Lookup::text() const {
  return " with addressing " + std::to_string(static_cast<int>(addressing)) + " on axis " +
         (axis ? std::to_string(*axis) : "none") + " in mode " +
         std::to_string(static_cast<int>(mode));
}

Lookup random_lookup(Addressing addressing, DType dtype, bool batches, Random& random) {
  const int rank = random.between(1, 4);
  Shape table = random_shape(rank, 200, random);
  Shape indices = random_shape(random.between(0, 3), 30, random);
  Axis axis = random.between(-rank, rank - 1);
  if (addressing == kCoordinates) {
    const int batch_axes = batches ? random.between(0, rank - 1) : 0;
    indices.insert(indices.begin(), table.begin(), table.begin() + batch_axes);
    indices.push_back(random.between(random.one_in(8) ? 0 : 1, rank - batch_axes));
    axis = batch_axes;
  } else if (random.one_in(6)) {
    if (addressing == kAlongAxis) indices = {random.between(1, 70)};
    axis = kFlatten;
  } else if (addressing == kAlongAxis) {
    indices = table;
    const auto along = static_cast<std::size_t>((*axis + rank) % rank);
    for (std::size_t i = 0; i < table.size(); ++i) {
      if (i != along && random.one_in(3)) (random.one_in(2) ? table : indices)[i] = 1;
    }
    indices[along] = random.between(1, 20);
  }
  const Layout dense =
      dtype == kOpaque ? Layout::opaque(random.between(1, 20), table) : Layout(dtype, table);
  return {addressing, any_view(dense, random),
          any_view(Layout(random.pick(integer_types()), indices), random), axis,
          kModes[random.bits() % 4]};
}

Job gather_job(const Lookup& lookup, Random& random, bool own_fill) {
  const Layout& table = lookup.table;
  TakeOptions options = {.mode = lookup.mode, .float_indices = holds_floats(lookup.indices)};
  const bool fill_by_bytes = own_fill && table.dtype() == kOpaque;
  Bytes fill(static_cast<std::size_t>(table.element_bytes()),
             fill_by_bytes ? std::byte{0x5A} : std::byte{0});
  if (own_fill && !fill_by_bytes) {
    options.fill_value = 1;
    fill = Tensor(with_strides(table, {}, {}), {1}).element_bytes();
  }

  Job job;
  job.name = "a gather" + lookup.text();
  job.inputs.push_back(random_tensor(table, Values::kRawBits, random));
  job.inputs.push_back(lookup.random_indices(random));
  const Shape shape = lookup.result_shape();
  const std::int64_t batch_dims = lookup.axis.value_or(0);
  job.expect_result(
      spaced(with_strides(table, shape, Shape(shape.size())), 0),
      lookup.addressing == kCoordinates ? gather_nd_result(table, lookup.indices, batch_dims)
      : lookup.addressing == kRows      ? take_result(table, lookup.indices, lookup.axis)
                                   : take_along_axis_result(table, lookup.indices, lookup.axis));
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const auto plan = [&] {
      if (lookup.addressing == kCoordinates) {
        return plan_gather_nd(in[0].layout, in[1].layout, out.layout, batch_dims, options);
      }
      const auto planner = lookup.addressing == kRows ? plan_take : plan_take_along_axis;
      return planner(in[0].layout, in[1].layout, out.layout, lookup.axis, options);
    };
    return setting.run(plan,
                       TakeArgs{in[0], in[1], out, {fill.data(), fill_by_bytes ? fill.size() : 0}});
  };
  job.judge = [=](const Job& self, const Tensor& out) {
    return judge_gather(self.inputs[0], lookup.picks(self.inputs[1]), fill, out);
  };
  return job;
}

}  // namespace tenfold::test
