// Reads a fuzzer's bytes as a series of decisions, so that a changed byte changes one of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tenfold::test {

// Past the end, every decision is the plainest one.
class Choices {
 public:
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  int byte() { return next_ < bytes_.size() ? bytes_[next_++] : 0; }
  // Both ends are included.
  int between(int low, int high) {
    const int first = byte();
    return low + (high - low < 256 ? first : first + 256 * byte()) % (high - low + 1);
  }
  bool one_in(int n) { return between(1, n) == n; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[static_cast<std::size_t>(between(0, static_cast<int>(choices.size()) - 1))];
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::size_t next_ = 0;
};

// Each of these makes one call of the library, and says what went wrong, or nothing.

// A valid call, which the oracle judges.
std::string make_judged_call(Choices& choices);
// A call of the C interface with any arguments at all. It may be refused, but must do no harm.
std::string make_wild_call(Choices& choices);

}  // namespace tenfold::test
