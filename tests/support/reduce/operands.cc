#include "support/reduce/operands.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tenfold::test {
namespace {

// The input's own order, gaps and reversals, for elements of another size.
Layout alike(DType dtype, const Layout& in) {
  Shape strides;
  for (const std::int64_t stride : in.strides()) {
    strides.push_back(stride / in.element_bytes() * size_of(dtype));
  }
  return {dtype, in.shape(), strides};
}

Layout without_leading_ones(const Layout& layout) {
  std::size_t ones = 0;
  while (ones < layout.shape().size() && layout.shape()[ones] == 1) ++ones;
  return with_strides(layout, layout.shape().subspan(ones), layout.strides().subspan(ones));
}

Layout full_rank_layout(DType dtype, const Layout& in, const Shape& axes, Random& random) {
  enum Repeat { kNone, kAlongKept, kAlongReduced, kAlongAny };
  const auto repeat = random.one_in(2) ? kNone : static_cast<Repeat>(random.between(1, 3));
  if (repeat == kNone && random.one_in(2)) return alike(dtype, in);

  Shape shape = shape_of(in);
  for (std::size_t axis = 0; repeat != kNone && axis < shape.size(); ++axis) {
    const bool reduced = std::ranges::count(axes, static_cast<std::int64_t>(axis)) > 0;
    if (repeat == kAlongAny ? random.one_in(2) : reduced == (repeat == kAlongReduced)) {
      shape[axis] = 1;
    }
  }
  Layout layout(dtype, shape);
  switch (shape.empty() ? 0 : random.between(0, 7)) {
    case 1: layout = fortran(layout); break;
    case 2: layout = spaced(layout, random.one_in(2) ? 1 : size_of(dtype)); break;
    case 3: layout = reversed(layout, random.bits() % shape.size()); break;
    case 4: layout = scrambled(layout, random); break;
    default: break;
  }
  if (random.one_in(6)) layout = swapped(layout);
  return random.one_in(6) ? broadcast(layout, in.shape()) : layout;
}

// The value that min or max of a type can only improve on.
Scalar worst(Op op, DType dtype) {
  const bool is_min = op == Op::kMin || op == Op::kNanMin;
  if (!is_integer(dtype)) return is_min ? HUGE_VAL : -HUGE_VAL;
  if (is_min) return static_cast<std::uint64_t>(highest(dtype));
  return static_cast<std::int64_t>(lowest(dtype));
}

std::string describe(const char* name, const std::optional<Scalar>& scalar) {
  if (!scalar) return "";
  const Number number = load(scalar->dtype(), static_cast<const std::byte*>(scalar->data()));
  return name + test::describe(number, scalar->dtype());
}

Input input_of(const std::optional<Tensor>& tensor) { return tensor ? tensor->view() : Input(); }
Input input_of(const std::optional<View>& view) { return view ? *view : Input(); }

}  // namespace

ReduceOperands Operands::views() const {
  return {input_of(where), input_of(weights), input_of(mean)};
}

Operands Operands::copy(Guard guard, std::size_t shift) const {
  const auto twin = [&](const std::optional<Tensor>& tensor) {
    return tensor ? std::optional(tensor->copy(guard, shift)) : std::nullopt;
  };
  return {twin(where), twin(weights), twin(mean)};
}

ReduceOptions with_layouts(ReduceOptions options, const ReduceOperands& operands) {
  options.where = operands.where.layout;
  options.weights = operands.weights.layout;
  options.mean = operands.mean.layout;
  return options;
}

StretchedOperands::StretchedOperands(const Operands& operands, const Layout& in,
                                     const Shape& axes) {
  const auto stretch = [&](const Tensor& tensor) {
    return View{tensor.view().data, broadcast(tensor.layout(), in.shape())};
  };
  if (operands.where) where = stretch(*operands.where);
  if (operands.mean) mean = stretch(*operands.mean);
  if (!operands.weights) return;
  const Tensor& given = *operands.weights;
  if (given.layout().rank() == in.rank()) {
    weights = stretch(given);
  } else {
    Shape strides(in.shape().size(), 0);
    strides[static_cast<std::size_t>(axes.at(0))] = given.layout().strides()[0];
    weights = View{given.view().data, with_strides(given.layout(), in.shape(), strides)};
  }
}

StretchedOperands StretchedOperands::section(std::size_t axis, std::int64_t begin,
                                             std::int64_t count) const {
  StretchedOperands part = *this;
  if (where) part.where = test::section(*where, axis, begin, count);
  if (weights) part.weights = test::section(*weights, axis, begin, count);
  if (mean) part.mean = test::section(*mean, axis, begin, count);
  return part;
}

ReduceOperands StretchedOperands::views() const {
  return {input_of(where), input_of(weights), input_of(mean)};
}

View section(const View& whole, std::size_t axis, std::int64_t begin, std::int64_t count) {
  Shape shape = shape_of(whole.layout);
  shape.at(axis) = count;
  const std::int64_t skipped = count == 0 ? 0 : begin * whole.layout.strides()[axis];
  return {static_cast<const std::byte*>(whole.data) + skipped, cropped(whole.layout, shape)};
}

Layout operand_layout(DType dtype, const Layout& in, const Shape& axes, Random& random) {
  const Layout layout = full_rank_layout(dtype, in, axes, random);
  return random.one_in(2) ? layout : without_leading_ones(layout);
}

