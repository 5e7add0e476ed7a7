// Reductions of data that arrives in pieces, judged as reductions of the whole.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/reduce/check.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Op;
using enum StatusCode;

Tensor result_of(const Accumulator& accumulator, std::size_t which = 0) {
  Tensor out(accumulator.result_layout(which));
  accumulator.result_into(out.view(), which);
  return out;
}

Accumulator fed(Accumulator accumulator, const Numbers& values, const UpdateOptions& options = {}) {
  accumulator.update(vector_of(kFloat64, values).view(), options);
  return accumulator;
}

struct Piece {
  std::int64_t begin;
  std::int64_t count;
};

// Some may be empty.
std::vector<Piece> random_pieces(std::int64_t extent, Random& random) {
  Shape cuts = {0, extent};
  for (int left = random.between(0, 5); left > 0; --left) {
    cuts.push_back(random.between<std::int64_t>(0, extent));
  }
  std::ranges::sort(cuts);
  std::vector<Piece> pieces;
  for (std::size_t i = 1; i < cuts.size(); ++i)
    pieces.push_back({cuts[i - 1], cuts[i] - cuts[i - 1]});
  return pieces;
}

struct Route {
  bool shuffled;     // then each piece comes with its offset
  bool merged;       // each piece has an accumulator of its own
  bool transported;  // through bytes, after every piece
};

// Cuts the first reduced axis.
Accumulator accumulate(const Problem& problem, const std::vector<Piece>& pieces, Route route,
                       const Executor& executor) {
  const Shape shape = shape_of(problem.in.layout());
  const auto axis = static_cast<std::size_t>(problem.axes.front());
  std::int64_t inner = 1;
  for (const std::int64_t other : std::span(problem.axes).subspan(1))
    inner *= shape[static_cast<std::size_t>(other)];
  const StretchedOperands operands(problem.operands, problem.in.layout(), problem.axes);

  const Accumulator fresh(problem.reduction.op, Axes(problem.axes), problem.reduction.options);
  Accumulator total = fresh;
  for (const auto [begin, count] : pieces) {
    const StretchedOperands part = operands.section(axis, begin, count);
    UpdateOptions options = {.where = part.views().where, .weights = part.views().weights};
    if (route.shuffled) options.offset = begin * inner;
    Accumulator own = fresh;
    (route.merged ? own : total)
        .update(section(problem.in.view(), axis, begin, count), options, executor);
    if (route.merged) total.merge(own);
    if (route.transported) total = Accumulator::deserialize(total.serialize());
  }
  return total;
}

void check(const Reduction& reduction, const Form& form, Random& random) {
  Wanted wanted = random.one_in(2) ? any_operands(reduction, random) : Wanted();
  wanted.mean = false;
  const Problem problem = random_problem(reduction, form, wanted, random);
  const Route route = {random.one_in(2), random.one_in(2), random.one_in(3)};
  auto pieces =
      random_pieces(form.layout.shape()[static_cast<std::size_t>(form.axes.front())], random);
  if (route.shuffled) random.shuffle(pieces);
  SCOPED_TRACE(testing::Message() << describe(problem) << "\n  in " << pieces.size() << " pieces"
                                  << (route.shuffled ? ", shuffled" : "")
                                  << (route.merged ? ", merged" : "")
                                  << (route.transported ? ", serialized" : ""));

  const Accumulator total = accumulate(problem, pieces, route, InlineExecutor());
  const ReduceCase whole(problem.in, form.axes);
  const Layout result(reduction.result_type(problem.in.dtype()), whole.result_shape());
  ASSERT_EQ(describe(total.result_layout()), describe(result));
  const Tensor out(scrambled(result, random));
  total.result_into(out.view());
  ASSERT_TRUE(out.gaps_untouched());
  ASSERT_EQ(whole.judge(problem.reduction, {.operands = &problem.operands}, out), "");

  const ScopedIsa other(available_isas().back());
  ASSERT_TRUE(same_bits(result_of(accumulate(problem, pieces, route, PoolExecutor(3))), out));
}

TEST(Accumulators, EveryReductionAndTypeInRandomPieces) {
  Random random;
  for (const DType dtype : all_types()) {
    std::vector<Form> forms = small_forms(dtype);
    std::erase_if(forms, [](const Form& form) { return form.axes.empty(); });
    for (const Reduction& reduction : reductions_of(dtype)) {
      for (int left = is_integer(dtype) ? 1 : 3; left > 0; --left) {
        ASSERT_NO_FATAL_FAILURE(check(reduction, random.pick(forms), random));
      }
    }
  }
}

TEST(Accumulators, LargePieces) {
  Random random;
  const std::vector<Form> forms = large_forms(kFloat32);
  for (const Reduction& reduction : reductions()) {
    ASSERT_NO_FATAL_FAILURE(check(reduction, random.pick(forms), random));
  }
}

TEST(Accumulators, ErrorDoesNotGrowWithTheNumberOfPieces) {
  for (const char* name : {"sum", "var", "logsumexp", "mean_exact"}) {
    const Reduction& reduction = reduction_named(name);
    const Numbers pattern = is_variance(reduction.op)
                                ? Numbers{0x1p50, 0x1p50 + 0.25, 0x1p50 + 1, 0x1p50}
                                : Numbers{0.1};
    const Problem problem = {reduction, Tensor(Layout(kFloat64, {6000}), pattern), {0}, {}};
    std::vector<Piece> pieces;
    for (std::int64_t begin = 0; begin < 6000; begin += 3) pieces.push_back({begin, 3});
    const Accumulator total = accumulate(problem, pieces, {false, false, false}, InlineExecutor());
    EXPECT_EQ(ReduceCase(problem.in, {0}).judge(reduction, {}, result_of(total)), "") << name;
  }
}

