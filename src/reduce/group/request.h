// A grouped reduction's arguments, and how they become kernels and loops.
#pragma once

#include <cstdint>

#include "index/expected_indices.h"
#include "reduce/group/run_output.h"
#include "reduce/request.h"
#include "tenfold/group_reduce.h"

namespace tenfold::ops {

inline constexpr const char* kGroupName = "group_reduce";

// With groups, every reduction takes a `fill_value`, for a group with no member.
ReduceOptions reduce_options_of(const GroupOptions& options);
Status check_group_options(const char* name, Op op, std::int64_t groups, ReduceOptions options);

// Checks the labels against a parsed request, whose result it gives the axis of groups.
Status parse_labels(const Layout& labels, std::int64_t groups, const Axes& axes,
                    ReduceRequest& request);

// One planned read of the operands and labels.
struct GroupPass : exec::Group {
  // `recipe` is set, and the labels are parsed. `wants_sizes` is for a sink that looks
  // at the groups' sizes, whatever the reduction.
  void plan(const OpInfo& op, const ReduceRequest& request, const Layout& given_labels,
            const Axes& axes, const Layout& out, bool wants_sizes);

  [[nodiscard]] std::int64_t workspace_bytes() const { return nest.workspace_bytes(); }
  [[nodiscard]] Explanation explain() const;
  // If a label is refused, the sink gets nothing.
  Status read(const char* name, const plan::PerOperand<const std::byte*>& operands,
              const std::byte* label_data, std::byte* workspace, const Executor& executor,
              exec::GroupSink sink) const;
  // The same in two steps, so that other passes can join in. The first of the runs is this one's.
  exec::GroupRun ready(const plan::PerOperand<const std::byte*>& operands,
                       const std::byte* label_data, std::byte* workspace, const Executor& executor,
                       exec::GroupSink sink) const;
  Status read(const char* name, exec::GroupRuns runs) const;

  ExpectedIndices expected_labels;
};

// The error, if any, for a group that the writer found to have no result.
Status status_of(const exec::GroupWriter& writer, Op op);

}  // namespace tenfold::ops
