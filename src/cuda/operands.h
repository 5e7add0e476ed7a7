// What a plan for the GPU remembers of its operands, and checks before it runs.
#pragma once

#include <array>
#include <initializer_list>
#include <span>

#include "cuda/run.h"
#include "engine/checks.h"

namespace tenfold::ops {

// `what` is the subject of "has no GPU form".
Status no_gpu_form(const char* name, const char* what);

// The base of each private plan for a GPU.
class GpuOperands {
 public:
  struct Planned {
    const char* role = nullptr;  // null for one that is absent
    const Layout* layout = nullptr;
    bool only_moved = false;  // or else it holds numbers, which a GPU must be able to load
    bool may_be_output = false;
  };

  // The operands are in the order of cuda::Call.
  Status remember(const char* name, std::size_t workspace_bytes,
                  std::initializer_list<Planned> operands);

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] static Explanation explain() { return {.strategy = strategy::kGpuGrid}; }

  // Completes `call`, which has its tiling and its stream, and runs it if the operands pass.
  Status launch(cuda::Call& call, Input in, Input other, Output out,
                std::span<std::byte> workspace) const;

 private:
  struct Remembered {
    const char* role;
    Expected expected;
    std::int64_t alignment;
    bool may_be_output;
  };

  template <class Given>
  Status admit(std::size_t which, Given& given, cuda::Call& call) const;

  const char* name_;
  std::size_t workspace_bytes_;
  std::array<Remembered, 3> operands_;
};

}  // namespace tenfold::ops
