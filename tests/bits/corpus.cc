// Prints "name hash" for each case of a fixed corpus that covers every operation. The output must
// be the same on every instruction set and architecture.
#include <cinttypes>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

#include "bits/operand.h"
#include "support/reduce/forms.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum DType;
using enum Fill;
using enum Op;

template <auto kLast>
std::vector<decltype(kLast)> up_to() {
  std::vector<decltype(kLast)> all;
  for (int i = 0; i <= static_cast<int>(kLast); ++i) all.push_back(static_cast<decltype(kLast)>(i));
  return all;
}

template <class Enum>
std::string number(Enum value) {
  return std::to_string(static_cast<int>(value));
}

bool among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }
bool is_arg(Op op) { return among(op, {kArgMin, kArgMax, kNanArgMin, kNanArgMax}); }
bool is_extreme(Op op) { return among(op, {kMin, kMax, kNanMin, kNanMax}); }
bool is_variance(Op op) { return among(op, {kVar, kStd, kNanVar, kNanStd}); }
bool takes_exact(Op op) { return among(op, {kSum, kMean, kNanSum, kNanMean}); }
bool takes_weights(Op op) { return is_variance(op) || among(op, {kMean, kNanMean}); }
bool accepts(Op op, DType dtype) { return reduce_result(op, Layout(dtype, {1}), {0}).error().ok(); }
bool skips_nan(Op op) { return std::string_view(name_of(op)).starts_with("nan"); }
Fill fill_for(Op op) {
  if (op == kProd || op == kNanProd) return op == kProd ? kFactors : kGappyFactors;
  return skips_nan(op) ? kGappyTerms : kTerms;
}

void print(std::string name, const View& result) {
  std::ranges::replace(name, ' ', '_');
  std::printf("%s %016" PRIx64 "\n", name.c_str(), hash_of(result));
}

// The same for every machine, and unlike a stride it cannot fall into step with a loop.
bool chosen(int one_in) {
  static Random random;
  return random.one_in(one_in);
}

void reduction(const std::string& name, Op op, const View& in, const Form& form, int rarity,
               const View& mask, const View& weights) {
  const Axes axes(form.axes);
  ReduceOptions options;
  if (op == kNanArgMin || op == kNanArgMax) options.fill_value = -1;
  const auto also = [&](const char* what, const ReduceOptions& how, const ReduceOperands& with) {
    if (chosen(rarity)) print(name + what, reduce(op, in, axes, how, with));
  };
  print(name, reduce(op, in, axes, options));
  if (takes_exact(op)) also("/exact", {.exact = true}, {});
  if (takes_weights(op)) also("/weights", {}, {.weights = weights});
  if (is_variance(op)) also("/about", {.ddof = 0.5}, {.mean = weights});
  if (is_arg(op)) also("/last", {.last = true, .fill_value = -1}, {});
  if (op == kNorm) also("/l1", {.ord = NormOrder::kL1}, {});
  if (op == kNorm) also("/inf", {.ord = NormOrder::kInf}, {});
  if (op == kSum)
    also("/wide", {.dtype = in.layout.dtype() < kComplex64 ? kFloat64 : kComplex128}, {});
  if (is_arg(op)) options.fill_value = -1;
  if (is_extreme(op)) options.initial = 1;
  also("/where", options, {.where = mask});
}

void combinations(const std::string& name, const View& in, const Form& form, const View& mask) {
  const Axes axes(form.axes);
  const DType dtype = in.layout.dtype();
  std::vector<Op> ops = {kSum, kMean, kVar, kNorm, kNanMean, kMin, kMax, kArgMax, kLogSumExp};
  std::erase_if(ops, [&](Op op) { return !accepts(op, dtype); });
  const std::vector<Array> fused = stats(ops, in, axes);
  Accumulator pieces(ops, axes);
  pieces.update(in);
  Accumulator other(ops, axes);
  const Operand second(in.layout, kTerms, form.axes, 1);
  other.update(second);
  pieces.merge(Accumulator::deserialize(other.serialize()));
  for (std::size_t i = 0; i < ops.size(); ++i) {
    print(name + "stats/" + name_of(ops[i]), fused[i]);
    print(name + "accumulator/" + name_of(ops[i]), pieces.result(i));
  }
  print(name + "sum_product", sum_product(in, second, axes));
  print(name + "sum_product/where", sum_product(in, second, axes, {.conjugate = true}, mask));
  Shape shape = shape_of(in.layout);
  for (const std::int64_t axis : form.axes) shape[static_cast<std::size_t>(axis)] = 1;
  print(name + "sum_to_shape", sum_to_shape(in, shape));
}

