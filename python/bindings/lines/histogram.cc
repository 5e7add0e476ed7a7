#include "tenfold/histogram.h"

#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

struct Counting {
  Counting(const char* operation, nb::handle a, nb::handle given_weights, nb::handle given_where,
           nb::handle threads)
      : name(operation),
        in(NumpyArray::input(name, a)),
        weights(name, given_weights),
        where(OptionalArray::mask(name, given_where)),
        options{weights.layout(), where.layout(), where.inverted()},
        executor(executor_from(name, threads)) {}

  // `planner` takes the output's layout.
  template <class Planner>
  nb::object into_new(const Result<Layout>& result, HistogramArgs args,
                      const Planner& planner) const {
    const NumpyArray out = NumpyArray::allocate(name, result);
    args.in = in.data();
    args.out = out.data();
    args.weights = weights.input();
    args.where = where.input();
    check(name, run(planner(out.layout()), args, executor, std::max(bytes_of(in), bytes_of(out))));
    return out.object();
  }

  const char* name;
  NumpyArray in;
  OptionalArray weights;
  OptionalArray where;
  HistogramOptions options;
  Threads executor;
};

nb::object histogram(nb::handle a, nb::handle given_edges, nb::handle axis, nb::handle weights,
                     nb::handle where, nb::handle threads) {
  const Counting call("histogram", a, weights, where, threads);
  const NumpyArray edges = NumpyArray::input(call.name, given_edges);
  const Bins bins = {.edges = &edges.layout()};
  const Layout& in = call.in.layout();
  const Axes axes = axes_from(call.name, axis, in.rank());
  return call.into_new(
      histogram_result(in, bins, axes, call.options), {.edges = edges.data()},
      [&](const Layout& out) { return plan_histogram(in, out, bins, axes, call.options); });
}

nb::object histogram2d(nb::handle given_x, nb::handle given_y, nb::handle given_x_edges,
                       nb::handle given_y_edges, nb::handle weights, nb::handle where,
                       nb::handle threads) {
  const Counting call("histogram2d", given_x, weights, where, threads);
  const Layout& x = call.in.layout();
  const NumpyArray y = NumpyArray::input(call.name, given_y);
  const NumpyArray x_edges = NumpyArray::input(call.name, given_x_edges);
  const NumpyArray y_edges = NumpyArray::input(call.name, given_y_edges);
  const Bins x_bins = {.edges = &x_edges.layout()};
  const Bins y_bins = {.edges = &y_edges.layout()};
  // NumPy gives float64, whatever the weights are.
  Result<Layout> result = histogram2d_result(x, y.layout(), x_bins, y_bins, call.options);
  if (result) result = Layout(DType::kFloat64, result->shape());
  return call.into_new(result,
                       {.edges = x_edges.data(), .other = y.data(), .other_edges = y_edges.data()},
                       [&](const Layout& out) {
                         return plan_histogram2d(x, y.layout(), out, x_bins, y_bins, call.options);
                       });
}

nb::object bincount(nb::handle x, nb::handle given_length, nb::handle weights, nb::handle where,
                    nb::handle threads) {
  const Counting call("bincount", x, weights, where, threads);
  const Layout& in = call.in.layout();
  const std::int64_t length = integer_from(call.name, "length", given_length);
  return call.into_new(bincount_result(in, length, call.options), {}, [&](const Layout& out) {
    return plan_bincount(in, out, length, call.options);
  });
}

const Binding histograms([](nb::module_& module) {
  module.attr("MAX_BINS") = kMaxBins;
  define<histogram>(module, "histogram");
  define<histogram2d>(module, "histogram2d");
  define<bincount>(module, "bincount");
});

}  // namespace
}  // namespace tenfold::python
