// What plans say of themselves. tests/python/test_explain.py has the strategy of each board case.

#include <gtest/gtest.h>

#include <set>

#include "tenfold/experimental/cuda.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

const Layout kMatrix(DType::kFloat32, {4096, 4096});
const Layout kLine(DType::kFloat32, {4096});

TEST(Explain, APlanNamesItsStrategyPartsAndTasks) {
  const auto plan = plan_reduce(Op::kSum, kMatrix, kLine, {0});
  const Explanation how = plan->explain();
  EXPECT_STREQ(how.strategy.name, "columns");
  EXPECT_FALSE(how.packs);
  EXPECT_TRUE(how.parallel);
  EXPECT_GT(how.parts, 1);
  EXPECT_EQ(how.workspace_bytes, plan->workspace_bytes());
  EXPECT_NE(how.text().find(how.strategy.description), std::string::npos);
  EXPECT_NE(how.text().find(std::to_string(how.tasks) + " tasks"), std::string::npos);
}

TEST(Explain, AnEmptyPlanHasNothingToRead) {
  const auto failed = plan_reduce(Op::kSum, kMatrix, kLine, {2});
  EXPECT_STREQ(failed->explain().strategy.name, "nothing to read");
  EXPECT_EQ(failed->explain().tasks, 0);
  EXPECT_EQ(failed->run({}, {}).code(), StatusCode::kInvalidArgument);
}

TEST(Explain, APlanForAGpu) {
  const auto plan = experimental::cuda::plan_reduce(Op::kSum, kMatrix, kLine, {0});
  EXPECT_STREQ(plan->explain().strategy.name, "GPU grid");
}

TEST(Explain, StrategiesHaveNamesOfTheirOwn) {
  std::set<std::string> names;
  for (const Strategy& strategy : strategies()) names.insert(strategy.name);
  EXPECT_EQ(names.size(), strategies().size());
}

}  // namespace
}  // namespace tenfold::test
