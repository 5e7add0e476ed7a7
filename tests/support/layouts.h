// Ways to lay out an array, each derived from another layout. All keep its element type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "support/random.h"
#include "tenfold/layout.h"

namespace tenfold::test {

using Shape = std::vector<std::int64_t>;  // also strides, axes and offsets

inline Shape shape_of(const Layout& layout) {
  return {layout.shape().begin(), layout.shape().end()};
}

Layout with_strides(const Layout& like, Dims shape, Dims byte_strides);
Layout fortran(const Layout& layout);
// Row-major, with `gap` unused bytes after each element.
Layout spaced(const Layout& layout, std::int64_t gap);
// The same strides over a smaller shape.
Layout cropped(const Layout& layout, Dims shape);
Layout reversed(const Layout& layout, std::size_t axis);
// Stride 0 along `axis`.
Layout repeated(const Layout& layout, std::size_t axis);
Layout swapped(const Layout& layout);
// Stretched to `shape` by NumPy's rules.
Layout broadcast(const Layout& layout, Dims shape);
// Axes in any order, with gaps and reversals. No two elements overlap.
Layout scrambled(const Layout& layout, Random& random);
// Mostly scrambled, and now and then byte-swapped.
Layout any_view(const Layout& layout, Random& random);

// Mostly tiny extents, with a few long ones.
Shape random_shape(int rank, std::int64_t most_elements, Random& random);
// Every element's offset, in row-major order.
Shape offsets_of(Dims shape, Dims strides);

// Byte offsets: each result reduces the elements at starts[i] + steps[j], in the order of j.
struct Slicing {
  Slicing(const Layout& in, const Shape& axes);

  Shape result_shape;
  Shape starts;
  Shape steps;
};

std::string describe(Dims values);
std::string describe(const Layout& layout);

}  // namespace tenfold::test
