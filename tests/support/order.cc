#include "support/order.h"

#include <algorithm>
#include <numeric>

#include "tenfold/quantile.h"
#include "tenfold/top_k.h"

namespace tenfold::test {
namespace {

constexpr std::array kLevels = {0.5, 0.0, 0.125, 1.0};

bool is_less(const Number& a, const Number& b) {
  return a.re != b.re ? a.re < b.re : a.integer < b.integer;
}

Number at_level(const Numbers& sorted, double level) {
  if (sorted.empty()) return 1;
  const double rank = std::ceil(level * static_cast<double>(sorted.size()));
  return sorted[static_cast<std::size_t>(std::max(rank, 1.0)) - 1];
}

// The inputs are the elements, the levels, the labels, the weights and the mask.
std::string judge_quantiles(const QuantileCase& sample, const Job& job, const Tensor& out) {
  const Numbers elements = job.inputs[0].values();
  const Numbers labels = job.inputs[2].values();
  const Numbers weights = job.inputs[3].values();
  const Numbers mask = job.inputs[4].values();
  const Numbers results = out.values();
  const auto width = static_cast<std::size_t>(sample.in.shape()[1]);
  std::vector<Numbers> slices(results.size() / kLevels.size());
  std::vector<bool> has_members(slices.size() / width);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const Int128 label = sample.groups > 0 ? labels[i / width].integer : 0;
    if (sample.groups > 0 && label >= 0) has_members[static_cast<std::size_t>(label)] = true;
    if (label < 0 || has_nan(elements[i]) || (sample.masked && is_zero(mask[i]))) continue;
    Numbers& slice = slices[static_cast<std::size_t>(label) * width + i % width];
    slice.insert(slice.end(), sample.weighted ? static_cast<std::size_t>(weights[i].re) : 1,
                 elements[i]);
  }
  for (Numbers& slice : slices) std::ranges::sort(slice, is_less);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Numbers& slice = slices[i % slices.size()];
    const bool is_nan =
        slice.empty() && !is_integer(out.dtype()) && has_members[i % slices.size() / width];
    if (is_nan && has_nan(results[i])) continue;
    const Number wanted =
        is_nan ? Number(std::nan("")) : at_level(slice, kLevels[i / slices.size()]);
    if (results[i].re == wanted.re &&
        (!is_integer(out.dtype()) || results[i].integer == wanted.integer))
      continue;
    return "result " + std::to_string(i) + " is " + describe(results[i], out.dtype()) + ", not " +
           describe(wanted, out.dtype());
  }
  return {};
}

std::string judge_top_k(const Tensor& in, bool smallest, const Tensor& out) {
  const Numbers elements = in.values();
  const Numbers found = out.values();
  const auto width = static_cast<std::size_t>(in.layout().shape()[1]);
  std::vector<std::size_t> rows(elements.size() / width);
  for (std::size_t column = 0; column < width; ++column) {
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, [&](std::size_t i, std::size_t j) {
      const Number& a = elements[i * width + column];
      const Number& b = elements[j * width + column];
      if (has_nan(a) != has_nan(b)) return has_nan(b);
      return has_nan(a) || is_less(a, b) == is_less(b, a) ? i < j : is_less(a, b) == smallest;
    });
    for (std::size_t i = column; i < found.size(); i += width) {
      if (static_cast<std::size_t>(found[i].integer) != rows[i / width])
        return "index " + std::to_string(i) + " is not " + std::to_string(rows[i / width]);
    }
  }
  return {};
}

}  // namespace

Job quantile_job(const QuantileCase& sample, Random& random) {
  const Dims shape = sample.in.shape();
  Numbers labels(static_cast<std::size_t>(shape[0]));
  for (Number& label : labels) label = Int128{random.between<std::int64_t>(0, sample.groups) - 1};
  Job job;
  job.name = "quantiles of " + describe(sample.in);
  job.inputs.push_back(random_tensor(sample.in, sample.values, random));
  job.inputs.push_back(vector_of(kFloat64, {kLevels.begin(), kLevels.end()}));
  job.inputs.push_back(vector_of(kInt32, labels));
  job.inputs.push_back(
      random_tensor(Layout(kFloat32, sample.weighted ? shape : Dims()), Values::kSmall, random));
  job.inputs.push_back(
      random_tensor(Layout(kBool, sample.masked ? shape : Dims()), Values::kGeneral, random));
  job.out = sample.groups > 0
                ? Layout(sample.in.dtype(), {std::ssize(kLevels), sample.groups, shape[1]})
                : Layout(sample.in.dtype(), {std::ssize(kLevels), shape[1]});
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const auto given = [&](bool wanted, std::size_t i) { return wanted ? Input(in[i]) : Input(); };
    const QuantileArgs args = {in[0],
                               in[1],
                               out,
                               given(sample.masked, 4),
                               given(sample.weighted, 3),
                               given(sample.groups > 0, 2)};
    const QuantileOptions options = {.method = QuantileMethod::kInvertedCdf,
                                     .skip_nan = true,
                                     .fill_value = 1,
                                     .where = args.where.layout,
                                     .weights = args.weights.layout};
    return setting.run(
        [&] {
          return sample.groups > 0
                     ? plan_group_quantile(in[0].layout, in[1].layout, in[2].layout, out.layout,
                                           sample.groups, {0}, options)
                     : plan_quantile(in[0].layout, in[1].layout, out.layout, {0}, options);
        },
        args);
  };
  job.judge = [=](const Job& self, const Tensor& out) {
    return judge_quantiles(sample, self, out);
  };
  return job;
}

Job top_k_job(const Layout& in, std::int64_t k, bool smallest, Random& random) {
  Job job;
  job.name = "top " + std::to_string(k) + " of " + describe(in);
  job.inputs.push_back(
      random_tensor(in, random.one_in(2) ? Values::kGappy : Values::kGappyTied, random));
  job.out = Layout(kInt64, {k, in.shape()[1]});
  job.compute = [=](std::span<const View> given, const MutableView& out, const Setting& setting) {
    const Tensor values(Layout(in.dtype(), out.layout.shape()), setting.guard);
    return setting.run(
        [&] {
          return plan_top_k(given[0].layout, values.layout(), out.layout, k, 0,
                            {.smallest = smallest});
        },
        TopKArgs{given[0], values.view(), out});
  };
  job.judge = [=](const Job& self, const Tensor& out) {
    return judge_top_k(self.inputs[0], smallest, out);
  };
  return job;
}

}  // namespace tenfold::test
