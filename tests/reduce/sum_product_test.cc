// The fused broadcast reductions: sum_product and sum_to_shape.
#include <algorithm>
#include <cmath>

#include "support/reduce/check.h"
#include "support/reduce/statistics.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

// Both factors and the mask broadcast to `shape`.
struct Product {
  Tensor a;
  Tensor b;
  Shape shape;
  Shape axes;
  SumProductOptions options = {};
  std::optional<Tensor> where = std::nullopt;
};

Status sum_product_into(const MutableView& out, const View& a, const View& b, const Axes& axes,
                        SumProductOptions options = {}, const Input& where = {},
                        const Executor& executor = PoolExecutor()) {
  options.where = where.layout;
  return run_plan(plan_sum_product(a.layout, b.layout, out.layout, axes, options),
                  SumProductArgs{a, b, out, where}, executor);
}

std::string judge(const Product& product, const Tensor& out) {
  const auto slices = [&](const Tensor& tensor) {
    return tensor.slices(Slicing(broadcast(tensor.layout(), product.shape), product.axes));
  };
  const Numbers a = slices(product.a);
  const Numbers b = slices(product.b);
  const Numbers where = product.where ? slices(*product.where) : Numbers();
  const Numbers results = out.values();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto part = [&](std::span<const Number> all) {
      const std::size_t length = all.size() / results.size();
      return all.subspan(i * length, length);
    };
    const Slice slice = {part(a), promoted(product.a.dtype(), product.b.dtype()), part(where)};
    const Expected expected = sum_of_products(slice, part(b), product.options.conjugate);
    if (!expected.admits(results[i], out.dtype())) {
      return "result " + std::to_string(i) + " is " + describe(results[i], out.dtype()) + ", not " +
             expected.text(out.dtype());
    }
  }
  return "";
}

AssertionResult check(const Product& product, Random& random) {
  const Source a(product.a);
  const Source b(product.b);
  const std::optional<Source> mask =
      product.where ? std::optional<Source>(*product.where) : std::nullopt;
  const Axes axes(product.axes);
  const DType dtype = product.options.dtype.value_or(
      reduction_named("sum").result_type(promoted(product.a.dtype(), product.b.dtype())));
  const Layout out(dtype, Slicing(Layout(kBool, product.shape), product.axes).result_shape);
  const Result<Layout> named = sum_product_result(a.layout(), b.layout(), axes, product.options);
  const auto compute = [&](Guard guard, const Executor& executor, const MutableView& result) {
    const View where = mask ? mask->at(guard) : View();
    return sum_product_into(result, a.at(guard), b.at(guard), axes, product.options,
                            mask ? Input(where) : Input(), executor);
  };
  AssertionResult verdict = succeeds(named.error());
  if (verdict && describe(*named) != describe(out)) {
    verdict = testing::AssertionFailure() << "the result is " << describe(*named);
  }
  if (verdict) {
    verdict = right_everywhere(random.one_in(4) ? scrambled(out, random) : out, compute,
                               [&](const Tensor& result) { return judge(product, result); });
  }
  return verdict << "\n  for sum_product over axes " << describe(product.axes) << " of "
                 << describe(a.layout()) << "\n  and " << describe(b.layout())
                 << (product.options.conjugate ? ", conjugated" : "")
                 << (mask ? "\n  where " + describe(mask->layout()) : "");
}

Product random_product(const Form& form, DType other, Random& random) {
  const Layout second = operand_layout(other, form.layout, form.axes, random);
  Product product = {random_tensor(form.layout, Values::kGeneral, random),
                     random_tensor(second, Values::kGeneral, random), shape_of(form.layout),
                     form.axes};
  product.options.conjugate = random.one_in(2);
  if (random.one_in(3)) {
    Tensor mask = random_mask(form.layout, form.axes, random);
    spoil_left_out(product.a, mask, broadcast(mask.layout(), product.shape), random);
    product.where = std::move(mask);
  }
  if (random.one_in(2)) std::swap(product.a, product.b);
  return product;
}

TEST(SumProduct, EveryForm) {
  Random random;
  for (const DType dtype : all_types()) {
    const bool is_main = dtype == kFloat32 || dtype == kFloat64;
    for (const Form& form : all_forms(dtype)) {
      if (!is_main && form.layout.size() > 10000 && !random.one_in(13)) continue;
      ASSERT_TRUE(check(random_product(form, dtype, random), random)) << form.name;
    }
  }
}

TEST(SumProduct, EveryPairOfTypes) {
  Random random;
  for (const DType first : all_types()) {
    for (const DType second : all_types()) {
      const Form form = {"", Layout(first, {19, 37}), {random.between(0, 1)}};
      ASSERT_TRUE(check(random_product(form, second, random), random));
    }
  }
}

TEST(SumProduct, EveryTail) {
  Random random;
  for (const DType dtype : {kInt16, kBFloat16, kFloat32, kFloat64, kComplex64}) {
    for (std::int64_t n = 1; n <= 140; ++n) {
      for (const std::int64_t axis : {0, 1}) {
        const Form form = {"", Layout(dtype, {n % 7 + 1, n}), {axis}};
        ASSERT_TRUE(check(random_product(form, dtype, random), random));
      }
    }
  }
}

