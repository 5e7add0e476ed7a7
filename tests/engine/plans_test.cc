// What engines rely on: no allocation, bounded workspace, and plans that are shareable values.

#include <cstdlib>
#include <cstring>
#include <thread>

#include "support/harness/allocations.h"
#include "support/harness/every_plan.h"
#include "support/harness/small_stack.h"
#include "support/reduce/check.h"
#include "support/reduce/forms.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

constexpr std::size_t kMostWorkspace = 16 << 20;

// Each kind of plan that reduces, made and run with a mask. The tensors are all made beforehand.
class MaskedJobs {
 public:
  MaskedJobs(const Form& form, Random& random)
      : axes_(form.axes),
        in_(form.layout, {1}),
        operands_{random_mask(form.layout, form.axes, random),
                  random_weights(form.layout, form.axes, random)},
        views_(operands_.views()) {
    for (const Reduction& reduction : reductions_of(in_.dtype())) {
      if (std::ranges::count(ops_, reduction.op) > 0) continue;
      ops_.push_back(reduction.op);
      layouts_.emplace_back(reduction.result_type(in_.dtype()),
                            Slicing(form.layout, form.axes).result_shape);
      outs_.emplace_back(tensors_.emplace_back(layouts_.back()).view().data);
    }
  }

  Status run(std::span<std::byte> workspace, const Executor& executor) {
    Status status = exact_sum(workspace, executor);
    if (status.ok()) status = sum_product(workspace, executor);
    if (status.ok()) status = sum_to_shape(workspace, executor);
    return status.ok() ? stats(workspace, executor) : status;
  }

 private:
  // Here and below, the first output is that of a sum.
  Status exact_sum(std::span<std::byte> workspace, const Executor& executor) const {
    return plan_reduce(Op::kSum, in_.layout(), layouts_[0], axes_,
                       {.exact = true, .where = views_.where.layout})
        ->run({in_.view(), outs_[0], views_.where}, workspace, executor);
  }

  Status sum_product(std::span<std::byte> workspace, const Executor& executor) const {
    return plan_sum_product(in_.layout(), in_.layout(), layouts_[0], axes_,
                            {.where = views_.where.layout})
        ->run({in_.view(), in_.view(), outs_[0], views_.where}, workspace, executor);
  }

  Status sum_to_shape(std::span<std::byte> workspace, const Executor& executor) const {
    return plan_sum_to_shape(in_.layout(), Layout(layouts_[0].dtype(), {}))
        ->run({in_.view(), outs_[0]}, workspace, executor);
  }

  // This plan takes half of a small stack.
  Status stats(std::span<std::byte> workspace, const Executor& executor) const {
    ReduceOptions options = with_layouts({.initial = 1}, views_);
    if (!is_complex(in_.dtype())) options.fill_value = -1;
    const Result<StatsPlan> plan = plan_stats(ops_, in_.layout(), layouts_, axes_, options);
    if (!plan) return plan.error();
    return plan->run({in_.view(), outs_, views_.where, views_.weights}, workspace, executor);
  }

  Axes axes_;
  Tensor in_;
  Operands operands_;
  ReduceOperands views_;
  std::vector<Op> ops_;
  std::vector<Layout> layouts_;
  std::vector<Tensor> tensors_;
  std::vector<Output> outs_;
};

