#include "support/index/scatters.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/reduce/oracle.h"
#include "tenfold/take_gradient.h"

namespace tenfold::test {
namespace {

using enum ScatterOp;

constexpr const char* kNames[] = {"sum", "prod", "min", "max", "assign"};

const char* op_name(ScatterOp op) { return kNames[static_cast<int>(op)]; }

Number converted(const Number& x, DType from, DType to) {
  if (from == to) return x;
  if (is_integer(to)) return wrap_to(to, x.integer);
  if (is_integer(from)) return round_to(to, static_cast<long double>(x.integer));
  return {round_to(to, x.re), round_to(to, x.im)};
}

DType working_type(ScatterOp op, DType target) {
  if (op == kAssign || is_integer(target)) return target;
  if (op == kSum) return is_complex(target) ? kComplex128 : kFloat64;
  return size_of(target) == 2 ? kFloat32 : target;
}

// A loop's bound, or none for whole numbers that no order of adding can round.
long double sum_slack(const Numbers& terms, double Number::*part, double count, double eps) {
  double size = 0;
  bool whole = true;
  for (const Number& x : terms) {
    size += std::abs(x.*part);
    whole = whole && x.*part == std::floor(x.*part);
  }
  return whole && size * eps <= 1 ? 0 : count * eps * size;
}

// `terms` have the type `work`. The last `received` of them are values.
Expected combined(const Reduction& reduction, const Numbers& terms, std::size_t received,
                  DType work, DType target) {
  Expected result = reduction.oracle({terms, work});
  if (is_integer(work) || reduction.orders) return result;
  const double eps = ulp_of(work, 1);
  const auto count = static_cast<double>(received);
  if (reduction.op == Op::kSum) {
    result.re = around(result.re.value, sum_slack(terms, &Number::re, count, eps));
    result.im = around(result.im.value, sum_slack(terms, &Number::im, count, eps));
  } else if (target == kFloat32 || target == kFloat64) {
    double product = 1;
    int exponent = 0;  // kept aside, so that the loop cannot overflow
    for (const Number& x : terms) {
      int own = 0;
      int carried = 0;
      product = std::frexp(round_to(work, product * std::frexp(x.re, &own)), &carried);
      exponent += std::isfinite(product) ? own + carried : 0;
    }
    result.re = {round_to(work, std::ldexp(product, exponent))};
  } else {
    // No order is promised, nor with it the sign of a zero. A step errs by sqrt(5) * eps / 2 at
    // most, here and in the library.
    const long double size = std::hypot(result.re.value, result.im.value);
    const long double slack = 2.24L * count * eps * size + 0x1p-2000L;
    result.re = around(result.re.value, slack);
    result.im = around(result.im.value, slack);
  }
  return result;
}

std::string judge_scatter(ScatterOp op, bool include_self, const Tensor& start,
                          const Lookup& lookup, const Tensor& indices, const Tensor& values,
                          const Tensor& out) {
  const DType dtype = out.dtype();
  const DType work = working_type(op, dtype);
  const bool keeps_integers = is_integer(dtype) && (op == kMin || op == kMax);
  const Reduction* reduction = op == kAssign ? nullptr : &reduction_named(op_name(op));
  const Shape slots = out.offsets();
  const Buckets received(lookup.picks(indices), slots.size());
  const Numbers given = values.values_broadcast_to(lookup.result_shape());
  const auto bytes = [&](const Tensor& tensor, std::size_t slot) {
    return static_cast<const std::byte*>(tensor.view().data) + slots[slot];
  };
  const auto width = static_cast<std::size_t>(size_of(dtype));

  Numbers terms;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (received[slot].empty()) {
      if (std::memcmp(bytes(out, slot), bytes(start, slot), width) == 0) continue;
      return "element " + std::to_string(slot) + " received no value, but has the wrong bits";
    }
    terms.clear();
    if (include_self) terms.push_back(start.get(slots[slot]));
    for (const std::size_t i : received[slot]) {
      terms.push_back(keeps_integers ? given[i] : converted(given[i], values.dtype(), work));
    }
    const Number& last = terms.back();
    const Expected expected = reduction == nullptr
                                  ? Expected{last.integer, {last.re}, {last.im}}
                                  : combined(*reduction, terms, received[slot].size(), work, dtype);
    std::string fault = expected.fault_in(out.get(slots[slot]), dtype, slot);
    if (!fault.empty()) return fault;
  }
  return "";
}

// Where no value lands, floats hold what arithmetic would change: -0, or a signalling NaN.
Tensor random_target(const Lookup& lookup, const Tensor& indices, Values contents, Random& random) {
  Tensor target = random_tensor(lookup.table, contents, random);
  if (is_integer(target.dtype())) return target;
  const Shape slots = target.offsets();
  const Buckets received(lookup.picks(indices), slots.size());
  const bool native = lookup.table.byte_order() == ByteOrder::kNative;
  const std::int64_t low_byte = native ? 0 : size_of(real_type(target.dtype())) - 1;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (!received[slot].empty() || random.one_in(3)) continue;
    const bool zero = random.one_in(2);
    target.set(slots[slot], zero ? -0.0 : HUGE_VAL);
    if (!zero) static_cast<std::byte*>(target.view().data)[slots[slot] + low_byte] |= std::byte{1};
  }
  return target;
}

