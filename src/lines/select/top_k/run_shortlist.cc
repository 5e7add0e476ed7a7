#include "lines/select/top_k/run_shortlist.h"

namespace tenfold::exec {

// The groups are an odd number of vectors, so that few periods in the data line up with them.
Shortlist::Shortlist(const KeyPlan& keys, std::int64_t k, std::int64_t chunk, Carver& carver)
    : keys_(keys),
      k_(k),
      groups_((ceil_div(2 * k + 8, keys.kernels->lanes) | 1) * keys.kernels->lanes),
      longest_(2 * k + 64) {
  const std::int64_t bytes =
      (longest_ + std::max(chunk, k)) * keys.bytes() + cpu::kSelectionSlackBytes;
  list_ = {carver.take(bytes), carver.take(bytes), 0};
  spare_ = {carver.take(bytes), carver.take(bytes), 0};
}

void Shortlist::offer(const std::byte* keys, Range members) {
  if (is_closed_) return;
  const cpu::KeyKernels& kernels = *keys_.kernels;
  if (may_flood_ && members.count >= 3 * groups_) {
    const std::int64_t hopeful =
        kernels.least_of_groups(keys, members.count, groups_, bound_, spare_.keys);
    may_flood_ = hopeful > 0;
    if (!may_flood_) return;
    if (hopeful > k_) bound_ = kth_of(spare_.keys, groups_);
  }
  const std::int64_t before = list_.count;
  kernels.gather_up_to(keys, members.count, members.first, bound_, list_);
  may_flood_ = 2 * (list_.count - before) > k_;
  if (list_.count > longest_) cut_back();
}

void Shortlist::append(const cpu::Candidates& more) {
  const std::int64_t used = list_.count * keys_.bytes();
  std::copy_n(more.keys, more.count * keys_.bytes(), list_.keys + used);
  std::copy_n(more.members, more.count * keys_.bytes(), list_.members + used);
  list_.count += more.count;
  if (list_.count > longest_) cut_back();
}

const cpu::Candidates& Shortlist::finish() {
  if (list_.count > k_) cut_back();
  return list_;
}

std::int64_t Shortlist::list_members(const cpu::Kernels& isa, bool sorted, std::int64_t* members) {
  finish();
  if (sorted) {
    keys_.kernels->order_members(list_, spare_, members);
  } else {
    isa.pack.convert(keys_.dtype, list_.members, DType::kInt64,
                     reinterpret_cast<std::byte*>(members), list_.count);
  }
  return list_.count;
}

std::int64_t Shortlist::kth_of(std::byte* keys, std::int64_t count) const {
  const std::int64_t rank = k_ - 1;
  std::int64_t found = 0;
  keys_.kernels->select(keys, count, spare_.members, &rank, 1, &found);
  return found;
}

// A later member that ties with the k-th loses to it.
void Shortlist::cut_back() {
  std::copy_n(list_.keys, list_.count * keys_.bytes(), spare_.keys);
  const std::int64_t kth = kth_of(spare_.keys, list_.count);
  keys_.kernels->keep_least(list_, k_, kth);
  is_closed_ = kth == ~keys_.last();
  if (!is_closed_) bound_ = kth - 1;
}

}  // namespace tenfold::exec
