// What the gathers, scatters, gradients, bags and groups refuse, and how they say so.
#include "support/harness/harness.h"
#include "support/index/scatters.h"
#include "support/reduce/dealer.h"
#include "support/reduce/groups.h"
#include "tenfold/eager.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using enum IndexMode;
using enum StatusCode;

Layout f32(Dims shape) { return {kFloat32, shape}; }
Layout i64(Dims shape) { return {kInt64, shape}; }

class IndexingErrors : public testing::Test {
 protected:
  // Changes one element of an input, by row-major position.
  static void put(Job& job, std::size_t input, std::int64_t position, Int128 value) {
    Tensor& tensor = job.inputs[input];
    tensor.set(tensor.offsets().at(static_cast<std::size_t>(position)), value);
  }

  static AssertionResult refuses_index(Job job, std::size_t input, std::int64_t position,
                                       Int128 value, std::string_view name, std::string_view text) {
    put(job, input, position, value);
    if (!job.start) job.start = Tensor(job.out, {7});
    return refused(job, kIndexOutOfRange, {name, text});
  }

  Job scatter(const Lookup& lookup, ScatterOp op = ScatterOp::kSum) {
    return scatter_job(op, lookup, random_, {.include_self = random_.one_in(2)});
  }
  Job group(const char* reduction, const Groups& groups) {
    return group_job(reduction_named(reduction), groups, random_);
  }

  Random random_;
};

TEST_F(IndexingErrors, NameTheFirstBadIndexInRowMajorOrder) {
  struct Case {
    Lookup lookup;
    const char* gather;
    const char* scatter;
    const char* text;
  };
  // In memory, the later of the two bad indices comes first.
  const Layout indices = fortran(i64({3, 2}));
  for (const Case& c : {
           Case{{kRows, f32({3, 5}), indices, -1}, "take: ", "scatter_reduce: ", "1 with size 5"},
           Case{{kAlongAxis, f32({5, 2}), indices},
                "take_along_axis: ",
                "scatter_along_axis: ",
                "0 with size 5"},
           Case{{kCoordinates, f32({9, 5}), indices},
                "gather_nd: ",
                "scatter_nd: ",
                "1 with size 5"},
       }) {
    const std::string text =
        std::string("index -6 at position (1, 1) is out of bounds for axis ") + c.text;
    const auto check = [&](Job job, std::size_t input, const char* name) {
      put(job, input, 4, 9);
      return refuses_index(std::move(job), input, 3, -6, name, text);
    };
    EXPECT_TRUE(check(gather_job(c.lookup, random_), 1, c.gather));
    EXPECT_TRUE(check(scatter(c.lookup), 0, c.scatter));
    if (c.lookup.addressing != kRows) continue;
    EXPECT_TRUE(check(gradient_job(c.lookup, true, random_), 0, "take_gradient: "));
    EXPECT_TRUE(check(sparse_gradient_job(c.lookup, 5, kInt64, random_), 0, "take_gradient: "));
  }
  EXPECT_TRUE(refuses_index(
      bag_job({Op::kSum, f32({5, 2}), indices}, random_), 1, 3, 5,
      "embedding_bag: ", "index 5 at position (1, 1) is out of bounds for axis 0 with size 5"));
  EXPECT_TRUE(refuses_index(group("sum", {f32({3, 2}), {0, 1}, 5}), 1, 3, 5, "group_reduce: ",
                            "label 5 at position (1, 1) is out of bounds for 5 groups"));
}

TEST_F(IndexingErrors, ABadIndexOfAnyTypeAtAnyPosition) {
  for (const DType dtype : integer_types()) {
    const Layout indices(dtype, {37});
    // Narrowed or read as signed, the last two would pass for valid.
    const Int128 values[] = {5, highest(dtype), highest(dtype) / 2 + 2};
    for (int position = 0; position < 37; position += sweep_size(1, 4)) {
      const Int128 value = values[position % 3];
      const std::string text = describe(value, dtype) + " at position " + std::to_string(position);
      Job jobs[] = {scatter({kRows, f32({5}), indices}),
                    gather_job({kAlongAxis, f32({5}), indices}, random_),
                    bag_job({Op::kMax, f32({5, 2}), indices, i64({3})}, random_),
                    group("mean", {f32({37}), {0}, 5, 1, dtype})};
      for (Job& job : jobs) {
        put(job, job.start ? 0 : 1, position, value);
        ASSERT_TRUE(refused(job, kIndexOutOfRange, {text + " is"}));
      }
    }
  }
}

