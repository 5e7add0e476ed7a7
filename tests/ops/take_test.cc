// take, byte for byte against a plain loop.
#include "tenfold/take.h"

#include <algorithm>

#include "support/harness.h"
#include "support/values.h"

namespace tenfold::test {
namespace {

using enum IndexMode;
using Axis = std::optional<std::int64_t>;

constexpr IndexMode kModes[] = {kRaise, kClip, kWrap, kFill};

// Negative where the fill value is due.
std::int64_t resolve(Int128 index, std::int64_t n, IndexMode mode) {
  if (mode == kClip) return static_cast<std::int64_t>(std::clamp<Int128>(index, 0, n - 1));
  if (mode != kWrap && (index < -n || index >= n)) return -1;
  return static_cast<std::int64_t>((index % n + n) % n);
}

// The input as (outer, length, inner), and the result's shape.
struct Geometry {
  Geometry(const Layout& in, const Layout& indices, Axis axis) : length(in.size()) {
    result = shape_of(indices);
    if (!axis) return;
    const Shape shape = shape_of(in);
    const auto at = shape.begin() + (*axis < 0 ? *axis + in.rank() : *axis);
    length = *at;
    for (auto extent = shape.begin(); extent != at; ++extent) outer *= *extent;
    for (auto extent = at + 1; extent != shape.end(); ++extent) inner *= *extent;
    result.insert(result.begin(), shape.begin(), at);
    result.insert(result.end(), at + 1, shape.end());
  }

  std::int64_t outer = 1;
  std::int64_t length;
  std::int64_t inner = 1;
  Shape result;
};

Bytes plain_take(const Tensor& in, const Tensor& indices, const Geometry& geometry, IndexMode mode,
                 const Bytes& fill) {
  const Bytes source = in.element_bytes();
  const Numbers positions = indices.values();
  const std::int64_t row = geometry.inner * in.layout().element_bytes();
  Bytes result;
  for (std::int64_t outer = 0; outer < geometry.outer; ++outer) {
    for (const Number& position : positions) {
      const std::int64_t index = resolve(position.integer, geometry.length, mode);
      if (index >= 0) {
        const auto from = source.begin() + (outer * geometry.length + index) * row;
        result.insert(result.end(), from, from + row);
      } else {
        for (std::int64_t i = 0; i < geometry.inner; ++i) {
          result.insert(result.end(), fill.begin(), fill.end());
        }
      }
    }
  }
  return result;
}

class Take : public testing::Test {
 protected:
  // `fill` is the element that `options` ask for, or an opaque one, if it is not all zeros.
  AssertionResult check(const Layout& layout, const Tensor& indices, Axis axis,
                        const TakeOptions& options, Bytes fill = {}) {
    const Tensor in = random_tensor(layout, Values::kRawBits, random_);
    const Geometry geometry(layout, indices.layout(), axis);
    const bool zeros = fill.empty();
    fill.resize(static_cast<std::size_t>(layout.element_bytes()));
    const Bytes expected = plain_take(in, indices, geometry, options.mode, fill);

    const Result<Layout> dense = take_result(layout, indices.layout(), axis);
    if (!dense) return succeeds(dense.error());
    EXPECT_EQ(shape_of(*dense), geometry.result);
    EXPECT_EQ(dense->dtype(), layout.dtype());
    std::span<const std::byte> as_bytes;
    if (!zeros && layout.dtype() == DType::kOpaque) as_bytes = fill;
    const Source table(in);
    const Source positions(indices);
    return right_everywhere(
               scramble_outputs_ ? scrambled(*dense, random_) : *dense,
               [&](Guard guard, const Executor& executor, const MutableView& out) {
                 return run_plan(plan_take(layout, indices.layout(), out.layout, axis, options),
                                 TakeArgs{table.at(guard), positions.at(guard), out, as_bytes},
                                 executor);
               },
               [&](const Tensor& out) -> std::string {
                 const Bytes got = out.element_bytes();
                 if (got == expected) return "";
                 const auto same = std::ranges::mismatch(got, expected).in1 - got.begin();
                 return "wrong element " + std::to_string(same / layout.element_bytes());
               })
           << "\n  from " << describe(layout) << "\n  by " << describe(indices.layout())
           << "\n  on axis " << (axis ? std::to_string(*axis) : "none") << " in mode "
           << static_cast<int>(options.mode);
  }

  // With random indices: valid ones for kRaise, and some far outside the axis for other modes.
  AssertionResult check(const Layout& in, const Layout& indices, Axis axis, IndexMode mode) {
    const std::int64_t reach = Geometry(in, indices, axis).length * (mode == kRaise ? 1 : 3);
    Numbers values(static_cast<std::size_t>(indices.size()));
    for (Number& value : values) {
      const Int128 low = std::max<Int128>(-reach, lowest(indices.dtype()));
      value = random_.between(low, std::min<Int128>(reach - 1, highest(indices.dtype())));
    }
    return check(in, Tensor(indices, values), axis, {.mode = mode});
  }