// The steps suit random codes, so that few results saturate.
void quantized(const std::string& name, const View& in, const Form& form) {
  const int middle = in.layout.dtype() == kInt8 ? 0 : 128;
  const std::size_t count = Slicing(in.layout, form.axes).steps.size();
  const auto n = static_cast<double>(count);
  const auto root = static_cast<double>(std::size_t{1} << std::bit_width(count) / 2);
  const std::pair<Op, double> steps[] = {
      {kSum, 0.2 * root}, {kMean, 0.2 / root}, {kSumSquares, 0.9 * n}, {kMin, 0.2}, {kMax, 0.3},
      {kArgMin, 1},       {kArgMax, 1}};
  for (const auto& [op, step] : steps) {
    print(name + "quantized/" + name_of(op),
          quantized_reduce(op, in, {0.1, middle}, Axes(form.axes), {.out_scale = step}));
  }
  // The geometric mean of 118, 119 and 120 is 118.9972.
  const Operand factors(Layout(in.layout.dtype(), in.layout.shape()), 118, 120);
  print(name + "quantized/prod",
        quantized_reduce(kProd, factors, {1 / 118.9972, 0}, Axes(form.axes), {.out_scale = 0.03}));
}

// Large forms get a share of the reductions, unless they hold float64.
void reductions(DType dtype, const Form& form, bool large) {
  const std::string name = std::string(name_of(dtype)) + "/" + form.name + "/";
  const Layout& layout = form.layout;
  const Operand mask(Layout(kBool, layout.shape()), kMask, form.axes);
  const Operand weights(Layout(kFloat64, layout.shape()), kWeights, form.axes);
  for (const Fill fill : {kTerms, kGappyTerms, kFactors, kGappyFactors}) {
    const Operand in(layout, fill, form.axes);
    for (const Op op : kEveryOp) {
      if (fill != fill_for(op) || !accepts(op, dtype)) continue;
      if (large && dtype != kFloat64 && !chosen(4)) continue;
      // On integers these repeat the plain forms, or the loops of float64.
      const bool repeats =
          (skips_nan(op) && op != kNanCount) || is_variance(op) || op == kLogSumExp;
      if (dtype < kFloat16 && repeats && !chosen(4)) continue;
      reduction(name + name_of(op), op, in, form, dtype == kFloat64 && !large ? 1 : 5, mask,
                weights);
    }
    if (fill != kTerms) continue;
    if (dtype == kFloat64 || chosen(7)) combinations(name, in, form, mask);
    if (dtype == kInt8 || dtype == kUInt8) quantized(name, in, form);
  }
}

void gathers(DType dtype) {
  const Operand table(Layout(dtype, {37, 41}), kTerms, {1});
  for (const IndexMode mode : up_to<IndexMode::kFill>()) {
    for (const DType index_type : {kInt16, kInt64, kFloat32, kFloat64}) {
      const std::string name =
          std::string(name_of(dtype)) + "/mode" + number(mode) + "/by " + name_of(index_type) + "/";
      const std::int64_t most = mode == IndexMode::kRaise ? 36 : 99;
      const Operand rows(Layout(index_type, {67}), -most, most);
      const Operand grid(Layout(index_type, {37, 2}), -most, most);
      TakeOptions how = {.mode = mode, .float_indices = true};
      if (mode == IndexMode::kFill) how.fill_value = 1;
      print(name + "take/rows", take(table, rows, 0, how));
      print(name + "take/columns", take(table, rows, 1, how));
      print(name + "take_along_axis", take_along_axis(table, grid, 1, how));
      print(name + "gather_nd", gather_nd(table, grid, 0, how));
    }
  }
}

