// The entry point for libFuzzer.
#include <cstdio>
#include <cstdlib>

#include "fuzz/choices.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tenfold::test;
  // A judged call takes a hundred times as long, so a run makes only one kind.
  static const bool kJudged = std::getenv("TENFOLD_FUZZ_JUDGED") != nullptr;
  Choices choices({data, size});
  const std::string fault = kJudged ? make_judged_call(choices) : make_wild_call(choices);
  if (fault.empty()) return 0;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}
