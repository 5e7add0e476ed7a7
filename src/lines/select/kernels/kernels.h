// The untyped face of the kernels that order elements.
//
// They work on keys: signed integers of 2, 4 or 8 bytes that order as the elements do. Whatever is
// NaN or left out has the greatest key, which an integer element may have too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pack/kernels.h"

namespace tenfold::cpu {

// Any buffer of keys may be read and written this far beyond its last key, or in a selection, the
// second.
inline constexpr std::int64_t kKeyVectorBytes = 32;
inline constexpr std::int64_t kSelectionSlackBytes = 24 * kKeyVectorBytes;

// How an element's bits, extended to the width of a key, become that key.
struct KeyOrder {
  std::int64_t flip;       // these bits are inverted
  std::int64_t magnitude;  // and so are these of a negative element
  std::int64_t least;      // what then lies outside [least, greatest] is NaN
  std::int64_t greatest;
  bool ties_zeros;  // a float's -0 gets the key of +0
  bool descends;
  bool lowers;     // by one, so that the greatest date does not tie with NaN
  bool nan_leads;  // with a key below those of all floats
};

// Rows of `length` elements, and maybe a byte for each that says whether it is kept.
struct KeySource {
  Rows elements;
  Rows mask;  // its data is null if all are kept
  bool inverts_mask;
  std::int64_t length;
  std::int64_t ahead;  // bytes from an element to what is worth fetching
};

// Of one row.
struct Gaps {
  std::int64_t masked;
  std::int64_t nans;  // among the others
};

// Keys of many lines, a line to a lane. Block b has a vector for each member of the b-th vector of
// lines, and is padded with the greatest key to a power of two of them, which is at least 8.
struct LaneBlocks {
  std::byte* keys;
  std::int64_t pitch;  // from block to block
  std::int64_t lines;
  std::int64_t members;
  std::int64_t padded;
};

// Keys, each with the number of its member in an integer of the same width. Those ascend.
struct Candidates {
  std::byte* keys;
  std::byte* members;
  std::int64_t count;
};

struct Split {
  std::int64_t below;
  std::int64_t above;
};

// Which sides of a split are needed, beyond their sizes.
enum class Sides : std::uint8_t { kBoth, kBelow, kAbove };

// Maps the keys from `least` to `greatest` to buckets, keeping their order. Those are even in the
// keys, or if there is a scale, in the floats that the keys stand for. The keys beyond either end
// take turns at the outer buckets there, as each count in a single one would wait for the last.
struct Buckets {
  static constexpr std::int64_t kMost = 4096;
  static constexpr std::int64_t kOuter = 256;

  std::int64_t least;
  std::int64_t greatest;
  int shift;     // of a key's distance from the least
  double scale;  // of a float's; 0 for none
};

// For one width of keys.
struct KeyKernels {
  std::int64_t lanes;

  // Writes the keys of each row's elements to `blocks`. Each line gets a tally, as wide as a key,
  // of its elements that have one. That is negative if there is a NaN and not `skips_nan`. Returns
  // false if every tally is the number of members, and need not write them then.
  bool (*spread)(const KeyOrder& order, const KeySource& source, const LaneBlocks& blocks,
                 bool skips_nan, std::byte* tallies);
  void (*sort_lanes)(const LaneBlocks& blocks);
  // The key of one rank in each line, or of a rank of its own.
  void (*pick)(const LaneBlocks& blocks, std::int64_t rank, std::byte* keys);
  void (*pick_each)(const LaneBlocks& blocks, const std::int64_t* ranks, std::byte* keys);
  // Turns keys of an ascending order back into bits.
  void (*restore)(const KeyOrder& order, std::byte* keys, std::int64_t count);

  // The rest is null for keys of 2 bytes.

  // The members with the `k` least keys of each line, in order, in the first rows of its block.
  // `room` holds 2 * k vectors.
  void (*least_in_lanes)(const LaneBlocks& blocks, std::int64_t k, std::byte* room);

  // For the source's first row. `keys` may be the elements.
  Gaps (*make_keys)(const KeyOrder& order, const KeySource& source, std::byte* keys);
  // Moves the keys below the pivot to `below`, and those above it to the start of `keys`.
  Split (*split)(std::byte* keys, std::int64_t count, std::int64_t pivot, std::byte* below,
                 Sides sides);
  // Writes each key's bucket, in an integer as wide as a key, for at most Buckets::kOuter keys.
  void (*find_buckets)(const Buckets& buckets, const std::byte* keys, std::int64_t count,
                       std::byte* found);
  // Adds two to the tally of each key's bucket. Moves the keys whose tallies are odd to the front,
  // and returns their number.
  std::int64_t (*tally_buckets)(const Buckets& buckets, std::byte* keys, std::int64_t count,
                                std::uint32_t* tallies);
  // Finds the key of each of the ascending `ranks`. It spoils `keys`, and as much of `spare`.
  void (*select)(std::byte* keys, std::int64_t count, std::byte* spare, const std::int64_t* ranks,
                 std::int64_t rank_count, std::int64_t* found);
  // Writes the least of every `groups`-th key from each start, where `groups` is whole vectors.
  // Returns how many of those are at most `bound`.
  std::int64_t (*least_of_groups)(const std::byte* keys, std::int64_t count, std::int64_t groups,
                                  std::int64_t bound, std::byte* least);
  // Appends the keys that are at most `bound`, whose members count up from `first`.
  void (*gather_up_to)(const std::byte* keys, std::int64_t count, std::int64_t first,
                       std::int64_t bound, Candidates& into);
  // Keeps the `k` least, of which `bound` is the greatest.
  void (*keep_least)(Candidates& candidates, std::int64_t k, std::int64_t bound);
  // Writes the members in the order of their keys, which is stable. It spoils both sets.
  void (*order_members)(const Candidates& candidates, const Candidates& spare,
                        std::int64_t* members);
};

// Pairs of neighbouring elements, in float64. Results replace the lower ones.
struct Neighbours {
  double* lower;
  const double* upper;
  const double* fractions;  // null if all have the next
  double fraction;
  std::int64_t count;
};

// A bracket of keys, and how many elements lie below it and at each end. Those within it, and any
// NaN, are appended at `passed`, widened to a key's size.
struct Sieve {
  std::int64_t lower;
  std::int64_t upper;
  std::int64_t below;
  std::int64_t at_lower;
  std::int64_t at_upper;
  std::byte* passed;
  bool stops_ends;  // or else they may pass uncounted, which is quicker if they are few
};

// The count is a multiple of the first, and at most the second. The ends are keys of numbers.
inline constexpr std::int64_t kSieveStep = 32;
inline constexpr std::int64_t kMostSifted = 4096 - kSieveStep;
using Sift = void (*)(const KeyOrder& order, const std::byte* elements, std::int64_t count,
                      Sieve& sieve);

struct SelectKernels {
  Sift (*find_sift)(DType element);  // null for bools and 16-bit floats
  const KeyKernels& (*for_width)(std::int64_t key_bytes);
  // It may work on a vector beyond the last pair.
  void (*interpolate)(const Neighbours& pairs);
};

}  // namespace tenfold::cpu
