// A reduction for each label: group g is made of the positions along `axes` whose label is g.
#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace tenfold
