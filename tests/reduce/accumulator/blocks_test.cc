// Accumulators with groups, and pieces that are blocks of a whole.
#include <algorithm>
#include <utility>

#include "support/harness/harness.h"
#include "support/reduce/dealer.h"
#include "support/reduce/groups.h"
#include "support/reduce/operands.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Op;
using enum StatusCode;

Layout f64(Dims shape) { return {kFloat64, shape}; }

struct Block {
  View values;
  View labels;
  View weights;
  std::int64_t offset = 0;
};

// Cuts each of `axes`, which ascend, near its start, so that one block is nearly the whole.
std::vector<Block> cut(const Block& whole, const Shape& axes, Random& random) {
  std::vector<Block> blocks = {whole};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto axis = static_cast<std::size_t>(axes[i]);
    const std::int64_t extent = whole.values.layout.shape()[axis];
    const auto at = random.between<std::int64_t>(0, std::min<std::int64_t>(extent, 20));
    for (const Block& block : std::exchange(blocks, {})) {
      for (const auto& [begin, count] :
           {std::pair(std::int64_t{0}, at), std::pair(at, extent - at)}) {
        const auto part = [&, begin = begin, count = count](const View& of, std::size_t along) {
          return of.data != nullptr ? section(of, along, begin, count) : of;
        };
        blocks.push_back({part(block.values, axis), part(block.labels, i),
                          part(block.weights, axis), block.offset * extent + begin});
      }
    }
  }
  random.shuffle(blocks);
  return blocks;
}

// Some blocks come by way of another accumulator and its bytes.
Accumulator fed(const Accumulator& fresh, const Block& whole, const Shape& axes, Random& random) {
  const auto given = [](const View& view) { return view.data != nullptr ? Input(view) : Input(); };
  Accumulator total = fresh;
  for (const Block& block : cut(whole, axes, random)) {
    const UpdateOptions options = {.offset = block.offset,
                                   .weights = given(block.weights),
                                   .whole_shape = shape_of(whole.values.layout),
                                   .labels = given(block.labels)};
    Accumulator other = fresh;
    (random.one_in(3) ? other : total).update(block.values, options, PoolExecutor(3));
    total.merge(Accumulator::deserialize(other.serialize()));
  }
  return total;
}

TEST(AccumulatorBlocks, ArgFormsCutAlongAnyAxes) {
  Random random;
  const Shape all_axes[] = {{0, 1, 2}, {0, 2}, {1, 2}, {0, 1}, {1}};
  for (const char* name : {"argmin", "argmax_last", "nanargmax", "nanargmin_last"}) {
    const Reduction& reduction = reduction_named(name);
    for (const Shape& axes : all_axes) {
      const Layout layout = any_view(Layout(kFloat32, {5, sweep_size(1100, 70), 3}), random);
      SCOPED_TRACE(name + (" over " + describe(axes)) + " of " + describe(layout));
      const Tensor in = random_tensor(layout, reduction.values, random);
      const Accumulator fresh(reduction.op, Axes(axes), reduction.options);
      const Array result = fed(fresh, {in.view(), {}, {}}, axes, random).result();
      const Array expected = reduce(reduction.op, in.view(), Axes(axes), reduction.options);
      EXPECT_TRUE(
          std::ranges::equal(result.values<std::int64_t>(), expected.values<std::int64_t>()));
    }
  }
}

TEST(AccumulatorBlocks, ABlockMustFitTheWhole) {
  const Tensor piece(f64({2, 3}), {1});
  Accumulator total(kArgMax, Axes::all());
  const auto update = [&](std::optional<std::int64_t> offset, const Shape& whole) {
    return thrown_by([&] { total.update(piece.view(), {.offset = offset, .whole_shape = whole}); });
  };
  EXPECT_TRUE(succeeds(update(12, {4, 5})));
  const auto before = total.serialize();
  EXPECT_TRUE(fails(update({}, {4, 5}), kInvalidArgument, {"needs an offset"}));
  EXPECT_TRUE(fails(update(0, {20}), kInvalidArgument, {"another rank"}));
  EXPECT_TRUE(fails(update(-1, {4, 5}), kInvalidArgument, {"negative"}));
  EXPECT_TRUE(fails(update(0, {INT64_MAX, INT64_MAX}), kInvalidArgument, {"2^61"}));
  for (const std::int64_t offset : Shape{3, 15, 20, INT64_MAX}) {
    EXPECT_TRUE(fails(update(offset, {4, 5}), kInvalidArgument, {"does not fit"})) << offset;
  }
  for (const std::int64_t extent : Shape{2, 0, INT64_MIN}) {
    EXPECT_TRUE(fails(update(0, {4, extent}), kInvalidArgument, {"does not fit"})) << extent;
  }
  EXPECT_TRUE(total.serialize() == before);
}

