// Nothing but the values, shape and strides may change a result's bits.
#include <thread>

#include "support/float_mode.h"
#include "support/forms.h"
#include "support/reduce_check.h"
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

// Random float32 sums hide a change of order, because the accumulator has digits to spare. Large
// pairs that cancel use those digits up.
Tensor order_sensitive(const Form& form, const Reduction& reduction, Random& random) {
  Tensor in = random_tensor(form.layout, reduction.values, random);
  if (reduction.op != Op::kSum && reduction.op != Op::kMean) return in;
  const double large = size_of(in.dtype()) == 2 ? 0x1p15 : 0x1p44;
  const Slicing slicing(form.layout, form.axes);
  const std::size_t half = slicing.steps.size() / 2;
  for (const std::int64_t start : slicing.starts) {
    for (std::size_t i = 0; i < half; i += random.between<std::size_t>(1, 9)) {
      const double x = random.with_any_sign(large);
      in.set(start + slicing.steps[i], {x, x});
      in.set(start + slicing.steps[i + half], {-x, -x});
    }
  }
  return in;
}

class SameBits : public testing::TestWithParam<DType> {
 protected:
  using Rerun = std::function<Tensor(const View&, const Executor&)>;
  using Body = std::function<void(const Tensor& in, const Tensor& first, const Rerun& rerun)>;

  // Calls `body` on every instruction set, with the result of one thread on the first.
  void for_each_case(const std::vector<Form>& forms, const Body& body) {
    for (const Form& form : forms) {
      for (const Reduction& reduction : reductions()) {
        if (reduction.orders && is_complex(GetParam())) continue;
        const Tensor in = order_sensitive(form, reduction, random_);
        const Rerun rerun = [&](const View& view, const Executor& executor) {
          return reduced(reduction.op, view, Axes(form.axes), reduction.options, executor);
        };
        const Tensor first = rerun(in.view(), InlineExecutor());
        for (const char* isa : available_isas()) {
          const ScopedIsa scope(isa);
          SCOPED_TRACE(std::string(reduction.name) + ", " + form.name + ", " + isa);
          body(in, first, rerun);
          if (HasFailure()) return;
        }
      }
    }
  }

  static Layout dense(Dims shape) { return {GetParam(), shape}; }

  Random random_;
};

TEST_P(SameBits, WithAnyExecutor) {
  std::vector<Form> forms = large_forms(GetParam());
  forms.push_back({"a part for every thread", dense({(9 << 17) / size_of(GetParam())}), {0}});
  for_each_case(forms, [](const Tensor& in, const Tensor& first, const Rerun& rerun) {
    for (int threads = 1; threads <= 8; ++threads) {
      EXPECT_TRUE(same_bits(rerun(in.view(), PoolExecutor(threads)), first)) << threads;
    }
    EXPECT_TRUE(same_bits(rerun(in.view(), BackwardsExecutor()), first));
  });
}

TEST_P(SameBits, AtAnyAddress) {
  for_each_case(small_forms(GetParam()),
                [](const Tensor& in, const Tensor& first, const Rerun& rerun) {
                  const auto size = static_cast<std::size_t>(size_of(GetParam()));
                  for (std::size_t offset = 0; offset <= 16; ++offset) {
                    const Tensor moved = in.copy(Guard::kStart, offset < 16 ? offset * size : 1);
                    EXPECT_TRUE(same_bits(rerun(moved.view(), InlineExecutor()), first)) << offset;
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
  for_each_case(forms, [](const Tensor& in, const Tensor& first, const Rerun& rerun) {
    const Numbers whole = first.values();
    const std::int64_t per_item = std::ssize(whole) / in.layout().shape()[0];
    for (const auto& [begin, count] : {std::pair(0, 1), std::pair(8, 1), std::pair(1, 7)}) {
      Shape shape = shape_of(in.layout());
      shape[0] = count;
      const View slice = {in.memory().data() + begin * in.layout().strides()[0],
                          cropped(in.layout(), shape)};
      const auto from = whole.begin() + begin * per_item;
      EXPECT_TRUE(holds(rerun(slice, PoolExecutor()), Numbers(from, from + count * per_item)))
          << count << " items from " << begin;
    }
  });
}

TEST_P(SameBits, InAnyRoundingMode) {
  for_each_case(all_forms(GetParam()),
                [](const Tensor& in, const Tensor& first, const Rerun& rerun) {
                  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
                    const Tensor result = [&] {
                      const ScopedFloatMode mode(rounding, false);
                      Tensor out = rerun(in.view(), PoolExecutor(2));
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
  const auto compute_all = [&](const Executor& executor) {
    std::vector<Tensor> results;
    for (const Op op : {Op::kSum, Op::kMean, Op::kNorm, Op::kMin, Op::kArgMax}) {
      if ((op == Op::kMin || op == Op::kArgMax) && is_complex(GetParam())) continue;
      for (const Axes& axes : {Axes{0}, Axes{1}, Axes::all()}) {
        results.push_back(reduced(op, in.view(), axes, {}, executor));
      }
    }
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
