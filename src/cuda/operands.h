// What a plan for the GPU remembers of its operands, and checks before it runs.
#pragma once

#include <array>
#include <span>

#include "cuda/run.h"
#include "engine/checks.h"

namespace tenfold::ops {

// `what` is the subject of "has no GPU form".
Status no_gpu_form(const char* name, const char* what);

// The base of each private plan for a GPU. Operands are numbered as in cuda::Call.
class GpuOperands {
 public:
  // Call this first.
  void start(const char* name, std::size_t workspace_bytes);
  // For elements that are only moved.
  void remember_bytes(std::size_t operand, const char* role, const Layout& layout);
  // Refuses numbers that a GPU cannot load.
  Status remember_numbers(std::size_t operand, const char* role, const Layout& layout);
  void allow_as_output(std::size_t operand) { operands_[operand].may_be_output = true; }

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] static Explanation explain() { return {.strategy = strategy::kGpuGrid}; }

  // Also sets all of `call` but its stream.
  Status check(const Input& in, const Input& other, const Output& out,
               std::span<std::byte> workspace, cuda::Call& call) const;

 private:
  struct Remembered {
    const char* role;  // null for one that is absent
    Expected expected;
    std::int64_t alignment;
    bool may_be_output;
  };

  Status check_device(const Remembered& planned, const Input& given, cuda::Operand& operand) const;

  const char* name_;
  std::size_t workspace_bytes_;
  std::array<Remembered, 3> operands_;
};

}  // namespace tenfold::ops
