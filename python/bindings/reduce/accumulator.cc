#include "tenfold/accumulator.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "binding.h"
#include "calls/memory_errors.h"
#include "calls/running.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

constexpr const char* kName = "Accumulator";

template <class Work>
auto raising_errors(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw_if_interrupted();
    raise_status(kName, Status(error.code(), error.what()));
  }
}

Accumulator new_accumulator(const std::vector<Op>& ops, const Axes& axes, nb::handle num_groups,
                            const ReduceKeywords& given) {
  if (num_groups.is_none()) return Accumulator(ops, axes, ReduceSettings(kName, given).options);
  if (ops.size() != 1)
    raise(PyExc_ValueError, "%s: groups take one reduction with one result", kName);
  return Accumulator::by_group(ops[0], integer_from(kName, "num_groups", num_groups), axes,
                               GroupSettings(kName, given).for_groups);
}

// An accumulator that Python threads may share.
class SharedAccumulator {
 public:
  SharedAccumulator(const nb::tuple& numbers, nb::handle axis, nb::handle keepdims,
                    nb::handle num_groups, nb::handle threads, const nb::tuple& options)
      : accumulator_(raising_errors([&] {
          return new_accumulator(ops_from(numbers), axes_from(kName, axis), num_groups,
                                 ReduceKeywords{.keepdims = keepdims}.with(options));
        })),
        executor_(executor_from(kName, threads)) {}

  SharedAccumulator(const nb::bytes& state, nb::handle threads)
      : accumulator_(raising_errors([&] {
          return Accumulator::deserialize(
              {static_cast<const std::byte*>(state.data()), state.size()});
        })),
        executor_(executor_from(kName, threads)) {}

  void update(nb::handle chunk, nb::handle offset, nb::handle given_where, nb::handle given_weights,
              nb::handle whole_shape, nb::handle given_labels) {
    const NumpyArray piece = NumpyArray::input(kName, chunk);
    const OptionalArray where = OptionalArray::mask(kName, given_where);
    const OptionalArray weights(kName, given_weights);
    const OptionalArray labels = OptionalArray::indices(kName, given_labels);
    UpdateOptions options = {.where = where.input(),
                             .weights = weights.input(),
                             .labels = labels.input(),
                             .invert_where = where.inverted()};
    if (!offset.is_none()) options.offset = integer_from(kName, "offset", offset);
    if (!whole_shape.is_none()) {
      options.whole_shape = shape_from(kName, whole_shape);
      // C++ would take () for no whole_shape at all.
      if (options.whole_shape.empty() && piece.layout().rank() > 0)
        raise(PyExc_ValueError, "%s: the piece has another rank than whole_shape ()", kName);
    }
    const View view = {piece.data(), piece.layout()};
    locked(
        [&](const Executor& executor) {
          const Updating updating(updater_);
          accumulator_.update(view, options, executor);
        },
        bytes_of(piece));
    throw_if_interrupted();
  }

  void merge(const SharedAccumulator& other) {
    refuse_deadlock();
    other.refuse_deadlock();
    raising_errors([&] {
      const InUse in_use(*this);
      const InUse other_in_use(other);
      const ReleasedGil released(executor_, OnSignal::kFinish);
      std::unique_lock own(mutex_, std::defer_lock);
      std::unique_lock theirs(other.mutex_, std::defer_lock);
      this == &other ? own.lock() : std::lock(own, theirs);
      accumulator_.merge(other.accumulator_);
    });
  }

  nb::object sizes() const {
    const std::vector<std::int64_t> found = locked([&](auto&) { return accumulator_.sizes(); }, 0);
    const NumpyArray array = naming_memory_errors(
        kName, [&] { return NumpyArray::zeros(Layout(DType::kInt64, {std::ssize(found)})); });
    std::ranges::copy(found, static_cast<std::int64_t*>(array.data()));
    return array.object();
  }

  std::size_t state_bytes() const {
    return locked([&](auto&) { return accumulator_.state_bytes(); }, 0);
  }

