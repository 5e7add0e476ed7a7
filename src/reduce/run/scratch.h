// The slot in which one task reduces its tile of outputs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/scratch.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

class ReduceScratch {
 public:
  ReduceScratch(const Pass& pass, plan::OutputRange outputs, const Scratch& scratch)
      : pass_(pass),
        lanes_(outputs.count * pass.nest.folded.lanes * pass.nest.ways),
        slot_(scratch) {}

  [[nodiscard]] TileStates total() const { return {pass_.recipes, slot_.data(), lanes_}; }
  [[nodiscard]] TileStates later_part() const {
    return {pass_.recipes, slot_.data() + pass_.nest.scratch.states_bytes, lanes_};
  }

  [[nodiscard]] std::int64_t* listed() const {
    return reinterpret_cast<std::int64_t*>(slot_.data() + pass_.nest.scratch.listed_at);
  }
  [[nodiscard]] std::byte* pack_area() const { return slot_.data() + pass_.nest.scratch.packed_at; }
  [[nodiscard]] std::byte* column_area() const {
    return slot_.data() + pass_.nest.scratch.columns_at;
  }

 private:
  const Pass& pass_;
  std::int64_t lanes_;
  Slot slot_;
};

}  // namespace tenfold::exec
