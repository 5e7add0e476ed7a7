// What engines rely on: no allocation, bounded workspace, and plans that are shareable values.
#include <thread>

#include "support/allocations.h"
#include "support/forms.h"
#include "support/reduce_check.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

constexpr std::size_t kMostWorkspace = 8 << 20;

class Plans : public testing::Test {
 protected:
  // Starts the pool's threads, which does allocate.
  void SetUp() override {
    const auto nothing = [](std::int64_t) {};
    pool_.run(64, TaskRef(nothing));
  }

  static std::int64_t allocations_in(const std::function<Status()>& work) {
    const std::int64_t before = allocation_count();
    const Status status = work();
    const std::int64_t count = allocation_count() - before;
    EXPECT_TRUE(succeeds(status));
    return count;
  }

  const PoolExecutor pool_{4};
  const GuardedBuffer workspace_{kMostWorkspace};
};

TEST_F(Plans, TheCounterSeesAllocations) {
  Bytes kept;
  EXPECT_EQ(allocations_in([&] { return kept.resize(100), Status(); }), 1);
}

TEST_F(Plans, ReductionsAllocateNothing) {
  for (const Form& form : all_forms(kFloat32)) {
    const Tensor in(form.layout, {1});
    for (const Reduction& r : reductions()) {
      const Tensor out(*reduce_result(r.op, form.layout, Axes(form.axes), r.options));
      const auto plan_and_run = [&] {
        const auto plan = plan_reduce(r.op, form.layout, out.layout(), Axes(form.axes), r.options);
        return plan->run({in.view(), out.view()}, workspace_.bytes(), pool_);
      };
      ASSERT_EQ(allocations_in(plan_and_run), 0) << r.name << ", " << form.name;
    }
  }
}

TEST_F(Plans, TakeMultiplyAndErrorsAllocateNothing) {
  const Tensor in(fortran(Layout(kFloat32, {500, 600})), {1});
  const Tensor indices(Layout(kInt32, {600}), {3, 1, 4});
  const Tensor out(Layout(kFloat32, {500, 600}));
  const auto gather = [&] {
    return plan_take(in.layout(), indices.layout(), out.layout(), 1)
        ->run({in.view(), indices.view(), out.view()}, workspace_.bytes(), pool_);
  };
  const auto scale = [&] {
    return plan_pointwise(BinaryOp::kMultiply, in.layout(), indices.layout(), out.layout())
        ->run({in.view(), indices.view(), out.view()}, workspace_.bytes(), pool_);
  };
  const auto refuse = [&] {
    EXPECT_FALSE(plan_reduce(Op::kSum, in.layout(), out.layout(), {0}));
    return Status();
  };
  EXPECT_EQ(allocations_in(gather), 0);
  EXPECT_EQ(allocations_in(scale), 0);
  EXPECT_EQ(allocations_in(refuse), 0);
}

TEST_F(Plans, WorkspaceStaysSmallForHugeInputs) {
  for (const DType dtype : {kUInt8, kFloat64}) {
    for (int bits = 0; bits <= 36; bits += 2) {
      const Layout in(dtype, {std::int64_t{1} << bits, std::int64_t{1} << (36 - bits)});
      for (const Reduction& r : reductions()) {
        for (const Axes& axes : {Axes{0}, Axes{1}, Axes::all()}) {
          const auto plan = plan_reduce(r.op, in, *reduce_result(r.op, in, axes), axes, r.options);
          ASSERT_TRUE(succeeds(plan.error()));
          ASSERT_LE(plan->workspace_bytes(), kMostWorkspace) << r.name << " of " << describe(in);
        }
      }
    }
  }
}

TEST_F(Plans, ACopyOutlivesTheOriginalAndRunsOnManyThreadsAtOnce) {
  const Layout in(kInt32, {100000, 3});
  const Layout out(kInt64, {3});
  auto original = std::make_unique<ReducePlan>(*plan_reduce(Op::kSum, in, out, {0}));
  const ReducePlan plan = *original;
  original.reset();

  std::vector<std::thread> callers;
  callers.reserve(8);
  for (int caller = 0; caller < 8; ++caller) {
    callers.emplace_back([&, caller] {
      const Tensor values(in, {caller, 1, -2});
      // Bare pointers, and a workspace with a different alignment for each caller.
      const GuardedBuffer workspace(plan.workspace_bytes(), Guard::kStart,
                                    static_cast<std::size_t>(caller));
      for (int round = 0; round < 10; ++round) {
        const Tensor sums(out);
        EXPECT_TRUE(
            succeeds(plan.run({values.view().data, sums.view().data}, workspace.bytes(), pool_)));
        EXPECT_TRUE(holds(sums, {caller * 100000, 100000, -200000}));
      }
      EXPECT_TRUE(workspace.margins_untouched());
    });
  }
  for (std::thread& caller : callers) caller.join();
}

}  // namespace
}  // namespace tenfold::test
