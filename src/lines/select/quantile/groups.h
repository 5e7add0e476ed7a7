// Lists the members of each group, by sorting the labels.
#pragma once

#include "index/expected_indices.h"
#include "index/plan_sort.h"

namespace tenfold::ops {

class SortedGroups {
 public:
  // Without `lists`, the labels are only checked.
  void plan(const Layout& labels, std::int64_t groups, bool lists);

  [[nodiscard]] std::int64_t workspace_bytes() const;
  const std::byte* show(OperandCheck& check, const Input& given) const {
    return expected_.show(check, given);
  }

  // `workspace` is aligned. The two lists in it are as in exec::QuantileRun.
  Status sort(const cpu::Kernels& isa, const std::byte* labels, std::byte* workspace,
              const Executor& executor) const;
  [[nodiscard]] std::int64_t* members(std::byte* workspace) const {
    return reinterpret_cast<std::int64_t*>(workspace + sort_.workspace_bytes);
  }
  [[nodiscard]] std::int64_t* starts(std::byte* workspace) const {
    return members(workspace) + count_;
  }

 private:
  ExpectedIndices expected_;
  exec::IndexKind kind_;
  plan::IndexMap map_;
  plan::SortPlan sort_;
  std::int64_t count_;
  std::int64_t groups_;
  bool lists_;
};

}  // namespace tenfold::ops
