// The C interface with what a caller brings: layouts, threads and pieces of data.
#include <atomic>
#include <thread>
#include <utility>

#include "capi/operands.h"

namespace tenfold::test::c {
namespace {

TEST(CViews, StridesAndByteOrder) {
  std::int16_t values[] = {1, 2, 3, 4, 5, 6};
  tenfold_view view = {.data = values,
                       .dtype = TENFOLD_INT16,
                       .rank = 2,
                       .shape = {2, 3},
                       .byte_swapped = 1,
                       .device_type = 1};
  EXPECT_EQ(column_sums(view), Both({3}, {5 * 256L, 7 * 256L, 9 * 256L}).text());
  view = {.data = &values[4],
          .dtype = TENFOLD_INT16,
          .rank = 2,
          .shape = {2, 3},
          .strides = {2, -4},
          .strided = 1};
  EXPECT_EQ(column_sums(view), Both({3}, {11L, 7L, 3L}).text());
  view.byte_swapped = 1;
  EXPECT_EQ(column_sums(view), Both({3}, {11 * 256L, 7 * 256L, 3 * 256L}).text());
  view = {.data = &values[2], .dtype = TENFOLD_INT16, .rank = 2, .shape = {4, 2}, .strided = 1};
  EXPECT_EQ(column_sums(view), Both({2}, {12L, 12L}).text());
  view = {.dtype = TENFOLD_INT16, .rank = 2, .shape = {0, 2}};
  EXPECT_EQ(column_sums(view), Both({2}, {0L, 0L}).text());
}

TEST(CViews, GathersKeepOpaqueSizesAndByteOrder) {
  char words[] = "one-two-six";
  const Both at({3}, {2, 9, 0});
  tenfold_view in = {.data = words,
                     .dtype = TENFOLD_OPAQUE,
                     .rank = 1,
                     .shape = {3},
                     .strides = {4},
                     .strided = 1,
                     .element_bytes = 3};
  tenfold_view out;
  std::size_t bytes = 0;
  EXPECT_C_OK(tenfold_take_result(&in, &at.c, 0, nullptr, &out));
  EXPECT_C_OK(tenfold_dense_bytes(&out, &bytes));
  std::string taken(bytes, '.');
  out.data = taken.data();
  const auto options = sized(tenfold_take_options{.mode = TENFOLD_MODE_FILL});
  EXPECT_C_OK(plan_and_run(
      [&](tenfold_plan* plan) { return tenfold_plan_take(plan, &in, &at.c, &out, 0, &options); },
      {.in = &in, .indices = &at.c, .out = &out, .fill_element = "nil", .fill_element_bytes = 3}));
  EXPECT_EQ(taken, "sixnilone");

  in = {.dtype = TENFOLD_INT16, .rank = 1, .shape = {3}, .byte_swapped = 1};
  EXPECT_C_OK(tenfold_take_result(&in, &at.c, 0, nullptr, &out));
  EXPECT_EQ(out.byte_swapped, 1);
}

TEST(CViews, AResultMayBeGivenAnotherType) {
  const Both in({3}, {1.F, 7.F, 2.F});
  tenfold_view out;
  EXPECT_C_OK(tenfold_reduce_result(TENFOLD_ARGMAX, &in.c, kAxis0, 1, nullptr, &out));
  std::int32_t index = -1;
  out.dtype = TENFOLD_INT32;
  out.data = &index;
  EXPECT_C_OK(plan_and_run(
      [&](tenfold_plan* plan) {
        return tenfold_plan_reduce(plan, TENFOLD_ARGMAX, &in.c, &out, kAxis0, 1, nullptr);
      },
      {.in = &in.c, .out = &out}));
  EXPECT_EQ(index, 1);
}

TEST(CRuntime, AgreesWithCpp) {
  EXPECT_STREQ(tenfold_version(), version());
  EXPECT_STREQ(tenfold_op_name(TENFOLD_NANSTD), "nanstd");
  EXPECT_STREQ(tenfold_dtype_name(TENFOLD_BFLOAT16), "bfloat16");
  std::int32_t index = 0;
  for (const char* isa : available_isas()) EXPECT_STREQ(tenfold_available_isa(index++), isa);
  EXPECT_EQ(tenfold_available_isa(index), nullptr);
  EXPECT_EQ(tenfold_available_isa(-1), nullptr);
  const char* active = nullptr;
  EXPECT_C_OK(tenfold_active_isa(&active));
  EXPECT_STREQ(active, *active_isa());

  const int before = get_num_threads();
  EXPECT_C_OK(tenfold_set_num_threads(before + 1));
  EXPECT_C_ERROR(tenfold_set_num_threads(0), INVALID_ARGUMENT, "at least 1");
  EXPECT_EQ(get_num_threads(), before + 1);
  EXPECT_EQ(tenfold_get_num_threads(), before + 1);
  EXPECT_C_OK(tenfold_set_num_threads(before));
}

// Runs tasks from the last to the first, on two threads, and counts them in `context`.
void run_backwards(void* context, std::int64_t count, tenfold_task task, void* task_context) {
  *static_cast<std::int64_t*>(context) += count;
  std::atomic<std::int64_t> left = count;
  const auto work = [&] {
    for (std::int64_t i = --left; i >= 0; i = --left) task(task_context, i);
  };
  std::thread second(work);
  work();
  second.join();
}

// Large enough to be shared, and to need a workspace.
class CThreads : public testing::Test {
 protected:
  CThreads() {
    auto* values = static_cast<float*>(in.c.data);
    for (int i = 0; i < in.layout.size(); ++i) values[i] = static_cast<float>(i % 1013) / 7;
    EXPECT_C_OK(tenfold_plan_reduce(plan.get(), TENFOLD_SUM, &in.c, &out.c, kAxis0, 1, nullptr));
    workspace.resize(tenfold_plan_workspace_bytes(plan.get()));
  }