// The indices and the values. Large integers would overflow a floating target.
void add_inputs(Job& job, Tensor indices, const Lookup& lookup, const std::optional<Layout>& given,
                Values contents, Random& random) {
  const Layout values = given.value_or(Layout(lookup.table.dtype(), lookup.result_shape()));
  if (is_integer(values.dtype()) && !is_integer(lookup.table.dtype())) contents = Values::kSmall;
  job.inputs.push_back(std::move(indices));
  job.inputs.push_back(random_tensor(values, contents, random));
}

// Of the integers that the target cannot hold, only those stay that are sure to lose to it.
void keep_winners_in_range(ScatterOp op, bool include_self, DType target, Tensor& values) {
  if (!is_integer(target) || values.dtype() == kBool || (op != kMin && op != kMax)) return;
  for (const std::int64_t offset : values.offsets()) {
    Int128 value = values.get(offset).integer;
    if (op == kMax || !include_self) value = std::min(value, highest(target));
    if (op == kMin || !include_self) value = std::max(value, lowest(target));
    values.set(offset, value);
  }
}

Shape resolve_all(const Tensor& indices, std::int64_t size, IndexMode mode) {
  Shape rows;
  for (const Number& index : indices.values()) rows.push_back(resolve_element(index, size, mode));
  return rows;
}

}  // namespace

Job scatter_job(ScatterOp op, const Lookup& lookup, Random& random, const ScatterDetails& details) {
  using enum Values;
  const Values contents =
      details.contents.value_or(op == kProd                ? kFactors
                                : op == kMin || op == kMax ? random.pick<Values>({kGeneral, kTied})
                                                           : kGeneral);
  const ScatterOptions options = {lookup.mode, details.include_self, holds_floats(lookup.indices)};
  Job job;
  job.name = std::string("a scatter's ") + op_name(op) + lookup.text() +
             (options.include_self ? "" : " without the old values");
  add_inputs(job, lookup.random_indices(random), lookup, details.values, contents, random);
  keep_winners_in_range(op, details.include_self, lookup.table.dtype(), job.inputs[1]);
  job.out = lookup.table;
  job.start = random_target(lookup, job.inputs[0], contents, random);
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const auto plan = [&] {
      if (lookup.addressing == Addressing::kCoordinates) {
        return plan_scatter_nd(op, out.layout, in[0].layout, in[1].layout, options);
      }
      const auto planner =
          lookup.addressing == Addressing::kRows ? plan_scatter_reduce : plan_scatter_along_axis;
      return planner(op, out.layout, in[0].layout, in[1].layout, lookup.axis, options);
    };
    return setting.run(plan, ScatterArgs{out, in[0], in[1]});
  };
  job.judge = [=](const Job& self, const Tensor& out) -> std::string {
    if (!self.start) return "no target";
    return judge_scatter(op, options.include_self, *self.start, lookup, self.inputs[0],
                         self.inputs[1], out);
  };
  return job;
}

