// Conveniences for inference engines: float indices, one workspace for all plans, integer outputs.
#include <cfloat>

#include "support/harness/every_plan.h"
#include "support/index/scatters.h"
#include "support/reduce/check.h"
#include "support/reduce/groups.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using enum IndexMode;
using enum StatusCode;

Layout f64(Dims shape) { return {kFloat64, shape}; }

class FloatIndices : public testing::Test {
 protected:
  // Each operation that takes such a lookup, and which of its inputs holds the indices.
  std::vector<std::pair<Job, std::size_t>> jobs_for(const Lookup& lookup) {
    std::vector<std::pair<Job, std::size_t>> jobs;
    jobs.emplace_back(gather_job(lookup, random_, lookup.mode == kFill), 1);
    const auto op = static_cast<ScatterOp>(random_.between(0, 4));
    jobs.emplace_back(scatter_job(op, lookup, random_, {random_.one_in(2)}), 0);
    if (lookup.addressing != kRows) return jobs;
    const std::int64_t size = lookup.table.shape()[lookup.first_axis()];
    jobs.emplace_back(gradient_job(lookup, random_.one_in(2), random_), 0);
    jobs.emplace_back(sparse_gradient_job(lookup, size, kInt64, random_), 0);
    if (lookup.mode == kRaise && lookup.axis == 0) {
      const Op reduction = random_.pick<Op>({Op::kSum, Op::kMean, Op::kMax});
      const Bags bags = {reduction, lookup.table, lookup.indices, Layout(kInt32, {3})};
      jobs.emplace_back(bag_job(bags, random_), 1);
    }
    return jobs;
  }

  static std::vector<Lookup> lookups(DType dtype, IndexMode mode) {
    return {{kRows, f64({9, 7}), Layout(dtype, {40}), 0, mode},
            {kRows, f64({7, 9}), Layout(dtype, {40}), 1, mode},
            {kAlongAxis, f64({9, 7}), Layout(dtype, {11, 7}), 0, mode},
            {kCoordinates, f64({9, 9}), Layout(dtype, {70, 2}), 0, mode}};
  }

  Random random_;
};

