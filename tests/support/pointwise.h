// Arithmetic, judged by plain loops.
#pragma once

#include "support/harness/harness.h"
#include "tenfold/pointwise.h"

namespace tenfold::test {

Number plain_product(DType dtype, const Number& x, const Number& y);

// `shape` is what the operands broadcast to. In place, the output is the first operand.
AssertionResult check_arithmetic(BinaryOp op, const Tensor& a, const Tensor& b, Dims shape,
                                 bool in_place = false);

}  // namespace tenfold::test
