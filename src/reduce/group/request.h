// A grouped reduction's arguments, and how they become kernels and loops.
#pragma once

#include <array>
#include <cstdint>

#include "index/expected_indices.h"
#include "reduce/group/run_output.h"
#include "reduce/request.h"
#include "tenfold/group_reduce.h"

namespace tenfold::ops {

class GroupRequest {
 public:
  static constexpr const char* kName = "group_reduce";

  // `given` are the options that reductions have too, and `fill` is for a group with no member.
  Status parse_options(Op operation, std::int64_t groups, const ReduceOptions& given,
                       const std::optional<Scalar>& fill);
  // After parse_options.
  Status parse_layouts(const Layout& in, const Layout& given_labels, const Axes& axes);

  // A group has up to `most` members.
  Status choose_kernels(DType in, Encoding out, std::int64_t most, exec::GroupRecipe& group) const;
  // Sets the rest of `group`. `counts_members` is for a caller that wants the groups' sizes in any
  // case.
  void plan_loops(const Layout& given_labels, const Layout& out, bool counts_members,
                  exec::Group& group, ExpectedIndices& expected) const;

  [[nodiscard]] Dims shape() const { return {shape_.data(), reduction.shape().size() + 1}; }

  OpInfo op = {};
  ReduceOptions options;
  ReduceRequest reduction;

 private:
  Status parse_labels(const Layout& in, const Layout& given, const Axes& axes);
  Status set_fill(exec::GroupRecipe& group) const;

  std::int64_t groups_ = 0;
  std::optional<Scalar> fill_;
  Layout labels_;  // with their axes in the input's order
  std::array<std::int64_t, kMaxRank> shape_;
};

// All but the fill value.
ReduceOptions reduce_options_of(const GroupOptions& options);

// The error, if any, for a group that has no result.
Status status_of(exec::GroupOutcome outcome, Op op);

}  // namespace tenfold::ops
