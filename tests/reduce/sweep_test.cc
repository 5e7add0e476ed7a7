// Every reduction and type against the oracle: each loop form, and each length of ragged tail.
#include "support/reduce/check.h"
#include "support/reduce/forms.h"

namespace tenfold::test {
namespace {

constexpr std::int64_t kNarrowRows = 256;  // the fewest that the Narrow form takes

class ReduceSweep : public testing::TestWithParam<DType> {
 protected:
  static Layout dense(Dims shape) { return {GetParam(), shape}; }
  static std::int64_t elements_in(std::int64_t bytes) { return bytes / size_of(GetParam()); }

  AssertionResult check(const Layout& in, const Shape& axes, std::size_t shift = 0) {
    return check_reductions(dealer_.deal(in), in, axes, random_, shift);
  }

  Random random_{static_cast<std::uint64_t>(GetParam())};
  Dealer dealer_{GetParam()};
};

TEST_P(ReduceSweep, EveryForm) {
  for (const Form& form : all_forms(GetParam())) {
    EXPECT_TRUE(check(form.layout, form.axes)) << form.name;
  }
}

TEST_P(ReduceSweep, EveryFormAtAnOddAddress) {
  for (const Form& form : small_forms(GetParam())) {
    EXPECT_TRUE(check(form.layout, form.axes, 1)) << form.name;
  }
}

TEST_P(ReduceSweep, RowsOfEveryLength) {
  for (std::int64_t length = 1; length <= 270; ++length) {
    // Rows are folded several at a time, so their number has a tail too.
    ASSERT_TRUE(check(dense({1 + length % 7, length}), {1}));
  }
}

TEST_P(ReduceSweep, RowsAroundBlockAndSegmentSizes) {
  for (const std::int64_t edge :
       Shape{512, 1024, 2048, elements_in(8192), elements_in(16384), elements_in(32768)}) {
    for (const std::int64_t length : {edge - 1, edge, edge + 1}) {
      ASSERT_TRUE(check(dense({2, length}), {1}));
    }
  }
}

TEST_P(ReduceSweep, RowsAroundThePartSize) {
  const std::int64_t part = elements_in(128 << 10);
  for (const std::int64_t length : {part, part + 1}) ASSERT_TRUE(check(dense({length}), {0}));
}

TEST_P(ReduceSweep, ShortRowsOfEveryLength) {
  for (std::int64_t length = 1; length <= 17; ++length) {
    for (const std::int64_t rows : Shape{15, 64, 130 + length}) {
      ASSERT_TRUE(check(dense({rows, length}), {1}));
    }
  }
  for (std::int64_t rows = 1; rows <= 70; ++rows) {
    ASSERT_TRUE(check(dense({rows, 2 + rows % 3}), {1}));
  }
}

TEST_P(ReduceSweep, ColumnsOfEveryWidth) {
  for (std::int64_t width = 1; width <= 140; ++width) {
    const std::int64_t rows = 2 + width % 19;
    // The crop keeps narrow ones from being treated as one long row.
    ASSERT_TRUE(check(cropped(dense({rows, width + 1}), {rows, width}), {0}));
  }
}

TEST_P(ReduceSweep, ColumnsOfEveryHeight) {
  for (std::int64_t rows = 1; rows <= 35; ++rows) {
    ASSERT_TRUE(check(dense({rows, 5}), {0}));
    ASSERT_TRUE(check(dense({rows, elements_in(256) + 3}), {0}));
  }
}

TEST_P(ReduceSweep, ColumnsAroundBlockAndSegmentHeights) {
  for (const std::int64_t rows : {63, 64, 65, 127, 128, 129, 131, 132, 259}) {
    ASSERT_TRUE(check(dense({rows, elements_in(256) + 3}), {0}));
    ASSERT_TRUE(check(cropped(dense({rows, elements_in(48)}), {rows, elements_in(32)}), {0}));
  }
}

TEST_P(ReduceSweep, ColumnsAroundTileSizes) {
  for (const std::int64_t edge : {256, 512, 1024, 2048, 4096}) {
    for (const std::int64_t width : {edge - 1, edge, edge + 1}) {
      ASSERT_TRUE(check(dense({width == 2049 ? 17 : 3, width}), {0}));
    }
  }
}

TEST_P(ReduceSweep, SlabsOfEveryWidth) {
  for (std::int64_t width = 2; width <= 70; ++width) {
    ASSERT_TRUE(check(dense({6 + width % 5, width % 8 == 0 ? 18 : 2 + width % 3, width}), {1}));
  }
}

TEST_P(ReduceSweep, NarrowColumnsOfEveryWidth) {
  for (std::int64_t width = 2; width <= elements_in(256) + 1; ++width) {
    ASSERT_TRUE(check(dense({kNarrowRows + random_.between(0, 20), width}), {0}));
  }
}

TEST_P(ReduceSweep, NarrowColumnsOfEveryHeight) {
  for (std::int64_t rows = kNarrowRows - 1; rows <= kNarrowRows + 65; ++rows) {
    ASSERT_TRUE(check(dense({rows, 3}), {0}));
  }
}

TEST_P(ReduceSweep, InnerReducedLoopsOfEveryLength) {
  for (std::int64_t length = 2; length <= 130; length += length < 20 ? 1 : 11) {
    const std::int64_t rows = 31 + length % 4;
    ASSERT_TRUE(check(dense({rows, 2 + length % 5, length}), {0, 2}));
    ASSERT_TRUE(check(dense({rows, 2, length, 2 + length % 2}), {0, 2}));
  }
}

TEST_P(ReduceSweep, EmptyArrays) {
  const Hand all = reductions_of(GetParam());
  EXPECT_TRUE(check_reductions(all, dense({0}), {0}, random_));
  EXPECT_TRUE(check_reductions(all, dense({3, 0}), {1}, random_));
  EXPECT_TRUE(check_reductions(all, dense({0, 70}), {0}, random_));
  EXPECT_TRUE(check_reductions(all, dense({0, 3}), {1}, random_));
  EXPECT_TRUE(check_reductions(all, dense({2, 0, 3}), {0, 1}, random_));
  EXPECT_TRUE(check_reductions(all, dense({2, 0}), {}, random_));
}

TEST_P(ReduceSweep, HighestRank) {
  Shape shape(kMaxRank, 1);
  Shape axes;
  for (std::size_t axis = 1; axis < shape.size(); axis += 3) shape[axis] = 2;
  for (std::int64_t axis = 0; axis < kMaxRank; axis += 2) axes.push_back(axis);
  EXPECT_TRUE(check(Layout(GetParam(), shape), axes));
  EXPECT_TRUE(check(fortran(Layout(GetParam(), shape)), axes));
}

TEST_P(ReduceSweep, RandomViews) {
  for (int trial = 0; trial < 120; ++trial) {
    const int rank = random_.between(1, 6);
    const Shape shape = random_shape(rank, trial % 10 == 0 ? 30000 : 1500, random_);
    Layout in(GetParam(), shape);
    if (!random_.one_in(4)) in = scrambled(in, random_);
    if (random_.one_in(8)) in = repeated(in, random_.bits() % shape.size());
    if (random_.one_in(8)) in = swapped(in);
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (random_.one_in(2)) axes.insert(random_.one_in(2) ? axes.begin() : axes.end(), axis);
    }
    ASSERT_TRUE(check(in, axes));
  }
}

INSTANTIATE_TEST_SUITE_P(, ReduceSweep, testing::ValuesIn(all_types()), type_name);

}  // namespace
}  // namespace tenfold::test
