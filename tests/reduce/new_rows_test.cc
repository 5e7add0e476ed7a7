// What the planner makes of rows that the list of reductions does not have yet.
#include <gtest/gtest.h>

#include "reduce/recipe.h"

namespace tenfold::test {
namespace {

using cpu::Reducer;
using ops::Gives;
using ops::Neutral;

bool counts_under_a_mask(const ops::OpInfo& op) {
  const Layout mask(DType::kBool, {});
  const ReduceOptions options = {.where = &mask};
  exec::Recipe recipe;
  exec::Outlet outlet;
  const ops::Wanted wanted = {op, options, DType::kFloat64, {DType::kFloat64, false}, 100};
  EXPECT_TRUE(ops::choose_recipe(wanted, recipe, outlet).ok());
  return recipe.counts();
}

TEST(NewRows, AMaskIsCountedUnlessTheRowShowsThatNoCountIsNeeded) {
  EXPECT_TRUE(counts_under_a_mask({"rms", Reducer::kSumSquares, Gives::kNorm, Neutral::kZero}));
  EXPECT_TRUE(counts_under_a_mask({"gated", Reducer::kPtp, Gives::kNorm, Neutral::kNone}));
  for (const Op op : {Op::kSum, Op::kSumSquares, Op::kNorm, Op::kVar, Op::kPtp}) {
    EXPECT_FALSE(counts_under_a_mask(*ops::info_of(op))) << name_of(op);
  }
}

TEST(NewRows, TheKindOfResultBringsNeitherDdofNorAMean) {
  const Layout mean;
  const ops::OpInfo skew = {"skew", Reducer::kSumSquares, Gives::kVariance, Neutral::kNone};
  const ReduceOptions taken = ops::options_for(skew, {.ddof = 1, .mean = &mean});
  EXPECT_EQ(taken.ddof, 0);
  EXPECT_EQ(taken.mean, nullptr);
}

}  // namespace
}  // namespace tenfold::test
