// Checks the data of a run against the layouts that were planned for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/overlap.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold::ops {

// What a plan remembers of an operand.
class Expected {
 public:
  void remember(const Layout& layout);

  [[nodiscard]] bool matches(const Layout& layout) const;
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }

 private:
  std::uint64_t fingerprint_;
  Footprint footprint_;
};

// Is shown a run's outputs, and then its inputs. It keeps the first fault that it finds: an operand
// that is not as planned, or memory that is written and also used for something else.
//
// `operation` and each `role` name things in the caller's terms: "sum", "the input".
class OperandCheck {
 public:
  static constexpr std::size_t kMostOutputs = 32;

  OperandCheck(const char* operation, std::span<std::byte> workspace, std::int64_t needed)
      : operation_(operation),
        workspace_(workspace),
        needed_(needed),
        has_room_(needed == 0 || (std::ssize(workspace) >= needed && workspace.data() != nullptr)) {
  }

  // These two return the operand's data. An input that is `like_output` has the first output's
  // layout, and may then be that very memory.
  std::byte* output(const char* role, const Expected& expected, const Output& given);
  const std::byte* input(const char* role, const Expected& expected, const Input& given,
                         bool like_output = false);

  // For an operand that the plan does not have.
  void absent(const char* role, const Input& given) {
    if (given.data != nullptr || given.layout != nullptr) refuse_unplanned(role);
  }

  // Ask this last. If it is false, error() says why.
  [[nodiscard]] bool passed() const { return status_.ok() && has_room_; }
  [[nodiscard]] Status error() const;

 private:
  struct Seen {
    const char* role;
    const Expected* expected;
    const void* data;
  };

  void check(const Seen& operand, const Layout* layout, Device device, std::size_t first_output);
  void check_closely(const Seen& operand, const Layout* layout, Device device);
  void check_apart(const Seen& written, const Seen& other);
  void refuse_unplanned(const char* role);

  const char* operation_;
  std::span<std::byte> workspace_;
  std::int64_t needed_;
  bool has_room_;
  std::size_t outputs_ = 0;
  std::array<Seen, kMostOutputs> written_;
  Status status_;
};

}  // namespace tenfold::ops
