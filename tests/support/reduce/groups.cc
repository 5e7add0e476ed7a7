#include "support/reduce/groups.h"

#include <algorithm>

#include "support/index/gathers.h"
#include "support/reduce/operands.h"
#include "support/reduce/statistics.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/group_reduce.h"

namespace tenfold::test {
namespace {

const Layout* pointer_to(const std::optional<Layout>& layout) {
  return layout ? &*layout : nullptr;
}

Tensor random_offsets(const Layout& layout, std::int64_t length, Random& random) {
  const auto most = static_cast<std::int64_t>(std::min<Int128>(length, highest(layout.dtype())));
  Shape starts(static_cast<std::size_t>(layout.size()));
  for (std::size_t i = 1; i < starts.size(); ++i) {
    starts[i] = random.one_in(6) ? starts[i - 1] : random.between<std::int64_t>(0, most);
  }
  std::sort(starts.begin(), starts.end());
  Numbers values;
  for (const std::int64_t start : starts) values.emplace_back(Int128{start});
  return {layout, values};
}

// A mean's weights have totals that are exact, and at times zero.
Tensor random_bag_weights(const Layout& layout, Op op, Random& random) {
  const bool general = op == Op::kSum && !is_integer(layout.dtype());
  return random_tensor(layout, general ? Values::kGeneral : Values::kSmall, random);
}

std::string judge_bags(const Bags& bags, const Job& job, const Tensor& out) {
  const Numbers table = job.inputs[0].values();
  const Numbers indices = job.inputs[1].values();
  const Numbers offsets = bags.offsets ? job.inputs[2].values() : Numbers();
  const Numbers weights = bags.weights ? job.inputs.back().values() : Numbers();
  const Numbers results = out.values();
  const auto count = static_cast<std::size_t>(out.layout().shape()[0]);
  const auto start_of = [&](std::size_t bag) {
    if (bag == count) return indices.size();
    return bags.offsets ? static_cast<std::size_t>(offsets[bag].integer)
                        : bag * (indices.size() / count);
  };
  const auto row_of = [&](const Number& index) {
    return resolve_element(index, bags.table.shape()[0], IndexMode::kRaise);
  };
  const Reduction& reduction = reduction_named(name_of(bags.op));
  // Weights make integers floating.
  const DType dtype =
      bags.weights && is_integer(bags.table.dtype()) ? kFloat64 : bags.table.dtype();

  Numbers members;
  Numbers factors;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t width = results.size() / count;
    members.clear();
    factors.clear();
    for (std::size_t j = start_of(i / width), end = start_of(i / width + 1); j < end; ++j) {
      const std::int64_t row = row_of(indices[j]);
      if (bags.padding_index && row == row_of(Int128{*bags.padding_index})) continue;
      members.push_back(table.at(static_cast<std::size_t>(row) * width + i % width));
      if (bags.weights) factors.push_back(weights[j]);
    }
    const Slice slice = {members, dtype, {}, factors};
    const Expected expected = members.empty() ? Expected()
                              : bags.weights && bags.op == Op::kSum
                                  ? sum_of_products(slice, factors, false)
                                  : reduction.oracle(slice);
    std::string fault = expected.fault_in(results[i], out.dtype(), i);
    if (!fault.empty()) return fault;
  }
  return "";
}

Tensor random_labels(const Groups& groups, Random& random) {
  Shape shape;
  for (const std::int64_t axis : groups.axes) {
    shape.push_back(groups.in.shape()[static_cast<std::size_t>(axis)]);
  }
  const DType dtype = groups.label_type;
  const Layout dense(dtype, shape);
  const Int128 last = std::min<Int128>(groups.count - 1, highest(dtype));
  Numbers labels;
  while (std::ssize(labels) < dense.size()) {
    const bool negative = last < 0 || (lowest(dtype) < 0 && random.one_in(12));
    const Int128 label = !negative          ? random.between<Int128>(0, last)
                         : random.one_in(2) ? -1
                                            : lowest(dtype);
    labels.insert(labels.end(), static_cast<std::size_t>(random.between(1, 2 * groups.run - 1)),
                  label);
  }
  return {groups.scramble_labels ? any_view(dense, random) : dense, labels};
}

// Positions are row-major over the input's axes, in whatever order those are listed.
Buckets members_of(const Groups& groups, const Tensor& labels) {
  Shape shape(groups.in.shape().size(), 1);
  Shape strides(shape.size());
  for (std::size_t i = 0; i < groups.axes.size(); ++i) {
    shape[static_cast<std::size_t>(groups.axes[i])] = labels.layout().shape()[i];
    strides[static_cast<std::size_t>(groups.axes[i])] = labels.layout().strides()[i];
  }
  Shape keys = offsets_of(shape, strides);
  for (std::int64_t& key : keys) key = static_cast<std::int64_t>(labels.get(key).integer);
  return {keys, static_cast<std::size_t>(groups.count)};
}

bool needs_fill(const Reduction& reduction, const Groups& groups, const Tensor& labels) {
  if (reduction.options.fill_value) return true;
  if (!is_arg(reduction.op) && !(reduction.orders && is_integer(groups.in.dtype()))) {
    return false;
  }
  const Buckets members = members_of(groups, labels);
  for (std::size_t group = 0; group < static_cast<std::size_t>(groups.count); ++group) {
    if (members[group].empty()) return true;
  }
  return false;
}

Numbers weights_by_slice(const Groups& groups, const Tensor& given) {
  const Operands operands = {.weights = given.copy()};
  const StretchedOperands stretched(operands, groups.in, groups.axes);
  if (!stretched.weights) return {};
  return given.slices(Slicing(stretched.weights->layout, groups.axes));
}

std::string judge_groups(const Reduction& reduction, const Groups& groups, std::optional<int> fill,
                         const Job& job, const Tensor& out) {
  const Slicing from(groups.in, groups.axes);
  const Slicing to(out.layout(), {std::ranges::min(groups.axes)});
  const Buckets members = members_of(groups, job.inputs[1]);
  const Numbers all_weights =
      job.inputs.size() > 2 ? weights_by_slice(groups, job.inputs[2]) : Numbers();
  const Expected filled = {fill.value_or(0), {static_cast<long double>(fill.value_or(0))}};

  Numbers values;
  Numbers weights;
  for (std::size_t kept = 0; kept < from.starts.size(); ++kept) {
    for (std::size_t group = 0; group < to.steps.size(); ++group) {
      values.clear();
      weights.clear();
      for (const std::size_t i : members[group]) {
        values.push_back(job.inputs[0].get(from.starts[kept] + from.steps[i]));
        if (!all_weights.empty()) weights.push_back(all_weights[kept * from.steps.size() + i]);
      }
      Expected expected = filled;
      if (!values.empty() || !fill) {
        expected = reduction.expect({values, groups.in.dtype(), {}, weights});
        if (is_arg(reduction.op)) {  // the table's own fill values are negative
          const auto rank = static_cast<std::size_t>(expected.integer);
          expected = expected.integer < 0 ? filled : Expected{members[group][rank]};
        }
      }
      const Number result = out.get(to.starts[kept] + to.steps[group]);
      const std::string fault = expected.fault_in(result, out.dtype(), kept);
      if (!fault.empty()) return "in group " + std::to_string(group) + ", " + fault;
    }
  }
  return "";
}

}  // namespace

