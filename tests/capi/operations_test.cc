// Every C result and plan, and every field of their options, against those of C++.
#include <bit>
#include <cmath>
#include <complex>

#include "capi/support.h"

namespace tenfold::test::c {
namespace {

using Complex = std::complex<float>;
using Out = const tenfold_view*;
using Axis = std::optional<std::int64_t>;

constexpr std::int64_t kAxis1[] = {1};
constexpr std::int64_t kOdd = (std::int64_t{1} << 53) + 1;  // which no double holds
constexpr std::uint64_t kHuge = ~std::uint64_t{0} - 2;

// Ties, NaN, and a sum that only `exact` rounds up.
const Both kValues({3, 4}, {1.F, 0x1p-24F, 0x1p-80F, 0.F, -7.F, 5.F, 2.F, 5.F, 4.F, NAN, 9.F, 9.F});
const Both kMask({3, 4},
                 {true, true, false, true, false, false, false, false, true, false, true, true});
const Both kWeights({4}, {1.F, 2.F, 3.F, 5.F});
const Both kMeans({3, 1}, {10.F, 20.F, 30.F});
const Both kComplex({2, 2}, {Complex(1, 2), Complex(3, -4), Complex(-5, 6), Complex(7, 9)});
const Both kOtherComplex({2}, {Complex(2, 1), Complex(-1, 3)});

int number(auto enumerator) { return static_cast<int>(enumerator); }
const void* data_if(const void* planned, const Both& array) {
  return planned ? array.data() : nullptr;
}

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
  for (tenfold_op op = TENFOLD_SUM; op <= TENFOLD_NANSTD; ++op) {
    check_reduce(kValues, {{"defaults", static_cast<Op>(op), {}, {}}});
  }
}

TEST(CReduce, EveryOption) {
  check_reduce(kValues,
               {{"keepdims", Op::kSum, {.keepdims = 256}, {.keepdims = true}},
                {"accumulate", Op::kSum, {.accumulate = 1}, {.accumulate = true}},
                {"last", Op::kArgMax, {.last = -1}, {.last = true}},
                {"exact", Op::kSum, {.exact = 1}, {.exact = true}},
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
                {"fill_value",
                 Op::kNanArgMin,
                 {.fill_value = {TENFOLD_SCALAR_INT, {-3}}, .where = &kMask.c},
                 {.fill_value = -3, .where = &kMask.layout}},
                {"weights", Op::kMean, {.weights = &kWeights.c}, {.weights = &kWeights.layout}},
                {"mean", Op::kVar, {.mean = &kMeans.c}, {.mean = &kMeans.layout}}});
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
       {"where", {}, {.where = &mask.c}, {.where = &mask.layout}}});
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
  const auto check =
      [](const Both& by, std::int64_t groups,
         std::initializer_list<Case<Op, tenfold_group_options, GroupOptions>> cases) {
        const Both& in = kValues;
        check_cases(
            [&](Op op, const tenfold_group_options& o) {
              return through_c(
                  [&](tenfold_view* out) {
                    return tenfold_group_reduce_result(number(op), &in.c, &by.c, groups, kAxis1, 1,
                                                       &o, out);
                  },
                  [&](tenfold_plan* plan, Out out) {
                    return tenfold_plan_group_reduce(plan, number(op), &in.c, &by.c, out, groups,
                                                     kAxis1, 1, &o);
                  },
                  {.in = &in.c, .indices = &by.c, .weights = o.weights});
            },
            [&](Op op, const GroupOptions& o) {
              return through_cpp(
                  group_reduce_result(op, in.layout, by.layout, groups, {1}, o),
                  [&](const Layout& out) {
                    return plan_group_reduce(op, in.layout, by.layout, out, groups, {1}, o);
                  },
                  GroupArgs{in.data(), by.data(), {}, data_if(o.weights, kWeights)});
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

// These serve as indices, along an axis or not, and as coordinates.
const Both kInside({3, 1}, {2, -1, 0});
const Both kOutside({3, 1}, {13, -14, 1});
const Both kFloats({3, 1}, {2.9, -0.9, 1.5});

template <class CResult, class CPlanner, class CppResult, class CppPlanner, class Where>
void check_gather(CResult c_result, CPlanner c_planner, std::int64_t c_where, CppResult result,
                  CppPlanner planner, Where where) {
  const auto check =
      [&](const Both& at,
          std::initializer_list<Case<int, tenfold_take_options, TakeOptions>> cases) {
        const Both& in = kValues;
        check_cases(
            [&](int, const tenfold_take_options& o) {
              return through_c(
                  [&](tenfold_view* out) { return c_result(&in.c, &at.c, c_where, &o, out); },
                  [&](tenfold_plan* plan, Out out) {
                    return c_planner(plan, &in.c, &at.c, out, c_where, &o);
                  },
                  {.in = &in.c, .indices = &at.c});
            },
            [&](int, const TakeOptions& o) {
              return through_cpp(
                  result(in.layout, at.layout, where),
                  [&](const Layout& out) { return planner(in.layout, at.layout, out, where, o); },
                  TakeArgs{in.data(), at.data()});
            },
            cases);
      };
  check(kInside, {{"defaults"}});
  check(kFloats, {{"float_indices", 0, {.float_indices = 1}, {.float_indices = true}}});
  check(kOutside, {{"clip", 0, {.mode = TENFOLD_MODE_CLIP}, {.mode = IndexMode::kClip}},
                   {"wrap", 0, {.mode = TENFOLD_MODE_WRAP}, {.mode = IndexMode::kWrap}},
                   {"fill_value",
                    0,
                    {.mode = TENFOLD_MODE_FILL, .fill_value = {TENFOLD_SCALAR_INT, {77}}},
                    {.mode = IndexMode::kFill, .fill_value = 77}}});
}

TEST(CIndexing, Gathers) {
  check_gather(tenfold_take_result, tenfold_plan_take, -1, take_result, plan_take, Axis(1));
  check_gather(tenfold_take_result, tenfold_plan_take, TENFOLD_FLATTEN, take_result, plan_take,
               Axis(kFlatten));
  check_gather(tenfold_take_along_axis_result, tenfold_plan_take_along_axis, 1,
               take_along_axis_result, plan_take_along_axis, Axis(1));
  check_gather(tenfold_gather_nd_result, tenfold_plan_gather_nd, 1, gather_nd_result,
               plan_gather_nd, 1);
}

// The planners take the operation, the indices, the target and the options.
template <class CPlanner, class CppPlanner>
void check_scatter(const CPlanner& c_planner, const CppPlanner& planner) {
  const auto check =
      [&](const Both& at,
          std::initializer_list<Case<ScatterOp, tenfold_scatter_options, ScatterOptions>> cases) {
        const Both target(kValues.layout);
        check_cases(
            [&](ScatterOp op, const tenfold_scatter_options& o) {
              return through_c(
                  [&](tenfold_view* out) {
                    return tenfold_pointwise_result(TENFOLD_ADD, &target.c, &target.c, nullptr,
                                                    out);
                  },
                  [&](tenfold_plan* plan, Out out) {
                    return c_planner(plan, TENFOLD_SCATTER_SUM + number(op), &at.c, out, &o);
                  },
                  {.in = &kMeans.c, .indices = &at.c});
            },
            [&](ScatterOp op, const ScatterOptions& o) {
              return through_cpp(
                  target.layout, [&](const Layout& out) { return planner(op, at.layout, out, o); },
                  ScatterArgs{{}, at.data(), kMeans.data()});
            },
            cases);
      };
  for (int op = 0; op <= number(ScatterOp::kAssign); ++op)
    check(kInside, {{"defaults", static_cast<ScatterOp>(op)}});
  check(kInside, {{"exclude_self", {}, {.exclude_self = 1}, {.include_self = false}}});
  check(kFloats, {{"float_indices", {}, {.float_indices = 1}, {.float_indices = true}}});
  check(kOutside, {{"mode", {}, {.mode = TENFOLD_MODE_WRAP}, {.mode = IndexMode::kWrap}}});
}

TEST(CIndexing, Scatters) {
  const Both& in = kMeans;
  for (const Axis axis : {Axis(1), Axis(kFlatten)}) {
    check_scatter(
        [&](tenfold_plan* plan, int op, Out at, Out out, auto* o) {
          return tenfold_plan_scatter_reduce(plan, op, &in.c, at, out,
                                             axis.value_or(TENFOLD_FLATTEN), o);
        },
        [&](ScatterOp op, auto& at, auto& out, auto& o) {
          return plan_scatter_reduce(op, out, at, in.layout, axis, o);
        });
  }
  check_scatter(
      [&](tenfold_plan* plan, int op, Out at, Out out, auto* o) {
        return tenfold_plan_scatter_along_axis(plan, op, &in.c, at, out, 1, o);
      },
      [&](ScatterOp op, auto& at, auto& out, auto& o) {
        return plan_scatter_along_axis(op, out, at, in.layout, 1, o);
      });
  check_scatter([&](tenfold_plan* plan, int op, Out at, Out out,
                    auto* o) { return tenfold_plan_scatter_nd(plan, op, &in.c, at, out, o); },
                [&](ScatterOp op, auto& at, auto& out, auto& o) {
                  return plan_scatter_nd(op, out, at, in.layout, o);
                });
}

TEST(CIndexing, AlongTheFlattenedArray) {
  const Both in({2, 2}, {10, 20, 30, 40});
  const Both at({2}, {3, 1});
  EXPECT_EQ(
      through_c(
          [&](tenfold_view* out) {
            return tenfold_take_along_axis_result(&in.c, &at.c, TENFOLD_FLATTEN, nullptr, out);
          },
          [&](tenfold_plan* plan, Out out) {
            return tenfold_plan_take_along_axis(plan, &in.c, &at.c, out, TENFOLD_FLATTEN, nullptr);
          },
          {.in = &in.c, .indices = &at.c}),
      Both({2}, {40, 20}).text());
  const Both values({2}, {5, 7});
  EXPECT_C_OK(plan_and_run(
      [&](tenfold_plan* plan) {
        return tenfold_plan_scatter_along_axis(plan, TENFOLD_SCATTER_SUM, &values.c, &at.c, &in.c,
                                               TENFOLD_FLATTEN, nullptr);
      },
      {.in = &values.c, .indices = &at.c, .out = &in.c}));
  EXPECT_EQ(in.text(), Both({2, 2}, {10, 27, 30, 45}).text());
}

TEST(CIndexing, TakeGradient) {
  const Both grad({2, 3, 1}, {1.F, 2.F, 4.F, 8.F, 16.F, 32.F});
  const auto check = [&](const Both& at,
                         Case<int, tenfold_take_gradient_options, TakeGradientOptions> one) {
    check_cases(
        [&](int, const tenfold_take_gradient_options& o) {
          return through_c(
              [&](tenfold_view* out) {
                return tenfold_take_gradient_result(&grad.c, &at.c, 5, 1, nullptr, out);
              },
              [&](tenfold_plan* plan, Out out) {
                return tenfold_plan_take_gradient(plan, &grad.c, &at.c, out, 1, &o);
              },
              {.in = &grad.c, .indices = &at.c});
        },
        [&](int, const TakeGradientOptions& o) {
          return through_cpp(
              take_gradient_result(grad.layout, at.layout, 5, 1),
              [&](const Layout& out) {
                return plan_take_gradient(grad.layout, at.layout, out, 1, o);
              },
              TakeGradientArgs{grad.data(), at.data()});
        },
        std::initializer_list<decltype(one)>{one});
  };
  check(kInside, {"defaults"});
  check(kInside, {"accumulate", 0, {.accumulate = 1}, {.accumulate = true}});
  check(kFloats, {"float_indices", 0, {.float_indices = 1}, {.float_indices = true}});
  check(kOutside, {"mode", 0, {.mode = TENFOLD_MODE_CLIP}, {.mode = IndexMode::kClip}});
}

TEST(CIndexing, SparseTakeGradient) {
  const Both grad({2, 3}, {1.F, 2.F, 4.F, 8.F, 16.F, 32.F});
  const Both at({3}, {17, 2, 7});
  tenfold_view rows_like;
  tenfold_view out_like;
  EXPECT_C_OK(
      tenfold_sparse_take_gradient_result(&grad.c, &at.c, 10, 1, nullptr, &rows_like, &out_like));
  const Both rows(rows_like);
  const Both out(out_like);
  const auto o = sized(tenfold_take_gradient_options{.mode = TENFOLD_MODE_WRAP});
  const auto planner = [&](tenfold_plan* plan) {
    return tenfold_plan_sparse_take_gradient(plan, &grad.c, &at.c, &rows.c, &out.c, 10, 1, &o);
  };
  tenfold_args args = {.in = &grad.c, .indices = &at.c, .out = &out.c, .rows = &rows.c};
  EXPECT_C_ERROR(plan_and_run(planner, args), INVALID_ARGUMENT, "row_count is null");
  std::int64_t count = -1;
  args.row_count = &count;
  EXPECT_C_OK(plan_and_run(planner, args));
  const auto untouched = std::bit_cast<float>(0x40404040);
  EXPECT_EQ(count, 2);
  EXPECT_EQ(rows.text(), Both({3}, {2L, 7L, 0x4040404040404040L}).text());
  EXPECT_EQ(out.text(), Both({2, 3}, {2.F, 5.F, untouched, 16.F, 40.F, untouched}).text());
}

TEST(CIndexing, EmbeddingBag) {
  const Both table({3, 2}, {1.F, 2.F, 30.F, 40.F, 500.F, 600.F});
  const Both starts({2}, {0, 3});
  const auto check =
      [&](const Both& at,
          std::initializer_list<Case<Op, tenfold_embedding_bag_options, EmbeddingBagOptions>>
              cases) {
        check_cases(
            [&](Op op, const tenfold_embedding_bag_options& o) {
              return through_c(
                  [&](tenfold_view* out) {
                    return tenfold_embedding_bag_result(number(op), &table.c, &at.c, &o, out);
                  },
                  [&](tenfold_plan* plan, Out out) {
                    return tenfold_plan_embedding_bag(plan, number(op), &table.c, &at.c, out, &o);
                  },
                  {.in = &table.c, .indices = &at.c, .offsets = o.offsets, .weights = o.weights});
            },
            [&](Op op, const EmbeddingBagOptions& o) {
              return through_cpp(
                  embedding_bag_result(op, table.layout, at.layout, o),
                  [&](const Layout& out) {
                    return plan_embedding_bag(op, table.layout, at.layout, out, o);
                  },
                  EmbeddingBagArgs{table.data(),
                                   at.data(),
                                   {},
                                   data_if(o.offsets, starts),
                                   data_if(o.weights, kWeights)});
            },
            cases);
      };
  check(Both({2, 2}, {0, 2, 1, 0}),
        {{"defaults", Op::kMax},
         {"zero", Op::kMean, {.has_padding_index = 1}, {.padding_index = 0}},
         {"padding_index",
          Op::kMean,
          {.has_padding_index = 1, .padding_index = -1},
          {.padding_index = -1}}});
  check(Both({4}, {0, 2, 1, 1}),
        {{"offsets", Op::kSum, {.offsets = &starts.c}, {.offsets = &starts.layout}},
         {"weights",
          Op::kSum,
          {.offsets = &starts.c, .weights = &kWeights.c},
          {.offsets = &starts.layout, .weights = &kWeights.layout}}});
  check(kFloats, {{"float_indices", Op::kSum, {.float_indices = 1}, {.float_indices = true}}});
}

}  // namespace
}  // namespace tenfold::test::c
