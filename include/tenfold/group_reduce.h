// A reduction for each label: group g is made of the positions along `axes` whose label is g.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tenfold/reduce.h"

namespace tenfold {

struct GroupOptions {
  // What a group with no member gives, and in the nanarg forms a group of NaN. Without it, the
  // former gives the reduction's identity, or else NaN, or else the run ends in kEmptySlice.
  std::optional<Scalar> fill_value = std::nullopt;

  // These are as in ReduceOptions.
  const Layout* weights = nullptr;
  std::optional<DType> dtype = std::nullopt;
  double ddof = 0;
  bool exact = false;
  bool last = false;
  NormOrder ord = NormOrder::kL2;
  bool truncate = false;
  // An output that the mask leaves with no element is as in a plain reduction. Where that would be
  // an error, it is as if its group had no member.
  const Layout* where = nullptr;
  bool invert_where = false;
};

struct GroupArgs {
  Input in = {};
  Input labels = {};
  Output out = {};
  Input weights = {};
  Input where = {};
};

// A negative label is in no group, and one of `num_groups` or more is kIndexOutOfRange, which
// leaves the output as it was. After kEmptySlice its contents are unspecified. Beyond 8 MiB, the
// workspace is in proportion to the labels or the result.
class GroupPlan : public Plan<GroupArgs, 8192> {};

// `labels` holds integers, and has the input's extents along `axes`, in the order listed. One axis
// of `num_groups` stands where the lowest of them stood. The arg forms give an index into the
// input's axis, or a flat row-major one over several.
TENFOLD_API Result<Layout> group_reduce_result(Op op, const Layout& in, const Layout& labels,
                                               std::int64_t num_groups, const Axes& axes,
                                               const GroupOptions& options = {}) noexcept;

// `out` has the result's shape, with any strides and any type that the result converts to.
TENFOLD_API Result<GroupPlan> plan_group_reduce(Op op, const Layout& in, const Layout& labels,
                                                const Layout& out, std::int64_t num_groups,
                                                const Axes& axes,
                                                const GroupOptions& options = {}) noexcept;

struct GroupsArgs {
  Input in = {};
  Input labels = {};
  std::span<const Output> outs = {};  // one for each plan; they must not overlap one another
  Input weights = {};                 // for the plans that have them
  Input where = {};
};

// Up to 32 borrowed plans for the same input, labels and mask, which run for one read of the input
// and one sort of the labels. Each result has the bits of its own plan. So a plan that does not
// sort, as for few elements behind each label, gets a read of its own.
class GroupPlans {
 public:
  explicit GroupPlans(std::span<const GroupPlan> plans) noexcept : plans_(plans) {}

  [[nodiscard]] TENFOLD_API std::size_t workspace_bytes() const noexcept;
  TENFOLD_API Status run(const GroupsArgs& args, std::span<std::byte> workspace,
                         const Executor& executor = PoolExecutor()) const noexcept;

 private:
  std::span<const GroupPlan> plans_;
};

}  // namespace tenfold
