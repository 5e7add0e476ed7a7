// What every plan can do. A plan is made once from layouts, and then run on data.
//
// Neither step allocates or throws. A plan is a copyable value, and many threads may run it at
// once, each with a workspace of its own.
#pragma once

#include <cstddef>
#include <span>

#include "tenfold/executor.h"
#include "tenfold/explain.h"
#include "tenfold/status.h"

namespace tenfold {

namespace detail {
struct PlanAccess;
}  // namespace detail

inline constexpr std::size_t kPlanBytes = 6144;

// `Args` holds the data of a run, which returns an `Outcome` and takes place on a `Runner`. The
// private part lies in `kBytes` within the plan, which is why planning need not allocate.
template <class Args, std::size_t kBytes = kPlanBytes, class Outcome = Status,
          class Runner = const Executor&>
class Plan {
 public:
  // An empty plan, as planning leaves after an error. Running it is kInvalidArgument.
  Plan() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the bytes

  // The same for every executor. The workspace may have any alignment.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept { return workspace_bytes_; }

  Outcome run(const Args& args, std::span<std::byte> workspace,
              Runner runner = PoolExecutor()) const noexcept {
    if (run_ == nullptr)
      return Status(StatusCode::kInvalidArgument,
                    "run: this plan is empty: planning failed or never ran");
    return run_(bytes_, args, workspace, runner);
  }

  [[nodiscard]] Explanation explain() const noexcept {
    Explanation explanation = explain_ != nullptr ? explain_(bytes_) : Explanation();
    explanation.workspace_bytes = workspace_bytes_;
    return explanation;
  }

 private:
  friend struct detail::PlanAccess;

  Outcome (*run_)(const std::byte*, const Args&, std::span<std::byte>, Runner) = nullptr;
  Explanation (*explain_)(const std::byte*) = nullptr;
  std::size_t workspace_bytes_ = 0;
  alignas(16) std::byte bytes_[kBytes];
};

}  // namespace tenfold