  tenfold_status run(std::int32_t threads, const tenfold_executor* own) {
    std::ranges::fill(out.bytes, 0);
    const auto args = sized(tenfold_args{.in = &in.c,
                                         .out = &out.c,
                                         .workspace = workspace.data(),
                                         .workspace_bytes = workspace.size(),
                                         .threads = threads,
                                         .executor = own});
    return tenfold_run(plan.get(), &args);
  }

  const Both in = Both(Layout(DType::kFloat32, {1 << 17, 4}));
  Both out = Both(Layout(DType::kFloat32, {4}));
  const Plan plan = new_plan();
  std::vector<std::byte> workspace;
  std::int64_t tasks = 0;
  tenfold_executor executor =
      sized(tenfold_executor{.concurrency = 2, .context = &tasks, .run = run_backwards});
};

TEST_F(CThreads, EveryChoiceGivesTheSameBits) {
  const std::string expected = through_cpp(
      out.layout, [&](const Layout& to) { return plan_reduce(Op::kSum, in.layout, to, {0}); },
      ReduceArgs{in.data()});
  for (const std::int32_t threads : {0, 1, 3}) {
    EXPECT_C_OK(run(threads, nullptr));
    EXPECT_EQ(out.text(), expected);
  }
  for (const std::int32_t concurrency : {2, INT32_MAX}) {
    tasks = 0;
    executor.concurrency = concurrency;
    EXPECT_C_OK(run(0, &executor));
    EXPECT_EQ(out.text(), expected);
    EXPECT_GT(tasks, 1);
  }
}

TEST_F(CThreads, TheWorkspaceIsThatOfCpp) {
  ASSERT_GT(workspace.size(), 0U);
  EXPECT_EQ(workspace.size(), plan_reduce(Op::kSum, in.layout, out.layout, {0})->workspace_bytes());
  workspace.pop_back();
  EXPECT_C_ERROR(run(1, nullptr), SHORT_WORKSPACE, "the plan needs");
  EXPECT_EQ(tenfold_plan_sum_to_shape(plan.get(), nullptr, nullptr, nullptr),
            TENFOLD_INVALID_ARGUMENT);
  EXPECT_EQ(tenfold_plan_workspace_bytes(plan.get()), 0U);
}

// Owns an accumulator.
struct Held {
  Held() = default;
  explicit Held(std::initializer_list<tenfold_op> ops, tenfold_reduce_options options = {}) {
    options = sized(options);
    EXPECT_C_OK(tenfold_accumulator_create(&c, ops.begin(), static_cast<int>(ops.size()), kAxis0, 1,
                                           &options));
  }
  Held(const Held&) = delete;
  ~Held() { tenfold_accumulator_destroy(c); }