Job bag_job(const Bags& bags, Random& random) {
  const Reduction& reduction = reduction_named(name_of(bags.op));
  Job job;
  job.name = std::string("a bag's ") + reduction.name;
  if (bags.padding_index) job.name += " without row " + std::to_string(*bags.padding_index);
  job.inputs.push_back(random_tensor(bags.table, bags.contents.value_or(reduction.values), random));
  job.inputs.push_back(Lookup{Addressing::kRows, bags.table, bags.indices}.random_indices(random));
  if (bags.offsets)
    job.inputs.push_back(random_offsets(*bags.offsets, bags.indices.size(), random));
  if (bags.weights) job.inputs.push_back(random_bag_weights(*bags.weights, bags.op, random));

  const auto options_of = [](const Bags& of) {
    return EmbeddingBagOptions{pointer_to(of.offsets), pointer_to(of.weights), of.padding_index,
                               holds_floats(of.indices)};
  };
  Shape shape = shape_of(bags.table);
  shape[0] = bags.offsets.value_or(bags.indices).shape()[0];
  const DType dtype = bags.table.dtype();
  job.expect_result(
      Layout(bags.weights && is_integer(dtype) ? kFloat64 : reduction.result_type(dtype), shape),
      embedding_bag_result(bags.op, bags.table, bags.indices, options_of(bags)));
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const auto plan = [&] {
      return plan_embedding_bag(bags.op, in[0].layout, in[1].layout, out.layout, options_of(bags));
    };
    return setting.run(plan, EmbeddingBagArgs{in[0], in[1], out, bags.offsets ? in[2] : Input(),
                                              bags.weights ? in.back() : Input()});
  };
  job.judge = [=](const Job& self, const Tensor& out) { return judge_bags(bags, self, out); };
  return job;
}

Job group_job(const Reduction& reduction, const Groups& groups, Random& random) {
  Job job;
  job.name = std::string(reduction.name) + " in " + std::to_string(groups.count) +
             " groups over axes " + describe(groups.axes);
  job.inputs.push_back(random_tensor(groups.in, reduction.values, random));
  job.inputs.push_back(random_labels(groups, random));
  const ReduceOptions& plain = reduction.options;
  const bool weighted = groups.weights && takes_weights(reduction.op) && !plain.exact;
  if (weighted) job.inputs.push_back(random_weights(groups.in, groups.axes, random));

  const DType dtype = reduction.result_type(groups.in.dtype());
  GroupOptions options = {
      .ddof = plain.ddof, .exact = plain.exact, .last = plain.last, .ord = plain.ord};
  std::optional<int> fill;
  if (groups.fill ? *groups.fill : needs_fill(reduction, groups, job.inputs[1])) {
    fill = dtype == kBool ? random.between(0, 1) : is_arg(reduction.op) ? -3 : 99;
    options.fill_value = *fill;
  }
  const auto with_weights = [=](const Layout& last_input) {
    GroupOptions all = options;
    if (weighted) all.weights = &last_input;
    return all;
  };

  Shape shape = Slicing(groups.in, groups.axes).result_shape;
  shape.insert(shape.begin() + std::ranges::min(groups.axes), groups.count);
  job.expect_result(
      Layout(dtype, shape),
      group_reduce_result(reduction.op, groups.in, job.inputs[1].layout(), groups.count,
                          Axes(groups.axes), with_weights(job.inputs.back().layout())));
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const auto plan = [&] {
      return plan_group_reduce(reduction.op, in[0].layout, in[1].layout, out.layout, groups.count,
                               Axes(groups.axes), with_weights(in.back().layout));
    };
    return setting.run(plan, GroupArgs{in[0], in[1], out, weighted ? in[2] : Input()});
  };
  job.judge = [=](const Job& self, const Tensor& out) {
    return judge_groups(reduction, groups, fill, self, out);
  };
  return job;
}

}  // namespace tenfold::test
