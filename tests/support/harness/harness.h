// Runs one computation in every setting that must not matter, and judges it once.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "support/harness/job.h"
#include "support/tensor.h"
#include "tenfold/executor.h"
#include "tenfold/status.h"

namespace tenfold::test {

using testing::AssertionResult;

// Plans made during its lifetime use the named instruction set.
class ScopedIsa {
 public:
  explicit ScopedIsa(const char* name);
  ScopedIsa(const ScopedIsa&) = delete;
  ScopedIsa& operator=(const ScopedIsa&) = delete;
  ~ScopedIsa();

 private:
  const char* previous_;
};

// An input, held once against each guard. All but small ones are mapped read-only.
class Source {
 public:
  explicit Source(const Tensor& tensor, std::size_t shift = 0);

  [[nodiscard]] const Layout& layout() const { return at_end_.layout(); }
  [[nodiscard]] View at(Guard guard) const {
    return (guard == Guard::kEnd ? at_end_ : at_start_).view();
  }

 private:
  Tensor at_end_;
  Tensor at_start_;
};

// Runs with exactly the workspace asked for, or passes on the planner's error.
template <class Plan, class Args>
Status run_plan(const Result<Plan>& plan, const Args& args, const Executor& executor) {
  if (!plan) return plan.error();
  const GuardedBuffer workspace(plan->workspace_bytes());
  return plan->run(args, workspace.bytes(), executor);
}

// Plans and runs into `out`, reading the inputs that lie against the given guard.
using Computation = std::function<Status(Guard, const Executor&, const MutableView& out)>;
// Says what is wrong with a result, or nothing.
using Judge = std::function<std::string(const Tensor& out)>;

// On every instruction set, against both guards, alone and threaded: the judge is satisfied, the
// bits agree, and no byte outside the output's elements is written.
AssertionResult right_everywhere(const Layout& out, const Computation& compute, const Judge& judge,
                                 std::size_t shift = 0);

// Right everywhere, and with the same bits from executors of any concurrency that shuffle the
// tasks.
AssertionResult passes(const Job& job);
// In all those settings it fails as `fails` describes, and leaves its `start` as it was.
AssertionResult refused(const Job& job, StatusCode code,
                        std::initializer_list<std::string_view> words = {});

// At ten times n indices, a plan's workspace is at most ten times as large, plus a fixed part.
AssertionResult workspace_in_proportion(
    const std::function<Result<std::size_t>(std::int64_t n)>& of);

template <class Plan>
Result<std::size_t> workspace_of(const Result<Plan>& plan) {
  return plan ? Result(plan->workspace_bytes()) : plan.error();
}

// The code and message of the tenfold::Error that `work` throws, or success.
Status thrown_by(const std::function<void()>& work);

AssertionResult succeeds(const Status& status);
// The message must contain each of `words`.
AssertionResult fails(const Status& status, StatusCode code,
                      std::initializer_list<std::string_view> words = {});
// The row-major contents are `expected`, after conversion to the tensor's type.
AssertionResult holds(const Tensor& tensor, const Numbers& expected);

// Names a test that is instantiated for each type.
inline std::string type_name(const testing::TestParamInfo<DType>& info) {
  return name_of(info.param);
}

}  // namespace tenfold::test
