// The oracle's formulas for moments, counts and exact sums. They see only the elements that count.
#pragma once

#include <span>

#include "support/reduce/oracle.h"

namespace tenfold::test {

Expected weighted_mean(const Slice& slice);
Expected exact_sum(const Slice& slice);
Expected exact_mean(const Slice& slice);

Expected variance(const Slice& slice);
Expected deviation(const Slice& slice);
// These differ from the two above only when no degree of freedom is left.
Expected nan_variance(const Slice& slice);
Expected nan_deviation(const Slice& slice);

Expected log_sum_exp(const Slice& slice);

Expected count_all(const Slice& slice);
Expected count_nonzero(const Slice& slice);
Expected all_nonzero(const Slice& slice);

// Of the slice's values and `factors`, where its mask allows. The slice has the promoted type.
Expected sum_of_products(const Slice& slice, std::span<const Number> factors, bool conjugate);

}  // namespace tenfold::test
