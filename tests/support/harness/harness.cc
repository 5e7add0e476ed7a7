#include "support/harness/harness.h"

#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "engine/dispatch.h"
#include "tenfold/array.h"
#include "tenfold/runtime.h"

namespace tenfold::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionSuccess;

// Below this, changing the protection costs more than the case itself.
constexpr std::size_t kReadOnlyFrom = 16384;

bool same_memory(const Tensor& a, const Tensor& b) {
  return std::memcmp(a.memory().data(), b.memory().data(), a.memory().size()) == 0;
}

std::string find_fault(const Tensor& out, const std::optional<Tensor>& first, const Judge& judge) {
  if (!out.gaps_untouched()) return "a byte outside the output's elements was written";
  if (first && same_memory(out, *first)) return "";
  std::string fault = judge(out);
  if (fault.empty() && first && !same_bits(out, *first)) return "other bits than the first run's";
  return fault;
}

class ShufflingExecutor final : public Executor {
 public:
  explicit ShufflingExecutor(int concurrency) : concurrency_(concurrency) {}

  [[nodiscard]] int concurrency() const noexcept override { return concurrency_; }
  // A stride that shares no factor with the count meets every task, and allocates nothing.
  void run(std::int64_t count, TaskRef task) const noexcept override {
    shared_ = shared_ || count > 1;
    std::int64_t stride = count * 5 / 8 + 1;
    while (std::gcd(stride, count) != 1) ++stride;
    for (std::int64_t i = 0; i < count; ++i) task((i * stride + count / 2) % count);
  }
  [[nodiscard]] bool shared() const { return shared_; }

 private:
  int concurrency_;
  mutable bool shared_ = false;
};

Computation computation_of(const Job& job, const std::vector<Source>& sources) {
  static const bool kStarted [[maybe_unused]] = (start_pool(3), true);

  return [&](Guard guard, const Executor& executor, const MutableView& out) {
    std::vector<View> views;
    views.reserve(sources.size());
    for (const Source& source : sources) views.push_back(source.at(guard));
    if (job.start) {
      const std::span<std::byte> memory = job.start->memory();
      const auto lead = static_cast<std::byte*>(job.start->view().data) - memory.data();
      std::memcpy(static_cast<std::byte*>(out.data) - lead, memory.data(), memory.size());
    }
    return job.compute(views, out, {guard, executor});
  };
}

std::vector<Source> sources_of(const Job& job) {
  std::vector<Source> sources;
  sources.reserve(job.inputs.size());
  for (const Tensor& input : job.inputs) sources.emplace_back(input, job.shift);
  return sources;
}

AssertionResult about(const Job& job, AssertionResult verdict) {
  if (verdict) return verdict;
  verdict << "\n  for " << job.name << ", shifted by " << job.shift;
  for (const Tensor& input : job.inputs) verdict << "\n  of " << describe(input.layout());
  return verdict;
}

AssertionResult check_job(const Job& job) {
  if (!job.layout_fault.empty()) return AssertionFailure() << job.layout_fault;
  const std::vector<Source> sources = sources_of(job);
  const Computation compute = computation_of(job, sources);
  std::optional<Tensor> judged;
  const auto judge = [&](const Tensor& out) {
    judged = out.copy();
    return job.judge(job, out);
  };
  AssertionResult verdict = right_everywhere(job.out, compute, judge, job.shift);
  if (!verdict || !judged) return verdict;

  for (const int concurrency : {64, 7, 2, 1}) {
    const ShufflingExecutor executor(concurrency);
    const Tensor out(job.out);
    const Status status = compute(Guard::kEnd, executor, out.view());
    if (!status.ok() || !out.gaps_untouched() ||
        !(same_memory(out, *judged) || same_bits(out, *judged))) {
      return AssertionFailure() << "other bits at concurrency " << concurrency << ". "
                                << status.message();
    }
    if (concurrency < 64 || executor.shared()) continue;
    if (job.must_share) return AssertionFailure() << "right, but never shared among threads";
    break;
  }
  return verdict;
}

}  // namespace

ScopedIsa::ScopedIsa(const char* name) : previous_(name) {
  if (const auto active = active_isa()) previous_ = *active;
  EXPECT_TRUE(cpu::use_isa(name)) << name;
}

ScopedIsa::~ScopedIsa() { EXPECT_TRUE(cpu::use_isa(previous_)) << previous_; }