TEST_F(IndexingErrors, TheLastOfManyLeavesTheTargetUnchanged) {
  constexpr std::int64_t kLast = 130000;
  const Layout indices = i64({kLast + 1});
  const auto check = [](Job job, std::size_t input) {
    return refuses_index(std::move(job), input, kLast, 100000, "", "100000 at position 130000 is");
  };
  // In place, through private tables, and by sorting.
  EXPECT_TRUE(check(scatter({kRows, f32({100000}), indices}, ScatterOp::kAssign), 0));
  EXPECT_TRUE(check(scatter({kRows, Layout(kFloat64, {37}), indices}), 0));
  EXPECT_TRUE(check(scatter({kRows, Layout(kFloat16, {100000}), indices}), 0));
  EXPECT_TRUE(check(gradient_job({kRows, f32({1000}), indices}, true, random_), 0));
  EXPECT_TRUE(check(gradient_job({kRows, f32({1000}), indices}, false, random_), 0));
  EXPECT_TRUE(check(gather_job({kAlongAxis, f32({1000}), indices}, random_), 1));
  EXPECT_TRUE(check(bag_job({Op::kSum, f32({9, 4}), indices, i64({500})}, random_), 1));
  EXPECT_TRUE(check(group("sum", {f32({kLast + 1}), {0}, 7}), 1));
}

TEST_F(IndexingErrors, AnEmptyAxisHasNoValidIndex) {
  for (const IndexMode mode : {kRaise, kClip, kWrap}) {
    for (const Addressing addressing : {kRows, kAlongAxis, kCoordinates}) {
      const Lookup lookup = {addressing, f32({0, 2}), i64({3, 2}), 0, mode};
      EXPECT_TRUE(refused(gather_job(lookup, random_), kIndexOutOfRange));
      EXPECT_TRUE(refused(scatter(lookup), kIndexOutOfRange));
    }
  }
}

TEST_F(IndexingErrors, BadOffsets) {
  const std::pair<Numbers, const char*> cases[] = {
      {{7, 7, 8}, "7"}, {{0, 8, 6}, "6"}, {{0, 3, 10}, "10"}, {{0, -4, 3}, "-4"}};
  for (const auto& [offsets, value] : cases) {
    Job job = bag_job({Op::kSum, f32({5, 2}), i64({9}), i64({3})}, random_);
    job.inputs[2] = vector_of(kInt64, offsets);
    job.start = Tensor(job.out, {7});
    EXPECT_TRUE(refused(job, kInvalidArgument, {"embedding_bag: ", value}));
  }
}

TEST_F(IndexingErrors, AGroupWithNothingToChooseFrom) {
  const auto job_for = [&](const char* reduction, DType dtype, const Numbers& labels) {
    Job job = group(reduction, {.in = Layout(dtype, {8}), .axes = {0}, .count = 8, .fill = false});
    job.inputs[1] = vector_of(kInt32, labels);
    return job;
  };
  const Numbers gaps = {6, 0, 1, 2, 3, 4, 4, -1};
  EXPECT_TRUE(refused(job_for("min", kInt16, gaps), kEmptySlice, {"group_reduce: ", "group 5"}));
  EXPECT_TRUE(refused(job_for("argmax", kFloat32, gaps), kEmptySlice, {"group 5"}));
  Job all_nan = job_for("nanargmin", kFloat32, {0, 1, 2, 3, 4, 5, 6, 7});
  all_nan.inputs[0] = Tensor(f32({8}), {1, std::nan("")});
  EXPECT_TRUE(refused(all_nan, kEmptySlice));
}

TEST_F(IndexingErrors, ATargetMustNotOverlapAnInput) {
  std::int64_t cells[] = {0, 1, 2, 3};
  const std::int64_t apart[] = {1, 0};
  const auto into_cells = [&](const std::int64_t* indices, const std::int64_t* values) {
    return thrown_by([&] {
      scatter_reduce(ScatterOp::kSum, view(cells, {4}), view(indices, {2}), view(values, {2}));
    });
  };
  EXPECT_TRUE(fails(into_cells(cells + 2, apart), kOverlap));
  EXPECT_TRUE(fails(into_cells(apart, cells + 2), kOverlap));
  EXPECT_EQ(Shape(cells, cells + 4), Shape({0, 1, 2, 3}));
}

