// Finds ranks in a line that is too long for scratch, by reading it once or a few times.
//
// A sample suggests keys that lie on either side of each rank. A read then counts the keys in each
// cell between such fences, and keeps those of the cells that should hold a rank. Mostly those fit,
// and the ranks are selected among them. A cell that does not fit keeps only a new sample, for the
// next read. One that has no sample, or has hardly shrunk, is cut in the middle of its range of
// keys instead, so there are never many more reads than a key has bits.
//
// Samples and threads have a say in the number of reads alone, since what is found is exact.
#pragma once

#include "engine/scratch.h"
#include "lines/select/quantile/run_cells.h"

namespace tenfold::exec {

struct Scan {
  const KeyPlan& keys;
  std::int64_t line;
  std::span<Cell> cells;
  bool sifts;              // as the cells that are kept make up a few narrow brackets
  const CellTable* table;  // may be null
  std::byte* pool;
  cpu::Gaps& gaps;
};

// Reads some members of a line, and adds what it finds to a scan that other threads may share.
class Scanner {
 public:
  explicit Scanner(const QuantileRun& run) : reader(run.plan, run.data), run_(run) {}

  void scan(const Scan& scan, Members members);

  KeyReader reader;

 private:
  static constexpr std::int64_t kBufferBytes = 32 << 10;

  // Other threads write to the cells themselves.
  struct OwnCell {
    std::int64_t fence;
    std::int64_t every;
    std::int64_t count;
    std::int64_t equal;
  };

  void split(const Scan& scan, Members members);
  void sift(const Scan& scan, Members members);
  void sift_bracket(const Scan& scan, const std::byte* elements, std::int64_t count,
                    std::size_t lower, std::size_t upper);
  void deal(const Scan& scan, std::size_t first, std::size_t last, std::byte* keys,
            std::int64_t count, std::byte* spare);
  void keep(const Scan& scan, std::size_t number, const std::byte* keys, std::int64_t count);

  const QuantileRun& run_;
  std::uint64_t luck_ = 0;
  bool has_ties_ = false;
  cpu::Gaps gaps_;
  std::array<OwnCell, kMostCells> own_;
  CellCounter counter_;
  Buffer<kBufferBytes + cpu::kSelectionSlackBytes> keys_;
  Buffer<kBufferBytes + cpu::kSelectionSlackBytes> spare_;
  Buffer<kBufferBytes> block_;
  Buffer<kBufferBytes / 4> mask_;
};

class Narrowing {
 public:
  // How many keys its pool holds, and the bytes that that takes. It
  // needs as many again to spare, and a byte for each key of a sample.
  static std::int64_t pool_keys(const Quantiles& plan);
  static std::int64_t pool_bytes(const Quantiles& plan);
  static std::int64_t largest_sample(const Quantiles& plan);

  struct Room {
    std::byte* pool;
    std::byte* spare;
    std::byte* mask;
  };

  // With `scanners`, threads share each read.
  Narrowing(const QuantileRun& run, Scanner& own, const Scratch* scanners, Room room)
      : run_(run), keys_(run.plan.of_rows), own_(own), scanners_(scanners), room_(room) {}

  // Returns the line's tally. If that is positive, `ranks` are placed and found.
  std::int64_t find(std::int64_t line, Members members, Ranks& ranks);

 private:
  // A cell that holds wanted ranks.
  struct Open {
    std::int64_t least;  // its fences
    std::int64_t greatest;
    std::int64_t count;
    std::byte* sample;
    std::int64_t sampled;
    std::span<const std::int64_t> ranks;
    std::int64_t first;  // the rank of its least key
  };

  void begin(std::int64_t line, Members members, Ranks& ranks);
  void cut_around_ranks(const Open& open, double deviations);
  void add_fence(std::int64_t key, double expected, std::int64_t parent);
  void share_out_pool();
  cpu::Gaps read(std::int64_t line, Members members);
  bool settle(Ranks& ranks);

  const QuantileRun& run_;
  const KeyPlan& keys_;
  Scanner& own_;
  const Scratch* scanners_;
  Room room_;
  std::size_t cell_count_;
  CellTable table_;
  std::array<Cell, kMostCells> cells_;
  std::array<Cell, kMostCells> counted_;  // those of the last read
  std::array<bool, 2 * kLevelsTogether> is_found_;
  std::array<std::int64_t, 4 * kLevelsTogether> places_;  // in a sample or a cell
  std::array<std::int64_t, 4 * kLevelsTogether> fences_;
  std::array<std::int64_t, 2 * kLevelsTogether> open_ranks_;
  std::array<Range, 2 * kLevelsTogether> windows_;
};

}  // namespace tenfold::exec
