// Masks, weights and given means of random type, layout and contents, in guarded buffers.
#pragma once

#include <optional>
#include <string>

#include "support/reduce/forms.h"
#include "support/reduce/oracle.h"
#include "tenfold/eager.h"

namespace tenfold::test {

struct Operands {
  std::optional<Tensor> where = std::nullopt;
  std::optional<Tensor> weights = std::nullopt;
  std::optional<Tensor> mean = std::nullopt;

  [[nodiscard]] ReduceOperands views() const;
  [[nodiscard]] Operands copy(Guard guard, std::size_t shift = 0) const;
};

ReduceOptions with_layouts(ReduceOptions options, const ReduceOperands& operands);

// The operands at the input's full shape, so that they can be cut as it is.
struct StretchedOperands {
  StretchedOperands(const Operands& operands, const Layout& in, const Shape& axes);

  // See section().
  [[nodiscard]] StretchedOperands section(std::size_t axis, std::int64_t begin,
                                          std::int64_t count) const;
  [[nodiscard]] ReduceOperands views() const;

  std::optional<View> where;
  std::optional<View> weights;
  std::optional<View> mean;
};

// `count` positions along one axis.
View section(const View& whole, std::size_t axis, std::int64_t begin, std::int64_t count);

// One that broadcasts to `in`: in its order or another, strided, reversed, swapped, or repeated
// along kept or reduced axes.
Layout operand_layout(DType dtype, const Layout& in, const Shape& axes, Random& random);

Tensor random_mask(const Layout& in, const Shape& axes, Random& random);
// Some are zero. Their totals are exact, so that subtracting ddof cancels no rounding error.
Tensor random_weights(const Layout& in, const Shape& axes, Random& random);
Tensor random_mean(const Layout& in, const Shape& axes, Random& random);

// Fills the elements that only count where `keep` is zero with values that would show.
void spoil_left_out(Tensor& in, const Tensor& keep, const Layout& stretched, Random& random);

struct Problem {
  Reduction reduction;
  Tensor in;
  Shape axes;
  Operands operands;
};

struct Wanted {
  bool where = false;
  bool weights = false;
  bool mean = false;
};

// Some mix of the operands that the reduction takes, never none.
Wanted any_operands(const Reduction& reduction, Random& random);
// Adds the `initial` or `fill_value` that a mask calls for.
Problem random_problem(Reduction reduction, const Form& form, Wanted wanted, Random& random);

std::string describe(const ReduceOptions& options);
std::string describe(const Problem& problem);

}  // namespace tenfold::test
