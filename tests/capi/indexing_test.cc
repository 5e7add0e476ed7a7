// Gathers, scatters and bags in C, with every field of their options, against those of C++.
#include <bit>

#include "capi/operands.h"

namespace tenfold::test::c {
namespace {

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
