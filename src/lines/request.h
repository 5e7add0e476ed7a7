// The checks that windows, scans, pairs and histograms have in common.
#pragma once

#include "core/dtypes.h"
#include "engine/checks.h"
#include "engine/dispatch.h"

namespace tenfold::ops {

inline Status check_real(const char* name, const char* role, const Layout& layout) {
  TENFOLD_RETURN_IF_ERROR(check_numeric(name, role, layout));
  if (!is_complex(layout.dtype())) return {};
  return fail(StatusCode::kInvalidType, name, "%s must be real, not %s", role,
              name_of(layout.dtype()));
}

template <class Options>
Status check_inversion(const char* name, const Options& options) {
  if (!options.invert_where || options.where != nullptr) return {};
  return fail(StatusCode::kInvalidArgument, name, "%s", "invert_where needs where");
}

// It takes results of any type up to its own kind, and must be real if they are.
inline Status check_result_fits(const char* name, const Layout& result, const Layout& out) {
  TENFOLD_RETURN_IF_ERROR(check_output(name, out, result.shape()));
  TENFOLD_RETURN_IF_ERROR(is_complex(result.dtype()) ? check_numeric(name, "the output", out)
                                                     : check_real(name, "the output", out));
  return check_cast(name, "result", result.dtype(), "an output", out.dtype());
}

// Sets what needs no thought: the kernels, the mask, and how the output is stored.
template <class Options, class Work>
Status prepare_lines(const Options& options, const Layout& out, Work& work) {
  work.isa = cpu::active_kernels();
  if (work.isa == nullptr) return cpu::dispatch_error();
  work.masked = options.where != nullptr;
  work.inverts_mask = options.invert_where;
  work.out = encoding_of(out);
  return {};
}

}  // namespace tenfold::ops
