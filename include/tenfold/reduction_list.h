// The one list of reductions. The enumerations of C and C++, the one-line helpers, and all that the
// planners and the Python package know of a reduction are made from it.
//
// OP(number, C name, C++ name, helper, gives, neutral, properties) is a reduction with kernels of
// its own. NAN_OP(number, C name, C++ name, helper, plain form) is its plain form with NaN left
// out, and with NaN any complex number that has a NaN part. Python uses the helper's name, but
// std for stddev. Numbers are part of the C ABI, so a new row goes at the end.
//
// `gives` says what the result is:
//   kTotal      The input's type, but integers and bools widen to 64 bits.
//   kSquares    Likewise, and complex numbers give their real type.
//   kMean       The input's type, but integers give float64.
//   kNorm       A real floating type, which is float64 for integers.
//   kVariance   Likewise, but 64-bit integers reach the kernels as they are.
//   kLogarithm  As kNorm, but complex numbers are refused.
//   kExtreme    The input's type. Complex numbers and an empty axis are refused. It either chooses
//               an element, with kInitial and kLowest or kHighest, or has kSubtracts and kNone.
//   kIndex      An int64 position, flat and row-major over several axes. It refuses what kExtreme
//               does, and takes `last` and `fill_value`.
//   kCount      An int64.
//   kTruth      A bool.
//
// `neutral` is an element that changes no result, and so can stand in for one that is left out:
// kZero, kOne, kLowest, kHighest, or kNone if there is no such element.
//
// `properties` is kPlain, or some of these:
//   kInitial, kWeights, kDdof, kExact, kOrd  It takes that option; no new row takes the last two.
//   kSkipsNan   It leaves NaN out, although it has no plain form.
//   kSubtracts  It is a difference of elements, so bools are refused and dates give a duration.
//   kDates      In Python it takes dates and durations, and reduces their ticks.
//   kDurations  In Python it takes durations, but not dates.
//   kAddsUp     The results for the pieces of a slice add up to the result for the whole.
//   kReapplies  Reducing the results for the pieces of a slice gives the result for the whole.
#pragma once

// clang-format off
#define TENFOLD_REDUCTIONS(OP, NAN_OP)                                                            \
  OP(0, TENFOLD_SUM, kSum, sum, kTotal, kZero, kInitial | kExact | kDurations | kReapplies)       \
  OP(1, TENFOLD_PROD, kProd, prod, kTotal, kOne, kInitial | kReapplies)                           \
  OP(2, TENFOLD_MEAN, kMean, mean, kMean, kZero, kExact | kWeights | kDates)                      \
  OP(3, TENFOLD_MIN, kMin, min, kExtreme, kHighest, kInitial | kDates | kReapplies)               \
  OP(4, TENFOLD_MAX, kMax, max, kExtreme, kLowest, kInitial | kDates | kReapplies)                \
  OP(5, TENFOLD_ARGMIN, kArgMin, argmin, kIndex, kHighest, kDates)                                \
  OP(6, TENFOLD_ARGMAX, kArgMax, argmax, kIndex, kLowest, kDates)                                 \
  OP(7, TENFOLD_SUM_SQUARES, kSumSquares, sum_squares, kSquares, kZero, kAddsUp)                  \
  OP(8, TENFOLD_NORM, kNorm, norm, kNorm, kZero, kOrd | kReapplies)                               \
  OP(9, TENFOLD_VAR, kVar, var, kVariance, kNone, kWeights | kDdof)                               \
  OP(10, TENFOLD_STD, kStd, stddev, kVariance, kNone, kWeights | kDdof | kDurations)              \
  OP(11, TENFOLD_LOGSUMEXP, kLogSumExp, logsumexp, kLogarithm, kLowest, kReapplies)               \
  OP(12, TENFOLD_ANY, kAny, any, kTruth, kZero, kDates | kReapplies)                              \
  OP(13, TENFOLD_ALL, kAll, all, kTruth, kOne, kDates | kReapplies)                               \
  OP(14, TENFOLD_COUNT_NONZERO, kCountNonzero, count_nonzero, kCount, kZero, kDates | kAddsUp)    \
  OP(15, TENFOLD_NANCOUNT, kNanCount, nancount, kCount, kNone, kSkipsNan | kDates | kAddsUp)      \
  NAN_OP(16, TENFOLD_NANSUM, kNanSum, nansum, kSum)                                               \
  NAN_OP(17, TENFOLD_NANPROD, kNanProd, nanprod, kProd)                                           \
  NAN_OP(18, TENFOLD_NANMEAN, kNanMean, nanmean, kMean)                                           \
  NAN_OP(19, TENFOLD_NANMIN, kNanMin, nanmin, kMin)                                               \
  NAN_OP(20, TENFOLD_NANMAX, kNanMax, nanmax, kMax)                                               \
  NAN_OP(21, TENFOLD_NANARGMIN, kNanArgMin, nanargmin, kArgMin)                                   \
  NAN_OP(22, TENFOLD_NANARGMAX, kNanArgMax, nanargmax, kArgMax)                                   \
  NAN_OP(23, TENFOLD_NANVAR, kNanVar, nanvar, kVar)                                               \
  NAN_OP(24, TENFOLD_NANSTD, kNanStd, nanstd, kStd)                                               \
  OP(25, TENFOLD_PTP, kPtp, ptp, kExtreme, kNone, kSubtracts | kDates)                            \
  NAN_OP(26, TENFOLD_NANNORM, kNanNorm, nannorm, kNorm)                                           \
  /* A new row goes above this line. */
// clang-format on
