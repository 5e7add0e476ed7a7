// logsumexp, alone because the build schedules its instructions differently.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/log_sum_exp.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr std::array kRows = {
    TENFOLD_ROW(kLogSumExp, kOpen, kWideFloats, LogSumExp<T>),
};

}  // namespace

constinit const Table kLogSumExpTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
