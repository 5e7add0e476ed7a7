// Turns the edges along one axis of a histogram into a search that the kernels can follow.
#pragma once

#include "engine/transfer.h"
#include "lines/histogram/kernels/kernels.h"
#include "tenfold/status.h"

namespace tenfold::exec {

struct BinAxis {
  [[nodiscard]] std::int64_t workspace_bytes() const;

  DType elements;
  std::int64_t bins;
  bool has_edges;
  double low;  // without them
  double high;
  Encoding edges;
  std::int64_t edge_stride;
};

// `memory` is aligned, and has the axis's workspace_bytes. `role` names the edges in an error.
Status prepare_search(const char* name, const char* role, const cpu::Kernels& isa,
                      const BinAxis& axis, const std::byte* edges, std::byte* memory,
                      cpu::BinSearch& search);

}  // namespace tenfold::exec
