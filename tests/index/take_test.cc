// The gathers, byte for byte against plain loops.
#include "tenfold/take.h"

#include "support/harness/harness.h"
#include "support/index/gathers.h"
#include "support/reduce/dealer.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using enum IndexMode;

class Take : public testing::Test {
 protected:
  AssertionResult check(const Lookup& lookup, bool own_fill = false) {
    Job job = gather_job(lookup, random_, own_fill);
    if (scramble_outputs_) job.out = scrambled(job.out, random_);
    return passes(job);
  }

  AssertionResult check(const Layout& in, const Layout& indices, Axis axis, IndexMode mode) {
    return check({kRows, in, indices, axis, mode});
  }

  AssertionResult check(const Layout& in, const Tensor& indices, Axis axis, IndexMode mode,
                        Addressing addressing = kRows) {
    Job job = gather_job({addressing, in, indices.layout(), axis, mode}, random_);
    job.inputs[1] = indices.copy();
    return passes(job);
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

// Several such rows are gathered as one, and their number has a tail too.
TEST_F(Take, FewIndicesInManyRows) {
  for (const IndexMode mode : {kRaise, kFill}) {
    for (std::int64_t count = 1; count <= 34; ++count) {
      for (const std::int64_t rows : Shape{15, 16, 63, 64 + count, 700 + count}) {
        const Layout in = Layout::opaque(1 << (count + rows) % 5, {rows, 2 + count % 7});
        ASSERT_TRUE(check(in, Layout(kInt64, {count}), 1, mode));
        ASSERT_TRUE(check(reversed(in, 0), Layout(kInt64, {count}), 1, mode));
      }
    }
  }
}

TEST_F(Take, IndicesAreComparedByTrueValue) {
  for (const DType index_type : integer_types()) {
    const Int128 high = highest(index_type);
    const Tensor indices(Layout(index_type, {43}), {lowest(index_type), high, high / 2 + 1,
                                                    (Int128{1} << 32) + 1, -1, -7, -8, 6, 7, 0});
    const Tensor pairs(Layout(index_type, {43, 2}), indices.values());
    for (const IndexMode mode : {kClip, kWrap, kFill}) {
      EXPECT_TRUE(check(Layout(kFloat32, {7, 7}), indices, 0, mode));
      EXPECT_TRUE(check(Layout(kFloat32, {7, 7}), indices, 1, mode));
      EXPECT_TRUE(check(Layout(kFloat32, {7}), indices, 0, mode, kAlongAxis));
      EXPECT_TRUE(check(Layout(kFloat32, {7, 7}), pairs, 0, mode, kCoordinates));
    }
  }
  EXPECT_TRUE(check(Layout(kInt16, {300}), vector_of(kUInt8, {0, 127, 128, 255}), 0, kRaise));
}

TEST_F(Take, FillValues) {
  std::vector<Layout> inputs = {Layout::opaque(23, {3, 5})};
  for (const DType dtype : all_types()) {
    inputs.emplace_back(dtype, Shape{3, 5});
    inputs.push_back(swapped(inputs.back()));
  }
  for (const Layout& in : inputs) {
    for (const int axis : {0, 1}) {
      EXPECT_TRUE(check({kRows, in, Layout(kInt64, {37}), axis, kFill}, true));
      EXPECT_TRUE(check({kCoordinates, in, Layout(kInt64, {37, axis + 1}), 0, kFill}, true));
    }
    EXPECT_TRUE(check({kAlongAxis, in, Layout(kInt64, {3, 37}), 1, kFill}, true));
  }
}

TEST_F(Take, ScalarsAndEmptyArrays) {
  EXPECT_TRUE(check(Layout(kInt32, {4, 5}), Layout(kInt64, {}), 0, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {4}), Layout(kInt64, {}), 0, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {}), Layout(kInt64, {3}), kFlatten, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {0, 5}), Layout(kInt64, {0}), 0, kRaise));
  EXPECT_TRUE(check(Layout(kInt32, {0, 5}), vector_of(kInt64, {0, -1}), 0, kFill));
  // An empty result checks no index.
  EXPECT_TRUE(check(Layout(kInt32, {0, 5}), vector_of(kInt64, {99}), 1, kRaise));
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