  [[nodiscard]] tenfold_status update(const tenfold_view& piece,
                                      tenfold_update_options options = {}) const {
    options = sized(options);
    return tenfold_accumulator_update(c, &piece, &options);
  }
  [[nodiscard]] std::string result(std::int32_t which = 0) const {
    tenfold_view like;
    if (tenfold_accumulator_result(c, which, &like) != TENFOLD_OK) return tenfold_last_error();
    const Both out(like);
    EXPECT_C_OK(tenfold_accumulator_result_into(c, which, &out.c));
    return out.text();
  }

  tenfold_accumulator* c = nullptr;
};

std::string result_of(const Accumulator& accumulator, std::size_t which) {
  const Both out(accumulator.result_layout(which));
  accumulator.result_into(out.view(), which);
  return out.text();
}

TEST_F(CThreads, AnAccumulatorUsesTheExecutor) {
  const Held total({TENFOLD_SUM});
  EXPECT_C_ERROR(total.update(in.c, {.threads = -1}), INVALID_ARGUMENT, "threads is -1");
  EXPECT_C_OK(total.update(in.c, {.executor = &executor}));
  EXPECT_GT(tasks, 1);
  Accumulator cpp(Op::kSum, {0});
  cpp.update(in.view());
  EXPECT_EQ(total.result(), result_of(cpp, 0));
}

TEST_F(CThreads, TheExecutorMayCancel) {
  const Held total({TENFOLD_SUM});
  executor.cancelled = [](void*) { return 0; };
  EXPECT_C_OK(run(0, &executor));

  // Any value but 0 cancels, here once the tasks are under way.
  executor.cancelled = [](void* context) {
    return *static_cast<std::int64_t*>(context) > 0 ? -2 : 0;
  };
  tasks = 0;
  EXPECT_C_ERROR(run(0, &executor), CANCELLED, "cancelled");
  EXPECT_C_ERROR(total.update(in.c, {.executor = &executor}), CANCELLED, "cancelled");
  EXPECT_EQ(total.result(), "Accumulator: there is no result before the first piece");
}

TEST(CAccumulator, GroupsInBlocks) {
  const std::int64_t whole[] = {2, 5};
  const Both piece({2, 2}, {1., 9., 9., 4.});
  const Both labels({2, 2}, {0, 2, 2, 0});
  const auto options =
      sized(tenfold_group_options{.last = 1, .fill_value = {TENFOLD_SCALAR_INT, {-1}}});
  Held held;
  EXPECT_C_OK(tenfold_accumulator_create_grouped(&held.c, TENFOLD_ARGMAX, 3, nullptr,
                                                 TENFOLD_ALL_AXES, &options));
  EXPECT_C_ERROR(held.update(piece.c), INVALID_ARGUMENT, "needs labels");
  EXPECT_C_ERROR(held.update(piece.c, {.whole_shape = whole, .labels = &labels.c}),
                 INVALID_ARGUMENT, "needs an offset");
  const auto block = tenfold_update_options{
      .offset = 3, .has_offset = 1, .whole_shape = whole, .labels = &labels.c};
  tenfold_view bad = piece.c;
  bad.rank = 33;  // which must not say how much of `whole` to read
  EXPECT_C_ERROR(held.update(bad, block), INVALID_ARGUMENT, "rank");
  const auto tagged = sized(block);
  EXPECT_C_ERROR(tenfold_accumulator_update(held.c, nullptr, &tagged), INVALID_ARGUMENT,
                 "piece is null");
  EXPECT_C_OK(held.update(piece.c, block));
  EXPECT_EQ(held.result(), Both({3}, {9L, -1L, 8L}).text());
}

TEST(CAccumulator, AgreesWithCpp) {
  const Both piece({4}, {1., 9., 4., 6.});
  const Both mask({4}, {1, 0, 1, 1});
  const Both weights({4}, {2., 3., 5., 7.});
  const Held held({TENFOLD_VAR, TENFOLD_ARGMAX}, {.keepdims = 1, .ddof = 1});
  Accumulator cpp({Op::kVar, Op::kArgMax}, {0}, {.keepdims = true, .ddof = 1});
  EXPECT_C_OK(held.update(
      piece.c, {.where = &mask.c, .weights = &weights.c, .offset = 100, .has_offset = 1}));
  cpp.update(piece.view(), {100, mask.view(), weights.view()});
  EXPECT_EQ(held.result(0), result_of(cpp, 0));
  EXPECT_EQ(held.result(1), Both({1}, {103L}).text());

  EXPECT_C_OK(held.update(piece.c, {.weights = &weights.c}));
  EXPECT_EQ(held.result(1), Both({1}, {105L}).text());
  EXPECT_C_OK(held.update(piece.c, {.weights = &weights.c, .has_offset = 1}));
  EXPECT_EQ(held.result(1), Both({1}, {1L}).text());
}

TEST(CAccumulator, CopiesMergesAndTravels) {
  const Both piece({2}, {1, 10});
  const Held first({TENFOLD_SUM});
  EXPECT_C_OK(first.update(piece.c));
  Held copy;
  EXPECT_C_OK(tenfold_accumulator_copy(&copy.c, first.c));
  EXPECT_C_OK(copy.update(piece.c));

  std::size_t bytes = 0;
  EXPECT_C_OK(tenfold_accumulator_serialize(copy.c, nullptr, 0, &bytes));
  std::vector<unsigned char> state(std::exchange(bytes, 0));
  EXPECT_C_ERROR(tenfold_accumulator_serialize(copy.c, state.data(), state.size() - 1, &bytes),
                 SHORT_WORKSPACE, "the state needs");
  EXPECT_EQ(bytes, state.size());
  EXPECT_C_OK(tenfold_accumulator_serialize(copy.c, state.data(), state.size(), &bytes));
  Held arrived;
  EXPECT_C_ERROR(tenfold_accumulator_deserialize(&arrived.c, state.data(), bytes - 1),
                 INVALID_ARGUMENT, "damaged");
  EXPECT_C_OK(tenfold_accumulator_deserialize(&arrived.c, state.data(), bytes));

  EXPECT_C_OK(tenfold_accumulator_merge(first.c, arrived.c));
  EXPECT_EQ(first.result(), Both(Dims(), {33L}).text());
  EXPECT_EQ(arrived.result(), Both(Dims(), {22L}).text());
}

TEST(CAccumulator, NoExceptionCrosses) {
  const Both piece({2}, {1, 10});
  const Held total({TENFOLD_SUM});
  EXPECT_EQ(total.result(), "Accumulator: there is no result before the first piece");
  const tenfold_view vast = {.data = piece.c.data,
                             .dtype = TENFOLD_INT32,
                             .rank = 2,
                             .shape = {1, std::int64_t{1} << 53},
                             .strided = 1};
  EXPECT_C_ERROR(total.update(vast), OUT_OF_MEMORY, "tenfold_accumulator_update: out of memory");

  EXPECT_C_OK(total.update(piece.c));
  EXPECT_C_ERROR(total.update(Both({1}, {1.}).c), INVALID_TYPE, "cannot join");
  EXPECT_C_ERROR(total.update(piece.c, {.offset = 4}), INVALID_ARGUMENT, "has_offset");
  tenfold_view elsewhere = piece.c;
  elsewhere.device_type = 2;
  EXPECT_C_ERROR(total.update(elsewhere), UNSUPPORTED, "device type 2");
  elsewhere = {.data = piece.c.data, .dtype = TENFOLD_INT64, .device_type = 2};
  EXPECT_C_ERROR(tenfold_accumulator_result_into(total.c, 0, &elsewhere), UNSUPPORTED,
                 "device type 2");
  EXPECT_C_ERROR(tenfold_accumulator_merge(total.c, Held({TENFOLD_MAX}).c), INVALID_ARGUMENT,
                 "cannot merge");
  EXPECT_EQ(total.result(-1), "tenfold_accumulator_result: there is no result -1");
  EXPECT_EQ(total.result(1), "Accumulator: there is no result 1 among 1");
  EXPECT_EQ(total.result(), Both(Dims(), {11L}).text());

  tenfold_accumulator* made = total.c;
  EXPECT_C_ERROR(tenfold_accumulator_create(&made, nullptr, 0, kAxis0, 1, nullptr),
                 INVALID_ARGUMENT, "Accumulator: ");
  EXPECT_EQ(made, nullptr);
}

}  // namespace
}  // namespace tenfold::test::c
