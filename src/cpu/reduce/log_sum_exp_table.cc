// logsumexp, alone because the build schedules its instructions differently.
#include "cpu/reduce/log_sum_exp.h"
#include "cpu/reduce/table_row.h"

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

constexpr std::array kRows = {
    table_row<LogSumExp, LogSumExp>(Reducer::kLogSumExp, Gate::kOpen, WideFloats()),
};

}  // namespace

constinit const Table kLogSumExpTable = kRows;

}  // namespace tenfold::cpu::TENFOLD_ISA
