// The scatters and the gradients of take. Large cases are named for the method that they reach;
// when the engine's thresholds move, their sizes must follow.
#include "support/harness/harness.h"
#include "support/index/scatters.h"
#include "support/reduce/dealer.h"
#include "tenfold/take_gradient.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using enum IndexMode;
using enum ScatterOp;

constexpr ScatterOp kOps[] = {kSum, kProd, kMin, kMax, kAssign};

bool accepts(ScatterOp op, DType dtype) { return !is_complex(dtype) || (op != kMin && op != kMax); }

Layout f64(Dims shape) { return {kFloat64, shape}; }
Layout i64(Dims shape) { return {kInt64, shape}; }

class Scatter : public testing::Test {
 protected:
  IndexMode any_mode() { return kModes[random_.bits() % 4]; }

  // Of the target's type, or now and then of any other that it takes.
  Layout any_values(const Lookup& lookup, const Shape& shape) {
    const DType target = lookup.table.dtype();
    const DType other = random_.pick(types_between(Kind::kBoolean, kind_of(target)));
    return any_view(Layout(random_.one_in(3) ? other : target, shape), random_);
  }

  Random random_;
};

TEST_F(Scatter, EveryTypeOperationAndAddressing) {
  for (const DType dtype : all_types()) {
    const Layout target(dtype, {9, 7});
    for (const ScatterOp op : kOps) {
      if (!accepts(op, dtype)) continue;
      for (Lookup lookup :
           {Lookup{kRows, target, i64({11})}, Lookup{kRows, target, i64({11}), -1},
            Lookup{kAlongAxis, target, i64({11, 7})}, Lookup{kCoordinates, target, i64({70, 2})}}) {
        lookup.mode = any_mode();
        ASSERT_TRUE(passes(scatter_job(op, lookup, random_, {random_.one_in(2)})));
      }
    }
  }
}

TEST_F(Scatter, EveryRowLength) {
  for (const DType dtype : {kUInt8, kInt16, kInt32, kInt64, kFloat16, kFloat32, kFloat64}) {
    // Past two of the widest vectors, and past four if they hold few elements.
    const int longest = size_of(dtype) == 1   ? sweep_size(130, 35)
                        : size_of(dtype) == 8 ? sweep_size(35, 11)
                                              : sweep_size(67, 19);
    for (std::int64_t n = 1; n <= longest; ++n) {
      for (const ScatterOp op : kOps) {
        const Lookup lookup = {kRows, Layout(dtype, {3, n}), i64({4})};
        ASSERT_TRUE(passes(scatter_job(op, lookup, random_, {!random_.one_in(4)})));
      }
    }
  }
}

// A row's mark is found by a shift, which has to tell the rows apart at any width.
TEST_F(Scatter, TablesOfEveryRowLength) {
  for (const Layout& like : {swapped(Layout(kInt16, {})), Layout(kFloat16, {}), swapped(f64({}))}) {
    const std::int64_t working_bytes = like.dtype() == kFloat16 ? 8 : like.element_bytes();
    for (std::int64_t n = 1; n * working_bytes <= 128; ++n) {
      const Layout target = spaced(with_strides(like, {2, 19, n}, {0, 0, 0}), 0);
      for (const bool include_self : {false, true}) {
        const Lookup lookup = {kRows, target, i64({43}), 1};
        ASSERT_TRUE(passes(scatter_job(n % 4 < 2 ? kSum : kMax, lookup, random_, {include_self})));
      }
    }
  }
}

TEST_F(Scatter, EveryCountOfIndices) {
  for (const DType index_type : integer_types()) {
    for (std::int64_t n = 0; n <= sweep_size(40, 18); ++n) {
      const Lookup lookup = {kRows, Layout(kFloat32, {n % 2 == 0 ? 5 : 300}),
                             Layout(index_type, {n}), 0, any_mode()};
      ASSERT_TRUE(passes(scatter_job(kOps[random_.bits() % 5], lookup, random_)));
    }
  }
}

TEST_F(Scatter, ExtremesOfZerosInfinitiesAndNaN) {
  for (const DType dtype : float_types()) {
    for (int trial = 0; trial < 24; ++trial) {
      const Lookup lookup = {kRows, Layout(dtype, {12, trial % 3 == 0 ? 1 : 37}), i64({30})};
      const ScatterDetails details = {.include_self = trial < 12, .contents = Values::kSparse};
      ASSERT_TRUE(passes(scatter_job(trial % 2 == 0 ? kMin : kMax, lookup, random_, details)));
    }
  }
}

