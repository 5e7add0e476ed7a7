// One-line helpers: each plans, allocates its result, runs on the default pool and throws
// tenfold::Error on bad input. Engines use the plans that these wrap instead.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tenfold/array.h"
#include "tenfold/copy.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/export.h"
#include "tenfold/group_reduce.h"
#include "tenfold/histogram.h"
#include "tenfold/normalize.h"
#include "tenfold/pairs.h"
#include "tenfold/pointwise.h"
#include "tenfold/quantile.h"
#include "tenfold/quantized.h"
#include "tenfold/reduce.h"
#include "tenfold/scan.h"
#include "tenfold/scatter.h"
#include "tenfold/stats.h"
#include "tenfold/sum_product.h"
#include "tenfold/take.h"
#include "tenfold/take_gradient.h"
#include "tenfold/top_k.h"
#include "tenfold/window.h"

namespace tenfold {

// A reduction's further operands, as views: `{.where = mask}`. Their layouts take the place of
// those in ReduceOptions.
struct ReduceOperands {
  Input where = {};
  Input weights = {};
  Input mean = {};
};

// `options.accumulate` is refused: a new result holds nothing to add to.
TENFOLD_API Array reduce(Op op, const View& in, const Axes& axes = Axes::all(),
                         const ReduceOptions& options = {}, const ReduceOperands& operands = {});

// sum, argmax, stddev, nanmean and so on: one for each row of reduction_list.h.
#define TENFOLD_HELPER(number, c_name, cpp_name, helper, ...)                                   \
  inline Array helper(const View& in, const Axes& axes = Axes::all(),                           \
                      const ReduceOptions& options = {}, const ReduceOperands& operands = {}) { \
    return reduce(Op::cpp_name, in, axes, options, operands);                                   \
  }
TENFOLD_REDUCTIONS(TENFOLD_HELPER, TENFOLD_HELPER)
#undef TENFOLD_HELPER

// One result for each of `ops`, in their order.
TENFOLD_API std::vector<Array> stats(Ops ops, const View& in, const Axes& axes = Axes::all(),
                                     const ReduceOptions& options = {},
                                     const ReduceOperands& operands = {});

TENFOLD_API std::pair<Array, Array> minmax(const View& in, const Axes& axes = Axes::all(),
                                           const ReduceOptions& options = {},
                                           const ReduceOperands& operands = {});

// `where` is a view, or nothing.
TENFOLD_API Array sum_product(const View& a, const View& b, const Axes& axes = Axes::all(),
                              const SumProductOptions& options = {}, const Input& where = {});

TENFOLD_API Array sum_to_shape(const View& in, Dims shape, const ReduceOptions& options = {},
                               const ReduceOperands& operands = {});

TENFOLD_API Array quantized_reduce(Op op, const View& in, Quantization quantization,
                                   const Axes& axes = Axes::all(),
                                   const QuantizedOptions& options = {});

TENFOLD_API Array take(const View& in, const View& indices,
                       std::optional<std::int64_t> axis = kFlatten,
                       const TakeOptions& options = {});

TENFOLD_API Array take_along_axis(const View& in, const View& indices,
                                  std::optional<std::int64_t> axis = -1,
                                  const TakeOptions& options = {});

TENFOLD_API Array gather_nd(const View& in, const View& indices, std::int64_t batch_dims = 0,
                            const TakeOptions& options = {});

// As views. Their layouts take the place of those in EmbeddingBagOptions.
struct BagOperands {
  Input offsets = {};
  Input weights = {};
};

TENFOLD_API Array embedding_bag(Op op, const View& table, const View& indices,
                                const BagOperands& operands = {},
                                const EmbeddingBagOptions& options = {});

TENFOLD_API void scatter_reduce(ScatterOp op, const MutableView& target, const View& indices,
                                const View& values, std::optional<std::int64_t> axis = 0,
                                const ScatterOptions& options = {});

TENFOLD_API void scatter_along_axis(ScatterOp op, const MutableView& target, const View& indices,
                                    const View& values, std::optional<std::int64_t> axis,
                                    const ScatterOptions& options = {});

TENFOLD_API void scatter_nd(ScatterOp op, const MutableView& target, const View& indices,
                            const View& values, const ScatterOptions& options = {});

TENFOLD_API Array take_gradient(const View& grad, const View& indices, std::int64_t size,
                                std::int64_t axis = 0, IndexMode mode = IndexMode::kRaise);

// The distinct rows, ascending, and their gradients.
TENFOLD_API std::pair<Array, Array> sparse_take_gradient(const View& grad, const View& indices,
                                                         std::int64_t size, std::int64_t axis = 0,
                                                         IndexMode mode = IndexMode::kRaise);

// `weights` and `where` are views, or nothing.
TENFOLD_API Array group_reduce(Op op, const View& in, const View& labels, std::int64_t num_groups,
                               const Axes& axes = {0}, const GroupOptions& options = {},
                               const Input& weights = {}, const Input& where = {});

// As views. Their layouts take the place of those in QuantileOptions.
struct QuantileOperands {
  Input where = {};
  Input weights = {};
};

TENFOLD_API Array quantile(const View& in, const View& levels, const Axes& axes = Axes::all(),
                           const QuantileOptions& options = {},
                           const QuantileOperands& operands = {});
TENFOLD_API Array quantile(const View& in, double level, const Axes& axes = Axes::all(),
                           const QuantileOptions& options = {},
                           const QuantileOperands& operands = {});
TENFOLD_API Array median(const View& in, const Axes& axes = Axes::all(),
                         const QuantileOptions& options = {},
                         const QuantileOperands& operands = {});

TENFOLD_API Array group_quantile(const View& in, const View& levels, const View& labels,
                                 std::int64_t num_groups, const Axes& axes = {0},
                                 const QuantileOptions& options = {},
                                 const QuantileOperands& operands = {});

// The values, and their indices as int64. `where` is a view, or nothing.
TENFOLD_API std::pair<Array, Array> top_k(const View& in, std::int64_t k,
                                          std::optional<std::int64_t> axis = -1,
                                          const TopKOptions& options = {}, const Input& where = {});

// For these three too, `where` is a view, or nothing.
TENFOLD_API Array moving(WindowOp op, const View& in, std::int64_t window, std::int64_t axis = -1,
                         const WindowOptions& options = {}, const Input& where = {});
TENFOLD_API Array scan(ScanOp op, const View& in, std::optional<std::int64_t> axis = std::nullopt,
                       const ScanOptions& options = {}, const Input& where = {});
TENFOLD_API Array pair_statistic(PairOp op, const View& x, const View& y,
                                 const Axes& axes = Axes::all(), const PairOptions& options = {},
                                 const Input& where = {});

// `where`, `weight` and `bias` are views, or nothing. The norms are along the last axis.
TENFOLD_API Array softmax(const View& in, std::int64_t axis = -1, const Input& where = {});
TENFOLD_API Array log_softmax(const View& in, std::int64_t axis = -1, const Input& where = {});
TENFOLD_API Array layer_norm(const View& in, const Input& weight = {}, const Input& bias = {},
                             double eps = 1e-5);
TENFOLD_API Array rms_norm(const View& in, const Input& weight = {}, double eps = 1e-5);
// With respect to the input. Those of the weight and the bias need a plan.
TENFOLD_API Array normalize_gradient(NormalizeOp op, const View& in, const View& grad,
                                     std::int64_t axis = -1, const Input& weight = {},
                                     std::optional<double> eps = {});

TENFOLD_API Array copy(const View& in);

// Views, or nothing. Their layouts take the place of those in the bins and in the options.
struct HistogramOperands {
  Input edges = {};
  Input other_edges = {};
  Input weights = {};
  Input where = {};
};

TENFOLD_API Array histogram(const View& in, const Bins& bins, const Axes& axes = Axes::all(),
                            const HistogramOptions& options = {},
                            const HistogramOperands& operands = {});
TENFOLD_API Array histogram2d(const View& x, const View& y, const Bins& x_bins, const Bins& y_bins,
                              const HistogramOptions& options = {},
                              const HistogramOperands& operands = {});
TENFOLD_API Array bincount(const View& in, std::int64_t length,
                           const HistogramOptions& options = {},
                           const HistogramOperands& operands = {});

TENFOLD_API Array multiply(const View& a, const View& b, const PointwiseOptions& options = {});
TENFOLD_API Array add(const View& a, const View& b);
TENFOLD_API Array subtract(const View& a, const View& b);
TENFOLD_API Array divide(const View& a, const View& b);

}  // namespace tenfold
