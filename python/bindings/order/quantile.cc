#include "tenfold/quantile.h"

#include <algorithm>
#include <limits>

#include "binding.h"
#include "calls/running.h"
#include "memory_order.h"
#include "reduce/group_count.h"
#include "tenfold/pointwise.h"

namespace tenfold::python {
namespace {

QuantileMethod method_from(const char* name, nb::handle method) {
  // In the order of QuantileMethod.
  static constexpr std::array kNames = {"linear",
                                        "midpoint",
                                        "averaged_inverted_cdf",
                                        "interpolated_inverted_cdf",
                                        "hazen",
                                        "weibull",
                                        "median_unbiased",
                                        "normal_unbiased",
                                        "inverted_cdf",
                                        "closest_observation",
                                        "lower",
                                        "higher",
                                        "nearest"};
  return static_cast<QuantileMethod>(choice_from(name, "method", method, kNames));
}

// A Python float needs no array.
class Levels {
 public:
  Levels(const char* name, nb::handle q)
      : is_weak_(PyFloat_CheckExact(q.ptr()) || PyLong_CheckExact(q.ptr())) {
    if (PyFloat_CheckExact(q.ptr())) {
      only_ = PyFloat_AsDouble(q.ptr());
    } else {
      array_ = NumpyArray::input(name, q);
    }
  }

  [[nodiscard]] const Layout& layout() const {
    static const Layout of_one(DType::kFloat64, {});
    return array_ ? array_->layout() : of_one;
  }
  [[nodiscard]] const NumpyArray* array() const { return array_ ? &*array_ : nullptr; }
  [[nodiscard]] double only() const { return only_; }

  // Whether they are 0 and 1 alone, as integers.
  [[nodiscard]] bool are_ends(const QuantileOptions& options) const {
    return !options.percent && layout().dtype() < DType::kFloat16;
  }

  // As in NumPy, an array of levels has a say in the type of what is interpolated.
  [[nodiscard]] DType type_of_result(DType element, DType usual,
                                     const QuantileOptions& options) const {
    if (is_weak_ || options.dates || options.method >= QuantileMethod::kInvertedCdf) return usual;
    const DType level = layout().dtype() < DType::kFloat16 ? DType::kFloat64 : layout().dtype();
    return pointwise_result(BinaryOp::kAdd, Layout(element, {}), Layout(level, {}))->dtype();
  }

 private:
  std::optional<NumpyArray> array_;
  double only_ = 0;
  bool is_weak_;
};

// The levels' axes are outermost, and the others lie as they do in the input.
Weights order_of_result(const Layout& in, const Axes& axes, bool keepdims, int level_axes,
                        int rank) {
  const Weights of_slices = reduction_weights(in, axes, keepdims);
  Weights weights;
  std::fill_n(weights.begin(), level_axes, std::numeric_limits<std::int64_t>::max());
  std::copy_n(of_slices.begin(), rank - level_axes, weights.begin() + level_axes);
  return weights;
}

// `name` is the function that the user called.
nb::object quantile(const char* name, nb::handle a, nb::handle q, nb::handle method, bool skips_nan,
                    bool percent, nb::handle axis, nb::handle out, nb::handle keepdims,
                    nb::handle given_where, nb::handle given_weights, nb::handle threads,
                    nb::handle dates, nb::handle fill_value, nb::handle given_labels,
                    nb::handle num_groups) {
  const NumpyArray in = NumpyArray::input(name, a);
  const Levels levels(name, q);
  // None is refused, and does not stand for no groups.
  const OptionalArray labels(name, given_labels.is_valid()
                                       ? NumpyArray::indices(name, given_labels).object()
                                       : nb::object());
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const OptionalArray weights(name, given_weights);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const Threads executor = executor_from(name, threads);
  QuantileOptions options = {.method = method_from(name, method),
                             .skip_nan = skips_nan,
                             .percent = percent,
                             .keepdims = flag_from(keepdims),
                             .dates = flag_from(dates),
                             .fill_value = scalar_from(name, "fill_value", fill_value),
                             .where = where.layout(),
                             .invert_where = where.inverted(),
                             .weights = weights.layout()};
  // NumPy then keeps the elements' type.
  if (options.method == QuantileMethod::kLinear && levels.are_ends(options) && !weights.layout())
    options.method = QuantileMethod::kLower;
  const Layout* const grouped = labels.layout();
  const std::int64_t groups = grouped ? group_count_from(num_groups, *labels.array(), executor) : 0;

  const auto allocate = [&] {
    const Result<Layout> usual =
        grouped
            ? group_quantile_result(in.layout(), levels.layout(), *grouped, groups, axes, options)
            : quantile_result(in.layout(), levels.layout(), axes, options);
    check(name, usual.error());
    const Layout result(levels.type_of_result(in.layout().dtype(), usual->dtype(), options),
                        usual->shape());
    if (grouped) return NumpyArray::allocate(name, result);
    return NumpyArray::allocate(
        name, result,
        order_of_result(in.layout(), axes, options.keepdims, levels.layout().rank(), result.rank())
            .data());
  };
  const auto args_of = [only = levels.only(), has_array = levels.array() != nullptr,
                        of_groups = labels.input()](const OperandData& data, void* into) {
    return QuantileArgs{data[0], has_array ? data[1] : &only, into, data[2], data[3], of_groups};
  };
  const Operands operands = {&in, levels.array(), where.array(), weights.array()};
  // The number of groups may follow from the labels' values. A replay cannot be interrupted, and
  // weights or many levels take many reads.
  const bool is_replayable = !grouped && !weights.layout() && levels.layout().size() <= 128;
  const auto compute = [&](const NumpyArray& into) {
    const std::int64_t traffic = bytes_of(in) + bytes_of(into);
    const Result<QuantilePlan> plan =
        grouped ? plan_group_quantile(in.layout(), levels.layout(), *grouped, into.layout(), groups,
                                      axes, options)
                : plan_quantile(in.layout(), levels.layout(), into.layout(), axes, options);
    return is_replayable ? run_repeatable(name, plan, operands, into, args_of, executor, traffic)
                         : run(plan, args_of(data_of(operands), into.data()), executor, traffic);
  };
  return into_given_or_new(name, out, false, allocate, compute);
}

// A level of float32 comes with `is_single`.
nb::tuple place(nb::handle given_method, std::int64_t count, double level, bool is_single) {
  const QuantileMethod method = method_from("quantile", given_method);
  const auto [rank, fraction] = is_single ? quantile_place(method, count, static_cast<float>(level))
                                          : quantile_place(method, count, level);
  return nb::make_tuple(rank, fraction);
}

const Binding quantiles([](nb::module_& module) {
  define<quantile>(module, "quantile", std::array{"dates", "fill_value", "labels", "num_groups"});
  define<place>(module, "quantile_place");
});

}  // namespace
}  // namespace tenfold::python