TEST_F(Scatter, RandomViews) {
  for (int trial = 0; trial < sweep_size(900, 200); ++trial) {
    const DType dtype = random_.pick(all_types());
    const ScatterOp op = kOps[trial % 5];
    if (!accepts(op, dtype)) continue;
    const Lookup lookup = random_lookup(static_cast<Addressing>(trial % 3), dtype, false, random_);
    Shape shape = lookup.result_shape();
    if (!shape.empty() && random_.one_in(5)) shape.erase(shape.begin());
    for (std::int64_t& extent : shape) extent = random_.one_in(8) ? 1 : extent;
    Job job = scatter_job(op, lookup, random_, {random_.one_in(2), any_values(lookup, shape)});
    job.shift = random_.one_in(4) ? 1 : 0;
    ASSERT_TRUE(passes(job));
  }
}

TEST_F(Scatter, EmptyTargets) {
  EXPECT_TRUE(passes(scatter_job(kSum, {kRows, f64({0, 3}), i64({4}), 0, kFill}, random_)));
  // With nothing to add, no index is checked.
  Job job = scatter_job(kSum, {kRows, f64({3, 0}), i64({4})}, random_);
  job.inputs[0].set(0, 99);
  EXPECT_TRUE(passes(job));
}

TEST_F(Scatter, SixteenBitFloatsRoundOnce) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    const Layout one(dtype, {1});
    Job job = scatter_job(kSum, {kRows, one, i64({100})}, random_);
    job.start = Tensor(one, {2048});
    job.inputs[1] = Tensor(Layout(dtype, {100}), {1});
    EXPECT_TRUE(passes(job));
  }
}

TEST_F(Scatter, FloatSumsOfEveryNarrowRow) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kComplex64}) {
    for (std::int64_t n = 1; n <= 17; ++n) {
      const Layout indices(n % 3 == 0 ? kInt32 : kInt64, {75});
      Job job = scatter_job(kSum, {kRows, Layout(dtype, {7, n}), indices}, random_);
      // Negative indices would go the other way.
      for (const std::int64_t offset : job.inputs[0].offsets())
        job.inputs[0].set(offset, (job.inputs[0].get(offset).integer + 7) % 7);
      ASSERT_TRUE(passes(job));
    }
  }
}

TEST_F(Scatter, AnIntegerThatWinsMustFit) {
  for (const std::int64_t slots : {3, 100000}) {
    for (const bool include_self : {true, false}) {
      const Lookup lookup = {kRows, reversed(Layout(kInt16, {slots, 2}), 0), i64({900})};
      Job job = scatter_job(kMin, lookup, random_, {include_self, i64({900, 2})});
      ASSERT_TRUE(passes(job));
      job.inputs[1].set(job.inputs[1].offsets().back(), -32769);
      EXPECT_TRUE(refused(job, StatusCode::kOverflow, {"minimum -32769", "int16"}));
    }
  }
}

TEST_F(Scatter, ProductsNeverLeaveTheRangeFalsely) {
  for (const std::int64_t slots : {1, 1000}) {
    for (const auto& [dtype, big] : {std::pair(kFloat32, 1e30), std::pair(kFloat64, 1e200)}) {
      Job job = scatter_job(kProd, {kRows, Layout(dtype, {slots}), i64({4})}, random_);
      job.start = Tensor(job.out, {3});
      job.inputs[0] = Tensor(i64({4}), {0});
      for (const double x : {big, 1 / big}) {
        job.inputs[1] = vector_of(dtype, {x, x, 1 / x, 1 / x});
        EXPECT_TRUE(passes(job));
      }
    }
  }
}

