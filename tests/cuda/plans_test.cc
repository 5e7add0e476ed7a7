// What needs no GPU: planning for one, its refusals, and the arithmetic of grids too large to run.
#include "capi/support.h"
#include "cuda/reduce_tiling.h"
#include "reduce/request.h"
#include "support/harness/harness.h"
#include "tenfold/c/experimental_cuda.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::test {
namespace {

namespace gpu = experimental::cuda;
using enum StatusCode;

const Layout kTable(kFloat32, {4, 3});
const Layout kRow(kFloat32, {3});

Status sum_error(const ReduceOptions& options, const Layout& in = kTable,
                 const Layout& out = kRow) {
  return gpu::plan_reduce(Op::kSum, in, out, {0}, options).error();
}

TEST(CudaPlans, DivisionByMultiplyingIsExact) {
  Random random;
  const auto any = [&] {
    return static_cast<std::int64_t>(random.bits() >> random.between(1, 63));
  };
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  for (int round = 0; round < 100'000; ++round) {
    const std::int64_t by =
        round < 63 ? std::int64_t{1} << round : std::max<std::int64_t>(any(), 1);
    const auto divisor = cuda::Divisor::of(by);
    const std::int64_t multiple = std::max(any() / by * by, by);
    for (const std::int64_t n : {any(), multiple, multiple - 1, kMost, kMost / by * by - 1})
      ASSERT_EQ(divisor.into(n), n / by) << n << " / " << by;
  }
}

TEST(CudaPlans, HugeReductionsAreCoveredWithinTheWorkspaceLimit) {
  Random random;
  for (int round = 0; round < 3000; ++round) {
    Shape shape(3);
    for (std::int64_t& extent : shape) extent = random.between(1, 1 << random.between(0, 13));
    const Layout in(random.pick(real_types()), shape);
    const Axes axes = random.pick<Axes>({{0}, {1}, {2}, {0, 1}, {0, 2}, Axes::all()});
    ops::ReduceRequest request;
    ASSERT_TRUE(succeeds(request.parse("argmax", in, axes, {})));
    cuda::ReduceTiling tiling;
    tile_reduction(Op::kArgMax, NormOrder::kL2, request.operands, Layout(kInt64, request.shape()),
                   tiling);
    SCOPED_TRACE(describe(in));
    ASSERT_LE(tiling.workspace_bytes(), 16U << 20);
    const std::int64_t part_steps = tiling.teams * tiling.team_steps;
    ASSERT_GE(tiling.parts.value * part_steps, tiling.steps.size());
    ASSERT_LT((tiling.parts.value - 1) * part_steps, tiling.steps.size());
    ASSERT_LE(tiling.seating.slots.value * tiling.seating.lanes.value, cuda::kBlockThreads);
    ASSERT_EQ(tiling.end_byte - tiling.first_byte, in.size() * in.element_bytes());

    // The last step of the last slot ends at the last element, and at the last index.
    const bool rows = tiling.form == cuda::Form::kRows;
    const int width = cuda::pack_width(tiling.form, in.element_bytes());
    const auto slot = tiling.slots.at(tiling.slots.size() - 1, rows ? 1 : width);
    const auto step = tiling.steps.at(tiling.steps.size() - 1, rows ? width : 1);
    // Joined rows may reach further, by those that their last step lacks.
    const cuda::Joining& joined = tiling.joining;
    const std::int64_t last_rows =
        joined.last_elements > 0 ? joined.last_elements / joined.row_elements : joined.rows;
    const std::int64_t lacking = (joined.rows - last_rows) * joined.row_elements;
    ASSERT_EQ(slot.offset[0] + step.offset[0] + slot.count * step.count * in.element_bytes(),
              (in.size() + lacking) * in.element_bytes());
    ASSERT_EQ(step.offset[1] + step.count + (last_rows - 1) * joined.row_key, request.reduced);
  }
}

TEST(CudaPlans, ThreadsAreDividedExactly) {
  for (int by = 1; by <= cuda::kBlockThreads; ++by) {
    for (int thread = 0; thread < cuda::kBlockThreads; ++thread)
      ASSERT_EQ(cuda::ThreadDivisor::of(by).into(thread), thread / by) << thread << " / " << by;
  }
}

// Only such steps take the loop whose instructions are counted.
TEST(CudaPlans, NarrowColumnsAreReadInWholePacksByMostThreads) {
  for (const DType dtype : {kUInt8, kFloat16, kFloat32, kFloat64}) {
    for (std::int64_t columns = 2; columns <= 256; ++columns) {
      const Layout in(dtype, {10'000'001, columns});
      ops::ReduceRequest request;
      ASSERT_TRUE(succeeds(request.parse("max", in, {0}, {})));
      cuda::ReduceTiling tiling;
      tile_reduction(Op::kMax, NormOrder::kL2, request.operands, Layout(dtype, {columns}), tiling);
      SCOPED_TRACE(describe(in));
      const int width = tiling.slot_outputs;
      ASSERT_EQ(tiling.slots.at(tiling.slots.size() - 1, width).count, width);
      ASSERT_EQ(tiling.steps.stride(0) % (width * in.element_bytes()), 0);
      ASSERT_GE(tiling.whole_steps, tiling.steps.size() - 1);
      const std::int64_t threads = tiling.blocks() / tiling.parts.value * cuda::kBlockThreads;
      ASSERT_GT(2 * tiling.slots.size() * tiling.seating.lanes.value, threads);
    }
  }
}

TEST(CudaPlans, WhatHasNoGpuFormIsRefusedByName) {
  const Layout mask(kBool, {3}), indices(kFloat32, {4});
  EXPECT_TRUE(succeeds(sum_error({})));
  EXPECT_TRUE(fails(sum_error({.accumulate = true}), kUnsupported, {"'accumulate'"}));
  EXPECT_TRUE(fails(sum_error({.initial = 1}), kUnsupported, {"'initial'"}));
  EXPECT_TRUE(fails(sum_error({.exact = true}), kUnsupported, {"'exact'"}));
  EXPECT_TRUE(fails(sum_error({.where = &mask}), kUnsupported, {"'where'"}));
  EXPECT_TRUE(fails(sum_error({.dtype = kFloat64}), kUnsupported, {"dtype"}));
  EXPECT_TRUE(fails(sum_error({}, kTable, Layout(kInt32, {3})), kUnsupported, {"int32"}));
  EXPECT_TRUE(fails(sum_error({}, swapped(kTable)), kUnsupported, {"byte-swapped"}));
  EXPECT_TRUE(
      fails(sum_error({}, kTable, spaced(kRow, 1)), kUnsupported, {"the output", "4 bytes"}));
  EXPECT_TRUE(fails(gpu::plan_reduce(Op::kMean, kTable, kRow, {0}, {.weights = &kTable}).error(),
                    kUnsupported, {"'weights'"}));
  EXPECT_TRUE(fails(gpu::plan_reduce(Op::kVar, kTable, kRow, {0}).error(), kUnsupported, {"var"}));
  EXPECT_TRUE(fails(gpu::plan_reduce(Op::kMax, kTable, Layout(kFloat64, {3}), {0}).error(),
                    kUnsupported, {"float64"}));
  EXPECT_TRUE(fails(gpu::plan_take(kTable, indices, kTable, 0, {.float_indices = true}).error(),
                    kUnsupported, {"'float_indices'"}));
  EXPECT_TRUE(
      fails(gpu::plan_pointwise(BinaryOp::kAdd, kRow, kRow, kRow).error(), kUnsupported, {"add"}));
  EXPECT_TRUE(
      fails(gpu::plan_pointwise(BinaryOp::kMultiply, kRow, kRow, Layout(kFloat64, {3})).error(),
            kUnsupported, {"float64"}));
}

TEST(CudaPlans, BadRequestsGetTheErrorsOfTheCpu) {
  EXPECT_TRUE(fails(gpu::plan_reduce(Op::kSum, kTable, kRow, {2}).error(), kInvalidAxis));
  EXPECT_TRUE(fails(gpu::plan_reduce(Op{200}, kTable, kRow, {0}).error(), kInvalidArgument));
  EXPECT_TRUE(fails(gpu::plan_take(kTable, kRow, kRow, 0).error(), kInvalidType));
  EXPECT_TRUE(fails(gpu::plan_pointwise(BinaryOp::kMultiply, kTable, kRow, kRow).error(),
                    kInvalidArgument, {"shape"}));
  EXPECT_TRUE(fails(gpu::ReducePlan().run({}, {}, nullptr), kInvalidArgument, {"empty"}));
  EXPECT_TRUE(fails(gpu::TakePlan().run({}, {}, nullptr), kInvalidArgument, {"empty"}));
  EXPECT_TRUE(fails(gpu::PointwisePlan().run({}, {}, nullptr), kInvalidArgument, {"empty"}));
}

TEST(CudaPlans, OperandsAreCheckedBeforeTheGpuIsAskedAnything) {
  const Tensor in(Layout(kFloat32, {50'000})), out(Layout(kFloat32, {}));
  const std::int64_t before = allocation_count();
  const auto plan = gpu::plan_reduce(Op::kSum, in.layout(), out.layout(), {0});
  EXPECT_EQ(allocation_count(), before);
  const GuardedBuffer workspace(plan->workspace_bytes());
  const auto run = [&](const ReduceArgs& args) { return plan->run(args, workspace.bytes(), {}); };
  std::byte* const data = in.memory().data();
  void* const result = out.view().data;
  EXPECT_TRUE(fails(run({in.view(), result}), kInvalidArgument, {"the input", "on the CPU"}));
  EXPECT_TRUE(fails(run({View{data, kRow, {Device::Type::kCuda}}, result}), kInvalidArgument,
                    {"layout that was planned"}));
  EXPECT_TRUE(fails(run({View{data, in.layout(), {Device::Type{10}}}, result}), kInvalidArgument,
                    {"device type 10"}));
  EXPECT_TRUE(fails(run({{}, result}), kInvalidArgument, {"null"}));
  EXPECT_TRUE(fails(run({data + 1, result}), kUnsupported, {"multiple of 4"}));
  EXPECT_TRUE(fails(run({data, data + 8}), kOverlap));
  EXPECT_TRUE(fails(run({data, result, data}), kInvalidArgument, {"where"}));
  EXPECT_TRUE(fails(plan->run({data, result}, workspace.bytes().subspan(1), {}), kShortWorkspace));
  EXPECT_TRUE(fails(plan->run({data, result}, in.memory(), {}), kOverlap, {"workspace"}));
  if (const Status absent = gpu::available(); !absent.ok()) {
    EXPECT_TRUE(fails(run({data, result}), kUnsupported, {"sum: "}));
  }
}

TEST(CudaPlans, InCEachKindOfPlanHasItsOwnRun) {
  const c::Both in({3}, {1.F, 2.F, 3.F});
  tenfold_plan* plan = nullptr;
  EXPECT_C_OK(tenfold_plan_create(&plan));
  tenfold_args args = {.size = sizeof args, .in = &in.c, .other = &in.c, .out = &in.c};
  EXPECT_C_OK(tenfold_plan_pointwise(plan, TENFOLD_MULTIPLY, &in.c, &in.c, &in.c, nullptr));
  EXPECT_C_ERROR(tenfold_experimental_cuda_run(plan, &args, nullptr), INVALID_ARGUMENT,
                 "for the CPU");
  EXPECT_C_OK(tenfold_experimental_cuda_plan_pointwise(plan, TENFOLD_MULTIPLY, &in.c, &in.c, &in.c,
                                                       nullptr));
  EXPECT_C_ERROR(tenfold_run(plan, &args), INVALID_ARGUMENT, "for a GPU");
  EXPECT_C_ERROR(tenfold_experimental_cuda_run(plan, &args, nullptr), INVALID_ARGUMENT,
                 "on the CPU");
  args.threads = 2;
  EXPECT_C_ERROR(tenfold_experimental_cuda_run(plan, &args, nullptr), INVALID_ARGUMENT, "threads");
  tenfold_plan_destroy(plan);
}

}  // namespace
}  // namespace tenfold::test
