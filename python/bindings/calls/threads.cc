#include "calls/threads.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "binding.h"

namespace tenfold::python {
namespace {

// As in the pool, a thread starts with a share of its own, and then helps with the others.
class SharedTasks {
 public:
  SharedTasks(std::int64_t count, TaskRef task, int threads, int (*thread_number)(),
              const Executor& executor)
      : task_(task),
        executor_(executor),
        thread_number_(thread_number),
        threads_(static_cast<std::size_t>(threads)),
        count_(std::min(threads_, shares_.size())) {
    std::int64_t begin = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      shares_[i].next.store(begin, std::memory_order_relaxed);
      shares_[i].end = begin += (count - begin) / static_cast<std::int64_t>(count_ - i);
    }
  }

  static void work(void* context) {
    SharedTasks& self = *static_cast<SharedTasks*>(context);
    const auto number = static_cast<std::size_t>(self.thread_number_());
    const std::size_t own = number * self.count_ / self.threads_;
    ++self.working_;
    for (std::size_t i = 0; i < self.count_; ++i) {
      Share& share = self.shares_[(own + i) % self.count_];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const std::int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
        if (index < share.end) self.task_(index);
      }
    }
    --self.working_;
    // Only the caller can learn of a signal, and it could not while it waited in the runtime.
    while (number == 0 && self.working_ > 0 && !self.executor_.cancelled())
      std::this_thread::yield();
  }

 private:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  std::array<Share, 32> shares_;
  std::atomic<int> working_ = 0;
  TaskRef task_;
  const Executor& executor_;
  int (*thread_number_)();
  std::size_t threads_;
  std::size_t count_;
};

// Those of the OpenMP runtime to which a loaded library is linked, or else as many of our own.
Threads threads_of(const char* library, int count) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);  // held, so that it stays loaded
  if (handle == nullptr) return Threads(count);
  const OpenMPRuntime runtime = {
      reinterpret_cast<decltype(OpenMPRuntime::parallel)>(dlsym(handle, "GOMP_parallel")),
      reinterpret_cast<int (*)()>(dlsym(handle, "omp_get_thread_num"))};
  return runtime.thread_number != nullptr ? Threads(count, runtime) : Threads(count);
}

const Binding lending([](nb::module_& module) {
  const nb::class_<Threads> threads(module, "Threads");
  module.def("threads_of", threads_of);
});

}  // namespace

void Threads::run(std::int64_t count, TaskRef task) const noexcept {
  const int threads = concurrency();
  if (lender_.parallel == nullptr || threads == 1 || count <= 1)
    return PoolExecutor::run(count, task);
  SharedTasks tasks(count, task, threads, lender_.thread_number, *this);
  // The team keeps its size for few tasks too, as libgomp ends the threads that it leaves out.
  lender_.parallel(SharedTasks::work, &tasks, static_cast<unsigned>(threads), 0);
}

}  // namespace tenfold::python