TEST_F(Scatter, EachMethodAtSize) {
  struct Case {
    const char* method;
    ScatterOp op;
    Lookup lookup;
    ScatterDetails details = {};
    bool must_share = true;
  };
  const auto of = [](DType dtype, Dims shape) { return Layout(dtype, shape); };
  // Whole numbers show a lost value where the bound would not; the rest show a change of order.
  const ScatterDetails whole = {.contents = Values::kSmall};
  const ScatterDetails fresh = {.include_self = false};
  const Case cases[] = {
      {"outer rows", kSum, {kRows, f64({41, 1500}), i64({1701}), 1}},
      {"column pieces", kSum, {kRows, f64({11, 5003}), i64({14})}, fresh},
      {"ranges", kSum, {kRows, f64({70001}), i64({70001}), 0, kFill}},
      {"ranges", kAssign, {kRows, f64({66001}), of(kInt32, {70001}), 0, kWrap}},
      {"ranges", kProd, {kRows, of(kFloat32, {2000, 33}), i64({4001})}, fresh},
      {"along rows", kMax, {kAlongAxis, f64({201, 150}), i64({201, 350}), 1}},
      {"along far rows", kSum, {kAlongAxis, f64({70, 1000}), i64({70, 301}), 1}},
      {"along far rows", kMin, {kAlongAxis, reversed(f64({70, 500}), 1), i64({70, 301}), 1}, fresh},
      {"along columns", kSum, {kAlongAxis, f64({190, 350}), i64({201, 350}), 0, kClip}},
      {"coordinates", kSum, {kCoordinates, f64({220, 300}), of(kInt32, {70001, 2}), 0, kFill}},
      {"one after another", kAssign, {kRows, i64({4}), i64({100003})}, {}, false},
      {"one after another", kProd, {kRows, f64({4}), i64({100003})}, {}, false},
      {"tables", kSum, {kRows, f64({37}), i64({150001})}},
      {"tables", kSum, {kRows, of(kFloat32, {50, 5}), i64({80001}), 0, kFill}, whole},
      {"tables", kMin, {kRows, f64({900}), i64({150001}), 0, kWrap}, fresh},
      {"tables", kMax, {kAlongAxis, i64({40, 2}), i64({75001, 2})}},
      {"tables", kSum, {kRows, of(kFloat16, {300}), i64({220001})}, whole},
      {"tables", kSum, {kRows, swapped(f64({37})), i64({150001})}, fresh},
      {"tables", kSum, {kRows, f64({3, 20, 9}), i64({7001}), 1}},
      {"tables", kProd, {kRows, of(kInt8, {37}), i64({110001})}},
      // A few slots stay untouched in these.
      {"tables in shares", kSum, {kRows, f64({3000, 5}), i64({12001})}, fresh},
      {"tables in shares", kMax, {kRows, of(kFloat32, {3000, 11}), i64({12001})}},
      {"far tables in shares", kMin, {kRows, f64({11001, 3}), i64({45001})}, fresh},
      {"tables in outer rows", kSum, {kRows, f64({3, 8001}), i64({33001}), 1}, fresh},
      {"tables in outer rows", kMax, {kRows, f64({2, 3000, 5}), i64({12001}), 1}, fresh},
      {"one table", kSum, {kRows, of(kFloat16, {70001}), i64({50001}), 0, kWrap}},
      {"lines", kSum, {kAlongAxis, of(kFloat32, {201, 150}), i64({201, 170}), 1}, fresh},
      {"lines", kSum, {kRows, of(kFloat32, {41, 1500}), i64({1701}), 1}},
      {"one table in shares", kSum, {kRows, of(kFloat32, {9001, 9}), i64({10001}), 0, kFill}},
      {"one batch", kSum, {kRows, of(kFloat32, {90001, 3}), i64({3001}), 0, kFill}, {}, false},
      {"batches", kSum, {kAlongAxis, of(kFloat32, {301, 700}), i64({301, 131}), 1}, fresh},
      {"hashed batches", kSum, {kAlongAxis, of(kFloat32, {1201, 300}), i64({1201, 31}), 1, kFill}},
      {"a batch in outer rows", kSum, {kRows, of(kComplex64, {200, 1001}), i64({201}), 1}},
      {"buckets", kSum, {kRows, of(kFloat32, {300001}), i64({40001}), 0, kFill}},
      {"buckets", kSum, {kRows, of(kFloat32, {40000, 7}), i64({9001})}, fresh},
      {"sort of repeats", kSum, {kRows, of(kFloat32, {9000, 40}), i64({2401}), 0, kFill}},
      {"saved slices", kProd, {kRows, of(kFloat32, {10000, 40}), i64({2401})}, fresh},
      {"sort in parts", kSum, {kRows, of(kFloat32, {2000, 17}), i64({22001})}},
      {"sort", kProd, {kRows, of(kBFloat16, {300}), i64({50001})}},
      {"sort", kMin, {kCoordinates, of(kFloat16, {560, 500}), of(kInt16, {17001, 2}), 0, kFill}},
      {"sort", kSum, {kRows, of(kBFloat16, {100, 1101}), i64({121})}, fresh},
      {"sort", kProd, {kRows, swapped(f64({40001})), i64({50001})}},
      {"sort", kProd, {kRows, of(kUInt8, {4000, 33}), i64({9001})}, fresh},
  };
  const auto step = static_cast<std::size_t>(sweep_size(1, 4));
  for (std::size_t i = 0; i < std::size(cases); i += step) {
    Job job = scatter_job(cases[i].op, cases[i].lookup, random_, cases[i].details);
    job.must_share = cases[i].must_share;
    EXPECT_TRUE(passes(job)) << cases[i].method;
  }
}

TEST_F(Scatter, WorkspaceGrowsInProportion) {
  for (const DType dtype : {kInt8, kFloat16, kFloat64}) {
    for (const ScatterOp op : kOps) {
      for (const bool few_slots : {false, true}) {
        const auto bytes = [=](std::int64_t n) {
          const Layout target(dtype, {few_slots ? 1000 : n / 512, 512});
          return workspace_of(plan_scatter_reduce(op, target, i64({n}), Layout(dtype, {n, 512}), 0,
                                                  {.include_self = false}));
        };
        ASSERT_TRUE(workspace_in_proportion(bytes)) << name_of(dtype) << static_cast<int>(op);
      }
    }
  }
}