TEST(SumProduct, BothFactorsBroadcast) {
  Random random;
  const auto factor = [&](Dims shape) {
    return random_tensor(Layout(kFloat32, shape), Values::kGeneral, random);
  };
  for (const Shape& axes : std::vector<Shape>{{}, {0}, {1}, {2}, {0, 2}, {0, 1, 2}}) {
    EXPECT_TRUE(check({factor({9, 21, 1}), factor({21, 35}), {9, 21, 35}, axes}, random));
    EXPECT_TRUE(check({factor({2, 0, 1}), factor({3}), {2, 0, 3}, axes}, random));
  }
}

TEST(SumProduct, ValuesWidenBeforeTheyAreMultiplied) {
  Random random;
  const auto squares = [&](DType dtype, const Numbers& values, DType result) {
    const Layout layout(dtype, {700});
    return check({Tensor(layout, values), Tensor(layout, values), {700}, {0}, {.dtype = result}},
                 random);
  };
  EXPECT_TRUE(squares(kUInt8, {255}, kUInt64));
  EXPECT_TRUE(squares(kInt16, {-32768}, kInt64));
  EXPECT_TRUE(squares(kInt32, {lowest(kInt32), 3}, kInt64));
  EXPECT_TRUE(squares(kBool, {255, 2}, kInt64));
  EXPECT_TRUE(squares(kFloat16, {60000}, kFloat32));
  EXPECT_TRUE(squares(kFloat32, {0x1.000002p100}, kFloat64));
}

TEST(SumProduct, InfinitiesKeepdimsAndAccumulate) {
  const Tensor a(Layout(kFloat64, {3, 2}), {1, 2, HUGE_VAL, 1, 1, HUGE_VAL});
  const Tensor b = vector_of(kFloat64, {3, 0});
  const Tensor out(Layout(kFloat64, {3, 1}), {100});
  EXPECT_TRUE(succeeds(sum_product_into(out.view(), a.view(), b.view(), {-1},
                                        {.keepdims = true, .accumulate = true})));
  EXPECT_TRUE(holds(out, {103, HUGE_VAL, std::nan("")}));
}

TEST(SumProduct, ARowHasTheSameBitsInAnyBatch) {
  Random random;
  for (const std::int64_t length : {5, 23, 301, 5000}) {
    const Tensor a = random_tensor(Layout(kFloat64, {20, length}), Values::kGeneral, random);
    const Tensor b = random_tensor(Layout(kFloat64, {length}), Values::kGeneral, random);
    const Tensor whole(Layout(kFloat64, {20}));
    const Tensor alone(Layout(kFloat64, {1}));
    ASSERT_TRUE(succeeds(sum_product_into(whole.view(), a.view(), b.view(), {1})));
    for (std::int64_t row = 0; row < 20; ++row) {
      ASSERT_TRUE(
          succeeds(sum_product_into(alone.view(), section(a.view(), 0, row, 1), b.view(), {1})));
      EXPECT_TRUE(holds(alone, {whole.get(8 * row)})) << "row " << row << " of length " << length;
    }
  }
}

// Reduced axes get extent 1, and some of the leading ones are dropped.
Shape target_shape(const Form& form, Random& random) {
  Shape shape = shape_of(form.layout);
  for (const std::int64_t axis : form.axes) shape[static_cast<std::size_t>(axis)] = 1;
  while (!shape.empty() && shape.front() == 1 && !random.one_in(3)) shape.erase(shape.begin());
  return shape;
}

TEST(SumToShape, SumsTheBroadcastAxes) {
  Random random;
  for (const DType dtype : {kUInt8, kFloat16, kFloat32, kComplex128}) {
    std::vector<Form> forms = dtype == kFloat32 ? all_forms(dtype) : small_forms(dtype);
    forms.push_back({"an empty axis", Layout(dtype, {2, 0, 3}), {1}});
    forms.push_back({"no results", Layout(dtype, {2, 0, 3}), {0}});
    for (const Form& form : forms) {
      const Reduction& sum = reduction_named(random.one_in(3) ? "sum_exact" : "sum");
      const Problem problem = random_problem(sum, form, {.where = random.one_in(3)}, random);
      const ReduceOperands operands = problem.operands.views();
      ReduceOptions options = with_layouts(sum.options, operands);
      options.keepdims = random.one_in(2);
      const Layout out(sum.result_type(dtype), target_shape(form, random));
      SCOPED_TRACE(describe(problem));
      ASSERT_EQ(describe(*sum_to_shape_result(form.layout, out.shape(), options)), describe(out));

      const Source source(problem.in);
      const ReduceCase sample(problem.in, form.axes);
      ASSERT_TRUE(right_everywhere(
          scrambled(out, random),
          [&](Guard guard, const Executor& executor, const MutableView& result) {
            return run_plan(plan_sum_to_shape(form.layout, result.layout, options),
                            ReduceArgs{source.at(guard), result, operands.where}, executor);
          },
          [&](const Tensor& result) {
            return sample.judge(sum, {.operands = &problem.operands}, result);
          }));
    }
  }
}

TEST(SumToShape, AccumulatesAGradient) {
  const Tensor in(Layout(kFloat32, {2, 2, 2}), {1, 2, 3, 4, 5, 6, 7, 8});
  const Tensor out(Layout(kFloat32, {2, 1}), {100, 200});
  EXPECT_TRUE(succeeds(run_plan(plan_sum_to_shape(in.layout(), out.layout(), {.accumulate = true}),
                                ReduceArgs{in.view(), out.view()}, InlineExecutor())));
  EXPECT_TRUE(holds(out, {114, 222}));
}

}  // namespace
}  // namespace tenfold::test