Tensor random_mask(const Layout& in, const Shape& axes, Random& random) {
  const DType dtype = random.one_in(3) ? random.pick(integer_types()) : kBool;
  const Layout layout = operand_layout(dtype, in, axes, random);
  const int percent = random.pick<int>({3, 30, 50, 50, 70, 70, 97, 100});
  const int run = random.pick<int>({1, 1, 1, 40, 700});
  Numbers values(static_cast<std::size_t>(layout.size()));
  bool kept = random.between(1, 100) <= percent;
  for (Number& x : values) {
    // Any one bit, so that a mask that is narrowed or tested by its sign goes wrong.
    x = Int128{kept} << random.between<std::int64_t>(0, 8 * size_of(dtype) - 1);
    if (random.one_in(run)) kept = random.between(1, 100) <= percent;
  }
  return {layout, values};
}

Tensor random_weights(const Layout& in, const Shape& axes, Random& random) {
  const DType dtype = random.pick(random.one_in(4) ? real_types() : float_types());
  Layout layout = full_rank_layout(dtype, in, axes, random);
  if (axes.size() == 1 && random.one_in(4)) {
    layout = scrambled(Layout(dtype, {in.shape()[static_cast<std::size_t>(axes[0])]}), random);
  }
  Numbers values(static_cast<std::size_t>(layout.size()));
  for (Number& x : values) {
    x = is_integer(dtype) ? Number(random.between(1, 100))
                          : Number(random.between(1, 1 << 26) * 0x1p-24);
    if (random.one_in(7)) x = random.with_any_sign(0);
  }
  return {layout, values};
}

Tensor random_mean(const Layout& in, const Shape& axes, Random& random) {
  const DType dtype = random.pick<DType>({in.dtype(), promoted(in.dtype(), kFloat64), kFloat32});
  return random_tensor(operand_layout(dtype, in, axes, random), Values::kGeneral, random);
}

void spoil_left_out(Tensor& in, const Tensor& keep, const Layout& stretched, Random& random) {
  const DType dtype = in.dtype();
  const Numbers loud = is_integer(dtype) ? Numbers{lowest(dtype), highest(dtype)}
                                         : Numbers{std::nan(""), HUGE_VAL, -HUGE_VAL, {0, NAN}};
  const Numbers before = in.values();
  const Shape offsets = in.offsets();
  const Numbers kept = keep.slices(Slicing(stretched, {}));
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (is_zero(kept[i])) in.set(offsets[i], random.pick(loud));
  }
  // Elements may share their bytes.
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (!is_zero(kept[i])) in.set(offsets[i], before[i]);
  }
}

Wanted any_operands(const Reduction& reduction, Random& random) {
  Wanted wanted;
  wanted.weights = takes_weights(reduction.op) && !reduction.options.exact && random.one_in(2);
  wanted.mean = is_variance(reduction.op) && !wanted.weights && random.one_in(2);
  wanted.where = !(wanted.weights || wanted.mean) || random.one_in(2);
  return wanted;
}

Problem random_problem(Reduction reduction, const Form& form, Wanted wanted, Random& random) {
  Tensor in = random_tensor(form.layout, reduction.values, random);
  Operands operands;
  if (wanted.where) operands.where = random_mask(form.layout, form.axes, random);
  if (wanted.weights) operands.weights = random_weights(form.layout, form.axes, random);
  if (wanted.mean) operands.mean = random_mean(form.layout, form.axes, random);

  const StretchedOperands stretched(operands, form.layout, form.axes);
  if (operands.where && stretched.where && random.one_in(2)) {
    spoil_left_out(in, *operands.where, stretched.where->layout, random);
  }
  if (operands.weights && stretched.weights && random.one_in(2)) {
    spoil_left_out(in, *operands.weights, stretched.weights->layout, random);
  }
  if (wanted.where && is_extreme(reduction.op)) {
    reduction.options.initial = worst(reduction.op, in.dtype());
  }
  if (wanted.where && is_arg(reduction.op)) reduction.options.fill_value = -3;
  return {reduction, std::move(in), form.axes, std::move(operands)};
}

std::string describe(const ReduceOptions& options) {
  std::string text = describe(", initial ", options.initial);
  text += describe(", fill_value ", options.fill_value);
  if (options.keepdims) text += ", keepdims";
  if (options.accumulate) text += ", accumulate";
  if (options.last) text += ", last";
  if (options.exact) text += ", exact";
  if (options.ord != NormOrder::kL2) text += options.ord == NormOrder::kL1 ? ", L1" : ", L-inf";
  if (options.dtype) text += std::string(", dtype ") + name_of(*options.dtype);
  if (options.ddof != 0) text += ", ddof " + describe(options.ddof, kFloat64);
  if (options.where != nullptr) text += "\n  where " + describe(*options.where);
  if (options.weights != nullptr) text += "\n  weights " + describe(*options.weights);
  if (options.mean != nullptr) text += "\n  mean " + describe(*options.mean);
  return text;
}

std::string describe(const Problem& problem) {
  return std::string(problem.reduction.name) + " over axes " + describe(problem.axes) + " of " +
         describe(problem.in.layout()) +
         describe(with_layouts(problem.reduction.options, problem.operands.views()));
}

}  // namespace tenfold::test
