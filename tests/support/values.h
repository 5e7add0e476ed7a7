// Random contents, each chosen so that a dropped or repeated element changes some kind of result.
#pragma once

#include "support/random.h"
#include "support/tensor.h"

namespace tenfold::test {

enum class Values {
  kGeneral,  // floats of like size with full significands; any integer
  kFactors,  // floats near 1 in size and odd integers, so that long products stay informative
  kTied,     // often drawn from a few levels, so that the extremes repeat
  kSmall,    // whole numbers in [0, 3], whose sums are exact in any order
  kSparse,   // nearly all zero or nearly none, and non-zero by as little as one bit
  kOffset,   // with a mean that may dwarf the spread, and perhaps an outlier first
  kWide,     // of any exponent, often with their negatives, so that only an exact sum is right
  // Three of the above, with NaN in a few places, in many or in nearly all.
  kGappy,
  kGappyFactors,
  kGappyTied,
  kRawBits,  // for any type, opaque too
};

Tensor random_tensor(const Layout& layout, Values values, Random& random);

// Random float32 sums hide a change of order, because the accumulator has digits to spare. Large
// pairs that cancel use those digits up.
void add_cancelling_pairs(Tensor& in, const Shape& axes, Random& random);

// All 65,536 bit patterns of a 16-bit type, in order.
Tensor every_16_bit_value(DType dtype);

}  // namespace tenfold::test
