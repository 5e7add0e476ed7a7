// Valid calls of any shape, type, view and option, through C++ and through C.
#include <numeric>

#include "fuzz/c_views.h"
#include "fuzz/choices.h"
#include "support/index/scatters.h"
#include "support/pointwise.h"
#include "support/reduce/check.h"
#include "support/reduce/groups.h"
#include "support/reduce/quantized.h"

namespace tenfold::test {
namespace {

class Caller {
 public:
  explicit Caller(Choices& choices)
      : choices_(choices), random_(static_cast<std::uint64_t>(choices.between(0, 65535))) {}

  AssertionResult reduce() {
    const Layout in = view_of(any_type(), shape(choices_.between(1, 6), most_elements()));
    const Form form = {"", in, axes_of(in, 0)};
    const Reduction reduction = choices_.pick(reductions_of(in.dtype()));
    if (choices_.one_in(3)) {
      return check_problem(
          random_problem(reduction, form, any_operands(reduction, random_), random_));
    }
    const Tensor contents = random_tensor(in, reduction.values, random_);
    const ReduceCase sample(contents, form.axes, shift());
    if (choices_.one_in(2) || reduction.options.fill_value) return sample.check(reduction);

    const Tensor out(
        scrambled({reduction.result_type(in.dtype()), sample.result_shape()}, random_));
    const ReduceOptions& given = reduction.options;
    const auto options = c::sized<tenfold_reduce_options>({.last = given.last,
                                                           .exact = given.exact,
                                                           .ord = static_cast<int>(given.ord),
                                                           .ddof = given.ddof});
    const tenfold_view from = c::view_of(contents.view());
    const tenfold_view into = c::view_of(out.view());
    const c::Plan plan = c::new_plan();
    const tenfold_status planned =
        tenfold_plan_reduce(plan.get(), static_cast<int>(reduction.op), &from, &into,
                            form.axes.data(), static_cast<int>(form.axes.size()), &options);
    return verdict(planned, plan, {.in = &from, .out = &into},
                   [&] { return sample.judge(reduction, {}, out); })
           << " for " << reduction.name << " of " << describe(in);
  }

  AssertionResult gather() {
    const Lookup lookup = any_lookup(any_addressing(), true);
    Job job = gather_job(lookup, random_);
    job.out = scrambled(job.out, random_);
    if (choices_.one_in(2)) return check(std::move(job));

    const Tensor out(job.out);
    const tenfold_view table = c::view_of(job.inputs[0].view());
    const tenfold_view indices = c::view_of(job.inputs[1].view());
    const tenfold_view into = c::view_of(out.view());
    const auto options = c::sized<tenfold_take_options>({.mode = static_cast<int>(lookup.mode)});
    const std::array planners = {tenfold_plan_take, tenfold_plan_take_along_axis,
                                 tenfold_plan_gather_nd};
    const c::Plan plan = c::new_plan();
    const tenfold_status planned = planners.at(static_cast<std::size_t>(lookup.addressing))(
        plan.get(), &table, &indices, &into, lookup.axis.value_or(TENFOLD_FLATTEN), &options);
    return verdict(planned, plan, {.in = &table, .indices = &indices, .out = &into},
                   [&] { return job.judge(job, out); })
           << " for " << lookup.text();
  }

  AssertionResult scatter() {
    const Lookup lookup = any_lookup(any_addressing(), false);
    auto op = static_cast<ScatterOp>(choices_.between(0, 4));
    const bool orders = op == ScatterOp::kMin || op == ScatterOp::kMax;
    if (orders && is_complex(lookup.table.dtype())) op = ScatterOp::kSum;
    const Layout values = view_of(lookup.table.dtype(), lookup.result_shape());
    return check(scatter_job(op, lookup, random_, {choices_.one_in(2), values}));
  }

  AssertionResult gradient() {
    Lookup lookup = any_lookup(Addressing::kRows, false);
    lookup.axis = lookup.axis.value_or(0);
    return check(gradient_job(lookup, choices_.one_in(2), random_));
  }

  AssertionResult bag() {
    const Op op = choices_.pick<Op>({Op::kSum, Op::kMean, Op::kMax});
    const DType dtype = choices_.pick(op == Op::kMax ? real_types() : all_types());
    const bool ragged = choices_.one_in(2);
    const Shape members = shape(ragged ? 1 : 2, 600);
    Bags bags = {op, view_of(dtype, shape(choices_.between(1, 3), 600)), integers(members)};
    if (ragged) bags.offsets = integers(shape(1, 300));
    if (op != Op::kMax && choices_.one_in(2))
      bags.weights = view_of(choices_.pick(real_types()), members);
    if (choices_.one_in(3)) bags.padding_index = choices_.between(-1, 0);
    return check(bag_job(bags, random_));
  }

