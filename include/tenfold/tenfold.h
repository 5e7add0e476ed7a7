// The whole C++ interface.
#pragma once

#include "tenfold/accumulator.h"
#include "tenfold/eager.h"
#include "tenfold/executor.h"
#include "tenfold/pointwise.h"
#include "tenfold/reduce.h"
#include "tenfold/runtime.h"
#include "tenfold/stats.h"
#include "tenfold/sum_product.h"
#include "tenfold/take.h"
