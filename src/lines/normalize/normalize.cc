#include "tenfold/normalize.h"

#include <cinttypes>
#include <cmath>

#include "lines/normalize/run.h"
#include "lines/request.h"
#include "reduce/request.h"

namespace tenfold {
namespace {

constexpr std::array kAffineRoles = {"the weight", "the bias"};
constexpr std::array kGradientRoles = {"the weight's gradient", "the bias's gradient"};

constexpr std::array kKinds = {cpu::NormalKind::kSoftmax, cpu::NormalKind::kLogSoftmax,
                               cpu::NormalKind::kLayerNorm, cpu::NormalKind::kRmsNorm};

using LayoutPair = std::array<const Layout*, 2>;

Status check_floating(const char* name, const char* role, const Layout& layout) {
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(name, role, layout));
  if (kind_of(layout.dtype()) == Kind::kFloat) return {};
  return fail(StatusCode::kInvalidType, name, "%s must hold real floats, not %s", role,
              name_of(layout.dtype()));
}

struct NormalizeRequest {
  Status parse(NormalizeOp op, const Layout& in, std::int64_t given,
               const NormalizeOptions& options) {
    name = name_of(op);
    if (name == nullptr) return fail(StatusCode::kInvalidArgument, "normalize", "%s", "unknown op");
    const Axes axes = {given};
    TENFOLD_RETURN_IF_ERROR(of_lines.parse(name, in, axes, {.where = options.where}));
    TENFOLD_RETURN_IF_ERROR(ops::check_real(name, "the input", in));
    TENFOLD_RETURN_IF_ERROR(ops::check_inversion(name, options));
    axis = of_lines.listed_axis(axes, 0);
    result = Layout(is_exact(in.dtype()) ? DType::kFloat64 : in.dtype(), in.shape());

    const bool is_norm = op >= NormalizeOp::kLayerNorm;
    TENFOLD_RETURN_IF_ERROR(refuse("eps", options.eps && !is_norm));
    TENFOLD_RETURN_IF_ERROR(refuse("weight", options.weight != nullptr && !is_norm));
    TENFOLD_RETURN_IF_ERROR(
        refuse("bias", options.bias != nullptr && op != NormalizeOp::kLayerNorm));
    eps = options.eps.value_or(1e-5);
    if (!(eps >= 0 && std::isfinite(eps)))
      return fail(StatusCode::kInvalidArgument, name, "eps must be finite and at least 0, not %g",
                  eps);
    TENFOLD_RETURN_IF_ERROR(check_affine(kAffineRoles[0], options.weight));
    TENFOLD_RETURN_IF_ERROR(check_affine(kAffineRoles[1], options.bias));
    return ops::check_layout(name, "the result", result);
  }

  [[nodiscard]] Status refuse(const char* option, bool is_out_of_place) const {
    if (!is_out_of_place) return {};
    return fail(StatusCode::kInvalidArgument, name, "the option '%s' does not apply", option);
  }

  [[nodiscard]] Status check_affine(const char* role, const Layout* layout) const {
    if (layout == nullptr) return {};
    TENFOLD_RETURN_IF_ERROR(ops::check_real(name, role, *layout));
    if (broadcasts_to(layout->shape(), {of_lines.reduced})) return {};
    return fail(StatusCode::kInvalidArgument, name,
                "%s has shape %s, but must be one number or have shape (%" PRId64
                ",), as the axis has",
                role, TupleText(layout->shape()).c_str(), of_lines.reduced);
  }

