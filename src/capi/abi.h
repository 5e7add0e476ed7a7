// What the C headers have promised for good, and how their values map to those of C++.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "tenfold/c_api.h"
#include "tenfold/index_mode.h"
#include "tenfold/pointwise.h"
#include "tenfold/scatter.h"
#include "tenfold/stats.h"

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

TENFOLD_SIZE_TAGGED(tenfold_args, 144, executor);
TENFOLD_SIZE_TAGGED(tenfold_embedding_bag_options, 40, padding_index);
TENFOLD_SIZE_TAGGED(tenfold_executor, 40, cancelled);
TENFOLD_SIZE_TAGGED(tenfold_group_options, 64, truncate);
TENFOLD_SIZE_TAGGED(tenfold_pointwise_options, 16, reserved);
TENFOLD_SIZE_TAGGED(tenfold_quantized_options, 40, out_scale);
TENFOLD_SIZE_TAGGED(tenfold_reduce_options, 112, truncate);
TENFOLD_SIZE_TAGGED(tenfold_scatter_options, 24, reserved);
TENFOLD_SIZE_TAGGED(tenfold_sum_product_options, 32, reserved);
TENFOLD_SIZE_TAGGED(tenfold_take_gradient_options, 24, reserved);
TENFOLD_SIZE_TAGGED(tenfold_take_options, 40, fill_value);
TENFOLD_SIZE_TAGGED(tenfold_update_options, 64, reserved);
#undef TENFOLD_SIZE_TAGGED

static_assert(sizeof(tenfold_view) == 560 && sizeof(tenfold_scalar) == 24);
static_assert(TENFOLD_MAX_RANK == kMaxRank && TENFOLD_MAX_STATS == kMaxStats);

// Whether each C enumerator is `first` plus the value of the C++ one beside it.
template <class Enum>
struct Twins {
  int c;
  Enum cpp;
};
template <class Enum>
consteval bool agree(int first, std::initializer_list<Twins<Enum>> all) {
  for (const Twins<Enum>& twins : all) {
    if (twins.c != first + static_cast<int>(twins.cpp)) return false;
  }
  return true;
}

static_assert(agree<StatusCode>(TENFOLD_OK,
                                {
                                    {TENFOLD_OK, StatusCode::kOk},
                                    {TENFOLD_INVALID_ARGUMENT, StatusCode::kInvalidArgument},
                                    {TENFOLD_INVALID_AXIS, StatusCode::kInvalidAxis},
                                    {TENFOLD_INVALID_TYPE, StatusCode::kInvalidType},
                                    {TENFOLD_INDEX_OUT_OF_RANGE, StatusCode::kIndexOutOfRange},
                                    {TENFOLD_OVERFLOW, StatusCode::kOverflow},
                                    {TENFOLD_SHORT_WORKSPACE, StatusCode::kShortWorkspace},
                                    {TENFOLD_OVERLAP, StatusCode::kOverlap},
                                    {TENFOLD_UNSUPPORTED, StatusCode::kUnsupported},
                                    {TENFOLD_EMPTY_SLICE, StatusCode::kEmptySlice},
                                    {TENFOLD_CANCELLED, StatusCode::kCancelled},
                                    {TENFOLD_DEVICE_ERROR, StatusCode::kDeviceError},
                                }));
static_assert(agree<DType>(TENFOLD_BOOL, {
                                             {TENFOLD_BOOL, DType::kBool},
                                             {TENFOLD_INT8, DType::kInt8},
                                             {TENFOLD_INT16, DType::kInt16},
                                             {TENFOLD_INT32, DType::kInt32},
                                             {TENFOLD_INT64, DType::kInt64},
                                             {TENFOLD_UINT8, DType::kUInt8},
                                             {TENFOLD_UINT16, DType::kUInt16},
                                             {TENFOLD_UINT32, DType::kUInt32},
                                             {TENFOLD_UINT64, DType::kUInt64},
                                             {TENFOLD_FLOAT16, DType::kFloat16},
                                             {TENFOLD_BFLOAT16, DType::kBFloat16},
                                             {TENFOLD_FLOAT32, DType::kFloat32},
                                             {TENFOLD_FLOAT64, DType::kFloat64},
                                             {TENFOLD_COMPLEX64, DType::kComplex64},
                                             {TENFOLD_COMPLEX128, DType::kComplex128},
                                             {TENFOLD_OPAQUE, DType::kOpaque},
                                         }));
static_assert(agree<NormOrder>(0, {
                                      {TENFOLD_ORD_L1, NormOrder::kL1},
                                      {TENFOLD_ORD_L2, NormOrder::kL2},
                                      {TENFOLD_ORD_INF, NormOrder::kInf},
                                  }));
static_assert(agree<IndexMode>(TENFOLD_MODE_RAISE, {
                                                       {TENFOLD_MODE_RAISE, IndexMode::kRaise},
                                                       {TENFOLD_MODE_CLIP, IndexMode::kClip},
                                                       {TENFOLD_MODE_WRAP, IndexMode::kWrap},
                                                       {TENFOLD_MODE_FILL, IndexMode::kFill},
                                                   }));
static_assert(agree<ScatterOp>(TENFOLD_SCATTER_SUM,
                               {
                                   {TENFOLD_SCATTER_SUM, ScatterOp::kSum},
                                   {TENFOLD_SCATTER_PROD, ScatterOp::kProd},
                                   {TENFOLD_SCATTER_MIN, ScatterOp::kMin},
                                   {TENFOLD_SCATTER_MAX, ScatterOp::kMax},
                                   {TENFOLD_SCATTER_ASSIGN, ScatterOp::kAssign},
                               }));
static_assert(agree<BinaryOp>(TENFOLD_MULTIPLY, {
                                                    {TENFOLD_MULTIPLY, BinaryOp::kMultiply},
                                                    {TENFOLD_ADD, BinaryOp::kAdd},
                                                    {TENFOLD_SUBTRACT, BinaryOp::kSubtract},
                                                    {TENFOLD_DIVIDE, BinaryOp::kDivide},
                                                }));

}  // namespace tenfold::capi
