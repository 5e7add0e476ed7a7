// The last stage of a reduction: finishes states and stores the results.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

#include "reduce/run/run.h"

namespace tenfold::exec {

// Returns false if an output was empty and that is a failure.
[[nodiscard]] bool write_results(const cpu::Kernels& isa, const Outlet& outlet,
                                 const Finished& given, Range outputs, std::byte* out);

// Writes the results of each outlet to its own of `outs`.
class ResultWriter final : public Sink {
 public:
  explicit ResultWriter(std::span<std::byte* const> outs) : outs_(outs) {}

  void take(const Pass& pass, std::size_t outlet, const Finished& finished, Range outputs) override;

  // The first outlet that had an empty output, if any had.
  [[nodiscard]] std::optional<std::size_t> first_failure() const;

 private:
  std::span<std::byte* const> outs_;
  std::atomic<std::uint64_t> failures_ = 0;
};

}  // namespace tenfold::exec
