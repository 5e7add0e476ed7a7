#include "support/reduce/quantized.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/big.h"
#include "support/reduce/oracle.h"

namespace tenfold::test {
namespace {

// Codes less their zero point.
using Levels = std::vector<int>;

std::uint8_t& byte_at(const Tensor& codes, std::int64_t offset) {
  return static_cast<std::uint8_t*>(codes.view().data)[offset];
}

Levels levels_of(const QuantizedCase& sample, std::int64_t start, const Shape& steps) {
  const int sign_bit = sample.codes.dtype() == kInt8 ? 128 : 0;
  Levels levels(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const int code = (byte_at(sample.codes, start + steps[i]) ^ sign_bit) - sign_bit;
    levels[i] = code - sample.quantization.zero_point;
  }
  return levels;
}

// For all but products: the value is this times a power of the scale, over the count for a mean.
std::int64_t total_of(Op op, const Levels& levels) {
  if (op == Op::kMin) return std::ranges::min(levels);
  if (op == Op::kMax) return std::ranges::max(levels);
  std::int64_t total = 0;
  for (const int level : levels) total += op == Op::kSumSquares ? level * level : level;
  return total;
}

int exact_steps(Op op, const Levels& levels, double scale, double out_scale) {
  Big value;
  int sign = 1;
  const auto include = [&](std::int64_t factor) {
    sign *= (factor > 0) - (factor < 0);
    if (sign == 0) return;
    value.multiply(static_cast<std::uint64_t>(std::abs(factor)));
    value.multiply_by_real(scale);
  };
  if (op == Op::kProd) {
    for (const int level : levels) include(level);
  } else {
    include(total_of(op, levels));
  }
  if (op == Op::kSumSquares) include(1);
  Big step;
  step.multiply_by_real(out_scale);
  if (op == Op::kMean) step.multiply(levels.size());
  return sign * rounded_quotient(std::move(value), step);
}

int position_of_extreme(Op op, const Levels& levels, bool last) {
  const int best = op == Op::kArgMin ? std::ranges::min(levels) : std::ranges::max(levels);
  return static_cast<int>(last ? levels.rend() - std::find(levels.rbegin(), levels.rend(), best) - 1
                               : std::ranges::find(levels, best) - levels.begin());
}

long double rough_size(Op op, const Levels& levels, long double scale) {
  long double value = 1;
  if (op == Op::kProd) {
    for (const int level : levels) value *= level * scale;
  } else {
    value = static_cast<long double>(total_of(op, levels)) * scale;
  }
  if (op == Op::kSumSquares) value *= scale;
  return std::abs(op == Op::kMean ? value / static_cast<long double>(levels.size()) : value);
}

// Each in [low, high]. Sums are steered toward 0 and products toward 1.
Levels random_levels(Op op, std::size_t count, int low, int high, double scale, Random& random) {
  Levels levels(count);
  if (op == Op::kProd) {
    const int unit = static_cast<int>(std::clamp(1 / scale, 2.0, 63.0));
    double product = 1;
    for (int& level : levels) {
      level = product > 1 ? unit / 2 : 2 * unit;
      if (random.bits() % count < 300) level = (unit + random.between(unit / 2, 3 * unit)) / 2;
      if (product > 2 || product < 0.5) level = product > 1 ? unit / 2 : 2 * unit;
      product *= level * scale;
      if (level > high || (-level >= low && random.one_in(2))) level = -level;
    }
    if (random.one_in(16)) levels[random.bits() % count] = 0;
  } else if (op == Op::kSum || op == Op::kMean) {
    int sum = 0;
    for (int& level : levels) {
      level = random.between(sum < 0 ? 0 : low, sum > 0 ? 0 : high);
      sum += level;
    }
  } else {
    // Any range, whose ends are rare but may repeat.
    const int least = random.one_in(4) ? low : random.between(low, high - 2);
    const int most = random.one_in(4) ? high : random.between(least + 2, high);
    for (int& level : levels) level = random.between(least + 1, most - 1);
    for (int i = 0; i < 4; ++i) levels[random.bits() % count] = i % 2 == 0 ? least : most;
  }
  return levels;
}

double fitting_out_scale(const QuantizedCase& sample, const Slicing& slicing, Random& random) {
  std::vector<long double> sizes;
  for (std::size_t i = 0; i < std::min<std::size_t>(slicing.starts.size(), 40); ++i) {
    const Levels levels = levels_of(sample, slicing.starts[i], slicing.steps);
    sizes.push_back(rough_size(sample.op, levels, sample.quantization.scale));
  }
  long double step = std::ranges::max(sizes) / (70 + 30 * random.fraction());
  if (!(step > 0) || std::isinf(step)) return 1;
  if (sizes[0] > 4 * step) step = sizes[0] / (std::floor(sizes[0] / step) + 0.5L);
  if (sample.op == Op::kProd) {
    step += step * random.with_any_sign(static_cast<double>(slicing.steps.size()) * 0x1p-49);
  }
  return static_cast<double>(std::clamp<long double>(step, DBL_TRUE_MIN, DBL_MAX));
}

}  // namespace

Numbers exact_results(const QuantizedCase& sample) {
  const Slicing slicing(sample.codes.layout(), sample.axes);
  const auto [scale, zero_point] = sample.quantization;
  Numbers results;
  for (const std::int64_t start : slicing.starts) {
    const Levels levels = levels_of(sample, start, slicing.steps);
    if (is_arg(sample.op)) {
      results.emplace_back(position_of_extreme(sample.op, levels, sample.options.last));
    } else {
      const int code =
          sample.options.out_zero_point.value_or(zero_point) +
          exact_steps(sample.op, levels, scale, sample.options.out_scale.value_or(scale));
      results.emplace_back(std::clamp<Int128>(code, lowest(sample.out), highest(sample.out)));
    }
  }
  return results;
}

QuantizedCase random_quantized(Op op, const Layout& in, const Shape& axes, Random& random,
                               std::optional<double> scale) {
  const Slicing slicing(in, axes);
  const std::size_t count = slicing.steps.size();
  if (!scale) scale = op == Op::kProd && count > 300 ? 0x1p-4 : 1 / (8 + 50 * random.fraction());
  const int below = random.one_in(8) ? 255 * random.between(0, 1) : random.between(0, 255);
  const int zero_point = static_cast<int>(lowest(in.dtype())) + below;
  QuantizedCase sample = {op, Tensor(in), axes, {*scale, zero_point}, kInt8};

  // Some slices are the first one rotated, and so share its distance from a tie.
  Levels first;
  for (const std::int64_t start : slicing.starts) {
    const bool fresh = first.empty() || !random.one_in(3);
    Levels levels = fresh ? random_levels(op, count, -below, 255 - below, *scale, random) : first;
    std::rotate(levels.begin(),
                levels.begin() + random.between<std::ptrdiff_t>(0, std::ssize(levels) - 1),
                levels.end());
    for (std::size_t i = 0; i < count; ++i) {
      byte_at(sample.codes, start + slicing.steps[i]) =
          static_cast<std::uint8_t>(levels[i] + zero_point);
    }
    if (first.empty()) first = std::move(levels);
  }

  if (is_arg(op)) {
    sample.out = random.one_in(2) ? kInt32 : kInt64;
    sample.options.last = random.one_in(2);
  } else {
    sample.out = random.one_in(2) ? kInt8 : kUInt8;
    sample.options.out_scale = fitting_out_scale(sample, slicing, random);
    sample.options.out_zero_point = static_cast<int>(lowest(sample.out)) + random.between(108, 148);
  }
  return sample;
}

Job quantized_job(const QuantizedCase& sample, const Numbers& expected) {
  const Layout& layout = sample.codes.layout();
  Job job;
  job.name = std::string("a quantized ") + name_of(sample.op) + " over axes " +
             describe(sample.axes) + " with scale " +
             describe(sample.quantization.scale, kFloat64) + ", zero point " +
             std::to_string(sample.quantization.zero_point) + " and out_scale " +
             describe(sample.options.out_scale.value_or(sample.quantization.scale), kFloat64);
  job.inputs.push_back(sample.codes.copy());
  Shape shape;
  for (std::int64_t axis = 0; axis < layout.rank(); ++axis) {
    const bool kept = std::ranges::count(sample.axes, axis) == 0;
    if (kept || sample.options.keepdims)
      shape.push_back(kept ? layout.shape()[static_cast<std::size_t>(axis)] : 1);
  }
  job.expect_result(Layout(is_arg(sample.op) ? kInt64 : layout.dtype(), shape),
                    quantized_reduce_result(sample.op, layout, Axes(sample.axes),
                                            {sample.options.keepdims, sample.options.last}));
  job.out = Layout(sample.out, shape);
  job.compute = [op = sample.op, quantization = sample.quantization, axes = Axes(sample.axes),
                 options = sample.options](std::span<const View> in, const MutableView& out,
                                           const Setting& setting) {
    const auto plan = [&] {
      return plan_quantized_reduce(op, in[0].layout, quantization, out.layout, axes, options);
    };
    return setting.run(plan, ReduceArgs{in[0], out});
  };
  job.judge = [expected](const Job& /*self*/, const Tensor& out) -> std::string {
    const Numbers results = out.values();
    if (results.size() != expected.size()) return "another number of results";
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::string fault = Expected{expected[i].integer}.fault_in(results[i], out.dtype(), i);
      if (!fault.empty()) return fault;
    }
    return "";
  };
  return job;
}

}  // namespace tenfold::test
