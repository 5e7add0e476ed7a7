// Bad input gives the documented code and a message in the caller's terms.
#include "support/reduce/check.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Op;
using enum StatusCode;

Status planning(Op op, const Layout& in, const Layout& out, const Axes& axes,
                const ReduceOptions& options = {}) {
  return plan_reduce(op, in, out, axes, options).error();
}

Status take_into(const MutableView& out, const View& in, const View& indices, std::int64_t axis,
                 const TakeOptions& options = {}) {
  return run_plan(plan_take(in.layout, indices.layout, out.layout, axis, options),
                  TakeArgs{in, indices, out}, PoolExecutor(4));
}

Status multiply_into(const MutableView& out, const View& a, const View& b) {
  return run_plan(plan_pointwise(BinaryOp::kMultiply, a.layout, b.layout, out.layout),
                  PointwiseArgs{a, b, out}, PoolExecutor());
}

class Errors : public testing::Test {
 protected:
  static Layout floats(Dims shape) { return {kFloat32, shape}; }

  // No refused call may have written anything.
  void TearDown() override { EXPECT_TRUE(holds(out_, Numbers(4, 9))); }

  const Tensor matrix_{floats({4, 6}), {1}};
  const Tensor row_{floats({4}), {2}};
  const Tensor indices_ = vector_of(kInt64, {0, 1, 2, 3});
  const Tensor out_{floats({4}), {9}};
};

TEST_F(Errors, Axes) {
  const Layout& in = matrix_.layout();
  EXPECT_TRUE(fails(planning(kSum, in, floats({4}), {7}), kInvalidAxis, {"sum", "7"}));
  EXPECT_TRUE(fails(planning(kMean, in, floats({4}), {-3}), kInvalidAxis, {"mean", "-3"}));
  EXPECT_TRUE(fails(planning(kSum, in, floats({4}), {(1LL << 32) + 1}), kInvalidAxis));
  EXPECT_TRUE(fails(planning(kSum, in, floats({4}), {INT64_MIN}), kInvalidAxis));
  EXPECT_TRUE(fails(planning(kMax, in, floats({4}), {1, -1}), kInvalidArgument, {"max"}));
  EXPECT_TRUE(fails(reduce_result(kSum, in, {2}).error(), kInvalidAxis));
  EXPECT_TRUE(fails(take_result(in, indices_.layout(), 7).error(), kInvalidAxis, {"take", "7"}));
}

TEST_F(Errors, Shapes) {
  const Layout& in = matrix_.layout();
  EXPECT_TRUE(fails(planning(kSum, in, floats({5}), {1}), kInvalidArgument, {"sum", "4", "5"}));
  EXPECT_TRUE(fails(planning(kSum, in, floats({4, 1}), {1}), kInvalidArgument));
  EXPECT_TRUE(fails(planning(kSum, in, floats({4}), {1}, {.keepdims = true}), kInvalidArgument));
  EXPECT_TRUE(fails(take_into(out_.view(), matrix_.view(), indices_.view(), 0), kInvalidArgument,
                    {"take"}));
  EXPECT_TRUE(fails(pointwise_result(BinaryOp::kMultiply, in, floats({5})).error(),
                    kInvalidArgument, {"multiply", "6", "5"}));
  EXPECT_TRUE(fails(multiply_into(out_.view(), matrix_.view(), matrix_.view()), kInvalidArgument));
}

TEST_F(Errors, DefectiveLayouts) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 62;
  const Shape too_many(kMaxRank + 1, 1);
  for (const Layout& bad :
       {Layout(kFloat32, too_many), floats({3, -1}), floats({1LL << 40, 1LL << 40}),
        floats({kHuge}), Layout(kFloat32, {5}, {kHuge}), Layout(kFloat32, {5}, {-kHuge}),
        Layout(kFloat32, {2, 2}, {4})}) {
    SCOPED_TRACE(describe(bad));
    EXPECT_TRUE(fails(planning(kSum, bad, floats({}), Axes::all()), kInvalidArgument, {"sum"}));
    EXPECT_TRUE(fails(take_result(bad, indices_.layout(), 0).error(), kInvalidArgument));
    EXPECT_TRUE(
        fails(pointwise_result(BinaryOp::kMultiply, floats({}), bad).error(), kInvalidArgument));
  }
}

