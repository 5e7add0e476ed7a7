// take gives the bytes and the errors of the CPU.
#include "cuda/device.h"
#include "support/index/gathers.h"
#include "support/values.h"

namespace tenfold::test {
namespace {

class GpuTake : public DeviceTest {
 protected:
  void check(const Lookup& lookup) {
    SCOPED_TRACE(lookup.text());
    const Tensor table = random_tensor(lookup.table, Values::kRawBits, random_);
    const Tensor indices = lookup.random_indices(random_);
    TakeOptions options = {.mode = lookup.mode};
    if (lookup.mode == IndexMode::kFill && table.dtype() != kOpaque) options.fill_value = 101;
    const Layout dense = *take_result(table.layout(), indices.layout(), lookup.axis);
    const Layout out = random_.one_in(3) ? scrambled(dense, random_) : dense;

    const Tensor expected(out);
    const auto for_cpu = plan_take(table.layout(), indices.layout(), out, lookup.axis, options);
    const auto plan = gpu::plan_take(table.layout(), indices.layout(), out, lookup.axis, options);
    ASSERT_STREQ(plan.error().message(), for_cpu.error().message());
    if (!plan) return;
    ASSERT_TRUE(succeeds(run_plan(for_cpu, TakeArgs{table.view(), indices.view(), expected.view()},
                                  PoolExecutor())));
    const Tensor taken =
        computed({&table, &indices}, out, [&](std::span<const View> in, const MutableView& result) {
          return run(plan, TakeArgs{in[0], in[1], result});
        });
    ASSERT_TRUE(taken.element_bytes() == expected.element_bytes());
  }

  Random random_;
};

TEST_F(GpuTake, AnyViewAxisModeAndIndexType) {
  for (int round = 0; round < 1500 && !HasFailure(); ++round) {
    Lookup lookup = random_lookup(Addressing::kRows, random_.pick(all_types()), false, random_);
    const Layout indices(random_.pick(integer_types()), lookup.indices.shape());
    lookup.indices = aligned_view(indices, random_);
    check(lookup);
  }
}

TEST_F(GpuTake, RowsOfEveryLengthOverManyBlocks) {
  for (std::int64_t n = 0; n <= 34; ++n) {
    for (const DType dtype : {kUInt8, kFloat16, kFloat32, kComplex128}) {
      check(
          {Addressing::kRows, Layout(dtype, {3, 50, n}), Layout(kInt64, {401}), 1, kModes[n % 4]});
    }
  }
}

TEST_F(GpuTake, FillsWholeElementsWithWordsOfAnySize) {
  for (const DType dtype : {kInt16, kFloat64, kComplex128}) {
    for (const std::int64_t gap : {0, 1, 2, 4, 8}) {
      const std::int64_t bytes = size_of(dtype);
      const Layout table(dtype, {9, 8}, {8 * bytes + gap, bytes});
      check({Addressing::kRows, table, Layout(kInt32, {300}), 0, IndexMode::kFill});
    }
  }
}

TEST_F(GpuTake, OpaqueElements) {
  for (const std::int64_t bytes : {1, 3, 12, 16, 40, 64}) {
    for (const IndexMode mode : kModes)
      check({Addressing::kRows, Layout::opaque(bytes, {7, 5}), Layout(kInt16, {2, 9}), 1, mode});
  }
}

TEST_F(GpuTake, NamesTheFirstBadIndexAsTheCpuDoesAndWritesNothing) {
  const Tensor table(Layout(kFloat32, {100, 3}), Numbers{1, 2});
  for (const DType dtype : integer_types()) {
    Numbers values(3 * 1500, 7);
    values[4400] = 100;
    values[1700] = lowest(dtype) < 0 ? lowest(dtype) : highest(dtype);
    const Tensor indices(fortran(Layout(dtype, {3, 1500})), values);
    const Tensor out(Layout(kFloat32, {3, 1500, 3}), Numbers{5});
    const DeviceTensor on_gpu[] = {{table, stream_}, {indices, stream_}, {out, stream_}};
    const Status status = run(gpu::plan_take(table.layout(), indices.layout(), out.layout(), 0),
                              TakeArgs{on_gpu[0].view(), on_gpu[1].view(), on_gpu[2].view()});
    EXPECT_TRUE(fails(status, StatusCode::kIndexOutOfRange, {"position (1, 200)"}));
    EXPECT_TRUE(same_bits(on_gpu[2].fetch(), out));
    const Status on_cpu =
        run_plan(plan_take(table.layout(), indices.layout(), out.layout(), 0),
                 TakeArgs{table.view(), indices.view(), out.view()}, PoolExecutor());
    EXPECT_STREQ(status.message(), on_cpu.message());
  }
}

TEST_F(GpuTake, ABadIndexIntoAnEmptyResultEndsAsOnTheCpu) {
  const Tensor table(Layout(kFloat32, {4, 0}));
  const Tensor indices = vector_of(kInt64, {9});
  const Tensor out(Layout(kFloat32, {1, 0}));
  const DeviceTensor on_gpu[] = {{table, stream_}, {indices, stream_}, {out, stream_}};
  EXPECT_STREQ(run(gpu::plan_take(table.layout(), indices.layout(), out.layout(), 0),
                   TakeArgs{on_gpu[0].view(), on_gpu[1].view(), on_gpu[2].view()})
                   .message(),
               run_plan(plan_take(table.layout(), indices.layout(), out.layout(), 0),
                        TakeArgs{table.view(), indices.view(), out.view()}, PoolExecutor())
                   .message());
}

}  // namespace
}  // namespace tenfold::test
