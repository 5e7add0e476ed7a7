// What the C layer itself checks: pointers, enumerators, views, size tags and operands.
#include <cstddef>
#include <thread>
#include <tuple>
#include <utility>

#include "capi/abi.h"
#include "capi/support.h"

namespace tenfold::test::c {
namespace {

// A sum of rows, planned and ready to run.
class CGuards : public testing::Test {
 protected:
  CGuards() { EXPECT_C_OK(plan_sum(in.c)); }

  tenfold_status plan_sum(const tenfold_view& view,
                          const tenfold_reduce_options* options = nullptr) {
    return tenfold_plan_reduce(plan.get(), TENFOLD_SUM, &view, &out.c, &axis, 1, options);
  }
  tenfold_status plan_with(tenfold_reduce_options options) {
    options = sized(options);
    return plan_sum(in.c, &options);
  }
  // With the operands and the workspace that the sum needs, unless `args` has others.
  tenfold_args completed(tenfold_args args) {
    args.size = sizeof args;
    if (args.workspace_bytes == 0) {
      args.workspace = workspace.data();
      args.workspace_bytes = workspace.size();
    }
    if (args.in == nullptr) args.in = &in.c;
    if (args.out == nullptr) args.out = &out.c;
    return args;
  }
  tenfold_status run(tenfold_args args = {}) {
    args = completed(args);
    return tenfold_run(plan.get(), &args);
  }
  template <class Field, class Value>
  tenfold_view changed(Field tenfold_view::*field, Value value) {
    tenfold_view view = in.c;
    view.*field = value;
    return view;
  }