// From 12 MiB, an output that was written before bypasses the cache.
TEST_F(Take, PastTheCache) {
  EXPECT_TRUE(check(Layout::opaque(1040, {300}), Layout(kInt32, {12101}), 0, kRaise));
  if (sweep_size(1, 0) == 0) return;
  // From a short axis, with missing indices in only some of the tiles.
  Numbers indices;
  for (int i = 0; i < 5003; ++i) indices.emplace_back(Int128{i == 0 ? 99 : i * 7 % 31});
  EXPECT_TRUE(
      check(Layout::opaque(208, {2, 31}), Tensor(Layout(kInt32, {30301}), indices), 1, kFill));
}

TEST_F(Take, AlongAnAxisAndByCoordinatesAtEveryLength) {
  const std::vector<DType> index_types = integer_types();
  for (const int bytes : {1, 2, 4, 8, 16}) {
    const auto in = [bytes](Dims shape) { return Layout::opaque(bytes, shape); };
    for (std::int64_t n = 1; n <= sweep_size(70, 35); ++n) {
      const DType type = random_.pick(index_types);
      const IndexMode mode = kModes[random_.bits() % 4];
      for (const Lookup& lookup : {
               Lookup{kAlongAxis, in({2, 40}), Layout(type, {2, n}), 1, mode},
               Lookup{kAlongAxis, in({5, n}), Layout(type, {3, n}), 0, mode},
               Lookup{kAlongAxis, in({5, n}), Layout(type, {3, 1}), 0, mode},
               Lookup{kCoordinates, in({4, 5, 6}), Layout(type, {n, 3}), 0, mode},
               Lookup{kCoordinates, in({2, 3, 4, n}), Layout(type, {2, 3, 2}), 1, mode},
           }) {
        ASSERT_TRUE(check(lookup));
      }
    }
  }
}

TEST_F(Take, AlongAnAxisAndByCoordinatesInRandomViews) {
  std::vector<DType> types = all_types();
  types.push_back(kOpaque);
  for (int trial = 0; trial < sweep_size(800, 200); ++trial) {
    const Addressing addressing = trial % 2 == 0 ? kAlongAxis : kCoordinates;
    Lookup lookup = random_lookup(addressing, random_.pick(types), true, random_);
    if (random_.one_in(8)) lookup.table = repeated(lookup.table, 0);
    scramble_outputs_ = random_.one_in(2);
    ASSERT_TRUE(check(lookup));
  }
}

TEST_F(Take, AlongAnAxisAndByCoordinatesWhenEmptyOrLarge) {
  const auto i32 = [](Dims shape) { return Layout(kInt32, shape); };
  const auto f64 = [](Dims shape) { return Layout(kFloat64, shape); };
  for (const Lookup& lookup : {
           Lookup{kAlongAxis, f64({3, 4}), i32({3, 0}), 1},
           Lookup{kAlongAxis, f64({0, 4}), i32({1, 2}), 1},
           Lookup{kAlongAxis, f64({3, 0}), i32({3, 2}), 1, kFill},
           Lookup{kCoordinates, f64({3, 4}), i32({0, 2})},
           Lookup{kCoordinates, f64({3, 4}), i32({2})},
           Lookup{kCoordinates, f64({3, 0}), i32({5, 2}), 0, kFill},
           Lookup{kAlongAxis, f64({301, 200}), i32({301, 333}), 1, kWrap},
           Lookup{kAlongAxis, f64({200, 333}), fortran(i32({301, 333})), 0},
           Lookup{kCoordinates, f64({70, 90}), i32({90001, 2}), 0, kFill},
           Lookup{kCoordinates, f64({3, 20, 30, 33}), i32({3, 1001, 2}), 1, kClip},
       }) {
    EXPECT_TRUE(check(lookup));
  }
}

}  // namespace
}  // namespace tenfold::test