Source::Source(const Tensor& tensor, std::size_t shift)
    : at_end_(tensor.copy(Guard::kEnd, shift)), at_start_(tensor.copy(Guard::kStart, shift)) {
  if (tensor.memory().size() >= kReadOnlyFrom) {
    at_end_.make_read_only();
    at_start_.make_read_only();
  }
}

AssertionResult right_everywhere(const Layout& out, const Computation& compute, const Judge& judge,
                                 std::size_t shift) {
  std::optional<Tensor> first;
  for (const char* isa : available_isas()) {
    const ScopedIsa scope(isa);
    for (const auto& [guard, threads] : {std::pair(Guard::kEnd, 1), std::pair(Guard::kStart, 3)}) {
      Tensor result(out, guard, shift);
      const Status status = compute(guard, PoolExecutor(threads), result.view());
      const std::string fault = status.ok() ? find_fault(result, first, judge)
                                            : std::string("refused: ") + status.message();
      if (!fault.empty()) {
        return AssertionFailure() << fault << "\n  on " << isa << " with " << threads
                                  << " threads\n  into " << describe(out);
      }
      if (!first) first = std::move(result);
    }
  }
  return first ? AssertionSuccess() : AssertionFailure() << "no instruction set is available";
}

AssertionResult passes(const Job& job) { return about(job, check_job(job)); }

AssertionResult refused(const Job& job, StatusCode code,
                        std::initializer_list<std::string_view> words) {
  const std::vector<Source> sources = sources_of(job);
  const Computation compute = computation_of(job, sources);
  const PoolExecutor alone(1);
  const PoolExecutor threaded(3);
  const ShufflingExecutor shuffling(64);
  const Executor* const executors[] = {&alone, &threaded, &shuffling};
  for (const char* isa : available_isas()) {
    const ScopedIsa scope(isa);
    for (const Executor* executor : executors) {
      const Guard guard = executor == &threaded ? Guard::kStart : Guard::kEnd;
      const Tensor out(job.out, guard);
      AssertionResult verdict = fails(compute(guard, *executor, out.view()), code, words);
      if (verdict && (!out.gaps_untouched() || (job.start && !same_memory(out, *job.start)))) {
        verdict = AssertionFailure() << "the output was written";
      }
      if (!verdict) {
        return about(job,
                     verdict << "\n  on " << isa << " at concurrency " << executor->concurrency());
      }
    }
  }
  return AssertionSuccess();
}

AssertionResult workspace_in_proportion(
    const std::function<Result<std::size_t>(std::int64_t n)>& of) {
  constexpr std::size_t kFixed = 16 << 20;
  for (const std::int64_t n : {10'000'000, 100'000'000}) {
    const Result<std::size_t> small = of(n);
    const Result<std::size_t> large = of(10 * n);
    if (!small || !large) return succeeds(small ? large.error() : small.error());
    if (*large > 10 * *small + kFixed) {
      return AssertionFailure() << *small << " bytes for " << n << ", and " << *large
                                << " for ten times that";
    }
  }
  return AssertionSuccess();
}

Status thrown_by(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const Error& error) {
    return {error.code(), error.what()};
  }
}

AssertionResult succeeds(const Status& status) {
  return status.ok() ? AssertionSuccess() : AssertionFailure() << status.message();
}

AssertionResult fails(const Status& status, StatusCode code,
                      std::initializer_list<std::string_view> words) {
  const std::string message = status.message();
  if (status.code() != code || message.empty()) {
    return AssertionFailure() << "code " << static_cast<int>(status.code()) << " (\"" << message
                              << "\") where " << static_cast<int>(code) << " was expected";
  }
  for (const std::string_view word : words) {
    if (message.find(word) == std::string::npos) {
      return AssertionFailure() << '"' << message << "\" does not mention \"" << word << '"';
    }
  }
  return AssertionSuccess();
}

AssertionResult holds(const Tensor& tensor, const Numbers& expected) {
  const Numbers got = tensor.values();
  const Numbers wanted = vector_of(tensor.dtype(), expected).values();
  if (got.size() != wanted.size()) {
    return AssertionFailure() << got.size() << " elements, not " << wanted.size();
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!identical(got[i], wanted[i])) {
      return AssertionFailure() << "element " << i << " is " << describe(got[i], tensor.dtype())
                                << ", not " << describe(wanted[i], tensor.dtype());
    }
  }
  return AssertionSuccess();
}

}  // namespace tenfold::test
