// What a plan remembers of its indices or labels: enough to check them, and to name a bad one.
#pragma once

#include "engine/checks.h"
#include "index/run_indices.h"

namespace tenfold::ops {

class ExpectedIndices {
 public:
  void remember(const Layout& indices, const plan::Indexing& indexing, Dims table);

  // Returns their data.
  const std::byte* show(OperandCheck& check, const Input& given) const {
    return check.input(role, expected_, given);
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