// `count` rows of `width` go into `slots`. The sizes choose the method, as in scatter_test.cc.
void scatters(DType dtype, std::int64_t slots, std::int64_t width, std::int64_t count) {
  const std::string name = std::string(name_of(dtype)) + "/" + std::to_string(count) + " into " +
                           std::to_string(slots) + "x" + std::to_string(width) + "/";
  const Layout target(dtype, {slots, width});
  const Operand rows(Layout(width % 2 == 0 ? kFloat32 : kInt32, {count}), -slots, slots - 1);
  const Operand grid(Layout(kInt64, {count, width}), 0, slots);
  const Operand points(Layout(kInt64, {count, 1}), 0, slots - 1);
  const Operand terms(Layout(dtype, {count, width}), kTerms, {0});
  const Operand factors(Layout(dtype, {count, width}), kFactors, {0});
  const Operand start(target, kTerms, {0}, 1);
  for (const ScatterOp op : up_to<ScatterOp::kAssign>()) {
    if (dtype >= kComplex64 && (op == ScatterOp::kMin || op == ScatterOp::kMax)) continue;
    const Operand& values = op == ScatterOp::kProd ? factors : terms;
    Operand out = start;
    scatter_reduce(op, out.view(), rows, values, 0, {.float_indices = true});
    print(name + "scatter_reduce" + number(op), out);
    scatter_along_axis(op, out.view(), grid, values, 0, {IndexMode::kFill, false});
    print(name + "scatter_along_axis" + number(op), out);
    scatter_nd(op, out.view(), points, values, {.include_self = false});
    print(name + "scatter_nd" + number(op), out);
  }
  const Operand taken(Layout(kInt64, {count}), -slots, slots - 1);
  print(name + "take_gradient", take_gradient(terms, taken, slots));
  const auto [distinct, values] = sparse_take_gradient(terms, taken, slots);
  print(name + "sparse_take_gradient/rows", distinct);
  print(name + "sparse_take_gradient/values", values);
}

void bags(DType dtype, std::int64_t width, std::int64_t length) {
  const Operand table(Layout(dtype, {300, width}), kTerms, {0});
  const Operand grid(Layout(kFloat32, {3, length}), -300, 299);
  const Operand indices(Layout(kInt32, {3 * length}), 0, 299);
  const Operand weights(Layout(kFloat32, {3 * length}), kWeights, {0});
  const std::int64_t starts[] = {0, 1, 1, length};
  for (const Op op : {kSum, kMean, kMax}) {
    if (!accepts(op, dtype)) continue;
    const std::string name =
        std::string(name_of(dtype)) + "/bags of " + std::to_string(length) + "/" + name_of(op);
    print(name, embedding_bag(op, table, grid, {}, {.padding_index = 7, .float_indices = true}));
    if (op == kMax) continue;
    print(name + "/weights", embedding_bag(op, table, indices, {view(starts, {4}), View(weights)}));
  }
}

void groups(DType dtype, Dims shape, std::int64_t axis, std::int64_t count, int rarity) {
  const std::int64_t members = shape[static_cast<std::size_t>(axis)];
  const Operand labels(Layout(kInt32, {members}), -1, count - 1);
  const Operand weights(Layout(kFloat64, {members}), kWeights, {0});
  for (const Op op : kEveryOp) {
    if (!accepts(op, dtype) || !chosen(rarity)) continue;
    const std::string name =
        name_of(dtype) + describe(shape) + "/" + std::to_string(count) + " groups/" + name_of(op);
    const Operand in(Layout(dtype, shape), fill_for(op), {axis});
    print(name, group_reduce(op, in, labels, count, {axis}, {.fill_value = 1}));
    if (takes_exact(op))
      print(name + "/exact", group_reduce(op, in, labels, count, {axis}, {.exact = true}));
    if (takes_weights(op))
      print(name + "/weights", group_reduce(op, in, labels, count, {axis}, {}, View(weights)));
  }
}

void order(DType dtype, Dims shape) {
  const Operand in(Layout(dtype, shape), kGappyTerms, {0});
  const std::string name = name_of(dtype) + describe(shape);
  const double levels[] = {0.1, 0.5, 0.987};
  print(name + "/quantiles", quantile(in, view(levels, {3}), {0}, {.skip_nan = true}));
  print(name + "/top 5", top_k(in, 5, 0).second);
}