  Random random_;
  bool scramble_outputs_ = false;
};

TEST_F(Take, EveryModeTypeAndAxis) {
  for (const IndexMode mode : kModes) {
    for (const DType dtype : all_types()) {
      for (const Axis axis : {Axis(0), Axis(1), Axis(-1), Axis(kFlatten)}) {
        ASSERT_TRUE(check(Layout(dtype, {5, 7, 9}), Layout(kInt64, {2, 19}), axis, mode));
      }
    }
  }
}

TEST_F(Take, EveryIndexTypeAndCount) {
  for (const DType index_type : integer_types()) {
    for (const IndexMode mode : kModes) {
      for (std::int64_t count = 0; count <= 70; ++count) {
        const Layout in = Layout::opaque(1 << (count + static_cast<int>(mode)) % 5, {2, 300});
        ASSERT_TRUE(check(in, Layout(index_type, {count}), 1, mode));
      }
    }
  }
}

TEST_F(Take, EveryElementAndRowSize) {
  for (const IndexMode mode : {kRaise, kFill}) {
    for (std::int64_t size = 1; size <= 140; ++size) {
      ASSERT_TRUE(check(Layout::opaque(size, {2, 6}), Layout(kInt32, {37}), 1, mode));
      ASSERT_TRUE(check(Layout(kUInt8, {6, size}), Layout(kInt64, {37}), 0, mode));
      ASSERT_TRUE(check(Layout(kFloat32, {2, 6, size}), Layout(kInt64, {21}), 1, mode));
    }
    ASSERT_TRUE(check(Layout::opaque(70001, {4}), Layout(kInt64, {5}), 0, mode));
  }
}

TEST_F(Take, IndicesAreComparedByTrueValue) {
  for (const DType index_type : integer_types()) {
    const Int128 high = highest(index_type);
    const Tensor indices(Layout(index_type, {43}), {lowest(index_type), high, high / 2 + 1,
                                                    (Int128{1} << 32) + 1, -1, -7, -8, 6, 7, 0});
    for (const IndexMode mode : {kClip, kWrap, kFill}) {
      EXPECT_TRUE(check(Layout(kFloat32, {7, 7}), indices, 0, {.mode = mode}));
      EXPECT_TRUE(check(Layout(kFloat32, {7, 7}), indices, 1, {.mode = mode}));
    }
  }
  EXPECT_TRUE(check(Layout(kInt16, {300}), vector_of(kUInt8, {0, 127, 128, 255}), 0, {}));
}

TEST_F(Take, FillValues) {
  const Tensor indices(Layout(kInt64, {37}), {0, 9, -9, 2});
  for (const DType dtype : all_types()) {
    for (const Layout& in : {Layout(dtype, {3, 5}), swapped(Layout(dtype, {3, 5}))}) {
      const Bytes one = Tensor(with_strides(in, {}, {}), {1}).element_bytes();
      EXPECT_TRUE(check(in, indices, 0, {.mode = kFill, .fill_value = 1}, one));
      EXPECT_TRUE(check(in, indices, 1, {.mode = kFill, .fill_value = 1}, one));
    }
  }
  const Bytes record(23, std::byte{0x5A});
  EXPECT_TRUE(check(Layout::opaque(23, {3, 5}), indices, 0, {.mode = kFill}, record));
}

TEST_F(Take, ScalarsAndEmptyArrays) {
  EXPECT_TRUE(check(Layout(kInt32, {4, 5}), Layout(kInt64, {}), 0, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {4}), Layout(kInt64, {}), 0, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {}), Layout(kInt64, {3}), kFlatten, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {0, 5}), Layout(kInt64, {0}), 0, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {0, 5}), vector_of(kInt64, {0, -1}), 0, {.mode = kFill}));
  // An empty result checks no index.
  EXPECT_TRUE(check(Layout(kInt32, {0, 5}), vector_of(kInt64, {99}), 1, {}));
}

TEST_F(Take, RandomViews) {
  for (int trial = 0; trial < 1500; ++trial) {
    const int rank = random_.between(1, 4);
    const Shape shape = random_shape(rank, 600, random_);
    const Layout dense = trial % 4 == 0 ? Layout::opaque(random_.between(1, 20), shape)
                                        : Layout(all_types()[random_.bits() % 15], shape);
    Layout in = random_.one_in(4) ? dense : scrambled(dense, random_);
    if (random_.one_in(8)) in = repeated(in, random_.bits() % shape.size());
    if (in.dtype() != kOpaque && random_.one_in(8)) in = swapped(in);

    const Shape index_shape = random_shape(random_.between(0, 3), 40, random_);
    Layout indices = scrambled(Layout(integer_types()[random_.bits() % 8], index_shape), random_);
    if (random_.one_in(8)) indices = swapped(indices);

    scramble_outputs_ = random_.one_in(2);
    const Axis axis = random_.one_in(4) ? Axis(kFlatten) : Axis(random_.between(-rank, rank - 1));
    ASSERT_TRUE(check(in, indices, axis, kModes[random_.bits() % 4]));
  }
}

TEST_F(Take, LargeEnoughForThreads) {
  for (const IndexMode mode : kModes) {
    scramble_outputs_ = mode == kWrap;
    EXPECT_TRUE(check(Layout(kFloat32, {5000}), Layout(kInt64, {200003}), 0, mode));
    EXPECT_TRUE(check(Layout(kFloat32, {1, 500, 33}), Layout(kInt32, {9001}), 1, mode));
    EXPECT_TRUE(check(Layout(kFloat64, {401, 300}), Layout(kInt64, {257}), 1, mode));
    EXPECT_TRUE(check(Layout(kFloat64, {3, 50001}), Layout(kInt64, {2}), 0, mode));
    const Layout transposed = fortran(Layout(kInt16, {70, 90}));
    EXPECT_TRUE(check(transposed, fortran(Layout(kInt32, {301, 333})), kFlatten, mode));
  }
}

}  // namespace
}  // namespace tenfold::test