TEST(Accumulators, PartialResultsAreNotRounded) {
  const Accumulator exact(kSum, {0}, {.exact = true});
  EXPECT_TRUE(
      holds(result_of(fed(fed(exact, {DBL_MAX, DBL_MAX, DBL_TRUE_MIN}), {-DBL_MAX, -DBL_MAX})),
            {DBL_TRUE_MIN}));
  Accumulator halves(kSum, {0});
  for (const int value : {2048, 1, 1}) halves.update(vector_of(kFloat16, {value}).view());
  EXPECT_TRUE(holds(result_of(halves), {2050}));
}

TEST(Accumulators, SeveralOperationsWithResultsOnTheWay) {
  Accumulator summary({kMean, kArgMax, kMin, kVar}, {-1},
                      {.keepdims = true, .last = true, .dtype = kFloat32, .ddof = 1});
  summary = fed(summary, {1, 5});
  EXPECT_EQ(summary.result().item<float>(), 3);
  summary = fed(summary, {5, -3});
  EXPECT_EQ(describe(summary.result_layout(2)), describe(Layout(kFloat64, {1})));
  EXPECT_EQ(summary.result(0).item<float>(), 2);
  EXPECT_EQ(summary.result(1).item<std::int64_t>(), 2);
  EXPECT_EQ(summary.result(2).item<double>(), -3);
  EXPECT_FLOAT_EQ(summary.result(3).item<float>(), 44.0F / 3);
}

TEST(Accumulators, InitialCountsOnce) {
  const Accumulator fresh({kSum, kProd, kMax}, {0}, {.initial = 10});
  Accumulator total = fed(fed(fresh, {2}), {3});
  total.merge(fed(fresh, {4}));
  total.merge(fresh);
  EXPECT_TRUE(holds(result_of(total, 0), {19}));
  EXPECT_TRUE(holds(result_of(total, 1), {240}));
  EXPECT_TRUE(holds(result_of(total, 2), {10}));
}

TEST(Accumulators, IndicesStayGlobal) {
  const Accumulator fresh(kArgMax, {0});
  constexpr std::int64_t kFar = std::int64_t{1} << 60;
  EXPECT_TRUE(
      holds(result_of(fed(fed(fresh, {1, 2}, {.offset = kFar}), {0, 9})), {Int128{kFar + 3}}));

  // One that was given no offset fills the room left at the start, or else follows.
  Accumulator later = fed(fresh, {9, 9}, {.offset = 3});
  later.merge(fed(fresh, {1, 9, 1}));
  EXPECT_TRUE(holds(result_of(later), {1}));
  Accumulator earlier = fed(fresh, {1, 2});
  earlier.merge(fed(fresh, {1, 9, 1}));
  EXPECT_TRUE(holds(result_of(earlier), {3}));
  EXPECT_TRUE(holds(result_of(fed(earlier, {10})), {5}));
}

TEST(Accumulators, CopiesAreIndependentAndMayMergeWithThemselves) {
  Accumulator total = fed(Accumulator(kSum, {0}), {1, 2});
  const Accumulator copy = total;
  total.merge(total);
  EXPECT_TRUE(holds(result_of(total), {6}));
  EXPECT_TRUE(holds(result_of(copy), {3}));
  Accumulator blank = Accumulator::deserialize(Accumulator(kSum, {0}).serialize());
  blank.merge(copy);
  EXPECT_TRUE(holds(result_of(blank), {3}));
}

TEST(Accumulators, PiecesMayDifferInLayoutAndInHavingAMask) {
  const Tensor keep = vector_of(kBool, {0, 1});
  const Tensor none = vector_of(kBool, {0});
  Accumulator total({kMean, kMin}, {0});
  total.update(vector_of(kFloat32, {-9}).view(), {.where = none.view()});
  total.update(Tensor(swapped(Layout(kFloat32, {2})), {1, 2}).view());
  total.update(vector_of(kFloat32, {std::nan(""), 6}).view(), {.where = keep.view()});
  EXPECT_TRUE(holds(result_of(total, 0), {3}));
  EXPECT_TRUE(holds(result_of(total, 1), {1}));
}

TEST(Accumulators, DamagedBytesAreRefused) {
  const Bytes good = fed(Accumulator({kVar, kArgMin}, {0}), {1, 2, 4}).serialize();
  // In a guarded buffer, so that reading past the end is a crash.
  const auto refused = [](const Bytes& bytes) {
    const GuardedBuffer buffer(bytes.size());
    std::ranges::copy(bytes, buffer.bytes().begin());
    return thrown_by([&] { static_cast<void>(Accumulator::deserialize(buffer.bytes())); });
  };
  ASSERT_TRUE(succeeds(refused(good)));
  Random random;
  for (std::size_t at = 0; at < good.size(); at += 1 + good.size() / 300) {
    Bytes bad = good;
    bad[at] ^= std::byte{1} << random.between(0, 7);
    ASSERT_TRUE(fails(refused(bad), kInvalidArgument)) << "a bit of byte " << at;
    bad.resize(at);
    ASSERT_TRUE(fails(refused(bad), kInvalidArgument)) << "only " << at << " bytes";
  }
  Bytes longer = good;
  longer.emplace_back();
  EXPECT_TRUE(fails(refused(longer), kInvalidArgument));
}

}  // namespace
}  // namespace tenfold::test
