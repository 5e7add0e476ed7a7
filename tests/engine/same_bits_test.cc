// Nothing but the values, shape and strides may change a result's bits.
#include <thread>

#include "support/harness/float_mode.h"
#include "support/reduce/check.h"
#include "support/reduce/forms.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

class BackwardsExecutor final : public Executor {
 public:
  [[nodiscard]] int concurrency() const noexcept override { return 64; }
  void run(std::int64_t count, TaskRef task) const noexcept override {
    while (count-- > 0) task(count);
  }
};

// An engine whose own threads round upwards and flush to zero.
class OddModeExecutor final : public Executor {
 public:
  [[nodiscard]] int concurrency() const noexcept override { return 4; }
  void run(std::int64_t count, TaskRef task) const noexcept override {
    std::thread([&] {
      const ScopedFloatMode mode(FE_UPWARD, true);
      for (std::int64_t i = 0; i < count; ++i) task(i);
      EXPECT_TRUE(mode.still_set());
    }).join();
  }
};

// What to do to a problem before it is run again.
struct Change {
  std::optional<std::size_t> shift = std::nullopt;  // moves every operand, by this many bytes
  std::optional<std::pair<int, int>> items = std::nullopt;  // the first along axis 0, and how many
};

Tensor solve(const Problem& problem, const Executor& executor, const Change& change = {}) {
  const auto run = [&](const View& in, const ReduceOperands& operands) {
    return reduced(problem.reduction.op, in, Axes(problem.axes), problem.reduction.options,
                   executor, operands);
  };
  if (change.shift) {
    return run(problem.in.copy(Guard::kStart, *change.shift).view(),
               problem.operands.copy(Guard::kStart, *change.shift).views());
  }
  if (!change.items) return run(problem.in.view(), problem.operands.views());
  const auto [begin, count] = *change.items;
  const StretchedOperands operands(problem.operands, problem.in.layout(), problem.axes);
  return run(section(problem.in.view(), 0, begin, count),
             operands.section(0, begin, count).views());
}

class SameBits : public testing::TestWithParam<DType> {
 protected:
  using Body = std::function<void(const Problem& problem, const Tensor& first)>;

  // Calls `body` on every instruction set, with the result of one thread on the first.
  void for_each_case(const std::vector<Form>& forms, const Body& body) {
    for (const Form& form : forms) {
      for (const Problem& problem : problems_for(form)) {
        const Tensor first = solve(problem, InlineExecutor());
        for (const char* isa : available_isas()) {
          const ScopedIsa scope(isa);
          SCOPED_TRACE(describe(problem) + "\n  " + form.name + ", " + isa);
          body(problem, first);
          if (HasFailure()) return;
        }
      }
    }
  }

  // Plain reductions, and last one with further operands.
  std::vector<Problem> problems_for(const Form& form) {
    std::vector<Problem> problems;
    for (const Reduction& reduction : dealer_.deal(form.layout)) {
      problems.push_back(random_problem(reduction, form, {}, random_));
    }
    const Reduction& rounding = reduction_named(
        random_.pick<const char*>({"sum", "mean", "nanmean", "var", "nanstd", "norm_l2"}));
    problems.push_back(random_problem(rounding, form, any_operands(rounding, random_), random_));
    for (Problem& problem : problems) {
      if (takes_exact(problem.reduction.op)) add_cancelling_pairs(problem.in, form.axes, random_);
    }
    return problems;
  }

  static Layout dense(Dims shape) { return {GetParam(), shape}; }

  Random random_{static_cast<std::uint64_t>(GetParam())};
  Dealer dealer_{GetParam()};
};

TEST_P(SameBits, WithAnyExecutor) {
  std::vector<Form> forms = large_forms(GetParam());
  forms.push_back({"a part for every thread", dense({(9 << 17) / size_of(GetParam())}), {0}});
  for_each_case(forms, [](const Problem& problem, const Tensor& first) {
    for (int threads = 1; threads <= 8; ++threads) {
      EXPECT_TRUE(same_bits(solve(problem, PoolExecutor(threads)), first)) << threads;
    }
    EXPECT_TRUE(same_bits(solve(problem, BackwardsExecutor()), first));
  });
}

TEST_P(SameBits, AtAnyAddress) {
  for_each_case(small_forms(GetParam()), [](const Problem& problem, const Tensor& first) {
    const auto size = static_cast<std::size_t>(size_of(GetParam()));
    for (std::size_t offset = 0; offset <= 16; ++offset) {
      const Change moved = {.shift = offset < 16 ? offset * size : 1};
      EXPECT_TRUE(same_bits(solve(problem, InlineExecutor(), moved), first)) << offset;
    }
  });
}