  AssertionResult group() {
    const Layout in = view_of(any_type(), shape(choices_.between(1, 4), most_elements()));
    const Groups groups = {
        .in = in,
        .axes = axes_of(in, 1),
        .count = shape(1, std::min(100, 30'000 / static_cast<int>(in.size())))[0],
        .run = choices_.pick<int>({1, 3, 40}),
        .label_type = choices_.pick(integer_types()),
        .scramble_labels = choices_.one_in(2),
        .weights = choices_.one_in(3)};
    return check(group_job(choices_.pick(reductions_of(in.dtype())), groups, random_));
  }

  AssertionResult quantized() {
    const Op op = choices_.pick<Op>({Op::kSum, Op::kMean, Op::kProd, Op::kSumSquares, Op::kMin,
                                     Op::kMax, Op::kArgMin, Op::kArgMax});
    const Layout in =
        view_of(choices_.one_in(2) ? kInt8 : kUInt8, shape(choices_.between(1, 4), 600));
    const QuantizedCase sample = random_quantized(op, in, axes_of(in, 0), random_);
    return check(quantized_job(sample, exact_results(sample)));
  }

  AssertionResult pointwise() {
    const Shape whole = shape(choices_.between(0, 5), most_elements());
    const auto operand = [&](DType dtype, bool broadcasts) {
      Shape own = whole;
      for (std::int64_t& extent : own) extent = broadcasts && choices_.one_in(2) ? 1 : extent;
      return random_tensor(view_of(dtype, own), Values::kGeneral, random_);
    };
    const bool first_broadcasts = choices_.one_in(2);
    const Tensor a = operand(any_type(), first_broadcasts);
    const Tensor b = operand(choices_.one_in(2) ? any_type() : a.dtype(), !first_broadcasts);
    return check_arithmetic(static_cast<BinaryOp>(choices_.between(0, 3)), a, b, whole);
  }

 private:
  DType any_type() { return choices_.pick(all_types()); }
  Addressing any_addressing() { return static_cast<Addressing>(choices_.between(0, 2)); }
  std::size_t shift() { return choices_.one_in(4) ? 1 : 0; }
  int most_elements() { return choices_.one_in(16) ? 30'000 : 1500; }

  Shape shape(int rank, int most) {
    Shape extents;
    for (int axis = 0; axis < rank; ++axis) {
      const int extent =
          choices_.between(1, std::min(choices_.pick<int>({4, 20, 300, most}), most));
      extents.insert(choices_.one_in(2) ? extents.begin() : extents.end(), extent);
      most /= extent;
    }
    return extents;
  }

  Layout view_of(DType dtype, const Shape& extents) {
    return choices_.one_in(2) ? any_view({dtype, extents}, random_) : Layout(dtype, extents);
  }
  Layout integers(const Shape& extents) { return view_of(choices_.pick(integer_types()), extents); }

  Shape axes_of(const Layout& in, int least) {
    Shape axes(in.shape().size());
    std::iota(axes.begin(), axes.end(), 0);
    random_.shuffle(axes);
    axes.resize(static_cast<std::size_t>(choices_.between(least, in.rank())));
    return axes;
  }

  // The shapes of those that choose rows are the fuzzer's own.
  Lookup any_lookup(Addressing addressing, bool batches) {
    Lookup lookup = random_lookup(addressing, any_type(), batches, random_);
    if (addressing == Addressing::kRows) {
      lookup.table = view_of(lookup.table.dtype(), shape(lookup.table.rank(), 600));
      const auto most = static_cast<int>(most_elements() * 2 / lookup.table.size());
      lookup.indices = integers(shape(choices_.between(0, 2), most));
    }
    return lookup;
  }

  AssertionResult check(Job job) {
    job.shift = shift();
    return passes(job);
  }

  template <class Judge>
  static AssertionResult verdict(tenfold_status planned, const c::Plan& plan,
                                 const tenfold_args& args, const Judge& judge) {
    const bool ran = planned == TENFOLD_OK && c::run(plan, args) == TENFOLD_OK;
    const std::string fault = ran ? judge() : tenfold_last_error();
    return AssertionResult(fault.empty()) << "through C: " << fault;
  }

  Choices& choices_;
  Random random_;  // for contents, and the details of views
};

}  // namespace

std::string make_judged_call(Choices& choices) {
  const auto call = choices.pick<AssertionResult (Caller::*)()>(
      {&Caller::reduce, &Caller::reduce, &Caller::reduce, &Caller::gather, &Caller::scatter,
       &Caller::gradient, &Caller::bag, &Caller::group, &Caller::quantized, &Caller::pointwise});
  Caller caller(choices);
  const AssertionResult verdict = (caller.*call)();
  return verdict ? "" : verdict.message();
}

}  // namespace tenfold::test
