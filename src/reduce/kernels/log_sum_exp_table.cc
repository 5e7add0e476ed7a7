// logsumexp, alone because the build schedules its instructions differently.
#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/log_sum_exp.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr std::array kRows = {
    table_row<LogSumExp, LogSumExp>(Reducer::kLogSumExp, Gate::kOpen, WideFloats()),
};

}  // namespace

constinit const Table kLogSumExpTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
