// What a plan remembers of its indices or labels: enough to check them, and to name a bad one.
#pragma once

#include "engine/checks.h"
#include "index/run_indices.h"

namespace tenfold::ops {

class ExpectedIndices {
 public:
  void remember(const Layout& indices, const plan::Indexing& indexing, Dims table);

  Status check(const char* name, const Input& given, const void* out, const Expected& of_out,
               const char* out_role = "the output") const {
    return check_input(name, role, given, expected_, out, of_out, out_role);
  }

  Status check_apart(const void* data, const UsedWorkspace& workspace) const {
    return workspace.check_apart(role, data, expected_);
  }

  // After a run has refused an index. Finds the first in row-major order, so that the error does
  // not depend on which thread met one first.
  Status refuse(const char* name, const cpu::Kernels& isa, const exec::IndexKind& kind,
                const std::byte* data) const;

  // The error for a bad index that is known: its row-major position, and its bits when widened.
  Status describe(const char* name, const exec::IndexKind& kind, std::int64_t flat,
                  std::int64_t value) const;

  const char* role;

 private:
  Expected expected_;
  plan::Nest<1> axes_;
  bool flattened_;
  std::size_t first_chosen_;
  std::size_t coordinates_;
  std::array<std::int64_t, kMaxRank> lengths_;  // for each coordinate
};

}  // namespace tenfold::ops
