// Every strategy that a plan can choose. A test fails unless some call reaches each of them.
#pragma once

#include <array>

#include "tenfold/explain.h"

namespace tenfold::strategy {

inline constexpr Strategy kNothing = {"nothing to read",
                                      "The result does not depend on any element."};

inline constexpr Strategy kRows = {
    "rows", "Each output's elements lie side by side, and vectors run along them."};
inline constexpr Strategy kGatheredRows = {
    "gathered rows",
    "Each output's elements are brought side by side, and vectors run along them."};
inline constexpr Strategy kShortRows = {
    "short rows", "Rows too short for a vector are transposed, so that each output has one lane."};
inline constexpr Strategy kColumns = {
    "columns", "Vectors run across neighbouring outputs, and absorb one row after another."};
inline constexpr Strategy kGatheredColumns = {
    "gathered columns", "Strided columns, or those of small blocks, are joined to fill vectors."};
inline constexpr Strategy kNarrowColumns = {
    "narrow columns",
    "Several rows of a few columns count as one long row, and are folded at the end."};
inline constexpr Strategy kFewElements = {
    "few elements", "Each output has so few elements that it is finished in registers."};
inline constexpr Strategy kFoldedAxes = {
    "folded axes", "A short reduced axis is treated as if it were kept, and is folded at the end."};

inline constexpr Strategy kGroupRecords = {
    "group records", "Each element goes straight to the record of its group, with no sort."};
inline constexpr Strategy kGroupRanges = {
    "group ranges",
    "Scattered elements are dealt into ranges of groups, whose records then stay in cache."};
inline constexpr Strategy kGroupBlocks = {
    "group blocks",
    "The labels are sorted a block at a time, in cache, and the blocks' results merge."};
inline constexpr Strategy kGroupSort = {
    "group sort", "The labels are sorted once, and then each group is reduced as a whole."};

inline constexpr Strategy kGatherElements = {
    "gather elements", "Single elements are copied, in the order of the indices."};
inline constexpr Strategy kGatherSlices = {
    "gather slices", "Each index chooses a contiguous slice, which is copied whole."};
inline constexpr Strategy kGatherByIndex = {
    "gather by index", "Each index is followed down many rows before the next is taken."};
inline constexpr Strategy kWholeBags = {
    "whole bags", "A bag's totals stay in registers from its first row to its last."};
inline constexpr Strategy kBagTotals = {
    "bag totals", "Rows are combined into totals in cache, for a few bags at a time."};

inline constexpr Strategy kScatterInPlace = {
    "scatter in place",
    "All indices are checked, and then each value is combined into the target."};
inline constexpr Strategy kScatterTables = {
    "scatter tables",
    "Each part of the values is totalled in a table of its own, and the tables merge."};
inline constexpr Strategy kScatterLines = {
    "scatter lines", "Each task totals some rows of the batch in a table that stays in cache."};
inline constexpr Strategy kScatterBatches = {
    "scatter batches",
    "A few values at a time are totalled, and only the places that they touch are written."};
inline constexpr Strategy kScatterBuckets = {
    "scatter buckets",
    "The values are dealt into ranges of the target, and each range is totalled in cache."};
inline constexpr Strategy kScatterSort = {
    "scatter sort", "The indices are sorted, so that each place gets all its values at once."};
inline constexpr Strategy kScatterSift = {
    "scatter sift",
    "A value that is alone in its place is added there, and only the others are sorted."};

inline constexpr Strategy kElementwise = {"elementwise",
                                          "Vectors run along the rows of the output."};
inline constexpr Strategy kJoinedRows = {
    "joined rows", "Rows too short for vectors are laid end to end, and computed as one."};

inline constexpr Strategy kShortElementwiseRows = {
    "short elementwise rows", "Each short row is computed where it lies, 16 bytes at a time."};
inline constexpr Strategy kTurnedTiles = {
    "turned tiles", "Squares are transposed in registers, and fill whole lines of the output."};

inline constexpr Strategy kSortedLanes = {
    "sorted lanes", "Many short slices are sorted at once by a network, each in one lane."};
inline constexpr Strategy kRowSelection = {
    "row selection", "Each slice is copied, and split around pivots until the ranks are found."};
inline constexpr Strategy kNarrowing = {
    "narrowing", "A sample brackets each rank, and a read keeps only what lies in the brackets."};
inline constexpr Strategy kWeightedSelection = {
    "weighted selection",
    "Each slice is sorted with its weights, or narrowed down by their totals."};
inline constexpr Strategy kBestInLanes = {
    "best in lanes", "Many slices keep their best few elements at once, each in one lane."};
inline constexpr Strategy kCandidates = {
    "candidates", "Only what beats the best elements so far is kept, as each slice streams past."};

inline constexpr Strategy kWindowBlocks = {
    "window blocks", "Each window joins the end of one block to the start of the next."};
inline constexpr Strategy kDoubledWindows = {
    "doubled windows", "The extremes of ever longer stretches are found along the line itself."};
inline constexpr Strategy kWindowPieces = {
    "window pieces", "Each long window joins the totals of whole pieces to parts of two more."};
inline constexpr Strategy kSortedWindows = {
    "sorted windows", "Many short windows are kept in order at once, each in one lane."};
inline constexpr Strategy kRankedWindows = {
    "ranked windows", "A stretch is sorted once, and a window is a set of its ranks."};
inline constexpr Strategy kWholeLines = {
    "whole lines", "Many lines are followed from end to end at once, each in one lane."};
inline constexpr Strategy kLinePieces = {
    "line pieces",
    "The pieces of a few long lines each take a lane, and their totals are chained."};
inline constexpr Strategy kBinTables = {
    "bin tables", "Bins are found in vectors, and each part is counted in a table of its own."};

inline constexpr Strategy kSweepsAlong = {
    "sweeps along", "Vectors run along each line to total it, and again while it is in cache."};
inline constexpr Strategy kSweepsAcross = {
    "sweeps across",
    "Short or neighbouring lines are totalled and scaled at once, each in one lane."};
inline constexpr Strategy kSweptParts = {
    "swept parts", "The threads share each of a few long lines, and meet after each sweep."};

inline constexpr Strategy kGpuGrid = {"GPU grid", "The loops are dealt to the threads of a GPU."};

inline constexpr std::array kAll = {kNothing,        kRows,
                                    kGatheredRows,   kShortRows,
                                    kColumns,        kGatheredColumns,
                                    kNarrowColumns,  kFoldedAxes,
                                    kFewElements,    kGroupRecords,
                                    kGroupRanges,    kGroupBlocks,
                                    kGroupSort,      kGatherElements,
                                    kGatherSlices,   kGatherByIndex,
                                    kWholeBags,      kBagTotals,
                                    kScatterInPlace, kScatterTables,
                                    kScatterLines,   kScatterBatches,
                                    kScatterBuckets, kScatterSort,
                                    kScatterSift,    kElementwise,
                                    kJoinedRows,     kShortElementwiseRows,
                                    kSortedLanes,    kRowSelection,
                                    kNarrowing,      kWeightedSelection,
                                    kBestInLanes,    kCandidates,
                                    kWindowBlocks,   kDoubledWindows,
                                    kWindowPieces,   kSortedWindows,
                                    kRankedWindows,  kWholeLines,
                                    kLinePieces,     kBinTables,
                                    kSweepsAlong,    kSweepsAcross,
                                    kSweptParts,     kTurnedTiles,
                                    kGpuGrid};

}  // namespace tenfold::strategy