TEST_F(Errors, StridesThatLeadToNoElementMayBeAnything) {
  const Layout empty(kFloat32, {0, 3, 17}, {INT64_MIN, 4, std::int64_t{1} << 59});
  EXPECT_EQ(describe(empty), describe(Layout(kFloat32, {0, 3, 17}, {0, 4, 0})));
  const Layout labels(kInt32, {0});
  const Layout groups(kFloat32, {2, 3, 17});
  EXPECT_TRUE(succeeds(plan_group_reduce(Op::kSum, empty, labels, groups, 2, {0}).error()));
  EXPECT_EQ(describe(Layout(kFloat32, {1, 3}, {INT64_MIN, 4})),
            describe(Layout(kFloat32, {1, 3}, {0, 4})));
}

TEST_F(Errors, ManyIndicesIntoAnOutputOfVastStrides) {
  const Layout table(kFloat32, {64, 2});
  const Layout indices(kInt32, {1 << 24, 2});
  const Layout out(kFloat32, {64, 1 << 24, 2}, {4, 256, std::int64_t{1} << 48});
  EXPECT_TRUE(succeeds(plan_take(table, indices, out, 1).error()));
}

TEST_F(Errors, ResultsTooLargeToDescribe) {
  const Shape ones(20, 1);
  EXPECT_TRUE(
      fails(take_result(Layout(kInt8, ones), Layout(kInt8, ones), 0).error(), kInvalidArgument));
  const Layout column(kInt8, {1LL << 40, 1});
  const Layout row(kInt8, {1LL << 40});
  EXPECT_TRUE(fails(pointwise_result(BinaryOp::kMultiply, column, row).error(), kInvalidArgument));
}

TEST_F(Errors, OrderingRefusesComplexAndEmptyInput) {
  for (const Reduction& r : reductions()) {
    if (!r.orders) continue;
    EXPECT_TRUE(fails(reduce_result(r.op, Layout(kComplex64, {3}), {0}, r.options).error(),
                      kInvalidType, {"complex64"}));
    const Layout out(r.result_type(kFloat32), {3});
    EXPECT_TRUE(fails(planning(r.op, floats({3, 0}), out, {1}, r.options), kInvalidArgument));
  }
}

TEST_F(Errors, Types) {
  const Layout records = Layout::opaque(4, {4});
  EXPECT_TRUE(fails(planning(kSum, records, floats({}), {0}), kInvalidType, {"sum"}));
  EXPECT_TRUE(fails(planning(kArgMax, floats({4}), floats({}), {0}), kInvalidType, {"argmax"}));
  EXPECT_TRUE(fails(pointwise_result(BinaryOp::kMultiply, records, records).error(), kInvalidType));
  const Tensor complex(Layout(kComplex64, {4}));
  EXPECT_TRUE(fails(multiply_into(out_.view(), complex.view(), row_.view()), kInvalidType,
                    {"multiply", "complex64", "float32"}));
  EXPECT_TRUE(fails(take_into(out_.view(), complex.view(), indices_.view(), 0), kInvalidType));
  for (const DType dtype : {kBool, kFloat64}) {
    const Tensor indices(Layout(dtype, {4}), {0});
    EXPECT_TRUE(fails(take_into(out_.view(), row_.view(), indices.view(), 0), kInvalidType,
                      {"take", name_of(dtype)}));
  }
}

