// Every way of selecting, on every instruction set and against guard pages. The tests of Python
// judge the interpolation.
#include "support/order.h"

#include "support/harness/harness.h"

namespace tenfold::test {
namespace {

class Order : public testing::TestWithParam<DType> {
 protected:
  // Columns, rows, or anything.
  Layout lines(std::int64_t length, std::int64_t count) {
    const Layout dense(GetParam(), {length, count});
    const int choice = random_.between(0, 2);
    return choice == 0 ? dense : (choice == 1 ? fortran(dense) : any_view(dense, random_));
  }

  Random random_{static_cast<std::uint64_t>(GetParam()) + 1};
};

TEST_P(Order, QuantilesOfShortAndHeldLines) {
  for (const std::int64_t length : {1, 2, 7, 16, 17, 33, 64, 129, 321, 1025}) {
    const std::int64_t count = length < 100 ? random_.between(1, 70) : random_.between(1, 9);
    const Values values = random_.pick<Values>({Values::kGeneral, Values::kGappy, Values::kTied});
    EXPECT_TRUE(
        passes(quantile_job({lines(length, count), values, 0, false, random_.one_in(3)}, random_)));
  }
}

TEST_P(Order, QuantilesOfLongLines) {
  const Values values = random_.pick<Values>({Values::kGeneral, Values::kGappyTied});
  EXPECT_TRUE(passes(quantile_job(
      {lines(random_.between(33000, 34000), 2), values, 0, false, random_.one_in(3)}, random_)));
}

TEST_P(Order, QuantilesOfGroupsAndWithWeights) {
  EXPECT_TRUE(passes(quantile_job({.in = lines(300, 11), .groups = 40}, random_)));
  EXPECT_TRUE(passes(quantile_job({.in = lines(1500, 2), .groups = 2, .masked = true}, random_)));
  EXPECT_TRUE(passes(quantile_job({.in = lines(200, 5), .groups = 3, .weighted = true}, random_)));
}

TEST_P(Order, TopK) {
  for (const std::int64_t length : {1, 5, 64, 300, 2500}) {
    const Layout in = lines(length, length < 100 ? random_.between(1, 70) : random_.between(1, 5));
    for (const std::int64_t k :
         {std::min<std::int64_t>(length, 4), random_.between<std::int64_t>(1, length)})
      EXPECT_TRUE(passes(top_k_job(in, k, random_.one_in(2), random_)));
  }
}

INSTANTIATE_TEST_SUITE_P(, Order, testing::ValuesIn(real_types()), type_name);

}  // namespace
}  // namespace tenfold::test
