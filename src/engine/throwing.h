// For the parts of the interface that take views and throw.
#pragma once

#include "core/errors.h"
#include "engine/allocating.h"
#include "tenfold/eager.h"

namespace tenfold::ops {

inline void throw_if_error(const Status& status) {
  if (!status.ok()) throw Error(status);
}

template <class T>
void throw_if_error(const Result<T>& result) {
  throw_if_error(result.error());
}

inline Array allocate(const char* name, const Result<Layout>& layout) {
  throw_if_error(layout);
  try {
    return Array(*layout);
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(name, "the result", error.bytes());
  }
}

// The layout of an operand that is a view, or else `otherwise`, as a bare pointer needs one.
inline const Layout* layout_of(const char* name, const Input& operand, const Layout* otherwise) {
  if (operand.layout != nullptr) return operand.layout;
  if (operand.data == nullptr || otherwise != nullptr) return otherwise;
  throw Error(fail(StatusCode::kInvalidArgument, name, "an operand is a bare pointer, not a view"));
}

inline ReduceOptions with_operands(const char* name, ReduceOptions options,
                                   const ReduceOperands& operands) {
  options.where = layout_of(name, operands.where, options.where);
  options.weights = layout_of(name, operands.weights, options.weights);
  options.mean = layout_of(name, operands.mean, options.mean);
  return options;
}

}  // namespace tenfold::ops
