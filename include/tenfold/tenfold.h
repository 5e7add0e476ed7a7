// The whole C++ interface, but for openmp.h.
#pragma once

#include "tenfold/accumulator.h"
#include "tenfold/eager.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/executor.h"
#include "tenfold/group_reduce.h"
#include "tenfold/pointwise.h"
#include "tenfold/quantile.h"
#include "tenfold/quantized.h"
#include "tenfold/reduce.h"
#include "tenfold/runtime.h"
#include "tenfold/scatter.h"
#include "tenfold/stats.h"
#include "tenfold/sum_product.h"
#include "tenfold/take.h"
#include "tenfold/take_gradient.h"
#include "tenfold/top_k.h"
