// Reductions and arithmetic in C, with every field of their options, against those of C++.
#include <bit>

#include "capi/operands.h"

namespace tenfold::test::c {
namespace {

void check_reduce(const Both& in,
                  std::initializer_list<Case<Op, tenfold_reduce_options, ReduceOptions>> cases) {
  check_cases(
      [&](Op op, const tenfold_reduce_options& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_reduce_result(number(op), &in.c, kAxis1, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_reduce(plan, number(op), &in.c, out, kAxis1, 1, &o);
            },
            {.in = &in.c, .where = o.where, .weights = o.weights, .mean = o.mean});
      },
      [&](Op op, const ReduceOptions& o) {
        return through_cpp(
            reduce_result(op, in.layout, {1}, o),
            [&](const Layout& out) { return plan_reduce(op, in.layout, out, {1}, o); },
            ReduceArgs{in.data(),
                       {},
                       data_if(o.where, kMask),
                       data_if(o.weights, kWeights),
                       data_if(o.mean, kMeans)});
      },
      cases);
}

TEST(CReduce, EveryOperation) {
  for (tenfold_op op = TENFOLD_SUM; op < std::ssize(kEveryOp); ++op) {
    check_reduce(kValues, {{"defaults", static_cast<Op>(op), {}, {}}});
  }
}

TEST(CReduce, EveryOption) {
  check_reduce(kValues,
               {{"keepdims", Op::kSum, {.keepdims = 256}, {.keepdims = true}},
                {"accumulate", Op::kSum, {.accumulate = 1}, {.accumulate = true}},
                {"last", Op::kArgMax, {.last = -1}, {.last = true}},
                {"l1", Op::kNorm, {.ord = TENFOLD_ORD_L1}, {.ord = NormOrder::kL1}},
                {"defaults", Op::kNorm, {.ord = TENFOLD_ORD_L2}, {}},
                {"inf", Op::kNorm, {.ord = TENFOLD_ORD_INF}, {.ord = NormOrder::kInf}},
                {"dtype", Op::kSum, {.dtype = TENFOLD_FLOAT64}, {.dtype = DType::kFloat64}},
                {"ddof", Op::kVar, {.ddof = 1.5}, {.ddof = 1.5}},
                {"initial",
                 Op::kMax,
                 {.initial = {TENFOLD_SCALAR_REAL, {.as_real = 2.5}}},
                 {.initial = 2.5}},
                {"where", Op::kSum, {.where = &kMask.c}, {.where = &kMask.layout}},
                {"invert_where",
                 Op::kSum,
                 {.where = &kMask.c, .invert_where = 1},
                 {.where = &kMask.layout, .invert_where = true}},
                {"fill_value",
                 Op::kNanArgMin,
                 {.fill_value = {TENFOLD_SCALAR_INT, {-3}}, .where = &kMask.c},
                 {.fill_value = -3, .where = &kMask.layout}},
                {"weights", Op::kMean, {.weights = &kWeights.c}, {.weights = &kWeights.layout}},
                {"mean", Op::kVar, {.mean = &kMeans.c}, {.mean = &kMeans.layout}}});
  // Sums of float32 are exact in any case.
  check_reduce(Both({1, 3}, {1.0, 0x1p-53, 0x1p-200}),
               {{"exact", Op::kSum, {.exact = 1}, {.exact = true}}});
}

TEST(CReduce, ScalarsKeepEveryBit) {
  check_reduce(Both({1, 2}, {1, 3}),
               {{"int", Op::kSum, {.initial = {TENFOLD_SCALAR_INT, {-kOdd}}}, {.initial = -kOdd}}});
  check_reduce(Both({1, 2}, {1U, 0U}), {{"uint",
                                         Op::kSum,
                                         {.initial = {TENFOLD_SCALAR_UINT, {.as_uint = kHuge}}},
                                         {.initial = kHuge}}});
  check_reduce(kComplex, {{"complex",
                           Op::kSum,
                           {.initial = {TENFOLD_SCALAR_COMPLEX, {.as_complex = {2, -9}}}},
                           {.initial = Complex(2, -9)}}});
}

TEST(CReduce, AllAxesNoneAndSeveral) {
  const std::int64_t listed[] = {-1, 0};
  const Both in({2, 1, 2}, {1, 20, 300, 4000});
  const auto sum = [&](const std::int64_t* axes, std::int32_t count) {
    return through_c(
        [&](tenfold_view* out) {
          return tenfold_reduce_result(TENFOLD_SUM, &in.c, axes, count, nullptr, out);
        },
        [&](tenfold_plan* plan, Out out) {
          return tenfold_plan_reduce(plan, TENFOLD_SUM, &in.c, out, axes, count, nullptr);
        },
        {.in = &in.c});
  };
  EXPECT_EQ(sum(nullptr, TENFOLD_ALL_AXES), Both(Dims(), {4321L}).text());
  EXPECT_EQ(sum(nullptr, 0), Both({2, 1, 2}, {1L, 20L, 300L, 4000L}).text());
  EXPECT_EQ(sum(listed, 1), Both({2, 1}, {21L, 4300L}).text());
  EXPECT_EQ(sum(listed, 2), Both({1}, {4321L}).text());
}

TEST(CReduce, SumToShape) {
  const std::int64_t shape[] = {3, 1};
  const auto o = sized(tenfold_reduce_options{.dtype = TENFOLD_FLOAT64, .where = &kMask.c});
  const ReduceOptions cpp = {.dtype = DType::kFloat64, .where = &kMask.layout};
  EXPECT_EQ(through_c(
                [&](tenfold_view* out) {
                  return tenfold_sum_to_shape_result(&kValues.c, shape, 2, &o, out);
                },
                [&](tenfold_plan* plan, Out out) {
                  return tenfold_plan_sum_to_shape(plan, &kValues.c, out, &o);
                },
                {.in = &kValues.c, .where = &kMask.c}),
            through_cpp(
                sum_to_shape_result(kValues.layout, shape, cpp),
                [&](const Layout& out) { return plan_sum_to_shape(kValues.layout, out, cpp); },
                ReduceArgs{.in = kValues.data(), .where = kMask.data()}));
}

TEST(CReduce, Stats) {
  const tenfold_op ops[] = {TENFOLD_VAR, TENFOLD_COUNT_NONZERO};
  for (const bool weighted : {false, true}) {
    auto o = sized(tenfold_reduce_options{.keepdims = 1, .where = &kMask.c});
    (weighted ? o.weights : o.mean) = weighted ? &kWeights.c : &kMeans.c;
    tenfold_view outs[2];
    EXPECT_C_OK(tenfold_stats_results(ops, 2, &kValues.c, kAxis1, 1, &o, outs));
    const Both variance(outs[0]);
    const Both count(outs[1]);
    outs[0].data = variance.c.data;
    outs[1].data = count.c.data;
    EXPECT_C_OK(plan_and_run(
        [&](tenfold_plan* plan) {
          return tenfold_plan_stats(plan, ops, 2, &kValues.c, outs, kAxis1, 1, &o);
        },
        {.in = &kValues.c,
         .where = o.where,
         .weights = o.weights,
         .mean = o.mean,
         .out = outs,
         .out_count = 2}));

    ReduceOptions cpp = {.keepdims = true, .where = &kMask.layout};
    (weighted ? cpp.weights : cpp.mean) = weighted ? &kWeights.layout : &kMeans.layout;
    EXPECT_EQ(variance.text(), through_cpp(
                                   reduce_result(Op::kVar, kValues.layout, {1}, cpp),
                                   [&](const Layout& out) {
                                     return plan_reduce(Op::kVar, kValues.layout, out, {1}, cpp);
                                   },
                                   ReduceArgs{kValues.data(),
                                              {},
                                              kMask.data(),
                                              data_if(cpp.weights, kWeights),
                                              data_if(cpp.mean, kMeans)}));
    EXPECT_EQ(count.text(), Both({3, 1}, {2L, 0L, 3L}).text());
  }
}

TEST(CReduce, SumProduct) {
  const Both& a = kComplex;
  const Both& b = kOtherComplex;
  const Both mask({2, 2}, {true, false, true, true});
  check_cases<Op, tenfold_sum_product_options, SumProductOptions>(
      [&](Op, const auto& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_sum_product_result(&a.c, &b.c, kAxis1, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_sum_product(plan, &a.c, &b.c, out, kAxis1, 1, &o);
            },
            {.in = &a.c, .other = &b.c, .where = o.where});
      },
      [&](Op, const auto& o) {
        return through_cpp(
            sum_product_result(a.layout, b.layout, {1}, o),
            [&](const Layout& out) { return plan_sum_product(a.layout, b.layout, out, {1}, o); },
            SumProductArgs{a.data(), b.data(), {}, data_if(o.where, mask)});
      },
      {{"defaults"},
       {"keepdims", {}, {.keepdims = 1}, {.keepdims = true}},
       {"accumulate", {}, {.accumulate = 1}, {.accumulate = true}},
       {"conjugate", {}, {.conjugate = 1}, {.conjugate = true}},
       {"dtype", {}, {.dtype = TENFOLD_COMPLEX128}, {.dtype = DType::kComplex128}},
       {"where", {}, {.where = &mask.c}, {.where = &mask.layout}},
       {"invert_where",
        {},
        {.where = &mask.c, .invert_where = 1},
        {.where = &mask.layout, .invert_where = true}}});
}