  const char* name = nullptr;
  ops::ReduceRequest of_lines;
  std::size_t axis = 0;
  double eps = 0;
  Layout result;
};

// Of either direction.
class PlannedNormalize {
 public:
  Status plan(NormalizeOp op, const Layout& in, const Layout& out, std::int64_t axis,
              const NormalizeOptions& options) {
    NormalizeRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axis, options));
    const bool is_noted = (op >= NormalizeOp::kLayerNorm && options.where != nullptr) ||
                          (op == NormalizeOp::kLayerNorm && is_wide_integer(in.dtype()));
    work_.kind = is_noted ? cpu::NormalKind::kNotedNorm : kKinds[static_cast<std::size_t>(op)];
    inputs_.remember(in, {.where = options.where});
    return prepare(op, request, in, out, options, {});
  }

  Status plan_gradient(NormalizeOp op, const Layout& in, const Layout& grad, const Layout& out,
                       std::int64_t axis, const NormalizeGradientOptions& given) {
    const NormalizeOptions options = {.weight = given.weight, .eps = given.eps};
    const LayoutPair gradients = {given.weight_gradient, given.bias_gradient};
    NormalizeRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axis, options));
    const char* const name = request.name;
    const bool is_norm = op >= NormalizeOp::kLayerNorm;
    TENFOLD_RETURN_IF_ERROR(check_floating(name, "the input", in));
    TENFOLD_RETURN_IF_ERROR(check_floating(name, "the gradient", grad));
    if (!std::ranges::equal(grad.shape(), in.shape())) {
      return fail(StatusCode::kInvalidArgument, name, "the gradient has shape %s, but the input %s",
                  TupleText(grad.shape()).c_str(), TupleText(in.shape()).c_str());
    }
    TENFOLD_RETURN_IF_ERROR(request.refuse("weight_gradient", gradients[0] != nullptr && !is_norm));
    TENFOLD_RETURN_IF_ERROR(
        request.refuse("bias_gradient", gradients[1] != nullptr && op != NormalizeOp::kLayerNorm));
    for (std::size_t k = 0; k < gradients.size(); ++k) {
      if (gradients[k] == nullptr) continue;
      TENFOLD_RETURN_IF_ERROR(check_floating(name, kGradientRoles[k], *gradients[k]));
      TENFOLD_RETURN_IF_ERROR(ops::check_output(name, *gradients[k], Dims{request.of_lines.reduced},
                                                kGradientRoles[k]));
      if (request.of_lines.reduced >= std::int64_t{1} << 56)
        return fail(StatusCode::kOverflow, name, "%s is too long", kGradientRoles[k]);
    }
    request.of_lines.set_operand(plan::kOther, grad);
    work_.kind = is_norm                       ? cpu::NormalKind::kNormGradient
                 : op == NormalizeOp::kSoftmax ? cpu::NormalKind::kSoftmaxGradient
                                               : cpu::NormalKind::kLogSoftmaxGradient;
    inputs_.remember(in, {});
    inputs_.remember(plan::kOther, "the gradient", &grad);
    return prepare(op, request, in, out, options, gradients);
  }

  [[nodiscard]] std::int64_t workspace_bytes() const {
    return is_idle_ ? 0 : work_.workspace_bytes();
  }

  [[nodiscard]] Explanation explain() const {
    return is_idle_ || work_.lines == 0 ? Explanation() : work_.explain();
  }

  [[nodiscard]] Status run(const NormalizeArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(name_, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    const auto data = inputs_.show(check, args.in, args.where, {}, {}, is_placed_as_output_);
    return finish(check, {work_, data, out, show(check, {args.weight, args.bias}), {}, executor},
                  workspace);
  }

  [[nodiscard]] Status run(const NormalizeGradientArgs& args, std::span<std::byte> workspace,
                           const Executor& executor) const {
    ops::OperandCheck check(name_, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", out_, args.out);
    const std::array given = {args.weight_gradient, args.bias_gradient};
    std::array<std::byte*, 2> gradients = {};
    for (std::size_t k = 0; k < given.size(); ++k) {
      if (work_.gradients[k].is_given)
        gradients[k] = check.output(kGradientRoles[k], gradients_[k], given[k]);
      else
        check.absent(kGradientRoles[k], given[k].data);
    }
    const auto data = inputs_.show(check, args.in, {}, args.grad, {});
    return finish(check, {work_, data, out, show(check, {args.weight, {}}), gradients, executor},
                  workspace);
  }

 private:
  Status prepare(NormalizeOp op, const NormalizeRequest& request, const Layout& in,
                 const Layout& out, const NormalizeOptions& options, LayoutPair gradients) {
    name_ = request.name;
    TENFOLD_RETURN_IF_ERROR(ops::check_result_fits(name_, request.result, out));
    TENFOLD_RETURN_IF_ERROR(ops::prepare_lines(options, out, work_));
    out_.remember(out);
    is_placed_as_output_ = is_placed_as(in, out);
    const auto remember = [](const Layout* layout, ops::Expected& expected) -> exec::PerMember {
      if (layout == nullptr) return {};
      expected.remember(*layout);
      return {true, encoding_of(*layout), broadcast_stride(*layout, 0, 1)};
    };
    work_.affine = {remember(options.weight, affine_[0]), remember(options.bias, affine_[1])};
    work_.gradients = {remember(gradients[0], gradients_[0]),
                       remember(gradients[1], gradients_[1])};
    work_.length = request.of_lines.reduced;
    is_idle_ = work_.length == 0 || (in.size() == 0 && !work_.has_tables());
    if (is_idle_) return {};

    std::array<std::array<std::int64_t, 2>, kMaxRank> strides = {};
    for (std::size_t i = 0; i < out.shape().size() && out.size() > 0; ++i)
      strides[i][0] = out.shape()[i] > 1 ? out.strides()[i] : 0;
    work_.nest.plan(request.of_lines.operands, {true, work_.masked, work_.is_gradient()}, strides,
                    {&request.axis, 1});
    work_.lines = work_.nest.lines.size();
    work_.out_step = strides[request.axis][0];
    work_.centres = op == NormalizeOp::kLayerNorm;
    work_.eps = request.eps;
    work_.bypass = plan::plan_bypass(out, 0);
    work_.schedule();
    return {};
  }

  std::array<const std::byte*, 2> show(ops::OperandCheck& check,
                                       const std::array<Input, 2>& given) const {
    std::array<const std::byte*, 2> data = {};
    for (std::size_t k = 0; k < given.size(); ++k) {
      if (work_.affine[k].is_given)
        data[k] = check.input(kAffineRoles[k], affine_[k], given[k]);
      else
        check.absent(kAffineRoles[k], given[k]);
    }
    return data;
  }

  [[nodiscard]] Status finish(const ops::OperandCheck& check, const exec::NormalRun& run,
                              std::span<std::byte> workspace) const {
    if (!check.passed()) return check.error();
    if (!is_idle_) exec::run_normalizing(run, workspace.data());
    return ops::unless_cancelled(name_, run.executor);
  }

  const char* name_;
  exec::Normalizing work_;
  ops::ExpectedInputs inputs_;
  ops::Expected out_;
  std::array<ops::Expected, 2> affine_;
  std::array<ops::Expected, 2> gradients_;
  bool is_placed_as_output_;
  bool is_idle_;
};

}  // namespace

