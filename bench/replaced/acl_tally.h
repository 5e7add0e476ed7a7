// One line of the report: an operation on a type, over all shapes and axes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <string>

#include "acl_exact.h"

namespace replaced {

class Tally {
 public:
  static void print_heading() {
    std::printf(
        "Differences are absolute, but for F32 arithmetic: in 2^-24 of the same reduction of |x|.\n"
        "Wrong is against the exact result: for tenfold beyond its promise, for ACL beyond "
        "rounding.\n\n%-13s%-15s%9s%9s%9s%12s%15s%11s\n",
        "operation", "type", "results", "from ACL", "equal", "difference", "tenfold wrong",
        "ACL wrong");
  }

  void add(Real ours, std::optional<Real> theirs, const Expected& expected) {
    ++results_;
    tenfold_wrong_ += !(std::abs(ours - expected.value) <= expected.tenfold_error);
    if (!theirs) return;
    ++compared_;
    acl_wrong_ += !(std::abs(*theirs - expected.value) <= expected.acl_error);
    if (ours == *theirs) {
      ++equal_;
    } else {
      difference_ = std::max(difference_, std::abs(ours - *theirs) / expected.unit);
    }
  }

  void tenfold_failed(const char* message) { tenfold_failure_ = message; }
  void acl_failed(const std::string& message) { acl_failure_ = message; }

  // Returns whether tenfold was right.
  bool print(const char* operation, const char* type) const {
    std::printf("%-13s%-15s%9d%9d%9d%12.3Lg%15d%11d", operation, type, results_, compared_, equal_,
                difference_, tenfold_wrong_, acl_wrong_);
    if (!acl_failure_.empty()) std::printf("  ACL: %s", acl_failure_.c_str());
    if (!tenfold_failure_.empty()) std::printf("  tenfold: %s", tenfold_failure_.c_str());
    std::printf("\n");
    return tenfold_wrong_ == 0 && tenfold_failure_.empty();
  }

 private:
  int results_ = 0;
  int compared_ = 0;
  int equal_ = 0;
  int tenfold_wrong_ = 0;
  int acl_wrong_ = 0;
  Real difference_ = 0;
  std::string tenfold_failure_;
  std::string acl_failure_;
};

}  // namespace replaced