TEST_F(Errors, OptionsThatDoNotApply) {
  const Layout in = floats({4});
  EXPECT_TRUE(fails(planning(kSum, in, floats({}), {0}, {.last = true}), kInvalidArgument));
  EXPECT_TRUE(fails(planning(kMean, in, floats({}), {0}, {.initial = 1}), kInvalidArgument));
  EXPECT_TRUE(
      fails(planning(kSum, in, floats({}), {0}, {.ord = NormOrder::kL1}), kInvalidArgument));
  EXPECT_TRUE(
      fails(planning(kArgMin, in, Layout(kInt64, {}), {0}, {.initial = 1}), kInvalidArgument));
}

TEST_F(Errors, ValuesThatTheTypeCannotHold) {
  const Layout bytes(kUInt8, {4});
  const Layout byte(kUInt8, {});
  EXPECT_TRUE(fails(planning(kMax, bytes, byte, {0}, {.initial = 300}), kOverflow, {"max", "300"}));
  EXPECT_TRUE(fails(planning(kMin, bytes, byte, {0}, {.initial = -1}), kOverflow));
  const TakeOptions fill = {.mode = IndexMode::kFill, .fill_value = 300};
  EXPECT_TRUE(fails(plan_take(bytes, indices_.layout(), bytes, 0, fill).error(), kOverflow));
  const Layout long_axis(kUInt8, {(1LL << 31) + 1});
  EXPECT_TRUE(fails(planning(kArgMax, long_axis, Layout(kInt32, {}), {0}), kOverflow));
  EXPECT_TRUE(succeeds(planning(kArgMax, long_axis, Layout(kInt64, {}), {0})));
}

TEST_F(Errors, IndexOutOfRange) {
  const Tensor table(floats({57}), {1});
  for (const std::int64_t count : {3, 70, 200001}) {
    const Tensor out(floats({count}));
    for (const std::int64_t bad : Shape{57, -58, (1LL << 32) + 1, INT64_MIN}) {
      Tensor indices(Layout(kInt64, {count}), {0});
      indices.set((count - 1) * 8, Int128{bad});
      for (const char* isa : available_isas()) {
        const ScopedIsa scope(isa);
        EXPECT_TRUE(fails(take_into(out.view(), table.view(), indices.view(), 0), kIndexOutOfRange,
                          {"take", std::to_string(bad), std::to_string(count - 1), "57"}));
      }
    }
  }
  const Tensor out(floats({4}));
  const Tensor not_minus_one(Layout(kUInt64, {4}), {highest(kUInt64)});
  EXPECT_TRUE(fails(take_into(out.view(), table.view(), not_minus_one.view(), 0), kIndexOutOfRange,
                    {"18446744073709551615"}));
  for (const IndexMode mode : {IndexMode::kRaise, IndexMode::kClip, IndexMode::kWrap}) {
    const Tensor empty(floats({0}));
    EXPECT_TRUE(fails(take_into(out.view(), empty.view(), indices_.view(), 0, {.mode = mode}),
                      kIndexOutOfRange));
  }
}

TEST_F(Errors, OutputOverlapsAnInput) {
  auto* data = static_cast<float*>(matrix_.view().data);
  EXPECT_TRUE(
      fails(reduce_into(view(data + 20, {4}), kSum, matrix_.view(), {1}), kOverlap, {"sum"}));
  EXPECT_TRUE(fails(take_into(out_.view(), out_.view(), indices_.view(), 0), kOverlap));
  EXPECT_TRUE(fails(take_into({indices_.view().data, floats({4})}, row_.view(), indices_.view(), 0),
                    kOverlap));
  const MutableView front = view(data, {4});
  EXPECT_TRUE(fails(multiply_into(view(data + 1, {4}), front, row_.view()), kOverlap));
  EXPECT_TRUE(fails(multiply_into(view(data + 3, {4}, {-4}), row_.view(), front), kOverlap));
  EXPECT_TRUE(fails(multiply_into(front, view(data, {1}), row_.view()), kOverlap));
  EXPECT_TRUE(holds(matrix_, Numbers(24, 1)));
  // Touching is not overlapping.
  EXPECT_TRUE(succeeds(multiply_into(view(data + 4, {4}), front, row_.view())));
}

