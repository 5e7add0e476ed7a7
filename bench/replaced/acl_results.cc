// Runs Arm Compute Library's reductions and gather beside tenfold's plans, on the same tensors, and
// holds both against the exact result. Fails if tenfold is wrong. For aarch64.
#include <cstdlib>
#include <exception>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "acl_exact.h"
#include "acl_tally.h"
#include "acl_tensor.h"
#include "arm_compute/runtime/NEON/NEScheduler.h"
#include "arm_compute/runtime/NEON/functions/NEGather.h"
#include "arm_compute/runtime/NEON/functions/NEReduceMean.h"
#include "arm_compute/runtime/NEON/functions/NEReductionOperation.h"
#include "tenfold/quantized.h"
#include "tenfold/take.h"

namespace replaced {
namespace {

using tenfold::DType;
using tenfold::Op;

// Rows of 19 end in part of a vector, for 4 lanes and for 16.
constexpr Index kShape = {19, 5, 3, 2};
constexpr int kLongest = 40;
constexpr int kCodeOfOne = 80;
constexpr float kScale = 1.0F / kCodeOfOne;

constexpr Type kS32 = {"S32", acl::DataType::S32, DType::kInt32};
constexpr Type kTypes[] = {
    {"F32", acl::DataType::F32, DType::kFloat32},
    kS32,
    {"QASYMM8", acl::DataType::QASYMM8, DType::kUInt8, {kScale, 121}},
    {"QASYMM8_SIGNED", acl::DataType::QASYMM8_SIGNED, DType::kInt8, {kScale, -7}},
};

struct Operation {
  const char* name;
  acl::ReductionOperation acl_op;
  Op op;
};

constexpr Operation kOperations[] = {
    {"SUM", acl::ReductionOperation::SUM, Op::kSum},
    {"MEAN_SUM", acl::ReductionOperation::MEAN_SUM, Op::kMean},
    {"SUM_SQUARE", acl::ReductionOperation::SUM_SQUARE, Op::kSumSquares},
    {"PROD", acl::ReductionOperation::PROD, Op::kProd},
    {"MIN", acl::ReductionOperation::MIN, Op::kMin},
    {"MAX", acl::ReductionOperation::MAX, Op::kMax},
    {"ARG_IDX_MIN", acl::ReductionOperation::ARG_IDX_MIN, Op::kArgMin},
    {"ARG_IDX_MAX", acl::ReductionOperation::ARG_IDX_MAX, Op::kArgMax},
};

// In [-limit, limit].
int draw(int limit) {
  static std::mt19937 random(1);
  return static_cast<int>(random() % static_cast<unsigned>(2 * limit + 1)) - limit;
}

// No int32 result overflows, most codes do not saturate, and the arg forms meet ties.
Real sample(Op op, const Type& type) {
  const int sign = draw(1) < 0 ? -1 : 1;
  if (type.is_quantized()) {
    const int zero = type.quantization.zero_point;
    if (op == Op::kProd) return zero + sign * (kCodeOfOne + draw(8));
    return zero + draw(op == Op::kSum || op == Op::kSumSquares || is_arg(op) ? 30 : 120);
  }
  if (is_arg(op)) return draw(30);
  if (type.dtype == DType::kFloat32) {
    const Real fraction = std::ldexp(static_cast<Real>(draw(1 << 29)), -29);
    return op == Op::kProd ? sign * (1 + fraction / 2) : fraction;
  }
  if (op == Op::kProd) return sign * (draw(3) == 0 ? 3 : 1);
  return draw(op == Op::kSumSquares ? 7000 : 1 << 25);
}

Expected expect(Op op, const Type& type, const std::vector<Real>& values, int axis_count) {
  if (type.dtype == DType::kFloat32) return expect_float(op, values);
  if (type.dtype == DType::kInt32) return expect_integer(op, values);
  return expect_code(op, values, type.quantization, type.dtype == DType::kInt8 ? -128 : 0,
                     axis_count);
}

// ACL refuses by throwing, with a message that starts with a function and a file.
template <class Step>
bool try_acl(const Step& step, Tally& tally) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    const std::string message = error.what();
    tally.acl_failed(message.substr(message.rfind(": ") + 2));
    return false;
  }
}

template <class Plan, class Args>
void run_tenfold(const tenfold::Result<Plan>& plan, const Args& args, Tally& tally) {
  std::vector<std::byte> workspace(plan ? plan->workspace_bytes() : 0);
  const tenfold::Status status = plan ? plan->run(args, workspace) : plan.error();
  if (!status.ok()) tally.tenfold_failed(status.message());
}

