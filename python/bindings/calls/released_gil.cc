#include "calls/released_gil.h"

#include <pthread.h>

#include <ctime>

namespace tenfold::python {
namespace {

// Winning the GIL from a busy thread takes 5 ms.
constexpr std::chrono::milliseconds kTimeBetweenLooks{200};

std::atomic<unsigned long> main_thread = 0;

bool on_main_thread() {
  return PyThread_get_thread_ident() == main_thread.load(std::memory_order_relaxed);
}

// The coarse clock takes a few nanoseconds, even where the fine one needs a system call.
std::chrono::nanoseconds now() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

}  // namespace

ReleasedGil::ReleasedGil(const Threads& pool, OnSignal on_signal)
    : Threads(pool),
      watches_(on_signal == OnSignal::kStop && on_main_thread()),
      thread_state_(PyEval_SaveThread()),
      next_look_(now() + kTimeBetweenLooks) {}

ReleasedGil::~ReleasedGil() {
  sleeping_at_exit([&] { PyEval_RestoreThread(thread_state_); });
}

bool ReleasedGil::cancelled() const noexcept {
  if (raised_.load(std::memory_order_relaxed)) return true;
  if (!watches_ || !on_main_thread() || now() < next_look_) return false;
  PyEval_RestoreThread(thread_state_);
  const bool raised = PyErr_CheckSignals() < 0;
  PyEval_SaveThread();
  next_look_ = now() + kTimeBetweenLooks;
  raised_.store(raised, std::memory_order_relaxed);
  return raised;
}

void ReleasedGil::learn_main_thread() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  // In a child, Python takes the thread that forked for the main one.
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

}  // namespace tenfold::python
