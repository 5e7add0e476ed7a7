// Copies from any layout to any other. plan.h says how plans are used.
#pragma once

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

struct CopyArgs {
  Input in = {};
  Output out = {};
};

class CopyPlan : public Plan<CopyArgs> {};

// The input's shape and elements, laid out dense and row-major.
TENFOLD_API Result<Layout> copy_result(const Layout& in) noexcept;

// `out` has that shape, with any strides. Its type is of the input's kind or a higher one (bool,
// unsigned, signed, floating, complex): floats round to nearest, and integers wrap. Opaque elements
// go only to opaque ones of the same size.
TENFOLD_API Result<CopyPlan> plan_copy(const Layout& in, const Layout& out) noexcept;

}  // namespace tenfold
