// What the C headers have promised for good, and how their values map to those of C++.
#pragma once

#include <cstddef>
#include <optional>

#include "tenfold/c_api.h"
#include "tenfold/histogram.h"
#include "tenfold/index_mode.h"
#include "tenfold/normalize.h"
#include "tenfold/pairs.h"
#include "tenfold/pointwise.h"
#include "tenfold/quantile.h"
#include "tenfold/scan.h"
#include "tenfold/scatter.h"
#include "tenfold/stats.h"
#include "tenfold/window.h"

namespace tenfold::capi {

// A struct's size in the first version that had it, which is the least that a caller may pass.
template <class T>
extern const std::size_t kFirstSize;

// A new field replaces `last`, and leaves `first_size` alone. It must neither land in padding
// nor bring any, as callers do not zero it. So a new tenfold_scalar comes as a pointer.
#define TENFOLD_SIZE_TAGGED(T, first_size, last)             \
  template <>                                                \
  inline constexpr std::size_t kFirstSize<T> = (first_size); \
  static_assert(sizeof(T) >= (first_size) &&                 \
                offsetof(T, last) + sizeof(decltype(T::last)) == sizeof(T))

TENFOLD_SIZE_TAGGED(tenfold_args, 144, bias_gradient);
TENFOLD_SIZE_TAGGED(tenfold_bins, 40, edges);
TENFOLD_SIZE_TAGGED(tenfold_embedding_bag_options, 40, padding_index);
TENFOLD_SIZE_TAGGED(tenfold_executor, 40, cancelled);
TENFOLD_SIZE_TAGGED(tenfold_group_options, 64, truncate);
TENFOLD_SIZE_TAGGED(tenfold_histogram_options, 32, reserved);
TENFOLD_SIZE_TAGGED(tenfold_normalize_gradient_options, 48, bias_gradient);
TENFOLD_SIZE_TAGGED(tenfold_normalize_options, 48, where);
TENFOLD_SIZE_TAGGED(tenfold_pair_options, 40, reserved);
TENFOLD_SIZE_TAGGED(tenfold_pointwise_options, 16, reserved);
TENFOLD_SIZE_TAGGED(tenfold_quantile_options, 72, fill_value);
TENFOLD_SIZE_TAGGED(tenfold_quantized_options, 40, out_scale);
TENFOLD_SIZE_TAGGED(tenfold_reduce_options, 112, truncate);
TENFOLD_SIZE_TAGGED(tenfold_scan_options, 32, reserved);
TENFOLD_SIZE_TAGGED(tenfold_scatter_options, 24, reserved);
TENFOLD_SIZE_TAGGED(tenfold_sum_product_options, 32, reserved);
TENFOLD_SIZE_TAGGED(tenfold_take_gradient_options, 24, reserved);
TENFOLD_SIZE_TAGGED(tenfold_take_options, 40, fill_value);
TENFOLD_SIZE_TAGGED(tenfold_top_k_options, 32, reserved);
TENFOLD_SIZE_TAGGED(tenfold_update_options, 64, reserved);
TENFOLD_SIZE_TAGGED(tenfold_window_options, 40, where);
#undef TENFOLD_SIZE_TAGGED

static_assert(sizeof(tenfold_view) == 560 && sizeof(tenfold_scalar) == 24);
static_assert(TENFOLD_MAX_RANK == kMaxRank && TENFOLD_MAX_STATS == kMaxStats &&
              TENFOLD_MAX_BINS == kMaxBins);

// The values that C has for an enumeration of C++. `first` stands for its 0.
struct Numbering {
  const char* type;
  std::int32_t first;
  std::int32_t last;
};
constexpr Numbering in_c(StatusCode) { return {"tenfold_status", 0, TENFOLD_DEVICE_ERROR}; }
constexpr Numbering in_c(DType) { return {"tenfold_dtype", TENFOLD_BOOL, TENFOLD_OPAQUE}; }
constexpr Numbering in_c(Op) { return {"tenfold_op", 0, static_cast<int>(kEveryOp.back())}; }
constexpr Numbering in_c(NormOrder) { return {"tenfold_norm_order", 0, TENFOLD_ORD_INF}; }
constexpr Numbering in_c(IndexMode) { return {"tenfold_index_mode", 0, TENFOLD_MODE_FILL}; }
constexpr Numbering in_c(ScatterOp) {
  return {"tenfold_scatter_op", TENFOLD_SCATTER_SUM, TENFOLD_SCATTER_ASSIGN};
}
constexpr Numbering in_c(QuantileMethod) {
  return {"tenfold_quantile_method", 0, TENFOLD_QUANTILE_NEAREST};
}
constexpr Numbering in_c(WindowOp) { return {"tenfold_window_op", 0, TENFOLD_MOVE_MEDIAN}; }
constexpr Numbering in_c(ScanOp) { return {"tenfold_scan_op", 0, TENFOLD_CUMMAX}; }
constexpr Numbering in_c(PairOp) { return {"tenfold_pair_op", 0, TENFOLD_LINEAR_FIT}; }
constexpr Numbering in_c(NormalizeOp) { return {"tenfold_normalize_op", 0, TENFOLD_RMS_NORM}; }
constexpr Numbering in_c(BinaryOp) {
  return {"tenfold_binary_op", TENFOLD_MULTIPLY, TENFOLD_DIVIDE};
}

template <class Enum>
constexpr std::int32_t to_c(Enum value) {
  return in_c(value).first + static_cast<std::int32_t>(value);
}

template <class Enum>
constexpr std::optional<Enum> from_c(std::int32_t value) {
  if (value < in_c(Enum{}).first || value > in_c(Enum{}).last) return std::nullopt;
  return static_cast<Enum>(value - in_c(Enum{}).first);
}

static_assert(TENFOLD_OK == to_c(StatusCode::kOk));
static_assert(TENFOLD_INVALID_ARGUMENT == to_c(StatusCode::kInvalidArgument));
static_assert(TENFOLD_INVALID_AXIS == to_c(StatusCode::kInvalidAxis));
static_assert(TENFOLD_INVALID_TYPE == to_c(StatusCode::kInvalidType));
static_assert(TENFOLD_INDEX_OUT_OF_RANGE == to_c(StatusCode::kIndexOutOfRange));
static_assert(TENFOLD_OVERFLOW == to_c(StatusCode::kOverflow));
static_assert(TENFOLD_SHORT_WORKSPACE == to_c(StatusCode::kShortWorkspace));
static_assert(TENFOLD_OVERLAP == to_c(StatusCode::kOverlap));
static_assert(TENFOLD_UNSUPPORTED == to_c(StatusCode::kUnsupported));
static_assert(TENFOLD_EMPTY_SLICE == to_c(StatusCode::kEmptySlice));
static_assert(TENFOLD_CANCELLED == to_c(StatusCode::kCancelled));
static_assert(TENFOLD_DEVICE_ERROR == to_c(StatusCode::kDeviceError));

static_assert(TENFOLD_BOOL == to_c(DType::kBool));
static_assert(TENFOLD_INT8 == to_c(DType::kInt8));
static_assert(TENFOLD_INT16 == to_c(DType::kInt16));
static_assert(TENFOLD_INT32 == to_c(DType::kInt32));
static_assert(TENFOLD_INT64 == to_c(DType::kInt64));
static_assert(TENFOLD_UINT8 == to_c(DType::kUInt8));
static_assert(TENFOLD_UINT16 == to_c(DType::kUInt16));
static_assert(TENFOLD_UINT32 == to_c(DType::kUInt32));
static_assert(TENFOLD_UINT64 == to_c(DType::kUInt64));
static_assert(TENFOLD_FLOAT16 == to_c(DType::kFloat16));
static_assert(TENFOLD_BFLOAT16 == to_c(DType::kBFloat16));
static_assert(TENFOLD_FLOAT32 == to_c(DType::kFloat32));
static_assert(TENFOLD_FLOAT64 == to_c(DType::kFloat64));
static_assert(TENFOLD_COMPLEX64 == to_c(DType::kComplex64));
static_assert(TENFOLD_COMPLEX128 == to_c(DType::kComplex128));
static_assert(TENFOLD_OPAQUE == to_c(DType::kOpaque));

static_assert(TENFOLD_ORD_L1 == to_c(NormOrder::kL1));
static_assert(TENFOLD_ORD_L2 == to_c(NormOrder::kL2));
static_assert(TENFOLD_ORD_INF == to_c(NormOrder::kInf));

static_assert(TENFOLD_MODE_RAISE == to_c(IndexMode::kRaise));
static_assert(TENFOLD_MODE_CLIP == to_c(IndexMode::kClip));
static_assert(TENFOLD_MODE_WRAP == to_c(IndexMode::kWrap));
static_assert(TENFOLD_MODE_FILL == to_c(IndexMode::kFill));

static_assert(TENFOLD_SCATTER_SUM == to_c(ScatterOp::kSum));
static_assert(TENFOLD_SCATTER_PROD == to_c(ScatterOp::kProd));
static_assert(TENFOLD_SCATTER_MIN == to_c(ScatterOp::kMin));
static_assert(TENFOLD_SCATTER_MAX == to_c(ScatterOp::kMax));
static_assert(TENFOLD_SCATTER_ASSIGN == to_c(ScatterOp::kAssign));

static_assert(TENFOLD_QUANTILE_LINEAR == to_c(QuantileMethod::kLinear));
static_assert(TENFOLD_QUANTILE_MIDPOINT == to_c(QuantileMethod::kMidpoint));
static_assert(TENFOLD_QUANTILE_AVERAGED_INVERTED_CDF == to_c(QuantileMethod::kAveragedInvertedCdf));
static_assert(TENFOLD_QUANTILE_INTERPOLATED_INVERTED_CDF ==
              to_c(QuantileMethod::kInterpolatedInvertedCdf));
static_assert(TENFOLD_QUANTILE_HAZEN == to_c(QuantileMethod::kHazen));
static_assert(TENFOLD_QUANTILE_WEIBULL == to_c(QuantileMethod::kWeibull));
static_assert(TENFOLD_QUANTILE_MEDIAN_UNBIASED == to_c(QuantileMethod::kMedianUnbiased));
static_assert(TENFOLD_QUANTILE_NORMAL_UNBIASED == to_c(QuantileMethod::kNormalUnbiased));
static_assert(TENFOLD_QUANTILE_INVERTED_CDF == to_c(QuantileMethod::kInvertedCdf));
static_assert(TENFOLD_QUANTILE_CLOSEST_OBSERVATION == to_c(QuantileMethod::kClosestObservation));
static_assert(TENFOLD_QUANTILE_LOWER == to_c(QuantileMethod::kLower));
static_assert(TENFOLD_QUANTILE_HIGHER == to_c(QuantileMethod::kHigher));
static_assert(TENFOLD_QUANTILE_NEAREST == to_c(QuantileMethod::kNearest));

static_assert(TENFOLD_MOVE_SUM == to_c(WindowOp::kSum));
static_assert(TENFOLD_MOVE_MEAN == to_c(WindowOp::kMean));
static_assert(TENFOLD_MOVE_VAR == to_c(WindowOp::kVar));
static_assert(TENFOLD_MOVE_STD == to_c(WindowOp::kStd));
static_assert(TENFOLD_MOVE_MIN == to_c(WindowOp::kMin));
static_assert(TENFOLD_MOVE_MAX == to_c(WindowOp::kMax));
static_assert(TENFOLD_MOVE_MEDIAN == to_c(WindowOp::kMedian));

static_assert(TENFOLD_SOFTMAX == to_c(NormalizeOp::kSoftmax));
static_assert(TENFOLD_LOG_SOFTMAX == to_c(NormalizeOp::kLogSoftmax));
static_assert(TENFOLD_LAYER_NORM == to_c(NormalizeOp::kLayerNorm));
static_assert(TENFOLD_RMS_NORM == to_c(NormalizeOp::kRmsNorm));
static_assert(TENFOLD_CUMSUM == to_c(ScanOp::kSum));
static_assert(TENFOLD_CUMPROD == to_c(ScanOp::kProd));
static_assert(TENFOLD_CUMMIN == to_c(ScanOp::kMin));
static_assert(TENFOLD_CUMMAX == to_c(ScanOp::kMax));

static_assert(TENFOLD_COVARIANCE == to_c(PairOp::kCovariance));
static_assert(TENFOLD_CORRELATION == to_c(PairOp::kCorrelation));
static_assert(TENFOLD_LINEAR_FIT == to_c(PairOp::kLinearFit));

static_assert(TENFOLD_MULTIPLY == to_c(BinaryOp::kMultiply));
static_assert(TENFOLD_ADD == to_c(BinaryOp::kAdd));
static_assert(TENFOLD_SUBTRACT == to_c(BinaryOp::kSubtract));
static_assert(TENFOLD_DIVIDE == to_c(BinaryOp::kDivide));

}  // namespace tenfold::capi
