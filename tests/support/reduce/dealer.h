// Chooses the reductions for each case of a sweep, since all of them on every case take too long.
// With TENFOLD_TEST_EVERYTHING set in the environment, every case gets every reduction. With
// TENFOLD_TEST_EMULATED, large cases get only two of the basic ones.
#pragma once

#include <cstddef>
#include <vector>

#include "support/random.h"
#include "support/reduce/oracle.h"

namespace tenfold::test {

using Hand = std::vector<Reduction>;

class Dealer {
 public:
  explicit Dealer(DType dtype);

  // The basic reductions, and a few others. Those come from a shuffled deck, so each has its turn
  // within 8 cases (11 for integers). Small float32 and float64 cases get them all.
  Hand deal(const Layout& in);

 private:
  Hand basic_;
  Hand deck_;
  std::size_t next_ = 0;
  Random random_;
};

// The rows of the table that accept the type.
Hand reductions_of(DType dtype);

// A sweep's length or step: `emulated` with TENFOLD_TEST_EMULATED set, and else `native`.
int sweep_size(int native, int emulated);

}  // namespace tenfold::test
