#include "support/lines.h"

#include <algorithm>
#include <numeric>

#include "tenfold/histogram.h"

namespace tenfold::test {
namespace {

using Views = std::span<const View>;
using Line = std::vector<double>;  // with NaN for what is left out

// The inputs are the elements, the mask, and a second operand.
Job job_on(const char* name, const LineCase& sample, Random& random) {
  Job job;
  job.name = std::string(name) + " of " + describe(sample.in);
  job.inputs.push_back(random_tensor(sample.in, sample.values, random));
  job.inputs.push_back(random_tensor(Layout(kInt16, sample.in.shape()), Values::kSmall, random));
  job.inputs.push_back(
      random_tensor(Layout(kFloat32, {sample.in.shape()[0], 1}), sample.values, random));
  return job;
}

const Layout* mask_of(const LineCase& sample, Views in) {
  return sample.masked ? &in[1].layout : nullptr;
}
Input mask_data(const LineCase& sample, Views in) { return sample.masked ? Input(in[1]) : Input(); }

// `wanted` gives all the results of a line, from it and the second operand.
void judge_by(const LineCase& sample, bool results_go_down, Job& job,
              const std::function<Line(const Line&, const Numbers&)>& wanted) {
  job.judge = [=](const Job& own, const Tensor& out) -> std::string {
    if (sample.values != Values::kSmall) return {};
    const Numbers elements = own.inputs[0].values();
    const Numbers mask = own.inputs[1].values();
    const Numbers other = own.inputs[2].values();
    const Numbers results = out.values();
    const auto width = static_cast<std::size_t>(sample.in.shape()[1]);
    for (std::size_t column = 0; column < width; ++column) {
      Line line;
      for (std::size_t i = column; i < elements.size(); i += width)
        line.push_back(sample.masked && is_zero(mask[i]) ? std::nan("") : elements[i].re);
      const Line want = wanted(line, other);
      for (std::size_t i = 0; i < want.size(); ++i) {
        const double got =
            results[results_go_down ? i * width + column : column * want.size() + i].re;
        const double slack = is_integer(out.dtype()) ? 0 : ulp_of(out.dtype(), want[i]) + 0x1p-44;
        if (std::isnan(want[i]) ? std::isnan(got)
                                : got == want[i] || std::abs(got - want[i]) <= slack)
          continue;
        return "result " + std::to_string(i) + " of line " + std::to_string(column) + " is " +
               std::to_string(got) + ", not " + std::to_string(want[i]);
      }
    }
    return {};
  };
}

// From how often each of 0 to 3 is in a window.
double of_window(WindowOp op, const std::array<double, 4>& counts) {
  const double count = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (count < 2) return std::nan("");
  const double sum = counts[1] + 2 * counts[2] + 3 * counts[3];
  const double variance =
      (count * (counts[1] + 4 * counts[2] + 9 * counts[3]) - sum * sum) / (count * count);
  const auto at_rank = [&](double rank) {
    std::size_t value = 0;
    while ((rank -= counts[value]) >= 0) ++value;
    return static_cast<double>(value);
  };
  const double median = (at_rank(std::floor((count - 1) / 2)) + at_rank(std::floor(count / 2))) / 2;
  return std::array{sum,        sum / count,        variance, std::sqrt(variance),
                    at_rank(0), at_rank(count - 1), median}[static_cast<std::size_t>(op)];
}

}  // namespace

Job window_job(WindowOp op, const LineCase& sample, std::int64_t window, bool center,
               Random& random) {
  Job job = job_on(name_of(op), sample, random);
  job.name += " in windows of " + std::to_string(window);
  job.expect_result(
      Layout(is_integer(sample.in.dtype()) ? kFloat64 : sample.in.dtype(), sample.in.shape()),
      window_result(op, sample.in, window, 0));
  job.compute = [=](Views in, const MutableView& out, const Setting& setting) {
    const WindowOptions options = {.min_count = 2, .center = center, .where = mask_of(sample, in)};
    return setting.run(
        [&] { return plan_window(op, in[0].layout, out.layout, window, 0, options); },
        WindowArgs{in[0], out, mask_data(sample, in)});
  };
  judge_by(sample, true, job, [=](const Line& line, const Numbers&) {
    const std::int64_t after = center ? (window - 1) / 2 : 0;
    std::array<double, 4> counts = {};
    const auto change = [&](std::int64_t i, double by) {
      const bool is_there =
          i >= 0 && i < std::ssize(line) && !std::isnan(line[static_cast<std::size_t>(i)]);
      if (is_there) counts.at(static_cast<std::size_t>(line[static_cast<std::size_t>(i)])) += by;
    };
    Line results;
    for (std::int64_t end = 0; end < std::ssize(line) + after; ++end) {
      change(end, 1);
      change(end - window, -1);
      if (end >= after) results.push_back(of_window(op, counts));
    }
    return results;
  });
  return job;
}

Job scan_job(ScanOp op, const LineCase& sample, Random& random) {
  Job job = job_on(name_of(op), sample, random);
  job.out = *scan_result(op, sample.in, 0);
  job.compute = [=](Views in, const MutableView& out, const Setting& setting) {
    return setting.run(
        [&] { return plan_scan(op, in[0].layout, out.layout, 0, {.where = mask_of(sample, in)}); },
        ScanArgs{in[0], out, mask_data(sample, in)});
  };
  const DType dtype = job.out.dtype();
  judge_by(sample, true, job, [=](Line line, const Numbers&) {
    const double top = is_integer(dtype) ? static_cast<double>(highest(dtype)) : HUGE_VAL;
    const double bottom = is_integer(dtype) ? static_cast<double>(lowest(dtype)) : -HUGE_VAL;
    const auto choice = static_cast<std::size_t>(op);
    double so_far = std::array{0.0, 1.0, top, bottom}[choice];
    for (double& x : line) {
      if (!std::isnan(x))
        so_far =
            std::array{so_far + x, so_far * x, std::min(so_far, x), std::max(so_far, x)}[choice];
      x = is_integer(dtype) ? so_far : round_to(dtype, so_far);
    }
    return line;
  });
  return job;
}

Job covariance_job(const LineCase& sample, Random& random) {
  Job job = job_on("covariance", sample, random);
  job.out = Layout(kFloat64, {sample.in.shape()[1]});
  job.compute = [=](Views in, const MutableView& out, const Setting& setting) {
    return setting.run(
        [&] {
          return plan_pair(PairOp::kCovariance, in[0].layout, in[2].layout, out.layout, {0},
                           {.where = mask_of(sample, in)});
        },
        PairArgs{in[0], in[2], out, mask_data(sample, in)});
  };
  judge_by(sample, false, job, [](const Line& line, const Numbers& other) {
    double count = 0, x = 0, y = 0, products = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (std::isnan(line[i])) continue;
      ++count;
      x += line[i];
      y += other[i].re;
      products += line[i] * other[i].re;
    }
    return Line{count < 2 ? std::nan("") : (count * products - x * y) / (count * (count - 1))};
  });
  return job;
}

Job histogram_job(const LineCase& sample, bool weighted, Random& random) {
  Job job = job_on("histogram", sample, random);
  job.out = Layout(weighted ? kFloat64 : kInt64, {sample.in.shape()[1], 2});
  job.compute = [=](Views in, const MutableView& out, const Setting& setting) {
    const HistogramOptions options = {weighted ? &in[2].layout : nullptr, mask_of(sample, in)};
    return setting.run(
        [&] {
          return plan_histogram(in[0].layout, out.layout, {2, 0, 2}, {0}, options);
        },
        HistogramArgs{in[0], out, {}, weighted ? Input(in[2]) : Input(), mask_data(sample, in)});
  };
  judge_by(sample, false, job, [=](const Line& line, const Numbers& weights) {
    Line totals(2);
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] <= 2) totals[line[i] < 1 ? 0 : 1] += weighted ? weights[i].re : 1;
    }
    return totals;
  });
  return job;
}

}  // namespace tenfold::test