void along_lines(DType dtype, Dims shape) {
  const Operand terms(Layout(dtype, shape), kGappyTerms, {0});
  const Operand factors(Layout(dtype, shape), kGappyFactors, {0});
  const std::string name = name_of(dtype) + describe(shape) + "/";
  print(name + "cumsum", scan(ScanOp::kSum, terms, 0, {.skip_nan = true}));
  print(name + "cumprod", scan(ScanOp::kProd, factors, 0, {.skip_nan = true}));
  if (dtype >= kComplex64) return;
  print(name + "cummax", scan(ScanOp::kMax, terms, 0));
  for (std::uint8_t op = 0; name_of(WindowOp{op}) != nullptr; ++op)
    print(name + name_of(WindowOp{op}),
          moving(WindowOp{op}, terms, shape[0] / 2, 0, {.min_count = 2}));
  const Operand whole(Layout(dtype, shape), kTerms, {0});
  const Operand rows(Layout(dtype, {shape[1], shape[0]}), kTerms, {1});
  print(name + "softmax", softmax(whole, 0));
  print(name + "softmax/rows", softmax(rows));
  print(name + "log_softmax", log_softmax(rows));
  print(name + "layer_norm", layer_norm(rows));
  print(name + "rms_norm", rms_norm(whole, {}, 0));
  if (dtype >= kFloat16)
    print(name + "gradient", normalize_gradient(NormalizeOp::kLayerNorm, rows, rows));
  print(name + "linear_fit", pair_statistic(PairOp::kLinearFit, terms, factors, {0}));
  print(name + "histogram", histogram(terms, {7, -3, 5}, {0}, {}, {.weights = View(factors)}));
}

void pointwise(DType left, DType right) {
  const std::string name = std::string(name_of(left)) + "/" + name_of(right) + "/";
  const Operand a(Layout(left, {33, 67}), kTerms, {1});
  const Operand b(left == right ? Layout(right, {33, 67}) : Layout(right, {33, 1}), kTerms, {1}, 1);
  print(name + "multiply", multiply(a, b));
  if (right >= kComplex64) print(name + "multiply/conjugate", multiply(a, b, {.conjugate = true}));
  print(name + "add", add(a, b));
  if (left != kBool || right != kBool) print(name + "subtract", subtract(a, b));
  print(name + "divide", divide(a, b));
}

void everything() {
  for (const DType dtype : up_to<kComplex128>()) {
    for (const Form& form : small_forms(dtype)) reductions(dtype, form, false);
    for (const Form& form : large_forms(dtype)) {
      if (dtype == kFloat64 || chosen(dtype >= kFloat16 ? 4 : 7)) reductions(dtype, form, true);
    }
    gathers(dtype);
    scatters(dtype, 9, 67, 41);
    scatters(dtype, 50, 2, 301);
    bags(dtype, 67, 41);
    groups(dtype, {301, 3}, 0, 7, 1);
    groups(dtype, {101, 19}, 0, 7, 1);
    for (const std::int64_t length : {14, 1101, 40001})
      if (dtype < kComplex64) order(dtype, {length, 2000 / length + 1});
    along_lines(dtype, {40, 35});
    along_lines(dtype, {1300, 2});
    for (const DType right : up_to<kComplex128>()) pointwise(dtype, right);
  }
  scatters(kFloat64, 37, 1, 150001);    // tables
  scatters(kFloat64, 3000, 5, 12001);   // tables in shares
  scatters(kFloat32, 2000, 33, 4001);   // ranges
  scatters(kFloat64, 11, 5003, 14);     // column pieces
  scatters(kFloat16, 70001, 1, 50001);  // one table
  scatters(kFloat32, 9001, 3, 1001);    // a batch
  scatters(kFloat32, 70001, 1, 9001);   // buckets
  scatters(kBFloat16, 100, 301, 221);   // sort
  bags(kFloat64, 5, 20001);
  groups(kFloat64, {66001}, 0, 300, 1);
  groups(kFloat64, {20001, 2}, 0, 4097, 2);
  groups(kFloat64, {1, 131101}, 1, 7, 3);
  groups(kFloat32, {3001, 40}, 0, 20, 3);
}

}  // namespace
}  // namespace tenfold::test

int main() {
  try {
    const auto isa = tenfold::active_isa();
    if (!isa) throw tenfold::Error(isa.error());
    std::fprintf(stderr, "instruction set: %s\n", *isa);
    tenfold::test::everything();
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