class Plans : public testing::Test {
 protected:
  void SetUp() override { start_pool(pool_.concurrency()); }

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
  EXPECT_GT(allocations_in([&] { return kept.resize(100), Status(); }), 0);
  if (!malloc_is_counted()) return;
  void* volatile block = nullptr;
  const std::function<void*()> ways[] = {
      [] { return std::malloc(8); }, [] { return std::calloc(2, 8); },
      [] { return std::aligned_alloc(64, 64); }, [] { return strdup("within the C library"); }};
  for (const auto& way : ways) {
    EXPECT_GT(allocations_in([&] { return block = way(), Status(); }), 0);
    std::free(block);
  }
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

TEST_F(Plans, MaskedAndFusedReductionsAllocateNothing) {
  Random random;
  for (const Form& form : all_forms(kFloat32)) {
    MaskedJobs jobs(form, random);
    ASSERT_EQ(allocations_in([&] { return jobs.run(workspace_.bytes(), pool_); }), 0) << form.name;
  }
}

TEST_F(Plans, MaskedAndFusedReductionsFitASmallStack) {
  Random random;
  for (const DType dtype : {kUInt8, kFloat16, kFloat64, kComplex128}) {
    for (const Form& form : all_forms(dtype)) {
      if (form.layout.size() > 10000 && !random.one_in(4)) continue;
      MaskedJobs jobs(form, random);
      Status status;
      on_a_small_stack([&] { status = jobs.run(workspace_.bytes(), InlineExecutor()); });
      ASSERT_TRUE(succeeds(status)) << name_of(dtype) << ", " << form.name;
    }
  }
}

TEST_F(Plans, EveryKindFitsASmallStack) {
  for (const Job& job : jobs_of_every_kind()) {
    const Tensor out(job.out);
    for (const int threads : {1, 2}) {
      Status status;
      on_a_small_stack([&] { status = job.run_once(out, {Guard::kEnd, PoolExecutor(threads)}); });
      EXPECT_TRUE(succeeds(status)) << job.name;
    }
  }
}

TEST_F(Plans, NoPlannerOrResultFunctionAllocatesEvenToRefuse) {
  const Layout good(kInt8, {6, 6});
  for (const auto& [name, call] : every_planning_call()) {
    EXPECT_EQ(allocations_in([&, call = call] { return call(good); }), 0) << name;
    for (const Layout& bad : {Layout(kInt8, {6, -6}), Layout(kInt8, {}), Layout(DType{99}, {6})}) {
      const std::int64_t before = allocation_count();
      const Status status = call(bad);
      const std::int64_t count = allocation_count() - before;
      EXPECT_EQ(count, 0) << name;
      EXPECT_FALSE(status.ok()) << name << " of " << describe(bad.shape());
    }
  }
}

TEST_F(Plans, NoKindOfPlanAllocatesToRunOrToFail) {
  for (const Job& job : jobs_of_every_kind()) {
    const Tensor out(job.out);
    // This counts for itself, and tries a short workspace too. `refused` covers errors in the data.
    EXPECT_TRUE(succeeds(job.run_once(out, {Guard::kEnd, pool_}))) << job.name;

    std::vector<View> in(job.inputs.size());
    std::ranges::transform(job.inputs, in.begin(), &Tensor::view);
    const std::pair<View, StatusCode> faults[] = {
        {{in[0].data, in[0].layout, {Device::Type::kCuda}}, StatusCode::kUnsupported},
        {{nullptr, in[0].layout}, StatusCode::kInvalidArgument},
        {{out.view().data, in[0].layout}, StatusCode::kOverlap}};
    for (const auto& [view, code] : faults) {
      in[0] = view;
      const std::int64_t before = allocation_count();
      const Status status = job.compute(in, out.view(), {Guard::kEnd, pool_, workspace_.bytes()});
      EXPECT_EQ(allocation_count(), before) << job.name;
      EXPECT_TRUE(fails(status, code)) << job.name;
    }
  }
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

TEST_F(Plans, WorkspaceStaysSmallForFusedReductions) {
  const std::vector<Op> ops = {Op::kSum,     Op::kNanSum, Op::kMean,
                               Op::kNanMean, Op::kVar,    Op::kLogSumExp};
  for (int bits = 0; bits <= 36; ++bits) {
    const Layout in(kFloat64, {std::int64_t{1} << bits, std::int64_t{1} << (36 - bits)});
    const Layout mask(kBool, in.shape());
    for (const Axes& axes : {Axes{0}, Axes{1}, Axes::all()}) {
      const std::vector<Layout> outs(ops.size(), *reduce_result(Op::kSum, in, axes));
      const auto stats = plan_stats(ops, in, outs, axes, {.exact = true, .where = &mask});
      ASSERT_TRUE(succeeds(stats.error()));
      ASSERT_LE(stats->workspace_bytes(), kMostWorkspace) << describe(in);
      const auto dot = plan_sum_product(in, in, outs[0], axes, {.where = &mask});
      ASSERT_TRUE(succeeds(dot.error()));
      ASSERT_LE(dot->workspace_bytes(), kMostWorkspace) << describe(in);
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
