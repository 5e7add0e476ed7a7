// The whole C++ interface.
#pragma once

#include "tenfold/eager.h"
#include "tenfold/executor.h"
#include "tenfold/pointwise.h"
#include "tenfold/reduce.h"
#include "tenfold/runtime.h"
#include "tenfold/take.h"
