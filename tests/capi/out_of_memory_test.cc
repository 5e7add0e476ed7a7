// Each allocation of each function that makes any is refused in turn.
#include <functional>

#include "capi/support.h"

namespace tenfold::test::c {
namespace {

using Owned = std::unique_ptr<tenfold_accumulator, decltype(&tenfold_accumulator_destroy)>;

std::vector<std::byte> state_of(const tenfold_accumulator* accumulator) {
  std::size_t size = 0;
  EXPECT_C_OK(tenfold_accumulator_serialize(accumulator, nullptr, 0, &size));
  std::vector<std::byte> bytes(size);
  EXPECT_C_OK(tenfold_accumulator_serialize(accumulator, bytes.data(), size, &size));
  return bytes;
}

// Until it succeeds, the call must report the failure and leave `kept` as it was.
void refuse_each_allocation(const std::function<tenfold_status()>& call,
                            const tenfold_accumulator* kept = nullptr) {
  const auto before = kept != nullptr ? state_of(kept) : std::vector<std::byte>();
  for (int granted = 0;; ++granted) {
    refuse_new_after(granted);
    const tenfold_status status = call();
    const bool refused = grant_every_new();
    if (!refused) {
      EXPECT_TRUE(status == TENFOLD_OK && granted > 0) << tenfold_last_error();
      return;
    }
    ASSERT_TRUE(failed_with(status, TENFOLD_OUT_OF_MEMORY, "out of memory")) << granted;
    ASSERT_TRUE(kept == nullptr || state_of(kept) == before) << granted;
  }
}

TEST(OutOfMemory, LeavesAnAccumulatorAsItWas) {
  const Both piece({2, 3}, {1.0, 5.0, 2.0, 4.0, 0.0, 3.0});
  const Both labels({2}, {1, 0});
  const std::array<tenfold_op, 2> ops = {TENFOLD_ARGMAX, TENFOLD_VAR};
  const std::int64_t axis = 0;
  for (const bool grouped : {false, true}) {
    tenfold_accumulator* made = nullptr;
    refuse_each_allocation([&] {
      return grouped ? tenfold_accumulator_create_grouped(&made, ops[0], 2, &axis, 1, nullptr)
                     : tenfold_accumulator_create(&made, ops.data(), 2, &axis, 1, nullptr);
    });
    const Owned total(made, tenfold_accumulator_destroy);
    refuse_each_allocation([&] { return tenfold_accumulator_copy(&made, total.get()); });
    const Owned empty(made, tenfold_accumulator_destroy);

    const auto how = sized<tenfold_update_options>({.labels = grouped ? &labels.c : nullptr});
    const auto update = [&] { return tenfold_accumulator_update(total.get(), &piece.c, &how); };
    refuse_each_allocation(update, total.get());
    refuse_each_allocation(update, total.get());

    const std::vector<std::byte> state = state_of(total.get());
    refuse_each_allocation(
        [&] { return tenfold_accumulator_deserialize(&made, state.data(), state.size()); });
    const Owned copy(made, tenfold_accumulator_destroy);
    for (tenfold_accumulator* into : {empty.get(), total.get()}) {
      refuse_each_allocation([&] { return tenfold_accumulator_merge(into, copy.get()); }, into);
    }
    EXPECT_EQ(state_of(empty.get()), state);
  }
}

std::string message_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::bad_alloc& error) {
    grant_every_new();
    return error.what();
  }
  grant_every_new();
  return "nothing was thrown";
}

TEST(OutOfMemory, NamesTheOperationAndTheSize) {
  const double one = 1;
  const View row = {&one, Layout(DType::kFloat64, {1, 9}, {0, 0})};
  Accumulator total(Op::kMax, {0});
  const std::string workspace = message_of([&] {
    refuse_new_after(0);
    (void)reduce(Op::kMean, row, {1});
  });
  EXPECT_TRUE(workspace.starts_with("mean: out of memory: cannot allocate ") &&
              workspace.ends_with(" bytes for the workspace"))
      << workspace;
  if (!malloc_may_fail()) return;

  const View vast = {&one, Layout(DType::kFloat64, {1, std::int64_t{1} << 50}, {0, 0})};
  EXPECT_EQ(message_of([&] { (void)add(vast, vast); }),
            "add: out of memory: cannot allocate 9007199254740992 bytes for the result");
  const std::string states = message_of([&] { total.update(vast); });
  EXPECT_TRUE(states.starts_with("Accumulator: out of memory: cannot allocate 90071992547"))
      << states;
}

TEST(OutOfMemory, MakesNoPlan) {
  tenfold_plan* plan = nullptr;
  refuse_each_allocation([&] { return tenfold_plan_create(&plan); });
  EXPECT_NE(plan, nullptr);
  tenfold_plan_destroy(plan);
}

}  // namespace
}  // namespace tenfold::test::c
