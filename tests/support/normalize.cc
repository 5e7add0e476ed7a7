#include "support/normalize.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "tenfold/copy.h"

namespace tenfold::test {
namespace {

using Views = std::span<const View>;
using Wide = std::vector<long double>;
using enum NormalizeOp;

Wide column_of(const Numbers& all, std::size_t width, std::size_t column) {
  Wide line;
  for (std::size_t i = column; i < all.size(); i += width) line.push_back(all[i].re);
  return line;
}

template <class Term>
long double total_of(const Wide& line, const Term& term) {
  long double total = 0;
  for (std::size_t i = 0; i < line.size(); ++i) total += term(i);
  return total;
}

// What is subtracted from the elements of a line, and what a norm then multiplies them by.
std::pair<long double, long double> scaling_of(NormalizeOp op, const Wide& x) {
  if (op < kLayerNorm) return {std::log(total_of(x, [&](auto i) { return std::exp(x[i]); })), 1};
  const auto count = static_cast<long double>(x.size());
  const long double mean = op == kRmsNorm ? 0 : total_of(x, [&](auto i) { return x[i]; }) / count;
  const long double squares = total_of(x, [&](auto i) { return (x[i] - mean) * (x[i] - mean); });
  return {mean, 1 / std::sqrt(squares / count + 1e-5L)};
}

std::string compared(const Wide& got, const Wide& want, DType dtype, long double size) {
  const long double slack = size * ulp_of(dtype == kFloat64 ? dtype : kFloat32, 16);
  for (std::size_t i = 0; i < want.size(); ++i) {
    const long double rounding = ulp_of(dtype, static_cast<double>(want[i]));
    if (got[i] == want[i] || std::abs(got[i] - want[i]) <= rounding + slack) continue;
    return "result " + std::to_string(i) + " is " + std::to_string(got[i]) + ", not " +
           std::to_string(want[i]);
  }
  return {};
}

// The inputs are the elements, a mask or a gradient, and the weight, which is also the bias.
Job job_with(NormalizeOp op, const Layout& in, Values values, DType second, Random& random) {
  Job job;
  job.name = std::string(name_of(op)) + " of " + describe(in);
  job.inputs.push_back(random_tensor(in, values, random));
  job.inputs.push_back(random_tensor(Layout(second, in.shape()), Values::kSmall, random));
  job.inputs.push_back(random_tensor(Layout(kFloat32, {in.shape()[0]}), Values::kSmall, random));
  return job;
}

Wide gradient_of(NormalizeOp op, const Wide& x, const Wide& g, const Wide& w, Wide& of_weight) {
  const auto [mean, factor] = scaling_of(op, x);
  const auto z = [&, mean = mean, factor = factor](std::size_t i) {
    return op < kLayerNorm ? x[i] : (x[i] - mean) * factor;
  };
  const auto h = [&](std::size_t i) { return op < kLayerNorm ? g[i] : g[i] * w[i]; };
  const long double sum = total_of(x, h);
  const long double product = total_of(x, [&](auto i) { return h(i) * z(i); });
  const auto count = static_cast<long double>(x.size());
  Wide want;
  for (std::size_t i = 0; i < x.size(); ++i) {
    of_weight[i] += g[i] * z(i);
    const long double free = h(i) - ((op == kLayerNorm ? sum : 0) + z(i) * product) / count;
    want.push_back(op == kSoftmax      ? x[i] * (g[i] - product)
                   : op == kLogSoftmax ? g[i] - std::exp(x[i]) * sum
                                       : free * factor);
  }
  return want;
}

}  // namespace

Job normalize_job(NormalizeOp op, const LineCase& sample, Random& random) {
  Job job = job_with(op, sample.in, sample.values, kInt16, random);
  job.expect_result(
      Layout(is_integer(sample.in.dtype()) ? kFloat64 : sample.in.dtype(), sample.in.shape()),
      normalize_result(op, sample.in, 0));
  job.compute = [=](Views in, const MutableView& out, const Setting& setting) {
    const auto given = [&](bool is_given, std::size_t k) { return is_given ? in[k] : Input(); };
    const NormalizeArgs args = {in[0], out, given(op >= kLayerNorm, 2), given(op == kLayerNorm, 2),
                                given(sample.masked, 1)};
    const NormalizeOptions options = {args.weight.layout, args.bias.layout, {}, args.where.layout};
    return setting.run([&] { return plan_normalize(op, in[0].layout, out.layout, 0, options); },
                       args);
  };
  job.judge = [=](const Job& own, const Tensor& out) -> std::string {
    const std::array all = {own.inputs[0].values(), own.inputs[1].values(), out.values()};
    const Wide w = column_of(own.inputs[2].values(), 1, 0);
    const auto width = static_cast<std::size_t>(sample.in.shape()[1]);
    for (std::size_t column = 0; column < width && sample.values == Values::kSmall; ++column) {
      const Wide x = column_of(all[0], width, column);
      const Wide mask = sample.masked ? column_of(all[1], width, column) : Wide(x.size(), 1);
      Wide kept;
      for (std::size_t i = 0; i < x.size(); ++i)
        kept.insert(kept.end(), mask[i] != 0 ? 1 : 0, x[i]);
      const auto [shift, factor] = scaling_of(op, kept);
      Wide want(x.size(), 0);
      if (op == kLogSoftmax) want.assign(x.size(), -std::numeric_limits<long double>::infinity());
      for (std::size_t i = 0; i < x.size(); ++i) {
        const long double z = (x[i] - shift) * factor;
        if (mask[i] != 0)
          want[i] =
              std::array{std::exp(z), z, z * w[i] + w[i], z * w[i]}[static_cast<std::size_t>(op)];
      }
      const long double size = op == kSoftmax ? std::ranges::max(want) : 4;
      std::string fault = compared(column_of(all[2], width, column), want, out.dtype(), size);
      if (!fault.empty()) return fault;
    }
    return {};
  };
  return job;
}

Job normalize_gradient_job(NormalizeOp op, const Layout& layout, Random& random) {
  Job job = job_with(op, layout, Values::kSmall, layout.dtype(), random);
  const std::int64_t length = layout.shape()[0];
  const std::int64_t lines = layout.shape()[1];
  const std::int64_t tables = op == kLayerNorm ? 2 : (op == kRmsNorm ? 1 : 0);
  job.out = Layout(layout.dtype() == kFloat64 ? kFloat64 : kFloat32, {length, lines + tables});
  job.compute = [=](Views in, const MutableView& out, const Setting& setting) {
    const Dims strides = out.layout.strides();
    const Layout main(out.layout.dtype(), {length, lines}, strides, out.layout.byte_order());
    const Layout table(out.layout.dtype(), {length}, {strides[0]}, out.layout.byte_order());
    const auto table_at = [&](std::int64_t k) {
      return k < tables ? static_cast<std::byte*>(out.data) + (lines + k) * strides[1] : nullptr;
    };
    const NormalizeGradientArgs args = {
        in[0], in[1], out.data, tables > 0 ? in[2] : Input(), table_at(0), table_at(1)};
    const NormalizeGradientOptions options = {
        args.weight.layout, {}, tables > 0 ? &table : nullptr, tables > 1 ? &table : nullptr};
    return setting.run(
        [&] { return plan_normalize_gradient(op, in[0].layout, in[1].layout, main, 0, options); },
        args);
  };
  job.judge = [=](const Job& own, const Tensor& out) -> std::string {
    const std::array all = {own.inputs[0].values(), own.inputs[1].values(), out.values()};
    const Wide w = column_of(own.inputs[2].values(), 1, 0);
    const auto width = static_cast<std::size_t>(lines);
    std::array<Wide, 2> of_affine = {Wide(w.size()), Wide(w.size())};
    for (std::size_t column = 0; column < width + static_cast<std::size_t>(tables); ++column) {
      Wide want = column < width ? Wide() : of_affine[column - width];
      auto size = static_cast<long double>(lines);
      if (column < width) {
        const Wide x = column_of(all[0], width, column);
        const Wide g = column_of(all[1], width, column);
        want = gradient_of(op, x, g, w, of_affine[0]);
        std::ranges::transform(of_affine[1], g, of_affine[1].begin(), std::plus());
        size =
            op < kLayerNorm ? 30 * static_cast<long double>(length) : 9 * scaling_of(op, x).second;
      }
      std::string fault =
          compared(column_of(all[2], static_cast<std::size_t>(lines + tables), column), want,
                   out.dtype(), size);
      if (!fault.empty()) return fault;
    }
    return {};
  };
  return job;
}

Job copy_job(const Layout& layout, Random& random) {
  Job job;
  job.name = "copy of " + describe(layout);
  job.inputs.push_back(random_tensor(layout, Values::kGeneral, random));
  job.out = Layout(layout.dtype(), layout.shape());
  job.compute = [](Views in, const MutableView& out, const Setting& setting) {
    return setting.run([&] { return plan_copy(in[0].layout, out.layout); }, CopyArgs{in[0], out});
  };
  job.judge = [](const Job& own, const Tensor& out) -> std::string {
    const auto same = [](const Number& a, const Number& b) { return identical(a, b); };
    return std::ranges::equal(own.inputs[0].values(), out.values(), same) ? ""
                                                                          : "an element differs";
  };
  return job;
}

}  // namespace tenfold::test