class TakeGradient : public Scatter {
 protected:
  static std::int64_t size_in(const Lookup& lookup) {
    return lookup.table.shape()[lookup.first_axis()];
  }

  AssertionResult check(const Lookup& lookup, const std::optional<Layout>& grad = std::nullopt,
                        bool must_share = false) {
    Job dense = gradient_job(lookup, random_.one_in(2), random_, grad);
    Job sparse = sparse_gradient_job(lookup, size_in(lookup), random_.one_in(3) ? kInt32 : kInt64,
                                     random_, grad);
    if (grad) sparse.out = scrambled(sparse.out, random_);
    dense.must_share = sparse.must_share = must_share;
    const AssertionResult verdict = passes(dense);
    return verdict ? passes(sparse) : verdict;
  }
};

TEST_F(TakeGradient, EveryTypeModeAndRowLength) {
  for (const DType dtype : all_types()) {
    const bool common = dtype == kBFloat16 || dtype == kFloat32 || dtype == kFloat64;
    for (std::int64_t n = 0; n <= (common ? sweep_size(67, 19) : 4); ++n) {
      ASSERT_TRUE(check({kRows, Layout(dtype, {6, n + 1}), i64({7}), 0, kModes[n % 4]}));
    }
  }
  EXPECT_TRUE(check({kRows, f64({6, 3}), i64({0})}));
  EXPECT_TRUE(check({kRows, f64({6, 0}), i64({5})}));
  EXPECT_TRUE(check({kRows, f64({0, 3}), i64({5}), 0, kFill}));
}

TEST_F(TakeGradient, RandomViews) {
  for (int trial = 0; trial < sweep_size(300, 80); ++trial) {
    Lookup lookup = random_lookup(kRows, random_.pick(all_types()), false, random_);
    if (!lookup.axis) lookup.axis = 0;
    lookup.table = Layout(lookup.table.dtype(), lookup.table.shape(), lookup.table.strides());
    ASSERT_TRUE(check(lookup, any_values(lookup, lookup.result_shape())));
  }
}

TEST_F(TakeGradient, AtSize) {
  EXPECT_TRUE(check({kRows, f64({50001}), i64({100003}), 0, kFill}, std::nullopt, true));
  EXPECT_TRUE(check({kRows, Layout(kFloat16, {3, 500, 67}), i64({1501}), 1}, std::nullopt, true));
  EXPECT_TRUE(check({kRows, f64({5, 2}), i64({sweep_size(75001, 5001)})}));
}

TEST_F(TakeGradient, SparseWithAnySize) {
  // The sort needs ever more digits, and at last a row and a position no longer fit one word.
  for (int bits = 1; bits <= 63; ++bits) {
    const auto size = static_cast<std::int64_t>((Int128{1} << bits) - bits % 2);
    const Layout indices(bits % 3 == 0 ? kUInt64 : kInt64, {bits == 62 ? 40001 : 301});
    const Lookup lookup = {kRows, f64({1, bits % 4 + 1}), indices, 0, any_mode()};
    ASSERT_TRUE(passes(sparse_gradient_job(lookup, size, kInt64, random_)));
  }
}

TEST_F(TakeGradient, WorkspaceFollowsTheIndices) {
  const auto sparse = [](std::int64_t n, std::int64_t size) -> Result<std::size_t> {
    const Layout grad(kFloat16, {n, 64});
    const auto out = sparse_take_gradient_result(grad, i64({n}), size, 0);
    if (!out) return out.error();
    return workspace_of(plan_sparse_take_gradient(grad, i64({n}), *out, size, 0));
  };
  EXPECT_TRUE(workspace_in_proportion([&](std::int64_t n) { return sparse(n, n); }));
  EXPECT_TRUE(workspace_in_proportion([](std::int64_t n) {
    return workspace_of(
        plan_take_gradient(Layout(kFloat16, {n, 64}), i64({n}), Layout(kFloat16, {n / 64, 64}), 0));
  }));

  const auto bytes = [&](int bits) {
    const Result<std::size_t> result = sparse(10000, std::int64_t{1} << bits);
    EXPECT_TRUE(succeeds(result.error()));
    return result ? *result : 0;
  };
  // At 22 bits the sort has its widest digits, and so its most counters.
  for (int bits = 1; bits <= 50; ++bits) EXPECT_LE(bytes(bits), bytes(22)) << bits;
  EXPECT_LE(bytes(62), 2 * bytes(22));  // the sort's items are twice as wide
}

}  // namespace
}  // namespace tenfold::test
