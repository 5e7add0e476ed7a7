// Keeps the k least keys of a line that is shown in chunks, in the order of their members.
//
// Keys above a bound are passed over. The bound falls whenever the list has grown long and is cut
// back to k. A chunk that would flood the list first lowers the bound by itself: if its keys are
// dealt into more than k groups, then k of them are at most the k-th of the groups' least keys.
#pragma once

#include "lines/select/run_keys.h"

namespace tenfold::exec {

class Shortlist {
 public:
  Shortlist(const KeyPlan& keys, std::int64_t k, std::int64_t chunk, Carver& carver);

  // The last key never enters, since it also stands for whatever is NaN or left out.
  void clear() {
    list_.count = 0;
    bound_ = keys_.last() - 1;
    is_closed_ = false;
    may_flood_ = true;
  }

  // These two take later members than any before.
  void offer(const std::byte* keys, Range members);
  void append(const cpu::Candidates& more);

  // At most k.
  const cpu::Candidates& finish();
  // Writes the members of those, with the best first if `sorted`, and returns their number.
  std::int64_t list_members(const cpu::Kernels& isa, bool sorted, std::int64_t* members);

 private:
  std::int64_t kth_of(std::byte* keys, std::int64_t count) const;
  void cut_back();

  const KeyPlan& keys_;
  std::int64_t k_;
  std::int64_t groups_;
  std::int64_t longest_;  // that the list may be between chunks
  cpu::Candidates list_;
  cpu::Candidates spare_;
  std::int64_t bound_ = 0;
  bool may_flood_ = true;   // judged by the last chunk
  bool is_closed_ = false;  // k keys are the least that there can be
};

}  // namespace tenfold::exec