TEST_P(SameBits, ForAnySliceOfTheBatch) {
  const std::vector<Form> forms = {
      {"short rows", dense({300, 5}), {1}},
      {"middling rows", dense({300, 23}), {1}},
      {"rows", dense({40, 301}), {1}},
      {"split rows", dense({9, (140 << 10) / size_of(GetParam())}), {1}},
      {"columns", dense({9, 37, 70}), {1}},
      {"tiny columns", dense({300, 19, 2}), {1}},
      {"narrow columns", dense({9, 701, 3}), {1}},
      {"interleaved", dense({9, 21, 3, 5}), {1, 3}},
      {"strided rows", spaced(dense({40, 70}), size_of(GetParam())), {1}},
  };
  for_each_case(forms, [](const Problem& problem, const Tensor& first) {
    const Numbers whole = first.values();
    const std::int64_t per_item = std::ssize(whole) / problem.in.layout().shape()[0];
    for (const auto& [begin, count] : {std::pair(0, 1), std::pair(8, 1), std::pair(1, 7)}) {
      const Tensor part = solve(problem, PoolExecutor(), {.items = std::pair(begin, count)});
      const auto from = whole.begin() + begin * per_item;
      EXPECT_TRUE(holds(part, Numbers(from, from + count * per_item)))
          << count << " items from " << begin;
    }
  });
}

TEST_P(SameBits, InAnyRoundingMode) {
  for_each_case(all_forms(GetParam()), [](const Problem& problem, const Tensor& first) {
    for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      const Tensor result = [&] {
        const ScopedFloatMode mode(rounding, false);
        Tensor out = solve(problem, PoolExecutor(2));
        EXPECT_TRUE(mode.still_set());
        return out;
      }();
      EXPECT_TRUE(same_bits(result, first)) << rounding;
    }
  });
}

TEST_P(SameBits, WhenTheCallerFlushesSubnormalsToZero) {
  const DType part = real_type(GetParam());
  const double tiny = part == kFloat64 ? 0x1p-1070 : part == kFloat16 ? 0x1p-24 : 0x1p-133;
  const Tensor in(dense({700, 301}), {tiny, 3 * tiny, 0, {2 * tiny, tiny}, -tiny});
  const Tensor factor = vector_of(part, {1.7});
  const Tensor ones(in.layout(), {1});
  const Tensor weights(Layout(part, {301}), {tiny, 0});
  const auto compute_all = [&](const Executor& executor) {
    std::vector<Tensor> results;
    for (const Op op : {Op::kSum, Op::kMean, Op::kNorm, Op::kMin, Op::kArgMax, Op::kStd,
                        Op::kNanSum, Op::kCountNonzero}) {
      if ((op == Op::kMin || op == Op::kArgMax) && is_complex(GetParam())) continue;
      for (const Axes& axes : {Axes{0}, Axes{1}, Axes::all()}) {
        results.push_back(reduced(op, in.view(), axes, {}, executor));
      }
    }
    results.push_back(reduced(Op::kMean, in.view(), {0}, {.exact = true}, executor));
    results.push_back(
        reduced(Op::kMean, ones.view(), {1}, {}, executor, {.weights = weights.view()}));
    const Tensor& dot = results.emplace_back(Layout(GetParam(), {700}));
    EXPECT_TRUE(succeeds(run_plan(plan_sum_product(in.layout(), factor.layout(), dot.layout(), {1}),
                                  SumProductArgs{in.view(), factor.view(), dot.view()}, executor)));
    const Tensor& product = results.emplace_back(in.layout());
    EXPECT_TRUE(succeeds(
        run_plan(plan_pointwise(BinaryOp::kMultiply, in.layout(), factor.layout(), in.layout()),
                 PointwiseArgs{in.view(), factor.view(), product.view()}, executor)));
    return results;
  };
  const std::vector<Tensor> expected = compute_all(InlineExecutor());
  for (const char* isa : available_isas()) {
    const ScopedIsa scope(isa);
    const std::vector<Tensor> from_caller = [&] {
      const ScopedFloatMode mode(FE_DOWNWARD, true);
      std::vector<Tensor> results = compute_all(PoolExecutor(3));
      EXPECT_TRUE(mode.still_set());
      return results;
    }();
    const std::vector<Tensor> from_engine = compute_all(OddModeExecutor());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(same_bits(from_caller[i], expected[i])) << isa << ", result " << i;
      EXPECT_TRUE(same_bits(from_engine[i], expected[i])) << isa << ", result " << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, SameBits, testing::Values(kFloat16, kFloat32, kFloat64, kComplex128),
                         type_name);

}  // namespace
}  // namespace tenfold::test
