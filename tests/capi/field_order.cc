// Compiled callers hold the offsets, so fields may not even change places. C++ refuses designators
// that are out of order.
#include "capi/support.h"

namespace tenfold::test::c {
namespace {

[[maybe_unused]] void pin_the_order_of_fields() {
  (void)tenfold_update_options{.size = {},
                               .where = {},
                               .weights = {},
                               .offset = {},
                               .has_offset = {},
                               .threads = {},
                               .executor = {},
                               .whole_shape = {},
                               .labels = {},
                               .invert_where = {},
                               .reserved = {}};
  (void)tenfold_take_options{.size = {}, .mode = {}, .float_indices = {}, .fill_value = {}};
  (void)tenfold_scatter_options{
      .size = {}, .mode = {}, .float_indices = {}, .exclude_self = {}, .reserved = {}};
  (void)tenfold_take_gradient_options{
      .size = {}, .mode = {}, .float_indices = {}, .accumulate = {}, .reserved = {}};
  (void)tenfold_embedding_bag_options{.size = {},
                                      .offsets = {},
                                      .weights = {},
                                      .float_indices = {},
                                      .has_padding_index = {},
                                      .padding_index = {}};
  (void)tenfold_executor{.size = {}, .concurrency = {}, .context = {}, .run = {}, .cancelled = {}};
  (void)tenfold_args{.size = {},
                     .in = {},
                     .other = {},
                     .indices = {},
                     .offsets = {},
                     .where = {},
                     .weights = {},
                     .mean = {},
                     .out = {},
                     .out_count = {},
                     .rows = {},
                     .row_count = {},
                     .fill_element = {},
                     .fill_element_bytes = {},
                     .workspace = {},
                     .workspace_bytes = {},
                     .threads = {},
                     .executor = {},
                     .levels = {},
                     .out_indices = {},
                     .edges = {},
                     .other_edges = {},
                     .bias = {},
                     .weights_gradient = {},
                     .bias_gradient = {}};
  (void)tenfold_normalize_options{.size = {},
                                  .weights = {},
                                  .bias = {},
                                  .eps = {},
                                  .has_eps = {},
                                  .invert_where = {},
                                  .where = {}};
  (void)tenfold_normalize_gradient_options{.size = {},
                                           .weights = {},
                                           .eps = {},
                                           .has_eps = {},
                                           .reserved = {},
                                           .weights_gradient = {},
                                           .bias_gradient = {}};
  (void)tenfold_window_options{
      .size = {}, .min_count = {}, .ddof = {}, .center = {}, .invert_where = {}, .where = {}};
  (void)tenfold_scan_options{
      .size = {}, .dtype = {}, .skip_nan = {}, .where = {}, .invert_where = {}, .reserved = {}};
  (void)tenfold_pair_options{.size = {},
                             .has_ddof = {},
                             .keepdims = {},
                             .ddof = {},
                             .where = {},
                             .invert_where = {},
                             .reserved = {}};
  (void)tenfold_bins{.size = {}, .count = {}, .low = {}, .high = {}, .edges = {}};
  (void)tenfold_histogram_options{
      .size = {}, .weights = {}, .where = {}, .invert_where = {}, .reserved = {}};
  (void)tenfold_quantile_options{.size = {},
                                 .method = {},
                                 .skip_nan = {},
                                 .percent = {},
                                 .keepdims = {},
                                 .dates = {},
                                 .invert_where = {},
                                 .where = {},
                                 .weights = {},
                                 .fill_value = {}};
  (void)tenfold_top_k_options{.size = {},
                              .smallest = {},
                              .unsorted = {},
                              .dates = {},
                              .invert_where = {},
                              .where = {},
                              .nan_is_greatest = {},
                              .reserved = {}};
  (void)tenfold_pointwise_options{.size = {}, .conjugate = {}, .reserved = {}};
  (void)tenfold_reduce_options{.size = {},
                               .keepdims = {},
                               .accumulate = {},
                               .last = {},
                               .exact = {},
                               .ord = {},
                               .dtype = {},
                               .ddof = {},
                               .initial = {},
                               .fill_value = {},
                               .where = {},
                               .weights = {},
                               .mean = {},
                               .invert_where = {},
                               .truncate = {}};
  (void)tenfold_sum_product_options{.size = {},
                                    .keepdims = {},
                                    .accumulate = {},
                                    .conjugate = {},
                                    .dtype = {},
                                    .where = {},
                                    .invert_where = {},
                                    .reserved = {}};
  (void)tenfold_quantized_options{.size = {},
                                  .keepdims = {},
                                  .last = {},
                                  .has_out_zero_point = {},
                                  .out_zero_point = {},
                                  .has_out_scale = {},
                                  .out_scale = {}};
  (void)tenfold_group_options{.size = {},
                              .last = {},
                              .exact = {},
                              .ord = {},
                              .dtype = {},
                              .ddof = {},
                              .fill_value = {},
                              .weights = {},
                              .where = {},
                              .invert_where = {},
                              .truncate = {}};
  (void)tenfold_view{.data = {},
                     .dtype = {},
                     .rank = {},
                     .shape = {},
                     .strides = {},
                     .strided = {},
                     .byte_swapped = {},
                     .device_type = {},
                     .device_index = {},
                     .element_bytes = {}};
}

}  // namespace
}  // namespace tenfold::test::c