TEST_F(FloatIndices, TruncateAndThenTheModeSeesTheTrueValue) {
  const Tensor table = vector_of(kInt32, {10, 11, 12, 13, 14, 15, 16});
  const auto taking = [&](IndexMode mode, const Numbers& indices, const Numbers& expected) {
    Job job = gather_job({kRows, table.layout(), f64({std::ssize(indices)}), 0, mode}, random_);
    job.inputs[0] = table.copy();
    job.inputs[1] = vector_of(kFloat64, indices);
    job.judge = [=](const Job&, const Tensor& out) {
      return holds(out, expected).message() + std::string();
    };
    return passes(job);
  };
  EXPECT_TRUE(
      taking(kRaise, {-0.9, -0.0, DBL_TRUE_MIN, 6.99, -1.5, -7.99}, {10, 10, 10, 16, 16, 10}));
  const Numbers far = {7.5, -8.5, 0x1p63, -0x1p63, 0x1p64, 0x1p1022, -0x1p100};
  EXPECT_TRUE(taking(kClip, far, {16, 10, 16, 10, 16, 16, 10}));
  EXPECT_TRUE(taking(kFill, far, {0, 0, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(taking(kWrap, far, {10, 16, 11, 16, 12, 14, 15}));  // 2^3 is 1 modulo 7
  EXPECT_TRUE(taking(kClip, {HUGE_VAL, -HUGE_VAL}, {16, 10}));
  EXPECT_TRUE(taking(kFill, {HUGE_VAL, -HUGE_VAL}, {0, 0}));
}

TEST_F(FloatIndices, EveryOperationTypeAndMode) {
  for (const DType dtype : float_types()) {
    for (const IndexMode mode : kModes) {
      for (const Lookup& lookup : lookups(dtype, mode)) {
        for (const auto& [job, input] : jobs_for(lookup)) ASSERT_TRUE(passes(job));
      }
    }
  }
}

TEST_F(FloatIndices, EveryCountAndRandomViews) {
  for (int n = 0; n <= sweep_size(140, 35); ++n) {
    const DType dtype = random_.pick(float_types());
    const Lookup row = {kRows, f64({300}), Layout(dtype, {n}), 0, kModes[n % 4]};
    ASSERT_TRUE(passes(gather_job(row, random_)));
    Lookup lookup = random_lookup(static_cast<Addressing>(n % 3), kFloat32, n % 2 == 0, random_);
    lookup.indices = any_view(Layout(dtype, lookup.indices.shape()), random_);
    ASSERT_TRUE(passes(n % 2 == 0 ? gather_job(lookup, random_)
                                  : scatter_job(ScatterOp::kSum, lookup, random_)));
    const Layout bags = any_view(Layout(dtype, {3, 1 + n}), random_);
    const Bags padded = {
        .op = Op::kMean, .table = f64({6, 3}), .indices = bags, .padding_index = 2};
    ASSERT_TRUE(passes(bag_job(padded, random_)));
  }
}

// The sizes are those of Scatter.EachMethodAtSize.
TEST_F(FloatIndices, EachScatterMethodAtSize) {
  using enum ScatterOp;
  const auto f32 = [](Dims shape) { return Layout(kFloat32, shape); };
  const std::tuple<const char*, ScatterOp, Lookup> cases[] = {
      {"tables", kSum, {kRows, f64({37}), f32({150001})}},
      {"outer rows", kSum, {kRows, f64({41, 1500}), Layout(kFloat16, {1701}), 1}},
      {"sort", kProd, {kRows, Layout(kBFloat16, {300}), f64({50001})}},
      {"ranges", kAssign, {kRows, f64({66001}), f32({70001})}},
      {"column pieces", kSum, {kRows, f64({11, 5003}), Layout(kBFloat16, {14})}},
      {"along far rows", kSum, {kAlongAxis, f64({70, 1000}), f64({70, 301}), 1}},
      {"coordinates", kSum, {kCoordinates, f64({220, 300}), f32({70001, 2})}},
      {"tables in shares", kMax, {kRows, f32({3000, 11}), f32({12001})}},
      {"one table", kSum, {kRows, Layout(kFloat16, {70001}), f64({50001})}},
  };
  const auto count = static_cast<std::size_t>(sweep_size(std::size(cases), 3));
  for (std::size_t i = 0; i < count; ++i) {
    auto [method, op, lookup] = cases[i];
    // The other three modes reach a method alike: as positions, none of them missing.
    for (const IndexMode mode : {kModes[i % 3], kFill}) {
      lookup.mode = mode;
      Job job = scatter_job(op, lookup, random_);
      job.must_share = true;
      EXPECT_TRUE(passes(job)) << method;
      Tensor& indices = job.inputs[0];
      indices.set(std::ssize(indices.memory()) - size_of(indices.dtype()), std::nan(""));
      EXPECT_TRUE(refused(job, kIndexOutOfRange, {"index nan"})) << method;
    }
  }
}

TEST_F(FloatIndices, WhatNamesNoElementIsRefused) {
  for (const IndexMode mode : kModes) {
    std::vector<std::pair<double, const char*>> bad = {{std::nan(""), "index nan at position"}};
    if (mode == kRaise || mode == kWrap)
      bad.insert(bad.end(), {{HUGE_VAL, "index inf"}, {-HUGE_VAL, "index -inf"}});
    if (mode == kRaise) bad.insert(bad.end(), {{9.0, "index 9"}, {-10.0, "index -10"}});
    for (const DType dtype : float_types()) {
      if (!random_.one_in(sweep_size(1, 2))) continue;
      for (const Lookup& lookup : lookups(dtype, mode)) {
        for (auto& [job, input] : jobs_for(lookup)) {
          for (const auto& [index, words] : bad) {
            job.inputs[input].set(33 * size_of(dtype), index);
            ASSERT_TRUE(refused(job, kIndexOutOfRange, {words, "out of bounds", "with size 9"}));
          }
        }
      }
    }
  }
}

TEST_F(FloatIndices, OnlyOnRequestAndOnlyForIndices) {
  for (const DType dtype : {kInt16, kUInt64, kBFloat16, kFloat64, kComplex64, kBool}) {
    for (const bool asked : {false, true}) {
      const Layout square = f64({4, 4});
      const Layout row(dtype, {4});
      const Layout grid(dtype, {4, 4});
      const Layout points(dtype, {4, 1});
      const TakeOptions take = {.float_indices = asked};
      const ScatterOptions scatter = {.float_indices = asked};
      const TakeGradientOptions gradient = {.float_indices = asked};
      const SparseLayouts sparse = {Layout(kInt64, {4}), square};
      const Status statuses[] = {
          plan_take(square, row, square, 0, take).error(),
          plan_take_along_axis(square, grid, square, 0, take).error(),
          plan_gather_nd(square, points, square, 0, take).error(),
          plan_scatter_reduce(ScatterOp::kSum, square, row, square, 0, scatter).error(),
          plan_scatter_along_axis(ScatterOp::kSum, square, grid, square, 0, scatter).error(),
          plan_scatter_nd(ScatterOp::kSum, square, points, square, scatter).error(),
          plan_take_gradient(square, row, square, 0, gradient).error(),
          plan_sparse_take_gradient(square, row, sparse, 4, 0, gradient).error(),
          plan_embedding_bag(Op::kSum, square, grid, square, {.float_indices = asked}).error()};
      const bool accepted =
          kind_of(dtype) == Kind::kFloating ? asked : dtype == kInt16 || dtype == kUInt64;
      for (const Status& status : statuses) {
        EXPECT_TRUE(accepted ? succeeds(status) : fails(status, kInvalidType, {name_of(dtype)}));
      }
    }
  }
  const Layout row = f64({4});
  const EmbeddingBagOptions options = {.offsets = &row, .float_indices = true};
  EXPECT_TRUE(fails(plan_embedding_bag(Op::kSum, row, row, row, options).error(), kInvalidType));
}

TEST(Engines, OneWorkspaceServesPlansOfEveryKindInAnyOrder) {
  const std::vector<Job> jobs = jobs_of_every_kind();
  const PoolExecutor pool(3);
  const InlineExecutor alone;
  std::vector<Tensor> expected;
  std::vector<std::size_t> order;
  for (const Job& job : jobs) {
    order.push_back(expected.size());
    const Tensor& out = expected.emplace_back(job.out);
    ASSERT_TRUE(succeeds(job.run_once(out, {Guard::kEnd, alone}))) << job.name;
  }
  // Each plan meets what the others left behind.
  Random random;
  const Tensor workspace = random_tensor(Layout(kUInt8, {17 << 20}), Values::kRawBits, random);
  for (int round = 0; round < sweep_size(6, 1); ++round) {
    random.shuffle(order);
    for (const std::size_t i : order) {
      const Tensor out(jobs[i].out);
      const auto misaligned =
          workspace.memory().subspan(random.between<std::size_t>(0, 31) * 2 + 1);
      ASSERT_TRUE(succeeds(jobs[i].run_once(out, {Guard::kEnd, pool, misaligned}))) << jobs[i].name;
      ASSERT_TRUE(same_bits(out, expected[i])) << jobs[i].name;
    }
  }
}

TEST(Engines, AWorkspaceMayTouchAnOperandButNotOverlapIt) {
  constexpr std::int64_t kCount = 1 << 20;
  const Layout in(DType::kFloat32, {kCount});
  const Layout labels(DType::kInt32, {kCount}, {0});
  const Layout one(DType::kFloat32, {1});
  std::vector<float> arena(3 * kCount, 1);
  const std::int32_t zero = 0;
  float out = 0;
  const auto check = [&](const auto& plan, const auto& args) {
    ASSERT_TRUE(plan) << plan.error().message();
    ASSERT_GT(plan->workspace_bytes(), 0U);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(arena));
    out = 0;
    const Status status = plan->run(args, bytes.subspan(4 * kCount - 1), InlineExecutor());
    EXPECT_EQ(status.code(), StatusCode::kOverlap);
    EXPECT_TRUE(std::string_view(status.message()).find("the workspace") != std::string_view::npos);
    EXPECT_TRUE(plan->run(args, bytes.subspan(4 * kCount), PoolExecutor(2)).ok());
    EXPECT_EQ(out, kCount);
  };
  check(plan_reduce(Op::kSum, in, one, {0}, {.keepdims = true}), ReduceArgs{arena.data(), &out});
  const Output outs[] = {&out};
  check(plan_stats({Op::kSum}, in, {&one, 1}, {0}, {.keepdims = true}),
        StatsArgs{arena.data(), outs});
  check(plan_group_reduce(Op::kSum, in, labels, one, 1, {0}), GroupArgs{arena.data(), &zero, &out});
  check(plan_scatter_reduce(ScatterOp::kSum, one, labels, in, 0),
        ScatterArgs{&out, &zero, arena.data()});
}

TEST(Engines, Int32PositionsFromSplitWorkAndFromGroups) {
  Random random;
  const std::vector<Form> forms = large_forms(kFloat64);
  std::size_t next = 0;
  for (const Reduction& reduction : reductions()) {
    if (!is_arg(reduction.op)) continue;
    const Form& form = forms[next++ % forms.size()];
    const ReduceCase sample(random_tensor(form.layout, reduction.values, random), form.axes);
    EXPECT_TRUE(sample.check(reduction, {.out = Layout(kInt32, sample.result_shape())}));
    for (const std::int64_t columns : {1, 19}) {  // records, and sorted
      Job job = group_job(reduction, {f64({301, columns}), {0}, 70}, random);
      job.out = Layout(kInt32, job.out.shape());
      EXPECT_TRUE(passes(job));
    }
  }
}

TEST(Engines, Int32PositionsFromStats) {
  const Tensor in(Layout(kFloat32, {2, 3}), {1, 7, 3, 9, 2, 0});
  const Layout layouts[] = {Layout(kInt32, {2}), Layout(kInt16, {2})};
  const Tensor positions(layouts[0]);
  const Tensor peaks(layouts[1]);
  const Output outs[] = {positions.view(), peaks.view()};
  const auto plan = plan_stats({Op::kArgMax, Op::kMax}, in.layout(), layouts, {1});
  ASSERT_TRUE(succeeds(run_plan(plan, StatsArgs{in.view(), outs}, InlineExecutor())));
  EXPECT_TRUE(holds(positions, {1, 0}));
  EXPECT_TRUE(holds(peaks, {7, 9}));
}

TEST(Engines, FloatResultsTruncateAndSaturateIntoIntegerOutputs) {
  const Tensor in(f64({5, 2}), {0.75, 0.75, -0.75, -2.0, 1e30, 1.0, -1e30, 1.0, std::nan(""), 1.0});
  for (const DType dtype : integer_types()) {
    const Int128 low = lowest(dtype);
    const Tensor out(Layout(dtype, {5}));
    ASSERT_TRUE(succeeds(reduce_into(out.view(), Op::kSum, in.view(), {1})));
    // The elements would have been truncated first with `dtype`.
    EXPECT_TRUE(holds(out, {1, std::max<Int128>(low, -2), highest(dtype), low, 0}))
        << name_of(dtype);
  }
}

}  // namespace
}  // namespace tenfold::test
