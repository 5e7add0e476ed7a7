// A nest of loops over N arrays at once, and a cursor that walks it. Plain data of fixed capacity.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/positions.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

template <std::size_t N>
struct Loop {
  std::int64_t extent;
  std::array<std::int64_t, N> stride;

  // Whether this loop carries on where `inner` ends, for every array.
  [[nodiscard]] bool continues(const Loop& inner) const {
    for (std::size_t k = 0; k < N; ++k) {
      if (stride[k] != inner.stride[k] * inner.extent) return false;
    }
    return true;
  }

  // Walks the same elements backwards, from an `origin` that this moves to the last of them.
  void reverse(std::array<std::int64_t, N>& origin) {
    for (std::size_t k = 0; k < N; ++k) {
      origin[k] += stride[k] * (extent - 1);
      stride[k] = -stride[k];
    }
  }
};

// Outermost first. With no loops it has one iteration.
template <std::size_t N>
class Nest {
 public:
  Nest() {}  // NOLINT(modernize-use-equals-default): that would zero every loop

  [[nodiscard]] std::size_t rank() const { return rank_; }
  Loop<N>& operator[](std::size_t i) { return loops_[i]; }
  const Loop<N>& operator[](std::size_t i) const { return loops_[i]; }
  Loop<N>* begin() { return loops_.data(); }
  Loop<N>* end() { return loops_.data() + rank_; }
  [[nodiscard]] const Loop<N>* begin() const { return loops_.data(); }
  [[nodiscard]] const Loop<N>* end() const { return loops_.data() + rank_; }

  [[nodiscard]] const Loop<N>& innermost() const { return rank_ > 0 ? loops_[rank_ - 1] : kOnce; }

  [[nodiscard]] std::int64_t size() const {
    std::int64_t size = 1;
    for (const Loop<N>& loop : *this) size *= loop.extent;
    return size;
  }

  // The outermost of the loops with the most iterations.
  [[nodiscard]] std::size_t longest() const {
    const auto shorter = [](const Loop<N>& a, const Loop<N>& b) { return a.extent < b.extent; };
    return static_cast<std::size_t>(std::max_element(begin(), end(), shorter) - begin());
  }

  // Adds an innermost loop, unless it has one iteration.
  void push(const Loop<N>& loop) {
    if (loop.extent != 1) loops_[rank_++] = loop;
  }

  void push_always(const Loop<N>& loop) { loops_[rank_++] = loop; }

  // As push, but joins it to the loop outside it where that walks the same offsets.
  void push_merging(const Loop<N>& loop) {
    if (loop.extent != 1 && rank_ > 0 && loops_[rank_ - 1].continues(loop)) {
      loops_[rank_ - 1] = {loops_[rank_ - 1].extent * loop.extent, loop.stride};
    } else {
      push(loop);
    }
  }

  void clear() { rank_ = 0; }

  Loop<N> remove(std::size_t index) {
    const Loop<N> loop = loops_[index];
    std::copy(begin() + index + 1, end(), begin() + index);
    --rank_;
    return loop;
  }

  Loop<N> pop() { return rank_ > 0 ? loops_[--rank_] : kOnce; }

  // Largest |stride| of one array first. Stable, and unlike std::stable_sort it never allocates.
  void sort_by(std::size_t array) {
    for (std::size_t i = 1; i < rank_; ++i) {
      for (std::size_t j = i; j > 0; --j) {
        if (std::abs(loops_[j - 1].stride[array]) >= std::abs(loops_[j].stride[array])) break;
        std::swap(loops_[j - 1], loops_[j]);
      }
    }
  }

  void merge() {
    const std::size_t count = rank_;
    rank_ = 0;
    for (std::size_t i = 0; i < count; ++i) push_merging(Loop<N>(loops_[i]));
  }

  void follow_memory_of(std::size_t array) {
    sort_by(array);
    merge();
  }

 private:
  static constexpr Loop<N> kOnce = {1, {}};

  std::size_t rank_ = 0;
  std::array<Loop<N>, kMaxRank> loops_;
};