  std::vector<std::byte> workspace = std::vector<std::byte>(256 << 10);
  const Both in = Both({2, 3}, {1.F, 2.F, 3.F, 10.F, 20.F, 30.F});
  const Both out = Both({2}, {0.F, 0.F});
  const Both at = Both({2, 1}, {0, 1});
  const std::int64_t axis = 1;
  const Plan plan = new_plan();
  tenfold_view result = {};
};

// Calls `function` with each of its non-null pointers nulled in turn.
template <class... Parameters>
void check_nulls(tenfold_status (*function)(Parameters...),
                 std::type_identity_t<Parameters>... good) {
  ASSERT_EQ(function(good...), TENFOLD_OK) << tenfold_last_error();
  for (std::size_t victim = 0; victim < sizeof...(good); ++victim) {
    std::size_t position = 0;
    bool nulled = false;
    const auto pick = [&]<class T>(T value) {
      if constexpr (std::is_pointer_v<T>) {
        if (position == victim) nulled = std::exchange(value, nullptr) != nullptr;
      }
      ++position;
      return value;
    };
    const std::tuple<Parameters...> arguments{pick(good)...};
    if (nulled) {
      EXPECT_C_ERROR(std::apply(function, arguments), INVALID_ARGUMENT, " is null") << victim;
    }
  }
}

TEST_F(CGuards, NullPointers) {
  const Both square({2, 2}, {1.F, 2.F, 3.F, 4.F});
  const Both pair({2}, {0L, 1L});
  const Both codes(Layout(DType::kInt8, {2, 2}));
  const Both code_sums(Layout(DType::kInt8, {2}));
  const tenfold_view* x = &square.c;
  const tenfold_view* v = &out.c;
  const tenfold_view* i = &pair.c;
  const Both grid({2, 2}, {0, 1, 1, 0});
  const tenfold_op sum = TENFOLD_SUM;
  const tenfold_scatter_op assign = TENFOLD_SCATTER_ASSIGN;
  tenfold_plan* p = plan.get();
  tenfold_view* r = &result;
  tenfold_view rows;

  const auto args = completed({});
  check_nulls(tenfold_run, p, &args);
  check_nulls(tenfold_reduce_result, sum, x, &axis, 1, nullptr, r);
  check_nulls(tenfold_plan_reduce, p, sum, x, v, &axis, 1, nullptr);
  check_nulls(tenfold_sum_to_shape_result, x, v->shape, 1, nullptr, r);
  check_nulls(tenfold_plan_sum_to_shape, p, x, v, nullptr);
  check_nulls(tenfold_stats_results, &sum, 1, x, &axis, 1, nullptr, r);
  check_nulls(tenfold_plan_stats, p, &sum, 1, x, v, &axis, 1, nullptr);
  check_nulls(tenfold_sum_product_result, x, x, &axis, 1, nullptr, r);
  check_nulls(tenfold_plan_sum_product, p, x, x, v, &axis, 1, nullptr);
  check_nulls(tenfold_quantized_reduce_result, sum, &codes.c, &axis, 1, nullptr, r);
  check_nulls(tenfold_plan_quantized_reduce, p, sum, &codes.c, 1, 0, &code_sums.c, &axis, 1,
              nullptr);
  check_nulls(tenfold_group_reduce_result, sum, x, i, 2, &axis, 1, nullptr, r);
  check_nulls(tenfold_plan_group_reduce, p, sum, x, i, x, 2, &axis, 1, nullptr);
  check_nulls(tenfold_take_result, x, i, 0, nullptr, r);
  check_nulls(tenfold_plan_take, p, x, i, x, 0, nullptr);
  check_nulls(tenfold_take_along_axis_result, v, i, 0, nullptr, r);
  check_nulls(tenfold_plan_take_along_axis, p, v, i, v, 0, nullptr);
  check_nulls(tenfold_gather_nd_result, x, &grid.c, 0, nullptr, r);
  check_nulls(tenfold_plan_gather_nd, p, x, &grid.c, v, 0, nullptr);
  check_nulls(tenfold_plan_scatter_reduce, p, assign, x, i, x, 0, nullptr);
  check_nulls(tenfold_plan_scatter_along_axis, p, assign, v, i, v, 0, nullptr);
  check_nulls(tenfold_plan_scatter_nd, p, assign, v, &grid.c, x, nullptr);
  check_nulls(tenfold_take_gradient_result, x, i, 2, 0, nullptr, r);
  check_nulls(tenfold_plan_take_gradient, p, x, i, x, 0, nullptr);
  check_nulls(tenfold_sparse_take_gradient_result, x, i, 2, 0, nullptr, &rows, r);
  check_nulls(tenfold_plan_sparse_take_gradient, p, x, i, i, x, 2, 0, nullptr);
  check_nulls(tenfold_embedding_bag_result, sum, x, &grid.c, nullptr, r);
  check_nulls(tenfold_plan_embedding_bag, p, sum, x, &grid.c, x, nullptr);
  check_nulls(tenfold_pointwise_result, TENFOLD_ADD, x, v, nullptr, r);
  check_nulls(tenfold_plan_pointwise, p, TENFOLD_ADD, x, v, x, nullptr);

  std::size_t bytes = 0;
  const char* name = nullptr;
  check_nulls(tenfold_dense_bytes, x, &bytes);
  check_nulls(tenfold_active_isa, &name);
  EXPECT_C_ERROR(tenfold_plan_create(nullptr), INVALID_ARGUMENT, "plan is null");
  EXPECT_EQ(tenfold_plan_workspace_bytes(nullptr), 0U);
  tenfold_plan_destroy(nullptr);
}

TEST_F(CGuards, NullPointersToAnAccumulator) {
  const tenfold_op sum = TENFOLD_SUM;
  tenfold_accumulator* a = nullptr;
  EXPECT_C_OK(tenfold_accumulator_create(&a, &sum, 1, &axis, 1, nullptr));
  std::vector<std::byte> state(1 << 16);
  std::size_t bytes = 0;
  check_nulls(tenfold_accumulator_update, a, &in.c, nullptr);
  check_nulls(tenfold_accumulator_merge, a, a);
  check_nulls(tenfold_accumulator_result, a, 0, &result);
  check_nulls(tenfold_accumulator_result_into, a, 0, &out.c);
  check_nulls(tenfold_accumulator_serialize, a, state.data(), state.size(), &bytes);

  EXPECT_C_ERROR(tenfold_accumulator_create(nullptr, &sum, 1, &axis, 1, nullptr), INVALID_ARGUMENT,
                 "accumulator is null");
  EXPECT_C_ERROR(tenfold_accumulator_copy(nullptr, a), INVALID_ARGUMENT, "accumulator is null");
  EXPECT_C_ERROR(tenfold_accumulator_deserialize(nullptr, state.data(), bytes), INVALID_ARGUMENT,
                 "accumulator is null");
  tenfold_accumulator* made[] = {a, a, a, a, a, a};
  EXPECT_C_ERROR(tenfold_accumulator_create(&made[0], nullptr, 1, &axis, 1, nullptr),
                 INVALID_ARGUMENT, "ops is null");
  EXPECT_C_ERROR(tenfold_accumulator_copy(&made[1], nullptr), INVALID_ARGUMENT, "source is null");
  EXPECT_C_ERROR(tenfold_accumulator_deserialize(&made[2], nullptr, bytes), INVALID_ARGUMENT,
                 "buffer is null");
  const auto grouped = tenfold_accumulator_create_grouped;
  EXPECT_C_ERROR(grouped(nullptr, sum, 2, &axis, 1, nullptr), INVALID_ARGUMENT,
                 "accumulator is null");
  EXPECT_C_ERROR(grouped(&made[3], sum, 2, nullptr, 1, nullptr), INVALID_ARGUMENT, "axes is null");
  EXPECT_C_ERROR(grouped(&made[4], -1, 2, &axis, 1, nullptr), INVALID_ARGUMENT, "not a tenfold_op");
  EXPECT_C_ERROR(grouped(&made[5], sum, -2, &axis, 1, nullptr), INVALID_ARGUMENT, "negative");
  EXPECT_EQ(std::ranges::count(made, nullptr), 6);
  tenfold_accumulator_destroy(a);
  tenfold_accumulator_destroy(nullptr);
}

// Past the last, before the first, and one that a byte would take for the first.
std::array<std::int32_t, 4> outside(std::int32_t first, std::int32_t last) {
  return {last + 1, first - 1, first + 256, INT32_MIN};
}

TEST_F(CGuards, UnknownEnumerators) {
  for (const tenfold_op op : outside(TENFOLD_SUM, static_cast<tenfold_op>(kEveryOp.back()))) {
    EXPECT_C_ERROR(tenfold_reduce_result(op, &in.c, &axis, 1, nullptr, &result), INVALID_ARGUMENT,
                   "not a tenfold_op");
    EXPECT_C_ERROR(tenfold_stats_results(&op, 1, &in.c, &axis, 1, nullptr, &result),
                   INVALID_ARGUMENT, "not a tenfold_op");
    EXPECT_EQ(tenfold_op_name(op), nullptr);
  }
  for (const tenfold_dtype dtype : outside(TENFOLD_BOOL, TENFOLD_OPAQUE)) {
    EXPECT_C_ERROR(plan_sum(changed(&tenfold_view::dtype, dtype)), INVALID_TYPE, "in->dtype is");
    EXPECT_EQ(tenfold_dtype_name(dtype), nullptr);
    if (dtype == 0) continue;
    EXPECT_C_ERROR(plan_with({.dtype = dtype}), INVALID_TYPE, "not a tenfold_dtype");
  }
  for (const tenfold_norm_order ord : outside(0, TENFOLD_ORD_INF)) {
    EXPECT_C_ERROR(plan_with({.ord = ord}), INVALID_ARGUMENT, "not a tenfold_norm_order");
  }
  for (const tenfold_scalar_kind kind : outside(TENFOLD_SCALAR_ABSENT, TENFOLD_SCALAR_COMPLEX)) {
    EXPECT_C_ERROR(plan_with({.initial = {kind}}), INVALID_ARGUMENT, "initial.kind is");
  }
  for (const tenfold_index_mode mode : outside(TENFOLD_MODE_RAISE, TENFOLD_MODE_FILL)) {
    const auto options = sized(tenfold_take_options{.mode = mode});
    EXPECT_C_ERROR(tenfold_plan_take_along_axis(plan.get(), &in.c, &at.c, &in.c, 0, &options),
                   INVALID_ARGUMENT, "not a tenfold_index_mode");
  }
  const auto scatter = [&](tenfold_scatter_op op) {
    return tenfold_plan_scatter_nd(plan.get(), op, &in.c, &at.c, &in.c, nullptr);
  };
  for (const tenfold_scatter_op op : outside(TENFOLD_SCATTER_SUM, TENFOLD_SCATTER_ASSIGN)) {
    EXPECT_C_ERROR(scatter(op), INVALID_ARGUMENT, "not a tenfold_scatter_op");
  }
  EXPECT_C_ERROR(scatter(TENFOLD_MIN), INVALID_ARGUMENT, "op is 3");
  for (const tenfold_binary_op op : outside(TENFOLD_MULTIPLY, TENFOLD_DIVIDE)) {
    EXPECT_C_ERROR(tenfold_pointwise_result(op, &in.c, &in.c, nullptr, &result), INVALID_ARGUMENT,
                   "not a tenfold_binary_op");
  }
  EXPECT_EQ(result.dtype, 0);
}

TEST_F(CGuards, Counts) {
  const tenfold_op sum = TENFOLD_SUM;
  for (const std::int32_t count : {-2, 33, INT32_MAX}) {
    EXPECT_C_ERROR(plan_sum(changed(&tenfold_view::rank, count)), INVALID_ARGUMENT, "in->rank is");
    EXPECT_C_ERROR(tenfold_reduce_result(sum, &in.c, &axis, count, nullptr, &result),
                   INVALID_ARGUMENT, "axis_count is");
    EXPECT_C_ERROR(tenfold_sum_to_shape_result(&in.c, &axis, count, nullptr, &result),
                   INVALID_ARGUMENT, "rank is");
    EXPECT_C_ERROR(tenfold_plan_stats(plan.get(), &sum, count, &in.c, &out.c, &axis, 1, nullptr),
                   INVALID_ARGUMENT, "op_count is");
    EXPECT_C_OK(tenfold_plan_stats(plan.get(), &sum, 1, &in.c, &out.c, &axis, 1, nullptr));
    EXPECT_C_ERROR(run({.out_count = count}), INVALID_ARGUMENT, "out_count is");
  }
  EXPECT_C_ERROR(run(), INVALID_ARGUMENT, "0 outputs for 1 operations");
}

TEST_F(CGuards, BadViews) {
  tenfold_view view = in.c;
  view.strides[1] = 4;
  EXPECT_C_ERROR(plan_sum(view), INVALID_ARGUMENT, "in->strided is not set");
  EXPECT_C_ERROR(plan_with({.where = &view}), INVALID_ARGUMENT, "where->strided is not set");
  EXPECT_C_ERROR(plan_sum(changed(&tenfold_view::element_bytes, 8)), INVALID_ARGUMENT,
                 "element_bytes is 8");
  EXPECT_C_OK(plan_sum(changed(&tenfold_view::element_bytes, 4)));
  EXPECT_C_ERROR(plan_sum(changed(&tenfold_view::rank, 0)), INVALID_ARGUMENT, "in->rank is 0");
  EXPECT_C_ERROR(plan_with({.initial = {.value = {.as_real = 1}}}), INVALID_ARGUMENT, "no kind");
  EXPECT_C_ERROR(plan_sum(changed(&tenfold_view::reserved, 1)), UNSUPPORTED, "in sets `reserved`");
  view = {.dtype = TENFOLD_OPAQUE, .byte_swapped = 1, .element_bytes = 2};
  EXPECT_C_ERROR(tenfold_take_result(&view, &at.c, 0, nullptr, &result), INVALID_ARGUMENT,
                 "byte_swapped");
  view = {.dtype = TENFOLD_INT8, .rank = 2, .shape = {2, -3}, .byte_swapped = 1};
  EXPECT_C_ERROR(plan_sum(view), INVALID_ARGUMENT, "negative extent");
  std::size_t bytes = 0;
  view = {.dtype = TENFOLD_INT8, .rank = 2, .shape = {INT64_MAX, 4}};
  EXPECT_C_ERROR(tenfold_dense_bytes(&view, &bytes), INVALID_ARGUMENT, "too large");
}

TEST_F(CGuards, ValuesWithoutTheirFlags) {
  for (const tenfold_quantized_options& options : {tenfold_quantized_options{.out_zero_point = 1},
                                                   tenfold_quantized_options{.out_scale = 2}}) {
    const auto given = sized(options);
    EXPECT_C_ERROR(tenfold_quantized_reduce_result(TENFOLD_SUM, &in.c, &axis, 1, &given, &result),
                   INVALID_ARGUMENT, "but has_out_");
  }
  const auto bag = sized(tenfold_embedding_bag_options{.padding_index = 1});
  EXPECT_C_ERROR(tenfold_embedding_bag_result(TENFOLD_SUM, &in.c, &at.c, &bag, &result),
                 INVALID_ARGUMENT, "has_padding_index");
}

// `use` takes a pointer to the struct, and succeeds with `good`.
template <class T, class Use>
void check_size_tag(const T& good, const Use& use) {
  struct {
    T known;
    unsigned char newer[8];
  } given = {good, {}};
  for (const std::size_t size : {std::size_t{0}, capi::kFirstSize<T> - 1, SIZE_MAX}) {
    given.known.size = size;
    EXPECT_C_ERROR(use(&given.known), INVALID_ARGUMENT, "->size is");
  }
  for (const std::size_t size : {capi::kFirstSize<T>, sizeof given}) {
    given.known.size = size;
    EXPECT_C_OK(use(&given.known));
  }
  for (const int at : {0, 7}) {
    given.newer[at] = 1;
    given.known.size = sizeof given;
    EXPECT_C_ERROR(use(&given.known), UNSUPPORTED, "does not have");
    given.known.size = sizeof(T);
    EXPECT_C_OK(use(&given.known));
    given.newer[at] = 0;
  }
  if constexpr (requires { good.reserved; }) {
    given.known.reserved = 1;
    EXPECT_C_ERROR(use(&given.known), UNSUPPORTED, "reserved");
  }
}

void run_in_order(void*, std::int64_t count, tenfold_task task, void* task_context) {
  for (std::int64_t i = 0; i < count; ++i) task(task_context, i);
}

TEST_F(CGuards, SizeTags) {
  tenfold_plan* p = plan.get();
  const tenfold_view* x = &in.c;
  const tenfold_op sum = TENFOLD_SUM;
  const Both codes(Layout(DType::kInt8, {2, 2}));
  const Both pair({2}, {0, 1});
  check_size_tag(completed({}), [&](auto* args) { return tenfold_run(p, args); });
  check_size_tag(tenfold_executor{.concurrency = 1, .run = run_in_order},
                 [&](auto* executor) { return run({.executor = executor}); });
  check_size_tag(tenfold_reduce_options{}, [&](auto* o) { return plan_sum(*x, o); });
  check_size_tag(tenfold_sum_product_options{},
                 [&](auto* o) { return tenfold_sum_product_result(x, x, &axis, 1, o, &result); });
  check_size_tag(tenfold_quantized_options{}, [&](auto* o) {
    return tenfold_quantized_reduce_result(sum, &codes.c, &axis, 1, o, &result);
  });
  check_size_tag(tenfold_group_options{}, [&](auto* o) {
    return tenfold_group_reduce_result(sum, &codes.c, &pair.c, 2, &axis, 1, o, &result);
  });
  check_size_tag(tenfold_take_options{},
                 [&](auto* o) { return tenfold_plan_take(p, x, &pair.c, x, 0, o); });
  check_size_tag(tenfold_scatter_options{}, [&](auto* o) {
    return tenfold_plan_scatter_nd(p, TENFOLD_SCATTER_SUM, x, &at.c, x, o);
  });
  check_size_tag(tenfold_take_gradient_options{},
                 [&](auto* o) { return tenfold_plan_take_gradient(p, x, &pair.c, x, 0, o); });
  check_size_tag(tenfold_embedding_bag_options{},
                 [&](auto* o) { return tenfold_embedding_bag_result(sum, x, &at.c, o, &result); });
  check_size_tag(tenfold_pointwise_options{},
                 [&](auto* o) { return tenfold_plan_pointwise(p, TENFOLD_ADD, x, x, x, o); });
  tenfold_accumulator* total = nullptr;
  EXPECT_C_OK(tenfold_accumulator_create(&total, &sum, 1, &axis, 1, nullptr));
  check_size_tag(tenfold_update_options{},
                 [&](auto* o) { return tenfold_accumulator_update(total, x, o); });
  tenfold_accumulator_destroy(total);
}

TEST_F(CGuards, OperandsThatThePlanDoesNotTake) {
  std::int64_t count = 0;
  EXPECT_C_ERROR(run({.other = &in.c}), INVALID_ARGUMENT, "does not take other");
  EXPECT_C_ERROR(run({.indices = &at.c}), INVALID_ARGUMENT, "does not take indices");
  EXPECT_C_ERROR(run({.offsets = &at.c}), INVALID_ARGUMENT, "does not take offsets");
  EXPECT_C_ERROR(run({.where = &at.c}), INVALID_ARGUMENT, "where was passed, but not planned");
  EXPECT_C_ERROR(run({.out_count = 2}), INVALID_ARGUMENT, "out_count is 2");
  EXPECT_C_ERROR(run({.rows = &at.c}), INVALID_ARGUMENT, "does not take rows");
  EXPECT_C_ERROR(run({.row_count = &count}), INVALID_ARGUMENT, "does not take row_count");
  EXPECT_C_ERROR(run({.fill_element = &count}), INVALID_ARGUMENT, "does not take fill_element");
  EXPECT_C_ERROR(run({.fill_element_bytes = 4}), INVALID_ARGUMENT, "does not take fill_element");

  const Both pair({2}, {0, 1});
  EXPECT_C_OK(tenfold_plan_take(plan.get(), &out.c, &pair.c, &out.c, 0, nullptr));
  const Both values({2}, {5.F, 6.F});
  const tenfold_view* x = &values.c;
  const tenfold_view* i = &pair.c;
  EXPECT_C_ERROR(run({.in = x}), INVALID_ARGUMENT, "indices is null");
  EXPECT_C_ERROR(run({.in = x, .indices = i, .where = i}), INVALID_ARGUMENT, "not take where");
  EXPECT_C_ERROR(run({.in = x, .indices = i, .weights = i}), INVALID_ARGUMENT, "not take weights");
  EXPECT_C_ERROR(run({.in = x, .indices = i, .mean = i}), INVALID_ARGUMENT, "not take mean");
  EXPECT_C_ERROR(run({.in = x, .indices = i, .fill_element = x}), INVALID_ARGUMENT, "together");
  EXPECT_C_ERROR(run({.in = x, .indices = i, .fill_element_bytes = 4}), INVALID_ARGUMENT,
                 "together");
  EXPECT_EQ(out.text(), Both({2}, {0.F, 0.F}).text());
  EXPECT_C_OK(run({.in = x, .indices = i, .out_count = 1}));
  EXPECT_EQ(out.text(), values.text());
}

TEST_F(CGuards, BadRuns) {
  const auto empty = sized(tenfold_args{});
  EXPECT_C_ERROR(tenfold_run(plan.get(), &empty), INVALID_ARGUMENT, "in is null");
  tenfold_view view = changed(&tenfold_view::data, nullptr);
  EXPECT_C_ERROR(run({.in = &view}), INVALID_ARGUMENT, "null data pointer");
  view = changed(&tenfold_view::dtype, TENFOLD_INT32);
  EXPECT_C_ERROR(run({.in = &view}), INVALID_ARGUMENT, "layout that was planned for");
  view = changed(&tenfold_view::device_type, 2);
  EXPECT_C_ERROR(run({.in = &view}), UNSUPPORTED, "the input is on device type 2");
  view = out.c;
  view.device_type = 257;
  EXPECT_C_ERROR(run({.out = &view}), UNSUPPORTED, "the output is on device type 257");
  view = out.c;
  view.data = in.c.data;
  EXPECT_C_ERROR(run({.out = &view}), OVERLAP, "overlaps");
  EXPECT_C_ERROR(run({.workspace = &view, .workspace_bytes = 8}), SHORT_WORKSPACE, "has 8 bytes");
  EXPECT_C_ERROR(run({.workspace_bytes = 8}), INVALID_ARGUMENT, "workspace is null");

  auto executor = sized(tenfold_executor{.concurrency = 2, .run = run_in_order});
  EXPECT_C_ERROR(run({.threads = -1}), INVALID_ARGUMENT, "threads is -1");
  EXPECT_C_ERROR(run({.threads = 1, .executor = &executor}), INVALID_ARGUMENT,
                 "beside an executor");
  executor.concurrency = 0;
  EXPECT_C_ERROR(run({.executor = &executor}), INVALID_ARGUMENT, "concurrency is 0");
  executor = sized(tenfold_executor{.concurrency = 2});
  EXPECT_C_ERROR(run({.executor = &executor}), INVALID_ARGUMENT, "executor->run is null");
  executor = sized(tenfold_executor{.cancelled = [](void*) { return 1; }});
  EXPECT_C_ERROR(run({.threads = 2, .executor = &executor}), CANCELLED, "cancelled");
  EXPECT_EQ(out.text(), Both({2}, {0.F, 0.F}).text());
}

TEST_F(CGuards, AFailureEmptiesThePlanAndAllocatesNothing) {
  const auto args = sized(tenfold_args{.in = &in.c, .out = &out.c});
  EXPECT_C_ERROR(tenfold_run(new_plan().get(), &args), INVALID_ARGUMENT, "the plan is empty");
  // The first would be a good plan but for its size tag. C++ refuses the second.
  for (const tenfold_reduce_options& bad :
       {tenfold_reduce_options{}, sized(tenfold_reduce_options{.last = 1})}) {
    EXPECT_C_OK(plan_sum(in.c));
    const std::int64_t before = allocation_count();
    EXPECT_EQ(plan_sum(in.c, &bad), TENFOLD_INVALID_ARGUMENT);
    EXPECT_EQ(allocation_count(), before);
    EXPECT_C_ERROR(run(), INVALID_ARGUMENT, "the plan is empty");
  }
}

TEST_F(CGuards, EachThreadKeepsItsLastError) {
  const std::int64_t bad = 7;
  EXPECT_EQ(tenfold_reduce_result(TENFOLD_SUM, &in.c, &bad, 1, nullptr, &result),
            TENFOLD_INVALID_AXIS);
  std::thread([] {
    EXPECT_STREQ(tenfold_last_error(), "");
    EXPECT_EQ(tenfold_plan_create(nullptr), TENFOLD_INVALID_ARGUMENT);
    EXPECT_STREQ(tenfold_last_error(), "tenfold_plan_create: plan is null");
  }).join();
  EXPECT_C_OK(run());
  EXPECT_STREQ(tenfold_last_error(), reduce_result(Op::kSum, in.layout, {7}).error().message());
}

}  // namespace
}  // namespace tenfold::test::c
