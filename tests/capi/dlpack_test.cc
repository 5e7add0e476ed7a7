// The converter from DLPack tensors to views.
#include <utility>

#include "capi/operands.h"
#include "tenfold/c_dlpack.h"

namespace tenfold::test::c {
namespace {

class CDLPack : public testing::Test {
 protected:
  tenfold_status convert() { return tenfold_view_from_dlpack(&tensor, &view); }

  std::int32_t values[7] = {-1, 1, 2, 3, 10, 20, 30};
  std::int64_t shape[2] = {2, 3};
  std::int64_t strides[2] = {1, 2};
  DLTensor tensor = {values, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape, nullptr, 4};
  tenfold_view view = {};
};

TEST_F(CDLPack, Layouts) {
  EXPECT_C_OK(convert());
  EXPECT_EQ(column_sums(view), Both({3}, {11L, 22L, 33L}).text());
  tensor.strides = strides;
  EXPECT_C_OK(convert());
  EXPECT_EQ(column_sums(view), Both({3}, {3L, 13L, 50L}).text());

  shape[0] = 1;
  strides[0] = INT64_MAX;
  strides[1] = -3;
  tensor.byte_offset = 24;
  EXPECT_C_OK(convert());
  EXPECT_EQ(column_sums(view), Both({3}, {30L, 3L, -1L}).text());

  shape[0] = 0;
  tensor.data = nullptr;
  EXPECT_C_OK(convert());
  EXPECT_EQ(view.data, nullptr);
  EXPECT_EQ(column_sums(view), Both({3}, {0L, 0L, 0L}).text());

  tensor = {values, {kDLCPU, 0}, 0, {kDLInt, 32, 1}, nullptr, nullptr, 0};
  EXPECT_C_OK(convert());
  EXPECT_EQ(view.rank, 0);
}

TEST_F(CDLPack, Types) {
  constexpr std::uint8_t kBool = 6;  // which dlpack.h names from 0.8 on
  const std::pair<DLDataType, const char*> known[] = {{{kBool, 8, 1}, "bool"},
                                                      {{kDLInt, 8, 1}, "int8"},
                                                      {{kDLInt, 16, 1}, "int16"},
                                                      {{kDLInt, 32, 1}, "int32"},
                                                      {{kDLInt, 64, 1}, "int64"},
                                                      {{kDLUInt, 8, 1}, "uint8"},
                                                      {{kDLUInt, 16, 1}, "uint16"},
                                                      {{kDLUInt, 32, 1}, "uint32"},
                                                      {{kDLUInt, 64, 1}, "uint64"},
                                                      {{kDLFloat, 16, 1}, "float16"},
                                                      {{kDLBfloat, 16, 1}, "bfloat16"},
                                                      {{kDLFloat, 32, 1}, "float32"},
                                                      {{kDLFloat, 64, 1}, "float64"},
                                                      {{kDLComplex, 64, 1}, "complex64"},
                                                      {{kDLComplex, 128, 1}, "complex128"}};
  for (const auto& [dtype, name] : known) {
    tensor.dtype = dtype;
    EXPECT_C_OK(convert());
    EXPECT_STREQ(tenfold_dtype_name(view.dtype), name);
  }
  const DLDataType unknown[] = {{kDLFloat, 32, 4},        {kDLFloat, 32, 0}, {kDLFloat, 8, 1},
                                {kDLUInt, 1, 1},          {kDLInt, 9, 1},    {kDLComplex, 32, 1},
                                {kDLOpaqueHandle, 64, 1}, {10, 8, 1}};
  for (const DLDataType dtype : unknown) {
    tensor.dtype = dtype;
    EXPECT_C_ERROR(convert(), INVALID_TYPE, "no tenfold_dtype has");
  }
}

TEST_F(CDLPack, Devices) {
  for (const DLDeviceType pinned : {kDLCUDAHost, kDLROCMHost}) {
    tensor.device = {pinned, 3};
    EXPECT_C_OK(convert());
    EXPECT_EQ(view.device_index, 0);
    EXPECT_EQ(column_sums(view), Both({3}, {11L, 22L, 33L}).text());
  }
  tensor.device = {kDLCUDA, 3};
  EXPECT_C_OK(convert());
  EXPECT_EQ(view.device_index, 3);
  EXPECT_EQ(column_sums(view), "C: sum: the input is on device type 2, not on the CPU");
}

TEST_F(CDLPack, BadTensorsLeaveTheViewAlone) {
  const DLTensor good = tensor;
  const auto convert_and_restore = [&] {
    const tenfold_status status = convert();
    tensor = good;
    return status;
  };
  EXPECT_C_ERROR(tenfold_view_from_dlpack(nullptr, &view), INVALID_ARGUMENT,
                 "tensor or view is null");
  EXPECT_C_ERROR(tenfold_view_from_dlpack(&tensor, nullptr), INVALID_ARGUMENT,
                 "tensor or view is null");
  for (const int ndim : {-1, 33}) {
    tensor.ndim = ndim;
    EXPECT_C_ERROR(convert_and_restore(), INVALID_ARGUMENT, "ndim is");
  }
  tensor.shape = nullptr;
  EXPECT_C_ERROR(convert_and_restore(), INVALID_ARGUMENT, "shape is null");
  tensor.device = {};
  EXPECT_C_ERROR(convert_and_restore(), INVALID_ARGUMENT, "device_type is 0");
  tensor.byte_offset = UINT64_MAX;
  EXPECT_C_ERROR(convert_and_restore(), INVALID_ARGUMENT, "byte_offset");
  // In bytes, the first wraps around to 4.
  for (const std::int64_t stride : {(std::int64_t{1} << 62) + 1, std::int64_t{1} << 59}) {
    strides[1] = stride;
    tensor.strides = strides;
    EXPECT_C_ERROR(convert_and_restore(), INVALID_ARGUMENT, "too large");
  }
  shape[0] = -2;
  EXPECT_C_ERROR(convert_and_restore(), INVALID_ARGUMENT, "negative extent");
  EXPECT_EQ(view.dtype, 0);
}

}  // namespace
}  // namespace tenfold::test::c
