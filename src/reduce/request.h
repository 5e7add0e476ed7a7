// A reduction's shapes: its axes, its operands broadcast together, and its result.
#pragma once

#include <array>
#include <cstdint>

#include "engine/checks.h"
#include "reduce/operations.h"
#include "reduce/plan/operands.h"

namespace tenfold::ops {

class ReduceRequest {
 public:
  // Takes the operands and `keepdims` from the options.
  Status parse(const char* name, const Layout& in, const Axes& axes, const ReduceOptions& options);

  // `layout` broadcasts to the input's shape.
  void set_operand(std::size_t operand, const Layout& layout);

  // Extremes and indices need an element, unless they have an initial value.
  Status check_not_empty(const OpInfo& op, const ReduceOptions& options) const;

  Result<Layout> result(const OpInfo& op, DType in, const ReduceOptions& options) const;

  [[nodiscard]] Dims shape() const { return {shape_.data(), rank_}; }
  // Gives the result an axis of groups where the first reduced axis stood, and none for the others.
  void add_group_axis(std::int64_t groups);
  // The number of the axis that is `i`-th in `axes`.
  [[nodiscard]] std::size_t listed_axis(const Axes& axes, std::size_t i) const;

  plan::ReduceOperands operands;
  std::int64_t reduced = 1;  // elements behind each output

 private:
  Status parse_axes(const char* name, const Axes& listed);
  Status parse_broadcast(const char* name, const char* role, std::size_t operand,
                         const Layout& layout);
  Status parse_weights(const char* name, const Layout& weights, const Axes& axes);
  [[nodiscard]] Dims input_shape() const { return {operands.shape.data(), operands.rank}; }

  std::array<std::int64_t, kMaxRank> shape_;
  std::size_t rank_ = 0;
  bool empty_ = false;
};

// What a plan remembers of the arrays that it reads.
class ExpectedInputs {
 public:
  void remember(const Layout& in, const ReduceOptions& options);
  void remember(std::size_t operand, const char* role, const Layout* layout);

  // Returns their data. It is a fault to pass an operand that was not planned for.
  // `like_output` is as in OperandCheck, for the input.
  plan::PerOperand<const std::byte*> show(OperandCheck& check, const Input& in, const Input& where,
                                          const Input& weights, const Input& mean,
                                          bool like_output = false) const;

 private:
  plan::PerOperand<const char*> roles_;  // null for one that is absent
  plan::PerOperand<Expected> expected_;
  bool other_is_mean_;
};

}  // namespace tenfold::ops
