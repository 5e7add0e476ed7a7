// embedding_bag and group_reduce, against the oracle. Large bags are sized for the engine's
// thresholds; when those move, these must follow. Large groups are in group_methods_test.cc.
#include "support/harness/harness.h"
#include "support/reduce/dealer.h"
#include "support/reduce/groups.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/group_reduce.h"

namespace tenfold::test {
namespace {

using enum Op;

constexpr Op kBagOps[] = {kSum, kMean, kMax};

Layout f32(Dims shape) { return {kFloat32, shape}; }
Layout f64(Dims shape) { return {kFloat64, shape}; }
Layout i64(Dims shape) { return {kInt64, shape}; }

TEST(EmbeddingBag, EveryTypeAndOption) {
  Random random;
  for (const DType dtype : all_types()) {
    for (const Op op : kBagOps) {
      if (op == kMax && is_complex(dtype)) continue;
      for (int options = 0; options < (op == kMax ? 4 : 8); ++options) {
        Bags bags = {op, Layout(dtype, {6, 5}), options & 1 ? i64({40}) : i64({9, 3})};
        if (options & 1) bags.offsets = i64({9});
        if (options & 2) bags.padding_index = random.between(-6, 5);
        if (options & 4) bags.weights = Layout(random.pick(real_types()), bags.indices.shape());
        ASSERT_TRUE(passes(bag_job(bags, random)));
      }
    }
  }
}

TEST(EmbeddingBag, EveryRowAndBagLength) {
  Random random;
  for (const DType dtype : {kInt8, kFloat16, kBFloat16, kFloat32, kFloat64}) {
    for (std::int64_t n = 0; n <= sweep_size(70, 20); ++n) {
      for (const Op op : kBagOps) {
        Bags bags = {op, Layout(dtype, {9, n}), i64({2, 3})};
        if (op == kMean) bags.weights = f32({2, 3});
        ASSERT_TRUE(passes(bag_job(bags, random)));
      }
      ASSERT_TRUE(passes(bag_job({kBagOps[n % 3], Layout(dtype, {90, 3}), i64({2, n})}, random)));
    }
  }
}

TEST(EmbeddingBag, NaNPropagatesEvenAtWeightZero) {
  Random random;
  for (int trial = 0; trial < 48; ++trial) {
    const Op op = kBagOps[trial % 3];
    Bags bags = {op, Layout(random.pick(float_types()), {9, 21}), i64({5, 3})};
    bags.contents = op == kMax && trial % 2 == 0 ? Values::kSparse : Values::kGappy;
    if (op != kMax) bags.weights = i64({5, 3});
    ASSERT_TRUE(passes(bag_job(bags, random)));
  }
}

// The totals pass 64 bits on the way, and a double would lose all that is left of them.
TEST(EmbeddingBag, MeansOfWideIntegersThatCancel) {
  Random random;
  const Int128 high = highest(kInt64);
  for (const std::int64_t columns : {1, 3, 37}) {
    for (const std::int64_t each : {1, 3, 700}) {
      const Layout table(kInt64, {3, columns});
      Job job = bag_job({kMean, table, i64({2, 3 * each})}, random);
      Numbers rows;
      Numbers indices;
      for (const Int128 base : {high, Int128{20}, -high + 9}) {
        for (std::int64_t j = 0; j < columns; ++j) rows.emplace_back(base - random.between(0, 9));
      }
      for (std::int64_t i = 0; i < 3 * each; ++i) indices.emplace_back(Int128{i / each});
      for (std::int64_t i = 0; i < 3 * each; ++i) indices.emplace_back(Int128{2 - i / each});
      job.inputs[0] = Tensor(table, rows);
      job.inputs[1] = Tensor(job.inputs[1].layout(), indices);
      ASSERT_TRUE(passes(job));
    }
  }
}

TEST(EmbeddingBag, RandomViews) {
  Random random;
  const auto integers = [&](const Shape& shape) {
    return any_view(Layout(random.pick(integer_types()), shape), random);
  };
  for (int trial = 0; trial < sweep_size(300, 80); ++trial) {
    const Op op = kBagOps[trial % 3];
    const DType dtype = random.pick(op == kMax ? real_types() : all_types());
    const Layout table(dtype, random_shape(random.between(1, 3), 150, random));
    const int count = random.between(0, 6);
    const bool ragged = random.one_in(2);
    const Shape shape = ragged ? Shape{random.between(0, 40)} : Shape{count, random.between(0, 9)};
    Bags bags = {op, any_view(table, random), integers(shape)};
    if (ragged) bags.offsets = integers({count});
    if (op != kMax && random.one_in(2)) {
      bags.weights = any_view(Layout(random.pick(real_types()), shape), random);
    }
    if (random.one_in(3)) bags.padding_index = random.between(-1, 0);
    Job job = bag_job(bags, random);
    job.out = scrambled(job.out, random);
    job.shift = random.one_in(4) ? 1 : 0;
    ASSERT_TRUE(passes(job));
  }
}

TEST(EmbeddingBag, ManyBagsLongBagsAndWideRows) {
  Random random;
  Job many = bag_job({kSum, f64({500, 33}), i64({6001}), i64({700}), f64({6001}), 3}, random);
  many.must_share = true;
  EXPECT_TRUE(passes(many));
  const int length = sweep_size(70001, 9001);
  for (const Bags& bags : {
           // Few rows, so that rounding errors pile up on one side.
           Bags{kSum, f32({2, 3}), i64({1, length})},
           Bags{kMean, f64({2, 3}), i64({length}), i64({2})},
           Bags{kMean, Layout(kFloat16, {2, 1}), i64({1, length}), {}, f32({1, length})},
           Bags{kSum, f32({4, length / 7}), i64({2, 3})},
           Bags{kMax, f32({4, length / 7}), i64({2, 3})},
       }) {
    EXPECT_TRUE(passes(bag_job(bags, random)));
  }
}

TEST(EmbeddingBag, WorkspaceGrowsInProportion) {
  EXPECT_TRUE(workspace_in_proportion([](std::int64_t n) {
    return workspace_of(
        plan_embedding_bag(kMean, f32({n, 64}), i64({n / 10, 10}), f32({n / 10, 64})));
  }));
}

TEST(GroupReduce, EveryTypeAndReduction) {
  Random random;
  for (const DType dtype : all_types()) {
    for (const Reduction& reduction : reductions_of(dtype)) {
      if (!random.one_in(sweep_size(1, 3))) continue;
      // The first three go to records, if the reduction has them: short groups, some of them empty;
      // a few columns; and long runs. The rest are sorted: short groups, long ones, and columns.
      const std::int64_t kept = random.between(2, 4);
      for (Groups groups :
           {Groups{Layout(dtype, {90}), {0}, 25}, Groups{Layout(dtype, {40, kept}), {0}, 5},
            Groups{Layout(dtype, {300, kept - 1}), {0}, 3, 40},
            Groups{Layout(dtype, {1, 90}), {1}, 25}, Groups{Layout(dtype, {2, 120}), {1}, 3},
            Groups{Layout(dtype, {1, 70, 3}), {1}, 5, 12}}) {
        groups.weights = random.one_in(3);
        if (random.one_in(4)) groups.fill = true;
        ASSERT_TRUE(passes(group_job(reduction, groups, random)));
      }
    }
  }
}

TEST(GroupReduce, EveryCountOfColumnsAndOfMembers) {
  Random random;
  for (const DType dtype : {kUInt8, kFloat16, kFloat32, kFloat64}) {
    const Hand all = reductions_of(dtype);
    for (std::int64_t n = 0; n <= sweep_size(70, 20); ++n) {
      for (const Reduction& reduction : {reduction_named("sum"), random.pick(all)}) {
        ASSERT_TRUE(passes(group_job(reduction, {Layout(dtype, {24, n}), {0}, 2}, random)));
        // With unsigned labels, all n are members.
        ASSERT_TRUE(passes(group_job(reduction, {Layout(dtype, {n}), {0}, 1, 1, kUInt8}, random)));
        ASSERT_TRUE(
            passes(group_job(reduction, {Layout(dtype, {1, n}), {1}, 1, 1, kUInt8}, random)));
      }
    }
  }
}

TEST(GroupReduce, NoGroupsOrNoMembers) {
  Random random;
  for (const Reduction& reduction : reductions()) {
    ASSERT_TRUE(passes(group_job(reduction, {f32({5, 2}), {0}, 0}, random)));
    ASSERT_TRUE(passes(group_job(reduction, {f32({2, 0}), {1}, 3}, random)));
  }
}

TEST(GroupReduce, RandomViews) {
  Random random;
  for (int trial = 0; trial < sweep_size(500, 100); ++trial) {
    const DType dtype = random.pick(all_types());
    const int rank = random.between(1, 4);
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
    random.shuffle(axes);
    axes.resize(random.between<std::size_t>(1, axes.size()));
    const Groups groups = {.in = any_view(Layout(dtype, random_shape(rank, 400, random)), random),
                           .axes = axes,
                           .count = random.between(1, 12),
                           .run = random.one_in(3) ? 20 : 1,
                           .label_type = random.pick(integer_types()),
                           .scramble_labels = true,
                           .weights = random.one_in(2)};
    Job job = group_job(random.pick(reductions_of(dtype)), groups, random);
    job.out = scrambled(job.out, random);
    job.shift = random.one_in(4) ? 1 : 0;
    ASSERT_TRUE(passes(job));
  }
}

TEST(GroupReduce, WorkspaceGrowsInProportion) {
  for (const Op op : {kSum, kProd, kArgMax, kVar}) {
    for (const bool few_groups : {false, true}) {
      const auto bytes = [=](std::int64_t n) {
        const std::int64_t count = few_groups ? 1000 : n / 1000;
        const Layout out(op == kArgMax ? kInt64 : kFloat64, {count, 100});
        return workspace_of(plan_group_reduce(op, f64({n, 100}), i64({n}), out, count, {0}));
      };
      EXPECT_TRUE(workspace_in_proportion(bytes)) << name_of(op);
    }
  }
}

}  // namespace
}  // namespace tenfold::test
