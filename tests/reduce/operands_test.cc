// Reductions with a mask, weights or a given mean, whose layouts differ from the input's.
#include <cmath>

#include "support/reduce/check.h"

namespace tenfold::test {
namespace {

using enum Op;

const double kNaN = std::nan("");
constexpr double kInf = HUGE_VAL;

class OperandSweep : public testing::TestWithParam<DType> {
 protected:
  OperandSweep() { random_.shuffle(deck_); }

  static Layout dense(Dims shape) { return {GetParam(), shape}; }
  // The types that have the most kernels of their own get the most cases.
  static bool is_main() { return GetParam() == kFloat32 || GetParam() == kFloat64; }

  AssertionResult check(const Reduction& reduction, const Form& form) {
    const Wanted wanted = any_operands(reduction, random_);
    return check_problem(random_problem(reduction, form, wanted, random_)) << "\n  " << form.name;
  }

  // The next few reductions in turn.
  AssertionResult check_next(int count, const Form& form) {
    for (; count > 0; --count) {
      if (auto verdict = check(deck_[next_++ % deck_.size()], form); !verdict) return verdict;
    }
    return testing::AssertionSuccess();
  }

  Random random_{static_cast<std::uint64_t>(GetParam())};
  Hand deck_ = reductions_of(GetParam());
  std::size_t next_ = 0;
};

TEST_P(OperandSweep, SmallForms) {
  for (const Form& form : small_forms(GetParam())) {
    ASSERT_TRUE(check_next(is_main() ? 16 : 2, form));
  }
}

TEST_P(OperandSweep, LargeForms) {
  for (const Form& form : large_forms(GetParam())) {
    if (!is_main() && !random_.one_in(size_of(GetParam()) < 4 ? 6 : 2)) continue;
    ASSERT_TRUE(check_next(is_main() ? 3 : 1, form));
  }
}

TEST_P(OperandSweep, EveryTail) {
  for (std::int64_t n = 1; n <= 140; ++n) {
    const std::int64_t few = 1 + n % 7;
    const int count = is_main() ? 4 : 1;
    ASSERT_TRUE(check_next(count, {"rows", dense({few, n}), {1}}));
    ASSERT_TRUE(check_next(count, {"short rows", dense({n, 1 + n % 17}), {1}}));
    ASSERT_TRUE(check_next(count, {"columns", dense({few + 1, n}), {0}}));
  }
}

TEST_P(OperandSweep, RandomViews) {
  for (int trial = 0; trial < 100; ++trial) {
    const int rank = random_.between(1, 6);
    Form form = {"random", dense(random_shape(rank, 1500, random_)), {}};
    if (random_.one_in(2)) form.layout = scrambled(form.layout, random_);
    for (int axis = 0; axis < rank; ++axis) {
      if (random_.one_in(2)) form.axes.push_back(axis);
    }
    ASSERT_TRUE(check_next(1, form));
  }
}

TEST_P(OperandSweep, NothingIsKept) {
  for (const Reduction& reduction : deck_) {
    const Form form = {"", dense({37, 70}), {random_.between(0, 1)}};
    Problem problem = random_problem(reduction, form, {.where = true}, random_);
    problem.operands.where = Tensor(Layout(kBool, form.layout.shape()), {0});
    EXPECT_TRUE(check_problem(problem));
  }
}

TEST_P(OperandSweep, EmptyArrays) {
  for (const Reduction& reduction : deck_) {
    EXPECT_TRUE(check(reduction, {"no results", dense({0, 3}), {1}}));
    if (reduction.orders) continue;
    EXPECT_TRUE(check(reduction, {"no elements", dense({3, 0}), {1}}));
  }
}

INSTANTIATE_TEST_SUITE_P(, OperandSweep, testing::ValuesIn(all_types()), type_name);

// The commonest calls, which the sweeps' random layouts only sometimes give.
TEST(OperandValues, DenseOperandsInLargeForms) {
  Random random;
  for (const DType dtype : {kFloat32, kFloat64}) {
    for (const Form& form : large_forms(dtype)) {
      const ReduceCase sample(random_tensor(form.layout, Values::kOffset, random), form.axes);
      const Layout bytes(kBool, form.layout.shape());
      const Operands masked = {.where = random_tensor(bytes, Values::kGeneral, random)};
      const Operands weighted = {.weights = random_tensor(form.layout, Values::kSmall, random)};
      EXPECT_TRUE(sample.check(reduction_named("sum"), {.operands = &masked})) << form.name;
      const char* name = random.one_in(2) ? "mean" : "var";
      EXPECT_TRUE(sample.check(reduction_named(name), {.operands = &weighted})) << form.name;
    }
  }
}

TEST(OperandValues, MaskedExtremesAreNotConfusedWithTheIdentity) {
  const Tensor mask = vector_of(kBool, {0, 1, 1, 0});
  const ReduceOperands where = {.where = mask.view()};
  for (const DType dtype : real_types()) {
    const Number low = is_integer(dtype) ? Number(lowest(dtype)) : Number(-kInf);
    const Number high = is_integer(dtype) ? Number(highest(dtype)) : Number(kInf);
    for (const auto& [op, value] : {std::pair(kArgMax, low), std::pair(kArgMin, high),
                                    std::pair(kNanArgMax, low), std::pair(kNanArgMin, high)}) {
      const Tensor in(Layout(dtype, {2, 4}), {value});
      EXPECT_TRUE(reduces_to(op, in, {1}, {1, 1}, {}, where));
      EXPECT_TRUE(reduces_to(op, in, {1}, {2, 2}, {.last = true}, where));
    }
  }
}

TEST(OperandValues, WeightsAreFrequencies) {
  const Tensor in = vector_of(kFloat64, {1, kNaN, 3, kInf});
  const Tensor counts = vector_of(kInt8, {1, 0, 3, 0});
  const ReduceOperands weights = {.weights = counts.view()};
  EXPECT_TRUE(reduces_to(kMean, in, {0}, {2.5}, {}, weights));
  EXPECT_TRUE(reduces_to(kVar, in, {0}, {0.75}, {.dtype = kFloat32}, weights));
  EXPECT_TRUE(reduces_to(kStd, in, {0}, {1}, {.dtype = kFloat32, .ddof = 1}, weights));
  EXPECT_TRUE(reduces_to(kVar, in, {0}, {kInf}, {.ddof = 4}, weights));
  EXPECT_TRUE(reduces_to(kNanVar, in, {0}, {kNaN}, {.ddof = 4}, weights));
  const Tensor on_the_gap = vector_of(kFloat32, {1, 5, 3, 0});
  EXPECT_TRUE(reduces_to(kNanMean, in, {0}, {2.5}, {}, {.weights = on_the_gap.view()}));
  EXPECT_TRUE(reduces_to(kMean, in, {0}, {kNaN}, {}, {.weights = on_the_gap.view()}));
}

TEST(OperandValues, NegativeWeightsAndZeroTotals) {
  const Layout rows(kFloat64, {70, 70});
  for (const Layout& layout : {rows, fortran(rows)}) {
    const Tensor in(layout, {1, 4});
    const auto weighted = [&](Op op, const Numbers& pattern, double expected) {
      const Tensor weights(Layout(kFloat64, {70}), pattern);
      return reduces_to(op, in, {1}, Numbers(70, expected), {}, {.weights = weights.view()});
    };
    EXPECT_TRUE(weighted(kMean, {-1, 2}, 7));
    EXPECT_TRUE(weighted(kMean, {-1, 1}, kNaN));
    EXPECT_TRUE(weighted(kMean, {0}, kNaN));
    EXPECT_TRUE(weighted(kVar, {0}, kNaN));
    EXPECT_TRUE(weighted(kVar, {-1, 2}, kNaN));
    EXPECT_TRUE(weighted(kNanStd, {2, -1}, kNaN));
  }
}

TEST(OperandValues, OneDimensionalWeightsFollowTheReducedAxis) {
  const Tensor square(Layout(kFloat32, {2, 2}), {0, 4, 8, 16});
  const Tensor weights = vector_of(kFloat64, {3, 1});
  EXPECT_TRUE(reduces_to(kMean, square, {0}, {2, 7}, {}, {.weights = weights.view()}));
  EXPECT_TRUE(reduces_to(kMean, square, {-1}, {1, 10}, {}, {.weights = weights.view()}));
}

TEST(OperandValues, WeightsNeverChangeTheResultType) {
  const Layout weights(kFloat64, {3});
  for (const DType dtype : all_types()) {
    for (const Reduction& r : reductions_of(dtype)) {
      if (!takes_weights(r.op)) continue;
      const auto result = reduce_result(r.op, Layout(dtype, {3}), {0}, {.weights = &weights});
      ASSERT_TRUE(succeeds(result.error()));
      EXPECT_EQ(result->dtype(), r.result_type(dtype)) << r.name << " of " << name_of(dtype);
    }
  }
}

TEST(OperandValues, DeviationsAreMeasuredFromTheGivenMean) {
  const Tensor in(Layout(kFloat32, {2, 2}), {1, 3, 10, kNaN});
  const Tensor mean(Layout(kFloat64, {2, 1}), {0, 7});
  EXPECT_TRUE(reduces_to(kVar, in, {1}, {5, kNaN}, {}, {.mean = mean.view()}));
  EXPECT_TRUE(reduces_to(kNanVar, in, {1}, {5, 9}, {}, {.mean = mean.view()}));
  EXPECT_TRUE(reduces_to(kNanVar, in, {1}, {10, kNaN}, {.ddof = 1}, {.mean = mean.view()}));
}

}  // namespace
}  // namespace tenfold::test
