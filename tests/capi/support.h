// Arrays described to both interfaces, and runs whose whole outcome is a string to compare.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "support/harness/allocations.h"
#include "tenfold/c_api.h"
#include "tenfold/tenfold.h"

// Leaving fields out is how the C structs are meant to be filled.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define EXPECT_C_OK(call) EXPECT_EQ(call, TENFOLD_OK) << tenfold_last_error()
#define EXPECT_C_ERROR(call, status, text) \
  EXPECT_TRUE(tenfold::test::c::failed_with(call, TENFOLD_##status, text))

namespace tenfold::test::c {

inline testing::AssertionResult failed_with(tenfold_status got, tenfold_status wanted,
                                            const char* text) {
  if (got == wanted && std::strstr(tenfold_last_error(), text)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << got << ", " << tenfold_last_error();
}

template <class T>
T sized(T value) {
  value.size = sizeof value;
  return value;
}

using Plan = std::unique_ptr<tenfold_plan, decltype(&tenfold_plan_destroy)>;

inline Plan new_plan() {
  tenfold_plan* plan = nullptr;
  EXPECT_C_OK(tenfold_plan_create(&plan));
  return {plan, tenfold_plan_destroy};
}

// A dense array.
struct Both {
  // Bytes of 0x40 are about 3 as a float, so that what an output held shows in what it becomes.
  explicit Both(const Layout& like)
      : layout(like),
        bytes(static_cast<std::size_t>(like.size() * like.element_bytes()), 0x40),
        c{.data = bytes.data(), .dtype = static_cast<int>(like.dtype()) + 1, .rank = like.rank()} {
    std::ranges::copy(like.shape(), c.shape);
  }
  explicit Both(const tenfold_view& like)
      : Both(Layout(static_cast<DType>(like.dtype - 1),
                    Dims(like.shape, static_cast<std::size_t>(like.rank)))) {}
  template <class T>
  Both(Dims shape, std::initializer_list<T> values) : Both(Layout(dtype_of<T>(), shape)) {
    EXPECT_EQ(std::ssize(values), layout.size());
    std::memcpy(bytes.data(), values.begin(), bytes.size());
  }
  Both(const Both&) = delete;

  [[nodiscard]] const void* data() const { return bytes.data(); }
  [[nodiscard]] MutableView view() const { return {c.data, layout}; }
  [[nodiscard]] std::string text() const {
    return name_of(layout.dtype()) +
           testing::PrintToString(std::vector(c.shape, c.shape + c.rank)) +
           testing::PrintToString(
               std::string(bytes.begin(), bytes.end()));  // which is not cut short
  }

  Layout layout;
  std::vector<unsigned char> bytes;
  tenfold_view c;
};

// Plans and runs on the calling thread, neither of which may allocate. Returns the run's status.
template <class Planner>
tenfold_status plan_and_run(const Planner& planner, tenfold_args args) {
  const Plan plan = new_plan();
  std::int64_t before = allocation_count();
  const tenfold_status planned = planner(plan.get());
  EXPECT_EQ(allocation_count(), before);
  if (planned != TENFOLD_OK) return planned;

  std::vector<std::byte> workspace(tenfold_plan_workspace_bytes(plan.get()));
  args.size = sizeof args;
  args.workspace = workspace.data();
  args.workspace_bytes = workspace.size();
  args.threads = 1;
  before = allocation_count();
  const tenfold_status status = tenfold_run(plan.get(), &args);
  EXPECT_EQ(allocation_count(), before);
  return status;
}

// `result` takes a view to fill, and `planner` a plan and the output.
template <class Result, class Planner>
std::string through_c(const Result& result, const Planner& planner, tenfold_args args) {
  tenfold_view like = {.data = &like};
  const std::int64_t before = allocation_count();
  if (result(&like) != TENFOLD_OK) return std::string("C: ") + tenfold_last_error();
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(like.data, nullptr);
  const Both out(like);
  args.out = &out.c;
  const auto with_output = [&](tenfold_plan* plan) { return planner(plan, &out.c); };
  if (plan_and_run(with_output, args) != TENFOLD_OK)
    return std::string("C: ") + tenfold_last_error();
  return out.text();
}

// `planner` takes the output's layout. No error's text equals one of through_c.
template <class Args, class Planner>
std::string through_cpp(const Result<Layout>& result, const Planner& planner, Args args) {
  if (!result) return result.error().message();
  const Both out(*result);
  const auto plan = planner(out.layout);
  if (!plan) return plan.error().message();
  if constexpr (requires { args.target; }) {
    args.target = out.c.data;
  } else {
    args.out = out.c.data;
  }
  std::vector<std::byte> workspace(plan->workspace_bytes());
  const Status status = plan->run(args, workspace, InlineExecutor());
  return status.ok() ? out.text() : status.message();
}

// The same options in both languages.
template <class Op, class COptions, class Options>
struct Case {
  const char* name;
  Op op;
  COptions c;
  Options cpp;
};

// Each case must agree with C++, and differ from the defaults, so that a dropped field would show.
template <class Op, class COptions, class Options, class InC, class InCpp>
void check_cases(const InC& in_c, const InCpp& in_cpp,
                 std::initializer_list<Case<Op, COptions, Options>> cases) {
  for (const auto& one : cases) {
    const std::string expected = in_cpp(one.op, one.cpp);
    EXPECT_EQ(in_c(one.op, sized(one.c)), expected) << one.name;
    if (std::strcmp(one.name, "defaults") == 0) continue;
    EXPECT_NE(in_cpp(one.op, Options()), expected) << one.name;
  }
}

}  // namespace tenfold::test::c
