// Jobs for softmax, the norms and their gradients down the first axis of a matrix, and for copies.
// They are judged loosely, in long double. The tests of Python hold them to their bounds.
#pragma once

#include "support/lines.h"
#include "tenfold/normalize.h"

namespace tenfold::test {

Job normalize_job(NormalizeOp op, const LineCase& sample, Random& random);
// The output has two more columns, for the gradients of the weight and the bias.
Job normalize_gradient_job(NormalizeOp op, const Layout& layout, Random& random);
Job copy_job(const Layout& layout, Random& random);

}  // namespace tenfold::test