Job gradient_job(const Lookup& lookup, bool accumulate, Random& random,
                 const std::optional<Layout>& grad) {
  const std::int64_t axis = lookup.axis.value_or(0);
  Job job;
  job.name = "take_gradient" + lookup.text();
  add_inputs(job, lookup.random_indices(random), lookup, grad, Values::kGeneral, random);
  job.expect_result(Layout(job.inputs[1].dtype(), lookup.table.shape()),
                    take_gradient_result(job.inputs[1].layout(), lookup.indices,
                                         lookup.table.shape()[lookup.first_axis()], axis));
  job.out = lookup.table;
  if (accumulate) job.start = random_target(lookup, job.inputs[0], Values::kGeneral, random);
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const auto plan = [&] {
      return plan_take_gradient(in[1].layout, in[0].layout, out.layout, axis,
                                {lookup.mode, accumulate, holds_floats(lookup.indices)});
    };
    return setting.run(plan, TakeGradientArgs{in[1], in[0], out});
  };
  job.judge = [=](const Job& self, const Tensor& out) {
    return judge_scatter(kSum, true, self.start ? self.start->copy() : Tensor(self.out, {0}),
                         lookup, self.inputs[0], self.inputs[1], out);
  };
  return job;
}

Job sparse_gradient_job(const Lookup& lookup, std::int64_t size, DType row_type, Random& random,
                        const std::optional<Layout>& grad) {
  const std::int64_t axis = lookup.axis.value_or(0);
  const IndexMode mode = lookup.mode;
  // Fewer than needed, so that rows repeat however many there are.
  Numbers draws(static_cast<std::size_t>(lookup.indices.size() * 2 / 5 + 1));
  for (Number& x : draws) x = random_index_element(lookup.indices.dtype(), size, mode, random);
  Job job;
  job.name = "take_gradient, sparse with size " + std::to_string(size) + lookup.text();
  add_inputs(job, Tensor(lookup.indices, draws), lookup, grad, Values::kGeneral, random);

  // The values are a scatter by each row's rank among the distinct ones.
  Shape ranks = resolve_all(job.inputs[0], size, mode);
  Shape distinct = ranks;
  std::erase(distinct, -1);
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const std::int64_t room = std::min(size, lookup.indices.size());
  for (std::int64_t& row : ranks) {
    row = row < 0 ? room : std::ranges::lower_bound(distinct, row) - distinct.begin();
  }
  Shape shape = shape_of(lookup.table);
  shape[lookup.first_axis()] = room;
  const Lookup by_rank = {Addressing::kRows, Layout(lookup.table.dtype(), shape),
                          Layout(kInt64, lookup.indices.shape()), axis, IndexMode::kFill};

  const auto given =
      sparse_take_gradient_result(job.inputs[1].layout(), lookup.indices, size, axis);
  const Layout dense_rows(kInt64, {room});
  job.expect_result(dense_rows, given ? Result(given->rows) : given.error());
  job.expect_result(Layout(job.inputs[1].dtype(), shape),
                    given ? Result(given->values) : given.error());
  job.out = by_rank.table;

  const Layout row_layout =
      row_type == kInt64 ? dense_rows : reversed(spaced(Layout(row_type, {room}), 1), 0);
  Tensor expected(row_layout);
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    expected.set(static_cast<std::int64_t>(i) * row_layout.strides()[0], Int128{distinct[i]});
  }
  const Bytes row_bytes(expected.memory().begin(), expected.memory().end());
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    const Tensor rows(row_layout, setting.guard);
    const auto plan = [&] {
      return plan_sparse_take_gradient(
          in[1].layout, in[0].layout, {row_layout, out.layout}, size, axis,
          {.mode = mode, .float_indices = holds_floats(lookup.indices)});
    };
    std::int64_t count = -1;
    const Status status =
        setting.run(plan, SparseTakeGradientArgs{in[1], in[0], rows.view(), out}, &count);
    if (!status.ok()) return status;
    if (count != std::ssize(distinct)) return broken("the count of rows is wrong");
    const bool right = std::ranges::equal(rows.memory(), row_bytes) && rows.gaps_untouched();
    return right ? status : broken("the rows are wrong");
  };
  job.judge = [=](const Job& self, const Tensor& out) {
    Numbers indices;
    for (const std::int64_t rank : ranks) indices.emplace_back(Int128{rank});
    return judge_scatter(kSum, false, Tensor(self.out), by_rank, Tensor(by_rank.indices, indices),
                         self.inputs[1], out);
  };
  return job;
}

}  // namespace tenfold::test