// Judged as group_reduce of the whole is, in an output with any strides.
void check_groups(const char* name, Groups groups, Random& random) {
  const Reduction& reduction = reduction_named(name);
  groups.fill = true;
  const Job job = group_job(reduction, groups, random);
  SCOPED_TRACE(job.name + " of " + describe(groups.in));
  Operands operands;
  if (groups.weights) operands.weights = job.inputs[2].copy();
  const StretchedOperands stretched(operands, groups.in, groups.axes);
  const Block whole = {job.inputs[0].view(), job.inputs[1].view(),
                       stretched.weights.value_or(View())};
  const GroupOptions options = {.fill_value = is_arg(reduction.op) ? -3 : 99,  // as group_job's
                                .ddof = reduction.options.ddof,
                                .exact = reduction.options.exact,
                                .last = reduction.options.last};
  const Accumulator total =
      fed(Accumulator::by_group(reduction.op, groups.count, Axes(groups.axes), options), whole,
          groups.axes, random);

  EXPECT_EQ(describe(total.result_layout()), describe(job.out));
  const Tensor out(any_view(job.out, random));
  total.result_into(out.view());
  EXPECT_EQ(job.judge(job, out), "");
  EXPECT_TRUE(out.gaps_untouched());
}

// The sizes are those of group_methods_test.cc.
TEST(AccumulatorGroups, EachMethod) {
  Random random;
  check_groups("nanmean", {f64({33101, 2}), {0}, 300}, random);  // records
  check_groups("argmax_last", {f64({9001, 3}), {0}, 7}, random);
  check_groups("nanargmin", {f64({1, 131201}), {1}, 7}, random);  // block by block
  check_groups("var", {f64({1, 12001}), {1}, 700}, random);       // sorted as a whole
  // The kept elements of one group take several tiles.
  check_groups("sum_exact", {f64({40, 700}), {0}, 3}, random);
  check_groups("argmin", {fortran(f64({2, 25, 2100})), {1}, 3}, random);
}

TEST(AccumulatorGroups, BlocksOfSeveralAxes) {
  Random random;
  for (const char* name : {"sum", "mean", "std", "nanmax", "nanargmax_last", "logsumexp"}) {
    for (const Shape& axes : {Shape{0, 1}, Shape{1, 3}}) {
      Groups groups = {any_view(f64({4, 9, 3, 5}), random), axes, 12};
      groups.scramble_labels = true;
      groups.weights = takes_weights(reduction_named(name).op) && axes[0] == 0;
      check_groups(name, groups, random);
    }
  }
}

TEST(AccumulatorGroups, NothingToHold) {
  const Tensor left_out(Layout(kInt32, {2}), {-1});
  for (const auto& [groups, kept] : {std::pair(0, 3), std::pair(3, 0)}) {
    Accumulator total = Accumulator::by_group(kMax, groups, {0});
    total.update(Tensor(f64({2, kept}), {1}).view(), {.labels = left_out.view()});
    total.merge(Accumulator::deserialize(total.serialize()));
    EXPECT_EQ(shape_of(total.result().layout()), Shape({groups, kept}));
  }
}

