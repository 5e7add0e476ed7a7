// The options and enumerators that only plans take, as those of C++.
#pragma once

#include "capi/call.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/group_reduce.h"
#include "tenfold/quantized.h"
#include "tenfold/sum_product.h"
#include "tenfold/take_gradient.h"

namespace tenfold::capi {

inline std::optional<std::int64_t> axis_of(std::int64_t axis) {
  if (axis == TENFOLD_FLATTEN) return kFlatten;
  return axis;
}

inline IndexMode mode_of(Call& call, tenfold_index_mode mode) {
  return call.enumerator<IndexMode>("mode", "tenfold_index_mode", mode, TENFOLD_MODE_RAISE,
                                    TENFOLD_MODE_FILL);
}

inline ScatterOp scatter_op_of(Call& call, tenfold_scatter_op op) {
  return call.enumerator<ScatterOp>("op", "tenfold_scatter_op", op, TENFOLD_SCATTER_SUM,
                                    TENFOLD_SCATTER_ASSIGN);
}

inline BinaryOp binary_op_of(Call& call, tenfold_binary_op op) {
  return call.enumerator<BinaryOp>("op", "tenfold_binary_op", op, TENFOLD_MULTIPLY, TENFOLD_DIVIDE);
}

inline SumProductOptions options_of(Call& call, const tenfold_sum_product_options* given) {
  const auto options = call.read("options", given);
  return {.keepdims = options.keepdims != 0,
          .accumulate = options.accumulate != 0,
          .conjugate = options.conjugate != 0,
          .dtype = call.dtype_option(options.dtype),
          .where = call.optional_layout("where", options.where),
          .invert_where = options.invert_where != 0};
}

inline QuantizedOptions options_of(Call& call, const tenfold_quantized_options* given) {
  const auto options = call.read("options", given);
  return {.keepdims = options.keepdims != 0,
          .last = options.last != 0,
          .out_scale = call.optional("out_scale", options.has_out_scale, options.out_scale),
          .out_zero_point =
              call.optional("out_zero_point", options.has_out_zero_point, options.out_zero_point)};
}

inline GroupOptions options_of(Call& call, const tenfold_group_options* given) {
  const auto options = call.read("options", given);
  return {.fill_value = call.scalar("fill_value", options.fill_value),
          .weights = call.optional_layout("weights", options.weights),
          .dtype = call.dtype_option(options.dtype),
          .ddof = options.ddof,
          .exact = options.exact != 0,
          .last = options.last != 0,
          .ord = call.ord(options.ord),
          .truncate = options.truncate != 0,
          .where = call.optional_layout("where", options.where),
          .invert_where = options.invert_where != 0};
}

inline TakeOptions options_of(Call& call, const tenfold_take_options* given) {
  const auto options = call.read("options", given);
  return {.mode = mode_of(call, options.mode),
          .fill_value = call.scalar("fill_value", options.fill_value),
          .float_indices = options.float_indices != 0};
}

inline ScatterOptions options_of(Call& call, const tenfold_scatter_options* given) {
  const auto options = call.read("options", given);
  return {.mode = mode_of(call, options.mode),
          .include_self = options.exclude_self == 0,
          .float_indices = options.float_indices != 0};
}

inline TakeGradientOptions options_of(Call& call, const tenfold_take_gradient_options* given) {
  const auto options = call.read("options", given);
  return {.mode = mode_of(call, options.mode),
          .accumulate = options.accumulate != 0,
          .float_indices = options.float_indices != 0};
}

inline EmbeddingBagOptions options_of(Call& call, const tenfold_embedding_bag_options* given) {
  const auto options = call.read("options", given);
  return {.offsets = call.optional_layout("offsets", options.offsets),
          .weights = call.optional_layout("weights", options.weights),
          .padding_index =
              call.optional("padding_index", options.has_padding_index, options.padding_index),
          .float_indices = options.float_indices != 0};
}

inline PointwiseOptions options_of(Call& call, const tenfold_pointwise_options* given) {
  return {.conjugate = call.read("options", given).conjugate != 0};
}

}  // namespace tenfold::capi