TEST(CReduce, Quantized) {
  const Both in({2, 3}, std::initializer_list<std::int8_t>{9, -4, 9, 12, 1, 7});
  check_cases<Op, tenfold_quantized_options, QuantizedOptions>(
      [&](Op op, const auto& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_quantized_reduce_result(number(op), &in.c, kAxis1, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_quantized_reduce(plan, number(op), &in.c, 0.5, 3, out, kAxis1, 1,
                                                   &o);
            },
            {.in = &in.c});
      },
      [&](Op op, const auto& o) {
        return through_cpp(
            quantized_reduce_result(op, in.layout, {1}, o),
            [&](const Layout& out) {
              return plan_quantized_reduce(op, in.layout, {0.5, 3}, out, {1}, o);
            },
            ReduceArgs{in.data()});
      },
      {{"defaults", Op::kSumSquares},
       {"keepdims", Op::kMean, {.keepdims = 1}, {.keepdims = true}},
       {"last", Op::kArgMax, {.last = 1}, {.last = true}},
       {"zero", Op::kSum, {.has_out_zero_point = 1}, {.out_zero_point = 0}},
       {"out_zero_point",
        Op::kSum,
        {.has_out_zero_point = 1, .out_zero_point = -20},
        {.out_zero_point = -20}},
       {"out_scale", Op::kSum, {.has_out_scale = 1, .out_scale = 0.1}, {.out_scale = 0.1}}});
}

