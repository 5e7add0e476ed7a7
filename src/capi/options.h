// Each operation's options, as those of C++.
#pragma once

#include "capi/call.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/group_reduce.h"
#include "tenfold/histogram.h"
#include "tenfold/normalize.h"
#include "tenfold/pairs.h"
#include "tenfold/quantile.h"
#include "tenfold/quantized.h"
#include "tenfold/scan.h"
#include "tenfold/sum_product.h"
#include "tenfold/take_gradient.h"
#include "tenfold/top_k.h"
#include "tenfold/window.h"

namespace tenfold::capi {

inline ReduceOptions converted(Call& call, const tenfold_reduce_options& options) {
  return {.keepdims = options.keepdims != 0,
          .accumulate = options.accumulate != 0,
          .last = options.last != 0,
          .ord = call.choice<NormOrder>("ord", options.ord).value_or(NormOrder::kL2),
          .initial = call.scalar("initial", options.initial),
          .dtype = call.choice<DType>("dtype", options.dtype),
          .ddof = options.ddof,
          .exact = options.exact != 0,
          .fill_value = call.scalar("fill_value", options.fill_value),
          .where = call.optional_input("where", options.where).layout,
          .weights = call.optional_input("weights", options.weights).layout,
          .mean = call.optional_input("mean", options.mean).layout,
          .invert_where = options.invert_where != 0,
          .truncate = options.truncate != 0};
}

inline SumProductOptions converted(Call& call, const tenfold_sum_product_options& options) {
  return {.keepdims = options.keepdims != 0,
          .accumulate = options.accumulate != 0,
          .conjugate = options.conjugate != 0,
          .dtype = call.choice<DType>("dtype", options.dtype),
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0};
}

inline QuantizedOptions converted(Call& call, const tenfold_quantized_options& options) {
  return {.keepdims = options.keepdims != 0,
          .last = options.last != 0,
          .out_scale = call.optional("out_scale", options.has_out_scale, options.out_scale),
          .out_zero_point =
              call.optional("out_zero_point", options.has_out_zero_point, options.out_zero_point)};
}

inline GroupOptions converted(Call& call, const tenfold_group_options& options) {
  return {.fill_value = call.scalar("fill_value", options.fill_value),
          .weights = call.optional_input("weights", options.weights).layout,
          .dtype = call.choice<DType>("dtype", options.dtype),
          .ddof = options.ddof,
          .exact = options.exact != 0,
          .last = options.last != 0,
          .ord = call.choice<NormOrder>("ord", options.ord).value_or(NormOrder::kL2),
          .truncate = options.truncate != 0,
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0};
}

inline TakeOptions converted(Call& call, const tenfold_take_options& options) {
  return {.mode = call.enumerator<IndexMode>("mode", options.mode),
          .fill_value = call.scalar("fill_value", options.fill_value),
          .float_indices = options.float_indices != 0};
}

inline ScatterOptions converted(Call& call, const tenfold_scatter_options& options) {
  return {.mode = call.enumerator<IndexMode>("mode", options.mode),
          .include_self = options.exclude_self == 0,
          .float_indices = options.float_indices != 0};
}

inline TakeGradientOptions converted(Call& call, const tenfold_take_gradient_options& options) {
  return {.mode = call.enumerator<IndexMode>("mode", options.mode),
          .accumulate = options.accumulate != 0,
          .float_indices = options.float_indices != 0};
}

inline EmbeddingBagOptions converted(Call& call, const tenfold_embedding_bag_options& options) {
  return {.offsets = call.optional_input("offsets", options.offsets).layout,
          .weights = call.optional_input("weights", options.weights).layout,
          .padding_index =
              call.optional("padding_index", options.has_padding_index, options.padding_index),
          .float_indices = options.float_indices != 0};
}

inline QuantileOptions converted(Call& call, const tenfold_quantile_options& options) {
  return {.method = call.enumerator<QuantileMethod>("method", options.method),
          .skip_nan = options.skip_nan != 0,
          .percent = options.percent != 0,
          .keepdims = options.keepdims != 0,
          .dates = options.dates != 0,
          .fill_value = call.scalar("fill_value", options.fill_value),
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0,
          .weights = call.optional_input("weights", options.weights).layout};
}

inline TopKOptions converted(Call& call, const tenfold_top_k_options& options) {
  return {.smallest = options.smallest != 0,
          .sorted = options.unsorted == 0,
          .dates = options.dates != 0,
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0,
          .nan_is_greatest = options.nan_is_greatest != 0};
}

inline WindowOptions converted(Call& call, const tenfold_window_options& options) {
  return {
      .min_count = call.optional("min_count", options.min_count != 0 ? 1 : 0, options.min_count),
      .ddof = options.ddof,
      .center = options.center != 0,
      .where = call.optional_input("where", options.where).layout,
      .invert_where = options.invert_where != 0};
}

inline ScanOptions converted(Call& call, const tenfold_scan_options& options) {
  return {.dtype = call.choice<DType>("dtype", options.dtype),
          .skip_nan = options.skip_nan != 0,
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0};
}

inline PairOptions converted(Call& call, const tenfold_pair_options& options) {
  return {.ddof = call.optional("ddof", options.has_ddof, options.ddof).value_or(1),
          .keepdims = options.keepdims != 0,
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0};
}

inline Bins converted(Call& call, const tenfold_bins& bins) {
  return {bins.count, bins.low, bins.high, call.optional_input("edges", bins.edges).layout};
}

inline HistogramOptions converted(Call& call, const tenfold_histogram_options& options) {
  return {.weights = call.optional_input("weights", options.weights).layout,
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0};
}

inline NormalizeOptions converted(Call& call, const tenfold_normalize_options& options) {
  return {.weight = call.optional_input("weights", options.weights).layout,
          .bias = call.optional_input("bias", options.bias).layout,
          .eps = call.optional("eps", options.has_eps, options.eps),
          .where = call.optional_input("where", options.where).layout,
          .invert_where = options.invert_where != 0};
}

inline NormalizeGradientOptions converted(Call& call,
                                          const tenfold_normalize_gradient_options& options) {
  return {
      .weight = call.optional_input("weights", options.weights).layout,
      .eps = call.optional("eps", options.has_eps, options.eps),
      .weight_gradient = call.optional_input("weights_gradient", options.weights_gradient).layout,
      .bias_gradient = call.optional_input("bias_gradient", options.bias_gradient).layout};
}

inline PointwiseOptions converted(Call& /*call*/, const tenfold_pointwise_options& options) {
  return {.conjugate = options.conjugate != 0};
}

template <class Options>
auto options_of(Call& call, const Options* given) {
  return converted(call, call.read("options", given));
}

}  // namespace tenfold::capi
