#include "core/overlap.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "core/arithmetic.h"

namespace tenfold {
namespace {

using Term = Footprint::Term;

// Terms with positive strides, coarsest first.
class Terms {
 public:
  void add(Term term) {
    if (term.stride == 0 || term.last == 0) return;
    std::size_t at = count_++;
    for (; at > 0 && terms_[at - 1].stride < term.stride; --at) terms_[at] = terms_[at - 1];
    terms_[at] = term;
  }

  [[nodiscard]] std::span<const Term> span() const { return {terms_.data(), count_}; }

 private:
  std::array<Term, kMaxRank> terms_;
  std::size_t count_ = 0;
};

std::int64_t reach_of(std::span<const Term> terms) {
  std::int64_t reach = 0;
  for (const Term& term : terms) reach += term.stride * term.last;
  return reach;
}

// Whether some sum of one offset from each term lies in [low, high].
bool may_sum_into(std::span<const Term> terms, std::int64_t low, std::int64_t high, int& budget) {
  if (high < 0) return false;
  if (low <= 0 || --budget < 0) return true;
  if (terms.empty()) return false;

  std::int64_t divisor = 0;
  for (const Term& term : terms) divisor = std::gcd(divisor, term.stride);
  if (round_down(high, divisor) < low) return false;

  Term head = terms.front();
  auto rest = terms.subspan(1);
  for (; !rest.empty() && rest.front().stride == head.stride; rest = rest.subspan(1)) {
    head.last += rest.front().last;
  }
  const std::int64_t shortfall = std::max<std::int64_t>(low - reach_of(rest), 0);
  const std::int64_t most = std::min(head.last, high / head.stride);
  for (std::int64_t i = ceil_div(shortfall, head.stride); i <= most; ++i) {
    if (may_sum_into(rest, low - i * head.stride, high - i * head.stride, budget)) return true;
  }
  return false;
}

constexpr int kSearchBudget = 20'000;  // about a millisecond

}  // namespace

bool is_placed_as(const Layout& in, const Layout& out) {
  if (in.element_bytes() != out.element_bytes() || in.size() != out.size()) return false;
  const std::size_t skipped = out.shape().size() - in.shape().size();
  for (std::size_t axis = 0; axis < in.shape().size(); ++axis) {
    if (in.shape()[axis] > 1 && in.strides()[axis] != out.strides()[skipped + axis]) return false;
  }
  return true;
}

bool may_overlap_itself(const Layout& layout) {
  const std::int64_t width = layout.element_bytes();
  if (layout.size() <= 1 || width == 0) return false;
  std::int64_t inner = width;  // the bytes that the later axes span
  bool row_major = true;
  for (std::size_t axis = layout.shape().size(); axis-- > 0;) {
    if (layout.shape()[axis] == 1) continue;
    const std::int64_t stride = std::abs(layout.strides()[axis]);
    if (stride == 0) return true;
    row_major = row_major && stride >= inner;
    inner += stride * (layout.shape()[axis] - 1);
  }
  if (row_major) return false;
  Terms terms;
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis)
    terms.add({std::abs(layout.strides()[axis]), layout.shape()[axis] - 1});
  int budget = kSearchBudget;
  // Two elements first differ on some axis, by 1 to `last` steps; finer axes may go either way.
  for (auto axes = terms.span(); !axes.empty(); axes = axes.subspan(1)) {
    const Term lead = axes.front();
    const std::int64_t gap = reach_of(axes.subspan(1)) - lead.stride;
    if (gap + width <= 0) continue;
    Terms differences;
    differences.add({lead.stride, lead.last - 1});
    for (const Term& finer : axes.subspan(1)) differences.add({finer.stride, 2 * finer.last});
    if (may_sum_into(differences.span(), gap - width + 1, gap + width - 1, budget)) return true;
  }
  return false;
}

// The totals are local, as stores to the terms would make the compiler read members again.
void Footprint::measure(const Layout& layout) {
  const std::int64_t width = layout.size() == 0 ? 0 : layout.element_bytes();
  const Dims shape = layout.shape().first(width == 0 ? 0 : layout.shape().size());
  std::int64_t low = 0;
  std::int64_t bytes = width;
  count_ = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Term term = {std::abs(layout.strides()[axis]), shape[axis] - 1};
    const std::int64_t reach = term.stride * term.last;
    if (reach == 0) continue;
    low -= layout.strides()[axis] < 0 ? reach : 0;
    bytes += reach;
    if (count_ < kMaxTerms) {
      terms_[count_++] = term;
    } else {
      Term& last = terms_[kMaxTerms - 1];
      const std::int64_t stride = std::gcd(last.stride, term.stride);
      last = {stride, (last.stride * last.last + reach) / stride};
    }
  }
  low_ = low;
  bytes_ = bytes;
  element_bytes_ = width;
}

bool may_overlap(const void* a, const Footprint& of_a, const void* b, const Footprint& of_b) {
  if (of_a.empty() || of_b.empty()) return false;
  const auto lowest = [](const void* data, const Footprint& footprint) {
    return reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(footprint.low_);
  };
  const auto distance = static_cast<std::int64_t>(lowest(b, of_b) - lowest(a, of_a));
  if (distance >= of_a.bytes_ || distance <= -of_b.bytes_) return false;

  // Walk up from a's lowest element and down from b's highest, and see whether they can meet.
  Terms terms;
  for (int i = 0; i < of_a.count_; ++i) terms.add(of_a.terms_[i]);
  for (int i = 0; i < of_b.count_; ++i) terms.add(of_b.terms_[i]);
  const std::int64_t gap = distance + of_b.bytes_ - of_b.element_bytes_;
  int budget = kSearchBudget;
  return may_sum_into(terms.span(), gap - of_a.element_bytes_ + 1, gap + of_b.element_bytes_ - 1,
                      budget);
}

}  // namespace tenfold
