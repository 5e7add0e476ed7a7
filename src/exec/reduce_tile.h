// Feeds the kernels everything that one part of one tile of outputs is reduced from.
#pragma once

#include <cstddef>
#include <cstdint>

#include "exec/reduce.h"
#include "exec/reduce_scratch.h"
#include "exec/transfer.h"

namespace tenfold::exec {

class TileReducer {
 public:
  TileReducer(const Reduction& reduction, const std::byte* in, plan::OutputRange outputs,
              ReduceScratch& scratch);

  // Overwrites `states`.
  void reduce_part(std::int64_t part, cpu::States states) const;

 private:
  // A segment of the run, for the tile's first output.
  struct Step {
    const std::byte* data;
    std::int64_t length;
    std::int64_t key;
    bool first;
  };

  void rows_step(const Step& step, cpu::States states) const;
  void direct_columns_step(const Step& step, cpu::States states) const;
  void packed_columns_step(const Step& step, cpu::States states) const;
  void narrow_step(const Step& step, cpu::States states) const;
  void fold_ways(cpu::States states) const;

  const Reduction& reduction_;
  const plan::ReduceNest& nest_;
  const cpu::ReduceKernels& kernels_;
  Transfer input_;
  std::int64_t width_;     // of an element as the kernels see it
  const std::byte* base_;  // `kept_` is measured from here
  plan::OutputRange outputs_;
  Positions kept_ = {};
  std::byte* packed_;
};

}  // namespace tenfold::exec