// Walks a nest's iterations in order, from any of them. Past the last, it wraps round.
template <std::size_t N>
class Cursor {
 public:
  Cursor(const Nest<N>& nest, std::int64_t flat) : nest_(nest) {
    for (std::size_t i = nest.rank(); i-- > 0;) {
      const bool fits = flat < nest[i].extent;
      index_[i] = fits ? flat : flat % nest[i].extent;
      flat = fits ? 0 : flat / nest[i].extent;
      move(i, index_[i]);
    }
  }

  [[nodiscard]] std::int64_t offset(std::size_t array) const { return offsets_[array]; }

  // Iterations from this one to the end of the innermost loop.
  [[nodiscard]] std::int64_t run() const {
    return nest_.rank() == 0 ? 1 : nest_.innermost().extent - index_[nest_.rank() - 1];
  }

  // Likewise for the loop around that one, which must exist. Skipping is by less than runs().
  [[nodiscard]] std::int64_t runs() const {
    return nest_[nest_.rank() - 2].extent - index_[nest_.rank() - 2];
  }
  void skip_runs(std::int64_t count) {
    index_[nest_.rank() - 2] += count;
    move(nest_.rank() - 2, count);
  }

  // By at most run().
  void advance(std::int64_t steps = 1) {
    for (std::size_t i = nest_.rank(); i-- > 0; steps = 1) {
      if (index_[i] + steps < nest_[i].extent) {
        index_[i] += steps;
        move(i, steps);
        return;
      }
      move(i, -index_[i]);
      index_[i] = 0;
    }
  }

 private:
  void move(std::size_t loop, std::int64_t steps) {
    for (std::size_t k = 0; k < N; ++k) offsets_[k] += steps * nest_[loop].stride[k];
  }

  const Nest<N>& nest_;
  std::array<std::int64_t, N> offsets_ = {};
  std::array<std::int64_t, kMaxRank> index_;
};

// Where some consecutive iterations start if they lie in one run. Else it lists them in `table`.
template <std::size_t N>
std::optional<std::int64_t> locate_or_list(const Nest<N>& nest, std::size_t array,
                                           std::int64_t first, std::int64_t count,
                                           std::int64_t* table) {
  const std::int64_t stride = nest.innermost().stride[array];
  Cursor<N> cursor(nest, first);
  if (count <= cursor.run()) return cursor.offset(array);
  const std::int64_t period = nest.innermost().extent;
  const std::int64_t shift = nest[nest.rank() - 2].stride[array];
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t run = std::min(cursor.run(), count - done);
    // Whole runs repeat, a step of the next loop apart, which spares the cursor when they are
    // short.
    const std::int64_t repeats =
        run < period ? 0 : std::min(cursor.runs() - 1, (count - done) / period - 1);
    const std::int64_t start = cursor.offset(array);
    std::int64_t* const runs = table + done;
    for (std::int64_t i = 0; i < run; ++i) runs[i] = start + i * stride;
    for (std::int64_t made = 1; made <= repeats; made *= 2) {
      const std::int64_t more = std::min(made, repeats + 1 - made) * run;
      for (std::int64_t i = 0; i < more; ++i) runs[made * run + i] = runs[i] + made * shift;
    }
    done += (repeats + 1) * run;
    cursor.skip_runs(repeats);
    cursor.advance(run);
  }
  return std::nullopt;
}

// Some consecutive iterations. Fills `table`, of `count` entries, only if they are not evenly
// spaced. Inlined, since a caller that copied the result from memory would stall.
template <std::size_t N>
[[gnu::always_inline]] inline Stretch stretch_of(const Nest<N>& nest, std::size_t array,
                                                 std::int64_t first, std::int64_t count,
                                                 std::int64_t* table) {
  const std::int64_t stride = nest.innermost().stride[array];
  if (nest.rank() <= 1) return {first * stride, {count, stride}};
  const std::optional<std::int64_t> origin = locate_or_list(nest, array, first, count, table);
  return origin ? Stretch{*origin, {count, stride}} : Stretch{0, {count, 0, table}};
}

// The elements of a layout in row-major order.
inline void walk_row_major(const Layout& layout, Nest<1>& nest) {
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    nest.push_merging({layout.shape()[axis], {layout.strides()[axis]}});
  }
}

}  // namespace tenfold::plan