TEST(AccumulatorGroups, SizesCountWhatAMaskLeavesOut) {
  const Tensor values = vector_of(kFloat64, {1, 2, 3});
  const Tensor labels = vector_of(kInt32, {0, 2, 0});
  const Tensor kept = vector_of(kBool, {1, 0, 0});
  Accumulator groups = Accumulator::by_group(kSum, 3, {0});
  EXPECT_TRUE(groups.sizes().empty());
  groups.update(values.view(), {.where = kept.view(), .labels = labels.view()});
  groups.merge(groups);
  EXPECT_EQ(groups.sizes(), std::vector<std::int64_t>({4, 0, 2}));

  Accumulator whole(kSum, {0});
  whole.update(values.view(), {.where = kept.view()});
  EXPECT_EQ(whole.sizes(), std::vector<std::int64_t>(1, 3));
}

TEST(AccumulatorGroups, ErrorsChangeNothing) {
  const Tensor values = vector_of(kFloat64, {1, 2, 3});
  const Tensor labels = vector_of(kInt32, {0, 2, 0});
  Accumulator total = Accumulator::by_group(kArgMax, 3, {0});
  EXPECT_EQ(total.state_bytes(), 0U);
  total.update(values.view(), {.labels = labels.view()});
  EXPECT_GT(total.state_bytes(), 0U);
  const auto before = total.serialize();

  const auto update = [&](const UpdateOptions& options) {
    return thrown_by([&] { total.update(values.view(), options); });
  };
  const auto labelled = [&](const Tensor& given) { return update({.labels = given.view()}); };
  EXPECT_TRUE(fails(update({}), kInvalidArgument, {"needs labels"}));
  EXPECT_TRUE(fails(update({.labels = labels.view().data}), kInvalidArgument));
  EXPECT_TRUE(fails(update({.labels = View{nullptr, labels.layout()}}), kInvalidArgument));
  EXPECT_TRUE(fails(update({.where = vector_of(kBool, {1, 0}).view(), .labels = labels.view()}),
                    kInvalidArgument, {"where"}));
  EXPECT_TRUE(fails(labelled(vector_of(kInt32, {1, 1, 3})), kIndexOutOfRange, {"3"}));
  EXPECT_TRUE(fails(labelled(vector_of(kInt32, {1, 1})), kInvalidArgument, {"shape"}));
  EXPECT_TRUE(fails(labelled(values), kInvalidType));
  for (const Accumulator& other :
       {Accumulator(kArgMax, {0}), Accumulator::by_group(kArgMax, 4, {0}),
        Accumulator::by_group(kArgMax, 3, {0}, {.fill_value = -1})}) {
    EXPECT_TRUE(fails(thrown_by([&] { total.merge(other); }), kInvalidArgument, {"cannot merge"}));
  }
  EXPECT_TRUE(fails(thrown_by([&] { (void)total.result(); }), kEmptySlice, {"group 1"}));
  EXPECT_TRUE(fails(thrown_by([&] { total.result_into(values.view()); }), kInvalidType));
  EXPECT_TRUE(fails(thrown_by([&] {
                      total.result_into(vector_of(kInt64, {0, 0}).view());
                    }),
                    kInvalidArgument));
  EXPECT_TRUE(total.serialize() == before);
}

TEST(AccumulatorGroups, BadRequests) {
  const Tensor labels = vector_of(kInt32, {0, 1});
  const auto use = [&](std::int64_t groups, const Axes& axes, const GroupOptions& options = {}) {
    return thrown_by([&] {
      Accumulator::by_group(kMean, groups, axes, options)
          .update(labels.view(), {.labels = labels.view()});
    });
  };
  EXPECT_TRUE(succeeds(use(2, {-1})));
  EXPECT_TRUE(fails(use(-1, {0}), kInvalidArgument, {"negative"}));
  EXPECT_TRUE(fails(use(2, {}), kInvalidArgument, {"axis"}));
  EXPECT_TRUE(fails(use(2, {0}, {.weights = &labels.layout()}), kInvalidArgument));
  EXPECT_TRUE(fails(use(2, {0}, {.last = true}), kInvalidArgument, {"last"}));
  EXPECT_THROW((void)use(INT64_MAX, {0}), std::bad_alloc);
  const auto ungrouped = [&] {
    Accumulator(kSum, {0}).update(labels.view(), {.labels = labels.view()});
  };
  EXPECT_TRUE(fails(thrown_by(ungrouped), kInvalidArgument, {"labels need"}));
}

}  // namespace
}  // namespace tenfold::test
