#include "support/harness.h"

#include <cstring>
#include <optional>
#include <utility>

#include "cpu/dispatch.h"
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

AssertionResult right_everywhere(const Layout& out, const Computation& compute,
                                 const Judge& judge) {
  std::optional<Tensor> first;
  for (const char* isa : cpu::available_isas()) {
    const ScopedIsa scope(isa);
    for (const auto& [guard, threads] : {std::pair(Guard::kEnd, 1), std::pair(Guard::kStart, 3)}) {
      Tensor result(out, guard);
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
