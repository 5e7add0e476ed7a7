// The greatest or least few elements along an axis, and where they are. plan.h says how plans are
// used.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

// Equal elements come in the order of their indices, and the two zeros are equal. NaN comes after
// all numbers, whichever end is wanted.
struct TopKOptions {
  bool smallest = false;
  // Whether the best comes first. Otherwise the same elements come in any order.
  bool sorted = true;
  // The elements are int64 counts of a unit of time, of which the lowest stands for NaN.
  bool dates = false;
  // As in ReduceOptions. What it leaves out comes last of all.
  const Layout* where = nullptr;
  bool invert_where = false;
  // A float's NaN counts as greater than all numbers instead, as in PyTorch.
  bool nan_is_greatest = false;
};

struct TopKArgs {
  Input in = {};
  Output values = {};
  Output indices = {};
  Input where = {};
};

// Beyond 16 MiB, its workspace is in proportion to k.
class TopKPlan : public Plan<TopKArgs> {};

// The layout of the values: the input's, with `k` in place of the axis. With no axis, the input
// counts as flat, in row-major order.
TENFOLD_API Result<Layout> top_k_result(const Layout& in, std::int64_t k,
                                        std::optional<std::int64_t> axis = -1,
                                        const TopKOptions& options = {}) noexcept;

// Both outputs have that shape, with any strides. `values` has the input's type, and `indices` is
// int64, or int32 if that holds them all.
TENFOLD_API Result<TopKPlan> plan_top_k(const Layout& in, const Layout& values,
                                        const Layout& indices, std::int64_t k,
                                        std::optional<std::int64_t> axis = -1,
                                        const TopKOptions& options = {}) noexcept;

}  // namespace tenfold