  // The first piece fixes the layouts, so others may arrive while the arrays are allocated.
  nb::list results(std::size_t first, std::size_t count) const {
    std::vector<NumpyArray> arrays;
    std::vector<MutableView> views;
    std::int64_t traffic = 0;
    for (std::size_t which = 0; which < count; ++which) {
      const Layout layout =
          locked([&](auto&) { return accumulator_.result_layout(first + which); }, 0);
      const NumpyArray& array = arrays.emplace_back(
          naming_memory_errors(kName, [&] { return NumpyArray::allocate(kName, layout); }));
      views.push_back({array.data(), array.layout()});
      traffic += bytes_of(array);
    }
    const auto fill = [&](auto&) {
      for (std::size_t which = 0; which < count; ++which)
        accumulator_.result_into(views[which], first + which);
    };
    locked(fill, traffic);
    return results_of(arrays);
  }

  nb::bytes serialize() const {
    const std::vector<std::byte> state = locked([&](auto&) { return accumulator_.serialize(); });
    PyObject* const bytes =
        PyBytes_FromStringAndSize(reinterpret_cast<const char*>(state.data()), std::ssize(state));
    if (bytes == nullptr) {
      PyErr_Clear();
      throw OutOfMemory(kName, "a copy of the states", state.size());
    }
    return nb::steal<nb::bytes>(bytes);
  }

 private:
  // Notes which thread is in update, where it may run signal handlers.
  struct Updating {
    explicit Updating(std::atomic<std::thread::id>& thread) : updater(thread) {
      updater = std::this_thread::get_id();
    }
    ~Updating() { updater = std::thread::id(); }
    std::atomic<std::thread::id>& updater;
  };

  // Counts a thread that may hold the lock without the GIL. A forked child inherits the count and
  // the lock, but not the thread.
  struct InUse {
    explicit InUse(const SharedAccumulator& shared) : users(shared.users_) {
      if (users++ == 0) shared.users_process_ = getpid();
    }
    ~InUse() { --users; }
    int& users;
  };

  void refuse_deadlock() const {
    if (users_ > 0 && users_process_ != getpid())
      raise(PyExc_RuntimeError, "%s: another thread was using it when this process forked", kName);
    if (updater_ == std::this_thread::get_id())
      raise(PyExc_RuntimeError, "%s: a signal handler cannot use it during its update", kName);
  }

  // `work` gets an executor, and must not touch Python. No thread waits for the lock while it holds
  // the GIL.
  template <class Work>
  std::invoke_result_t<Work, const Executor&> locked(
      const Work& work, std::int64_t traffic = kBytesWorthReleasing) const {
    refuse_deadlock();
    return raising_errors([&] {
      if (traffic < kBytesWorthReleasing) {
        if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) return work(executor_);
      }
      const InUse in_use(*this);
      const ReleasedGil released(executor_, OnSignal::kStop);
      const std::lock_guard lock(mutex_);
      return work(released);
    });
  }

  mutable std::mutex mutex_;
  mutable int users_ = 0;  // under the GIL, as is the next
  mutable pid_t users_process_ = 0;
  std::atomic<std::thread::id> updater_;
  Accumulator accumulator_;
  Threads executor_;
};

const Binding accumulators([](nb::module_& module) {
  using Any = nb::handle;
  const auto any = nb::arg().none();
  nb::class_<SharedAccumulator>(module, "Accumulator")
      .def(nb::init<const nb::tuple&, Any, Any, Any, Any, const nb::tuple&>(), nb::arg(), any, any,
           any, any, nb::arg())
      .def(nb::init<const nb::bytes&, Any>(), nb::arg(), any)
      .def("update", &SharedAccumulator::update, any, any, any, any, any, any)
      .def("sizes", &SharedAccumulator::sizes)
      .def("state_bytes", &SharedAccumulator::state_bytes)
      .def("merge", &SharedAccumulator::merge)
      .def("results", &SharedAccumulator::results)
      .def("serialize", &SharedAccumulator::serialize);
});

}  // namespace
}  // namespace tenfold::python
