// Runs work without the GIL, and lets Ctrl-C stop it.
#pragma once

#include <atomic>
#include <chrono>

#include "calls/threads.h"
#include "numpy_api.h"

namespace tenfold::python {

// Work that updates the caller's data in place must not stop halfway.
enum class OnSignal : bool { kFinish, kStop };

// Releases the GIL while it lives. On the main thread it takes the GIL back a few times a second to
// run signal handlers, and is cancelled once one has raised. That error then stays set.
class ReleasedGil final : public Threads {
 public:
  ReleasedGil(const Threads& pool, OnSignal on_signal);
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() override;

  [[nodiscard]] bool cancelled() const noexcept override;

  // Call once, with the GIL.
  static void learn_main_thread();

 private:
  bool watches_;
  PyThreadState* thread_state_;
  mutable std::chrono::nanoseconds next_look_;
  mutable std::atomic<bool> raised_ = false;
};

// After a ReleasedGil has gone. A handler may have raised although the work got to its end.
inline void throw_if_interrupted() {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

}  // namespace tenfold::python
