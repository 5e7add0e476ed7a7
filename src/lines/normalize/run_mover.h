// The way between arrays of any layout and type, and the blocks that the normalisers sweep.
#pragma once

#include <array>

#include "lines/normalize/run.h"
#include "lines/run_reader.h"

namespace tenfold::exec {

// One tile of lines after another, a chunk at a time.
class BlockMover {
 public:
  // With no `run` it only measures its buffers.
  BlockMover(const Normalizing& plan, const NormalRun* run, Carver& carver);

  void choose(Range lines);

  // These set a block's `in` and `other`, and only read what they do not hold yet.
  void read(Range chunk, cpu::NormalBlock& block);

  // Where a sweep is to put the results, which `write` then brings to the output.
  [[nodiscard]] cpu::Pitched<std::byte> room_for_results(Range chunk) const;
  void write(Range chunk);

  // Some buffer of the working type, laid out as the others are.
  [[nodiscard]] cpu::Pitched<std::byte> in_buffer(std::byte* buffer, std::int64_t length) const {
    return {buffer, pitch_of(length, plan_.working)};
  }
  [[nodiscard]] std::int64_t most_cells() const;

  // What a kernel should fetch to have this chunk of an array at hand, or that of the next tile.
  [[nodiscard]] cpu::Lookahead upcoming(std::size_t array, Range chunk, bool of_next_tile) const;
  [[nodiscard]] cpu::Lookahead nothing_upcoming() const { return {elements_, 0, 0, 0}; }

 private:
  static constexpr std::size_t kArrays = plan::kOperands + 1;

  [[nodiscard]] bool uses(std::size_t array) const;
  [[nodiscard]] std::int64_t step_of(std::size_t array) const;
  [[nodiscard]] std::int64_t offset_of(std::size_t array, Range chunk) const;
  [[nodiscard]] std::int64_t pitch_of(std::int64_t length, DType dtype) const;
  [[nodiscard]] std::int64_t cells(std::int64_t lines, std::int64_t length) const;
  [[nodiscard]] cpu::TrackGrid tracks_of(std::size_t array, Range chunk, DType dtype) const;

  void pack(std::size_t array, Range chunk, DType wanted, std::byte* buffer) const;
  void pack_all(Range chunk);
  void read_mask(Range chunk);
  void fill_gaps(Range chunk, double filler, std::byte* buffer) const;

  const Normalizing& plan_;
  const NormalRun* run_;
  std::array<std::int64_t*, kArrays> tables_;
  std::byte* elements_;  // and then the results
  std::byte* other_;
  std::byte* mask_;
  std::byte* staging_;

  std::array<Stretch, kArrays> places_;
  std::int64_t count_ = 0;
  // The first members of the chunks that the buffers hold.
  std::int64_t held_ = -1;
  std::int64_t held_mask_ = -1;
};

}  // namespace tenfold::exec
