#include "tenfold/accumulator.h"

#include <mutex>

#include "operations.h"
#include "reduce_keywords.h"
#include "running.h"

namespace tenfold::python {
namespace {

constexpr const char* kName = "Accumulator";

template <class Work>
auto raising_errors(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    raise_status(kName, Status(error.code(), error.what()));
  }
}

// An accumulator that Python threads may share.
class SharedAccumulator {
 public:
  SharedAccumulator(const nb::tuple& numbers, nb::handle axis, nb::handle dtype,
                    nb::handle keepdims, nb::handle ddof, nb::handle exact, nb::handle initial,
                    nb::handle ord, nb::handle last, nb::handle fill_value, nb::handle threads)
      : accumulator_(raising_errors([&] {
          const std::vector<Op> ops = ops_from(numbers);
          const Axes axes = axes_from(kName, axis);
          return Accumulator(ops, axes,
                             options_from(kName, {.dtype = dtype,
                                                  .keepdims = keepdims,
                                                  .initial = initial,
                                                  .exact = exact,
                                                  .ddof = ddof,
                                                  .last = last,
                                                  .fill_value = fill_value,
                                                  .ord = ord}));
        })),
        executor_(executor_from(kName, threads)) {}

  SharedAccumulator(const nb::bytes& state, nb::handle threads)
      : accumulator_(raising_errors([&] {
          return Accumulator::deserialize(
              {static_cast<const std::byte*>(state.data()), state.size()});
        })),
        executor_(executor_from(kName, threads)) {}

  void update(nb::handle chunk, nb::handle offset, nb::handle given_where,
              nb::handle given_weights) {
    const NumpyArray piece = NumpyArray::input(kName, chunk);
    const OptionalArray where = OptionalArray::mask(kName, given_where);
    const OptionalArray weights(kName, given_weights);
    UpdateOptions options = {.where = where.input(), .weights = weights.input()};
    if (!offset.is_none()) options.offset = integer_from(kName, "offset", offset);
    const View view = {piece.data(), piece.layout()};
    locked([&] { accumulator_.update(view, options, executor_); }, bytes_of(piece));
  }

  // Through a copy, so that no thread holds two locks and `other` may be this one.
  void merge(const SharedAccumulator& other) {
    const Accumulator copy = other.locked([&] { return other.accumulator_; });
    locked([&] { accumulator_.merge(copy); });
  }

  // The first piece fixes the layouts, so others may arrive while the arrays are allocated.
  nb::list results(std::size_t count) const {
    std::vector<NumpyArray> arrays;
    std::vector<MutableView> views;
    std::int64_t traffic = 0;
    for (std::size_t which = 0; which < count; ++which) {
      const Layout layout = locked([&] { return accumulator_.result_layout(which); }, 0);
      const NumpyArray& array =
          arrays.emplace_back(NumpyArray::allocate(layout, descr_of(layout.dtype())));
      views.push_back({array.data(), array.layout()});
      traffic += bytes_of(array);
    }
    const auto fill = [&] {
      for (std::size_t which = 0; which < count; ++which)
        accumulator_.result_into(views[which], which);
    };
    locked(fill, traffic);
    return results_of(arrays);
  }

  nb::bytes serialize() const {
    const std::vector<std::byte> state = locked([&] { return accumulator_.serialize(); });
    return nb::bytes(state.data(), state.size());
  }

 private:
  // `work` must not touch Python. No thread waits for the lock or the GIL while it holds the other.
  template <class Work>
  std::invoke_result_t<Work> locked(const Work& work,
                                    std::int64_t traffic = kBytesWorthReleasing) const {
    return raising_errors([&] {
      std::optional<nb::gil_scoped_release> released;
      std::unique_lock lock(mutex_, std::defer_lock);
      if (traffic >= kBytesWorthReleasing || !lock.try_lock()) {
        released.emplace();
        lock.lock();
      }
      return work();
    });
  }

  mutable std::mutex mutex_;
  Accumulator accumulator_;
  PoolExecutor executor_;
};

}  // namespace

void bind_accumulator(nb::module_& module) {
  using Any = nb::handle;
  const auto any = nb::arg().none();
  nb::class_<SharedAccumulator>(module, "Accumulator")
      .def(nb::init<const nb::tuple&, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any>(),
           nb::arg(), any, any, any, any, any, any, any, any, any, any)
      .def(nb::init<const nb::bytes&, Any>(), nb::arg(), any)
      .def("update", &SharedAccumulator::update, any, any, any, any)
      .def("merge", &SharedAccumulator::merge)
      .def("results", &SharedAccumulator::results)
      .def("serialize", &SharedAccumulator::serialize);
}

}  // namespace tenfold::python