// `configure` sets `function` up to do `op` over `axes`, from its first tensor into its second.
template <class Configure>
void compare_reduction(acl::IFunction& function, const Configure& configure, Op op,
                       const Type& type, const Index& shape, const std::vector<int>& axes,
                       Tally& tally) {
  Index kept = shape, reduced = {1, 1, 1, 1};
  std::vector<std::int64_t> our_axes;
  for (const int axis : axes) {
    std::swap(kept.at(static_cast<std::size_t>(axis)), reduced.at(static_cast<std::size_t>(axis)));
    our_axes.push_back(tenfold_axis(axis));
  }
  const Type& out_type = is_arg(op) ? kS32 : type;
  Tensor in(type, shape), theirs(out_type, kept), ours(out_type, kept);
  const bool configured = try_acl([&] { configure(in, theirs); }, tally);
  for (Tensor* tensor : {&in, &theirs, &ours}) tensor->allocate();
  for_each_index(shape, [&](const Index& at) { in.set(at, sample(op, type)); });

  const tenfold::MutableView source = in.view(), target = ours.view();
  const tenfold::Axes over(our_axes);
  run_tenfold(
      type.is_quantized()
          ? tenfold::plan_quantized_reduce(op, source.layout, type.quantization, target.layout,
                                           over, {.keepdims = true})
          : tenfold::plan_reduce(op, source.layout, target.layout, over, {.keepdims = true}),
      tenfold::ReduceArgs{.in = source, .out = target}, tally);
  const bool ran = configured && try_acl([&] { function.run(); }, tally);

  for_each_index(kept, [&](const Index& at) {
    std::vector<Real> values;
    for_each_index(reduced, [&](const Index& r) {
      values.push_back(in.get({at[0] + r[0], at[1] + r[1], at[2] + r[2], at[3] + r[3]}));
    });
    tally.add(ours.get(at), ran ? std::optional(theirs.get(at)) : std::nullopt,
              expect(op, type, values, static_cast<int>(axes.size())));
  });
}

template <class Visit>
void for_each_axis_and_length(const Visit& visit) {
  for (std::size_t axis = 0; axis < 4; ++axis) {
    Index shape = kShape;
    for (shape[axis] = 1; shape[axis] <= kLongest; ++shape[axis]) visit(shape, axis);
  }
}

bool compare_reduction_operation(const Operation& operation, const Type& type) {
  Tally tally;
  for_each_axis_and_length([&](const Index& shape, std::size_t axis) {
    acl::NEReductionOperation function;
    const auto configure = [&](Tensor& in, Tensor& out) {
      function.configure(&in, &out, static_cast<unsigned>(axis), operation.acl_op);
    };
    compare_reduction(function, configure, operation.op, type, shape, {static_cast<int>(axis)},
                      tally);
  });
  return tally.print(operation.name, type.name);
}

bool compare_reduce_mean(const Type& type) {
  const std::vector<int> axis_sets[] = {{0, 1}, {1, 2}, {0, 2}, {1, 3}, {1, 2, 3}, {0, 1, 2, 3}};
  Tally tally;
  for (const std::vector<int>& axes : axis_sets) {
    for (int width = 1; width <= kLongest; ++width) {
      acl::Coordinates listed;
      for (std::size_t i = 0; i < axes.size(); ++i) listed.set(i, axes[i]);
      acl::NEReduceMean function;
      const auto configure = [&](Tensor& in, Tensor& out) {
        function.configure(&in, listed, true, &out);
      };
      compare_reduction(function, configure, Op::kMean, type, {width, 7, 3, 2}, axes, tally);
    }
  }
  return tally.print("NEReduceMean", type.name);
}

bool compare_gather(const Type& type) {
  Tally tally;
  for_each_axis_and_length([&](const Index& shape, std::size_t axis) {
    const int count = shape[axis] / 2 + 2;
    Index taken = shape;
    taken[axis] = count;
    Tensor in(type, shape), indices(kS32, {count, 1, 1, 1}), theirs(type, taken), ours(type, taken);
    acl::NEGather function;
    const bool configured =
        try_acl([&] { function.configure(&in, &indices, &theirs, static_cast<int>(axis)); }, tally);
    for (Tensor* tensor : {&in, &indices, &theirs, &ours}) tensor->allocate();
    for_each_index(shape, [&](const Index& at) { in.set(at, sample(Op::kMax, type)); });
    for (int i = 0; i < count; ++i) indices.set({i}, std::abs(draw(shape[axis] - 1)));

    const tenfold::MutableView source = in.view(), target = ours.view();
    const tenfold::View list = {indices.view().data, {DType::kInt32, {count}}};
    run_tenfold(tenfold::plan_take(source.layout, list.layout, target.layout,
                                   tenfold_axis(static_cast<int>(axis))),
                tenfold::TakeArgs{.in = source, .indices = list, .out = target}, tally);
    const bool ran = configured && try_acl([&] { function.run(); }, tally);

    for_each_index(taken, [&](const Index& at) {
      Index from = at;
      from[axis] = static_cast<int>(indices.get({at[axis]}));
      tally.add(ours.get(at), ran ? std::optional(theirs.get(at)) : std::nullopt, {in.get(from)});
    });
  });
  return tally.print("NEGather", type.name);
}

bool compare_all() {
  // On the caller's thread, a kernel's exception can be caught.
  acl::NEScheduler::get().set_num_threads(1);
  Tally::print_heading();
  bool right = true;
  for (const Type& type : kTypes) {
    for (const Operation& op : kOperations) right &= compare_reduction_operation(op, type);
    if (type.dtype != DType::kInt32) right &= compare_reduce_mean(type);
    right &= compare_gather(type);
  }
  return right;
}

}  // namespace
}  // namespace replaced

int main() { return replaced::compare_all() ? EXIT_SUCCESS : EXIT_FAILURE; }