TEST_F(IndexingErrors, BadShapesTypesAndOptions) {
  const auto expect = [](const Status& status, StatusCode code, const char* name) {
    EXPECT_TRUE(fails(status, code, {name}));
  };
  const Layout table = f32({5, 4});
  const Layout three = i64({3});
  const Layout rows = f32({3, 4});
  const Layout complex(kComplex64, {5, 4});

  const char* name = "take_along_axis: ";
  expect(take_along_axis_result(table, three, 0).error(), kInvalidArgument, name);
  expect(take_along_axis_result(table, i64({3, 2}), 0).error(), kInvalidArgument, name);
  expect(take_along_axis_result(table, i64({3, 4}), kFlatten).error(), kInvalidArgument, name);
  expect(take_along_axis_result(table, i64({3, 4}), 2).error(), kInvalidAxis, name);
  expect(take_along_axis_result(table, complex, 0).error(), kInvalidType, name);
  expect(plan_take_along_axis(table, rows, rows, 0).error(), kInvalidType, name);

  name = "gather_nd: ";
  expect(gather_nd_result(table, i64({}), 0).error(), kInvalidArgument, name);
  expect(gather_nd_result(table, three, 0).error(), kInvalidArgument, name);
  expect(gather_nd_result(table, i64({4, 1}), 1).error(), kInvalidArgument, name);
  expect(gather_nd_result(table, Layout(kBool, {2}), 0).error(), kInvalidType, name);

  name = "scatter_reduce: ";
  const auto into = [&](const Layout& target, const Layout& values, ScatterOp op = {}) {
    return Status(plan_scatter_reduce(op, target, three, values, 0).error());
  };
  expect(into(table, f32({2, 4})), kInvalidArgument, name);
  expect(into(repeated(table, 0), rows), kInvalidArgument, name);
  expect(into(table, rows, static_cast<ScatterOp>(5)), kInvalidArgument, name);
  expect(into(i64({5, 4}), rows), kInvalidType, name);
  expect(into(complex, rows, ScatterOp::kMax), kInvalidType, name);
  expect(into(Layout::opaque(4, {5, 4}), rows, ScatterOp::kAssign), kInvalidType, name);

  name = "take_gradient: ";
  expect(take_gradient_result(rows, three, 5, 1).error(), kInvalidArgument, name);
  expect(take_gradient_result(rows, three, -1, 0).error(), kInvalidArgument, name);
  expect(take_gradient_result(rows, three, 5, 2).error(), kInvalidAxis, name);
  expect(plan_take_gradient(rows, three, i64({5, 4}), 0).error(), kInvalidType, name);
  expect(plan_sparse_take_gradient(rows, three, {three, rows}, 5, 0, {.accumulate = true}).error(),
         kInvalidArgument, name);

  name = "embedding_bag: ";
  const Layout bags = i64({2, 3});
  const auto bag = [&](Op op, const Layout& indices, const EmbeddingBagOptions& options) {
    return Status(plan_embedding_bag(op, table, indices, f32({2, 4}), options).error());
  };
  const Layout floats = f32({2});
  expect(bag(Op::kSum, i64({2}), {}), kInvalidArgument, name);
  expect(bag(Op::kProd, bags, {}), kInvalidArgument, name);
  expect(bag(Op::kMax, bags, {.weights = &bags}), kInvalidArgument, name);
  expect(bag(Op::kSum, bags, {.weights = &floats}), kInvalidArgument, name);
  expect(bag(Op::kSum, three, {.offsets = &floats}), kInvalidType, name);
  expect(bag(Op::kSum, bags, {.padding_index = 5}), kIndexOutOfRange, name);
  expect(embedding_bag_result(Op::kMax, complex, bags).error(), kInvalidType, name);
  expect(embedding_bag_result(Op::kSum, complex, Layout(DType::kFloat32, bags.shape())).error(),
         kInvalidType, name);

  name = "group_reduce: ";
  const auto by = [&](const Layout& labels, std::int64_t count, const Axes& axes) {
    return Status(group_reduce_result(Op::kSum, rows, labels, count, axes).error());
  };
  expect(by(three, 2, {1}), kInvalidArgument, name);
  expect(by(three, -1, {0}), kInvalidArgument, name);
  expect(by(i64({}), 2, {}), kInvalidArgument, name);
  expect(by(three, 2, {2}), kInvalidAxis, name);
  expect(by(f32({3}), 2, {0}), kInvalidType, name);
  const Layout bytes(kInt8, {3});
  expect(plan_group_reduce(Op::kMin, bytes, three, bytes, 3, {0}, {.fill_value = 128}).error(),
         kOverflow, name);

  expect(plan_pointwise(BinaryOp::kAdd, complex, complex, complex, {.conjugate = true}).error(),
         kInvalidArgument, "add: ");
}

}  // namespace
}  // namespace tenfold::test