const char* name_of(NormalizeOp op) noexcept {
  constexpr std::array kNames = {"softmax", "log_softmax", "layer_norm", "rms_norm"};
  const auto number = static_cast<std::size_t>(op);
  return number < kNames.size() ? kNames[number] : nullptr;
}

Result<Layout> normalize_result(NormalizeOp op, const Layout& in, std::int64_t axis,
                                const NormalizeOptions& options) noexcept {
  NormalizeRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axis, options));
  return request.result;
}

Result<NormalizePlan> plan_normalize(NormalizeOp op, const Layout& in, const Layout& out,
                                     std::int64_t axis, const NormalizeOptions& options) noexcept {
  return ops::make_plan<NormalizePlan, PlannedNormalize>(
      [&](PlannedNormalize& planned) { return planned.plan(op, in, out, axis, options); });
}

Result<NormalizeGradientPlan> plan_normalize_gradient(
    NormalizeOp op, const Layout& in, const Layout& grad, const Layout& out, std::int64_t axis,
    const NormalizeGradientOptions& options) noexcept {
  return ops::make_plan<NormalizeGradientPlan, PlannedNormalize>([&](PlannedNormalize& planned) {
    return planned.plan_gradient(op, in, grad, out, axis, options);
  });
}

}  // namespace tenfold
