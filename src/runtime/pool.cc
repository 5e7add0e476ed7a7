// The process-wide thread pool. It runs one job at a time, with the caller as one of its threads.
//
// Each thread owns a contiguous share of the tasks, so that it streams through its own memory and
// meets its own cache lines on the next call. Once that is done it helps with the others' shares.
// The caller never waits for a worker to wake: it withdraws invitations that were not taken up.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <new>
#include <span>
#include <thread>

#include "runtime/affinity.h"
#include "runtime/cpu_limits.h"
#include "tenfold/executor.h"

namespace tenfold::runtime {
namespace {

// Long enough to bridge back-to-back calls from Python; waking a sleeper takes about as long.
constexpr std::chrono::microseconds kSpinTime{100};
constexpr std::chrono::milliseconds kTimeBetweenAsks{50};
constexpr std::size_t kWorkerStackBytes = std::size_t{1} << 20;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Yields as it goes, in case there are more threads than cores.
template <class Condition>
bool spin_until(const Condition& condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 128; ++i) {
      if (condition()) return true;
      relax();
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// Lets one thread wait for a condition on sequentially consistent atomics: spinning, then asleep.
class Doorbell {
 public:
  template <class Condition>
  void wait_until(const Condition& condition, const Executor* to_ask = nullptr) {
    while (!spin_until(condition)) {
      const bool asks = to_ask != nullptr && !to_ask->cancelled();
      std::unique_lock lock(mutex_);
      sleeping_ = true;
      // Any ring starts a new spin, so that a worker who woke too late is there for the next job.
      if (!condition()) asks ? void(rung_.wait_for(lock, kTimeBetweenAsks)) : rung_.wait(lock);
      sleeping_ = false;
    }
  }

  void ring() {
    if (!sleeping_) return;
    { const std::lock_guard lock(mutex_); }
    rung_.notify_one();
  }

 private:
  std::atomic<bool> sleeping_ = false;
  std::mutex mutex_;
  std::condition_variable rung_;
};

class Pool;

enum class Phase { kIdle, kInvited, kWorking };

struct alignas(128) Member {
  std::atomic<std::int64_t> next = 0;  // its share of the tasks is [next, end)
  std::int64_t end = 0;
  alignas(128) std::atomic<Phase> phase = Phase::kIdle;
  Doorbell doorbell;
  Pool* pool = nullptr;
  std::size_t number = 0;
};

class Pool {
 public:
  Pool() { members_[0] = &caller_; }

  // Returns false, having run nothing, if the pool is busy. Only the caller may be able to learn
  // that `executor` is cancelled, so it goes on asking while it waits.
  bool try_run(int threads, std::int64_t count, TaskRef task, const Executor& executor) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const auto wanted = static_cast<std::size_t>(std::min<std::int64_t>(threads, count));
    while (started_ < wanted && start_worker()) ++started_;
    task_ = &task;
    team_ = std::min(wanted, started_);
    share_out(count);

    for (Member* worker : workers()) {
      worker->phase = Phase::kInvited;
      worker->doorbell.ring();
    }
    work(0);
    for (Member* worker : workers()) {
      Phase expected = Phase::kInvited;
      if (worker->phase.compare_exchange_strong(expected, Phase::kIdle)) continue;
      caller_.doorbell.wait_until([&] { return worker->phase == Phase::kIdle; }, &executor);
    }
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  [[nodiscard]] std::span<Member* const> workers() const { return {&members_[1], team_ - 1}; }

  void share_out(std::int64_t count) {
    std::int64_t begin = 0;
    for (std::size_t i = 0; i < team_; ++i) {
      members_[i]->next.store(begin, std::memory_order_relaxed);
      begin += (count - begin) / static_cast<std::int64_t>(team_ - i);
      members_[i]->end = begin;
    }
  }

  void work(std::size_t number) const {
    for (std::size_t i = 0; i < team_; ++i) {
      Member& owner = *members_[(number + i) % team_];
      while (owner.next.load(std::memory_order_relaxed) < owner.end) {
        const std::int64_t index = owner.next.fetch_add(1, std::memory_order_relaxed);
        if (index < owner.end) (*task_)(index);
      }
    }
  }

  static void* serve(void* member) {
    Member& self = *static_cast<Member*>(member);
    while (true) {
      self.doorbell.wait_until([&] { return self.phase == Phase::kInvited; });
      Phase expected = Phase::kInvited;
      if (!self.phase.compare_exchange_strong(expected, Phase::kWorking)) continue;
      self.pool->work(self.number);
      self.phase = Phase::kIdle;
      self.pool->caller_.doorbell.ring();
    }
  }

  // A failure only means fewer threads.
  bool start_worker() {
    Member*& member = members_[started_];
    if (member == nullptr) member = new (std::nothrow) Member;
    if (member == nullptr) return false;
    member->pool = this;
    member->number = started_;

    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
    free_from_binding(attributes);
    // The worker inherits this mask, which leaves the application's signals to its own threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    const bool started = pthread_create(&thread, &attributes, serve, member) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    pthread_attr_destroy(&attributes);
    return started;
  }

  Member caller_;
  std::atomic<bool> busy_ = false;
  const TaskRef* task_ = nullptr;
  std::size_t team_ = 1;
  std::size_t started_ = 1;
  std::array<Member*, kMaxThreads + 1> members_ = {};
};

// Never destroyed: workers may still be running when the process exits.
std::atomic<Pool*> current_pool = nullptr;

// A forked child has none of the workers, and their locks may be held, so it starts afresh.
// Registered on loading, so that no fork can fall between a pool's creation and this.
const bool survives_fork = pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; }) == 0;

Pool* the_pool() {
  Pool* pool = current_pool.load(std::memory_order_acquire);
  if (pool != nullptr || !survives_fork) return pool;
  auto* fresh = new (std::nothrow) Pool;
  if (current_pool.compare_exchange_strong(pool, fresh)) return fresh;
  delete fresh;
  return pool;
}

}  // namespace
}  // namespace tenfold::runtime

void tenfold::PoolExecutor::run(std::int64_t count, TaskRef task) const noexcept {
  const int threads = concurrency();
  runtime::Pool* const pool = threads > 1 && count > 1 ? runtime::the_pool() : nullptr;
  if (pool == nullptr || !pool->try_run(threads, count, task, *this))
    InlineExecutor().run(count, task);
}
