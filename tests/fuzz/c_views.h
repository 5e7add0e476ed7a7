// Describes arrays to the C interface, and runs its plans.
#pragma once

#include <algorithm>

#include "capi/support.h"
#include "support/harness/guarded_buffer.h"

namespace tenfold::test::c {

inline tenfold_view view_of(const View& view) {
  const Layout& layout = view.layout;
  tenfold_view c = {.data = const_cast<void*>(view.data),
                    .dtype = static_cast<int>(layout.dtype()) + 1,
                    .rank = layout.rank(),
                    .strided = 1,
                    .byte_swapped = layout.byte_order() == ByteOrder::kSwapped,
                    .element_bytes = layout.element_bytes()};
  std::ranges::copy(layout.shape(), c.shape);
  std::ranges::copy(layout.strides(), c.strides);
  return c;
}

// With exactly the workspace that it asks for.
inline tenfold_status run(const Plan& plan, tenfold_args args) {
  const GuardedBuffer workspace(tenfold_plan_workspace_bytes(plan.get()));
  args.size = sizeof args;
  args.workspace = workspace.bytes().data();
  args.workspace_bytes = workspace.bytes().size();
  return tenfold_run(plan.get(), &args);
}

}  // namespace tenfold::test::c