TEST_F(Errors, OutputOverlapsItself) {
  for (const std::int64_t stride : {0, 2, -3}) {
    const Tensor out(Layout(kFloat32, {4}, {stride}));
    EXPECT_TRUE(fails(reduce_into(out.view(), kSum, matrix_.view(), {1}), kInvalidArgument));
    EXPECT_TRUE(fails(take_into(out.view(), row_.view(), indices_.view(), 0), kInvalidArgument));
    EXPECT_TRUE(fails(multiply_into(out.view(), row_.view(), row_.view()), kInvalidArgument));
  }
  const Layout windows(kFloat32, {4, 6}, {20, 4});
  EXPECT_TRUE(fails(planning(kSum, matrix_.layout(), windows, {}), kInvalidArgument));
}

TEST_F(Errors, NullData) {
  const MutableView null = {nullptr, floats({4})};
  EXPECT_TRUE(fails(reduce_into(out_.view(), kSum, null, {}), kInvalidArgument, {"sum"}));
  EXPECT_TRUE(fails(reduce_into(null, kSum, row_.view(), {}), kInvalidArgument));
  EXPECT_TRUE(fails(take_into(out_.view(), row_.view(), {nullptr, indices_.layout()}, 0),
                    kInvalidArgument));
  EXPECT_TRUE(fails(multiply_into(out_.view(), row_.view(), null), kInvalidArgument));
  const MutableView empty = {nullptr, floats({0})};
  EXPECT_TRUE(succeeds(multiply_into(empty, empty, empty)));
}

TEST_F(Errors, ViewThatDoesNotMatchThePlan) {
  const Layout& in = matrix_.layout();
  const auto plan = plan_reduce(kSum, in, out_.layout(), {1});
  for (const Layout& other : {floats({4, 5}), fortran(in), swapped(in), Layout(kInt32, {4, 6})}) {
    const View view = {matrix_.view().data, other};
    EXPECT_TRUE(
        fails(run_plan(plan, ReduceArgs{view, out_.view()}, InlineExecutor()), kInvalidArgument));
  }
}

TEST_F(Errors, DataOnAnotherDevice) {
  const View cuda = {row_.view().data, row_.layout(), {Device::Type::kCuda, 0}};
  EXPECT_TRUE(fails(reduce_into(out_.view(), kSum, cuda, {}), kUnsupported));
  EXPECT_TRUE(fails(take_into(out_.view(), cuda, indices_.view(), 0), kUnsupported));
  EXPECT_TRUE(fails(multiply_into(out_.view(), row_.view(), cuda), kUnsupported));
}

TEST_F(Errors, ShortWorkspace) {
  const Tensor in(floats({4, 200000}));
  const auto plan = plan_reduce(kSum, in.layout(), out_.layout(), {1});
  ASSERT_GT(plan->workspace_bytes(), 0U);
  const GuardedBuffer workspace(plan->workspace_bytes() - 1);
  EXPECT_TRUE(fails(plan->run({in.view(), out_.view()}, workspace.bytes(), InlineExecutor()),
                    kShortWorkspace, {"sum", std::to_string(plan->workspace_bytes())}));
}

TEST_F(Errors, PlanThatWasNeverMade) {
  const MutableView& out = out_.view();
  EXPECT_TRUE(fails(ReducePlan().run({row_.view(), out}, {}), kInvalidArgument));
  EXPECT_TRUE(fails(TakePlan().run({row_.view(), indices_.view(), out}, {}), kInvalidArgument));
  EXPECT_TRUE(fails(PointwisePlan().run({row_.view(), row_.view(), out}, {}), kInvalidArgument));
  const auto refused = plan_reduce(kSum, row_.layout(), out.layout, {5});
  EXPECT_EQ(refused->workspace_bytes(), 0U);
  EXPECT_TRUE(fails(refused->run({row_.view(), out}, {}), kInvalidArgument));
}

}  // namespace
}  // namespace tenfold::test
