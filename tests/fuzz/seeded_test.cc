// The fuzzer's calls on seeded bytes, which need no libFuzzer.
#include <gtest/gtest.h>

#include "fuzz/choices.h"
#include "support/random.h"
#include "support/reduce/dealer.h"

namespace tenfold::test {
namespace {

void make_calls(std::string (*make_call)(Choices&), int count) {
  Random random;
  std::vector<std::uint8_t> bytes(256);
  for (int call = 0; call < count; ++call) {
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.bits());
    Choices choices(bytes);
    ASSERT_EQ(make_call(choices), "") << "in call " << call;
  }
}

TEST(Fuzz, JudgedCalls) { make_calls(make_judged_call, sweep_size(1500, 100)); }

TEST(Fuzz, WildCalls) { make_calls(make_wild_call, sweep_size(100'000, 3000)); }

}  // namespace
}  // namespace tenfold::test