TEST(CReduce, Groups) {
  const Both labels({4}, {0, 0, 0, 0});
  const Both split({4}, {1, 0, 1, -1});
  const auto check = [](const Both& by, std::int64_t groups,
                        std::initializer_list<Case<Op, tenfold_group_options, GroupOptions>>
                            cases) {
    const Both& in = kValues;
    check_cases(
        [&](Op op, const tenfold_group_options& o) {
          return through_c(
              [&](tenfold_view* out) {
                return tenfold_group_reduce_result(number(op), &in.c, &by.c, groups, kAxis1, 1, &o,
                                                   out);
              },
              [&](tenfold_plan* plan, Out out) {
                return tenfold_plan_group_reduce(plan, number(op), &in.c, &by.c, out, groups,
                                                 kAxis1, 1, &o);
              },
              {.in = &in.c, .indices = &by.c, .where = o.where, .weights = o.weights});
        },
        [&](Op op, const GroupOptions& o) {
          return through_cpp(
              group_reduce_result(op, in.layout, by.layout, groups, {1}, o),
              [&](const Layout& out) {
                return plan_group_reduce(op, in.layout, by.layout, out, groups, {1}, o);
              },
              GroupArgs{
                  in.data(), by.data(), {}, data_if(o.weights, kWeights), data_if(o.where, kMask)});
        },
        cases);
  };
  check(labels, 1,
        {{"last", Op::kArgMax, {.last = 1}, {.last = true}},
         {"exact", Op::kSum, {.exact = 1}, {.exact = true}}});
  check(split, 3,
        {{"defaults", Op::kSum},
         {"ord", Op::kNorm, {.ord = TENFOLD_ORD_L1}, {.ord = NormOrder::kL1}},
         {"dtype", Op::kSum, {.dtype = TENFOLD_FLOAT16}, {.dtype = DType::kFloat16}},
         {"ddof", Op::kVar, {.ddof = 0.5}, {.ddof = 0.5}},
         {"fill_value", Op::kSum, {.fill_value = {TENFOLD_SCALAR_INT, {-8}}}, {.fill_value = -8}},
         {"where", Op::kSum, {.where = &kMask.c}, {.where = &kMask.layout}},
         {"invert_where",
          Op::kSum,
          {.where = &kMask.c, .invert_where = 1},
          {.where = &kMask.layout, .invert_where = true}},
         {"weights", Op::kMean, {.weights = &kWeights.c}, {.weights = &kWeights.layout}}});
}

TEST(CPointwise, EveryOperationAndOption) {
  const Both& a = kComplex;
  const Both& b = kOtherComplex;
  check_cases<BinaryOp, tenfold_pointwise_options, PointwiseOptions>(
      [&](BinaryOp op, const auto& o) {
        const tenfold_binary_op c_op = TENFOLD_MULTIPLY + number(op);
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_pointwise_result(c_op, &a.c, &b.c, nullptr, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_pointwise(plan, c_op, &a.c, &b.c, out, &o);
            },
            {.in = &a.c, .other = &b.c});
      },
      [&](BinaryOp op, const auto& o) {
        return through_cpp(
            pointwise_result(op, a.layout, b.layout),
            [&](const Layout& out) { return plan_pointwise(op, a.layout, b.layout, out, o); },
            PointwiseArgs{a.data(), b.data()});
      },
      {{"defaults", BinaryOp::kMultiply},
       {"defaults", BinaryOp::kAdd},
       {"defaults", BinaryOp::kSubtract},
       {"defaults", BinaryOp::kDivide},
       {"conjugate", BinaryOp::kMultiply, {.conjugate = 1}, {.conjugate = true}}});
}

}  // namespace
}  // namespace tenfold::test::c
