#include "cuda/multiply_tiling.h"

#include "core/dtypes.h"
#include "pointwise/plan.h"

namespace tenfold::cuda {

void tile_multiply(const Layout& a, const Layout& b, const Layout& out, bool conjugate,
                   MultiplyTiling& tiling) {
  tiling.dtype = {a.dtype(), b.dtype(), out.dtype()};
  tiling.conjugate = conjugate && is_complex(b.dtype());
  tiling.origin = {};
  plan::Nest<3> loops;
  if (out.size() == 0) {
    loops.push({0, {}});
  } else {
    plan::list_pointwise_loops(a, b, out, loops, tiling.origin);
  }
  const auto width = static_cast<int>(kWidestAccess / out.element_bytes());
  tiling.packs.set(loops, tiling.converts() ? 1 : width);
}

}  // namespace tenfold::cuda
