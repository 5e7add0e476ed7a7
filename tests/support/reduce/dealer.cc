#include "support/reduce/dealer.h"

#include <algorithm>
#include <cstdlib>

namespace tenfold::test {
namespace {

bool is_emulated() {
  static const bool kEmulated = std::getenv("TENFOLD_TEST_EMULATED") != nullptr;
  return kEmulated;
}

}  // namespace

int sweep_size(int native, int emulated) { return is_emulated() ? emulated : native; }

Hand reductions_of(DType dtype) {
  Hand hand;
  for (const Reduction& reduction : reductions()) {
    if (reduction.accepts(dtype)) hand.push_back(reduction);
  }
  return hand;
}

Dealer::Dealer(DType dtype) : random_(static_cast<std::uint64_t>(dtype)) {
  for (const Reduction& reduction : reductions_of(dtype)) {
    const bool basic = reduction.op <= Op::kNorm && !reduction.options.exact;
    (basic ? basic_ : deck_).push_back(reduction);
  }
}

Hand Dealer::deal(const Layout& in) {
  static const bool kEverything = std::getenv("TENFOLD_TEST_EVERYTHING") != nullptr;
  const DType dtype = in.dtype();
  if (kEverything || ((dtype == kFloat32 || dtype == kFloat64) && in.size() <= 3200)) {
    return reductions_of(dtype);
  }
  Hand hand = basic_;
  if (is_emulated() && in.size() > 3200) {
    random_.shuffle(hand);
    hand.resize(std::min<std::size_t>(hand.size(), 2), hand.front());
  }
  for (int left = is_integer(dtype) ? 2 : 3; left > 0; --left) {
    if (next_ == 0) random_.shuffle(deck_);
    hand.push_back(deck_[next_]);
    next_ = (next_ + 1) % deck_.size();
  }
  return hand;
}

}  // namespace tenfold::test
