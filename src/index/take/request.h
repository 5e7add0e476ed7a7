// The private plan of a gather.
#pragma once

#include "index/expected_indices.h"
#include "index/take/run.h"
#include "tenfold/take.h"

namespace tenfold::ops {

struct PlannedTake {
  [[nodiscard]] static std::int64_t workspace_bytes() { return 0; }
  [[nodiscard]] Explanation explain() const;
  Status run(const TakeArgs& args, std::span<std::byte> workspace, const Executor& executor) const;

  const char* name;
  Expected in;
  ExpectedIndices indices;
  Expected out;
  exec::Take take;
};

}  // namespace tenfold::ops
