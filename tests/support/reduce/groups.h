// Bags and groups, each judged by the oracle of the plain reduction on its members.
#pragma once

#include <optional>

#include "support/harness/job.h"
#include "support/reduce/oracle.h"

namespace tenfold::test {

struct Bags {
  Op op;
  Layout table;
  Layout indices;
  // They get random starts, some of them equal.
  std::optional<Layout> offsets = std::nullopt;
  std::optional<Layout> weights = std::nullopt;
  std::optional<std::int64_t> padding_index = std::nullopt;
  std::optional<Values> contents = std::nullopt;
};

// The inputs are the table, the indices, and then any offsets and any weights.
Job bag_job(const Bags& bags, Random& random);

struct Groups {
  Layout in;
  Shape axes;  // not negative, in any order
  std::int64_t count;
  int run = 1;  // the mean length of a run of equal labels
  DType label_type = kInt32;
  bool scramble_labels = false;
  bool weights = false;  // if the reduction takes them
  // Whether to give a fill value; by default, only if the result would be an error without.
  std::optional<bool> fill = std::nullopt;
};

// The inputs are the values, the labels and any weights. Signed labels are now and then negative.
Job group_job(const Reduction& reduction, const Groups& groups, Random& random);

}  // namespace tenfold::test
