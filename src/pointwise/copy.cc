#include "tenfold/copy.h"

#include <cinttypes>
#include <numeric>

#include "engine/dispatch.h"
#include "pointwise/request.h"

namespace tenfold {
namespace {

constexpr const char* kCopyName = "copy";

// The same bytes as words that the kernels can move. An element of several gets one more axis.
Layout as_words(const Layout& layout) {
  const std::int64_t bytes = layout.element_bytes();
  const std::int64_t word = std::gcd(bytes, std::int64_t{16});
  std::array<std::int64_t, kMaxRank + 1> shape;
  std::array<std::int64_t, kMaxRank + 1> strides;
  std::size_t rank = 0;
  const auto add = [&](std::int64_t extent, std::int64_t stride) {
    shape[rank] = extent;
    strides[rank] = stride;
    if (extent != 1) ++rank;
  };
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis)
    add(layout.shape()[axis], layout.strides()[axis]);
  add(bytes / word, word);
  constexpr std::array kWords = {DType::kUInt8, DType::kUInt16, DType::kUInt32, DType::kUInt64,
                                 DType::kComplex128};
  return {kWords[static_cast<std::size_t>(std::countr_zero(static_cast<std::uint64_t>(word)))],
          {shape.data(), rank},
          {strides.data(), rank}};
}

class PlannedCopy {
 public:
  Status plan(const Layout& in, const Layout& out) {
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kCopyName, "the input", in));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kCopyName, out, in.shape()));
    in_.remember(in);
    out_.remember(out);
    if (in.dtype() == out.dtype() && in.byte_order() == out.byte_order()) {
      if (in.element_bytes() == out.element_bytes()) return schedule(as_words(in), as_words(out));
      return fail(StatusCode::kInvalidType, kCopyName,
                  "the input's elements have %" PRId64 " bytes, but the output's %" PRId64,
                  in.element_bytes(), out.element_bytes());
    }
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kCopyName, "the input", in));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kCopyName, "the output", out));
    TENFOLD_RETURN_IF_ERROR(
        ops::check_cast(kCopyName, "input", in.dtype(), "an output", out.dtype()));
    return schedule(in, out);
  }

  [[nodiscard]] std::int64_t workspace_bytes() const { return work_.nest.slots.bytes(); }
  [[nodiscard]] Explanation explain() const { return ops::explain_pointwise(work_.nest); }

  [[nodiscard]] Status run(const CopyArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(kCopyName, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    const std::byte* const in = check.input("the input", in_, args.in);
    if (!check.passed()) return check.error();
    exec::run_pointwise(work_, in, nullptr, out, workspace.data(), executor);
    return ops::unless_cancelled(kCopyName, executor);
  }

 private:
  Status schedule(const Layout& in, const Layout& out) {
    // The axis of words may be one too many.
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kCopyName, "the input", in));
    work_.isa = cpu::active_kernels();
    if (work_.isa == nullptr) return cpu::dispatch_error();
    // Tiles are turned in the narrower type, and converted on their way from or to long rows.
    work_.compute = size_of(in.dtype()) <= size_of(out.dtype()) ? in.dtype() : out.dtype();
    work_.kernel = work_.isa->pointwise.copier(size_of(work_.compute));
    work_.stored = {encoding_of(in), encoding_of(in), encoding_of(out)};
    plan::plan_copy_nest(in, out, work_.compute, work_.nest);
    return {};
  }

  exec::Pointwise work_;
  ops::Expected in_;
  ops::Expected out_;
};

}  // namespace

Result<Layout> copy_result(const Layout& in) noexcept {
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kCopyName, "the input", in));
  const Layout result = dense_like(in, in.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kCopyName, "the result", result));
  return result;
}

Result<CopyPlan> plan_copy(const Layout& in, const Layout& out) noexcept {
  return ops::make_plan<CopyPlan, PlannedCopy>(
      [&](PlannedCopy& planned) { return planned.plan(in, out); });
}

}  // namespace tenfold
