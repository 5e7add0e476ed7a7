// One call of a plan, with its operands and its judge. See `passes` and `refused` in harness.h.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/harness/allocations.h"
#include "support/tensor.h"
#include "tenfold/executor.h"
#include "tenfold/status.h"

namespace tenfold::test {

// How a job broke a promise, where it has to return a status.
inline Status broken(const char* promise) { return {StatusCode::kUnsupported, promise}; }

// Returns once the pool has this many threads running. Starting one allocates, under a sanitizer on
// the new thread too, which is not to be held against a plan.
void start_pool(int threads);

struct Setting {
  // Neither step may allocate. The workspace is exactly as large as asked for, full of garbage and,
  // at Guard::kStart, unaligned. One byte less must be refused. `value` receives the run's, if any.
  template <class MakePlan, class Args>
  Status run(const MakePlan& make_plan, const Args& args, std::int64_t* value = nullptr) const {
    const std::int64_t before = allocation_count();
    const auto plan = make_plan();
    if (lent.empty() && allocation_count() != before) return broken("planning allocated");
    if (!plan) return plan.error();
    if (!lent.empty()) return status_of(plan->run(args, lent, executor), value);
    return in_workspace(plan->workspace_bytes(), [&](std::span<std::byte> workspace) {
      return status_of(plan->run(args, workspace, executor), value);
    });
  }

  Guard guard;
  const Executor& executor;
  // Takes the place of that workspace, as it is. Allocations then go unchecked, since OpenMP and
  // other threads make their own.
  std::span<std::byte> lent = {};

 private:
  static Status status_of(const Status& status, std::int64_t* /*value*/) { return status; }
  static Status status_of(const Result<std::int64_t>& result, std::int64_t* value) {
    if (result) *value = *result;
    return result.error();
  }
  Status in_workspace(std::size_t bytes,
                      const std::function<Status(std::span<std::byte>)>& work) const;
};

struct Job {
  // Makes `dense` the output's layout, and notes if the library's result function disagrees.
  void expect_result(const Layout& dense, const Result<Layout>& given);
  // Computes once into `result`, which has the layout `out`.
  Status run_once(const Tensor& result, const Setting& setting) const;

  std::string name;
  // The judge reads these when it is called, so a test may change their contents.
  std::vector<Tensor> inputs;
  // A test may change its strides, unless there is a `start`.
  Layout out;
  // What the output holds beforehand, for work in place.
  std::optional<Tensor> start;
  std::function<Status(std::span<const View> in, const MutableView& out, const Setting&)> compute;
  // Says what is wrong with a result, or nothing.
  std::function<std::string(const Job&, const Tensor& out)> judge;
  // Moves every operand by this many bytes.
  std::size_t shift = 0;
  // Fails unless the work is cut into tasks, so that a case cannot quietly miss what it is for.
  bool must_share = false;
  std::string layout_fault;
};

// The positions that hold each key in [0, count), ascending. Negative keys are left out.
class Buckets {
 public:
  Buckets(const Shape& keys, std::size_t count);

  [[nodiscard]] std::span<const std::size_t> operator[](std::size_t key) const {
    return std::span(positions_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }

 private:
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> positions_;
};

}  // namespace tenfold::test
