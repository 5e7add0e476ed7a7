// A plan's life, and its runs.
#include <new>
#include <utility>

#include "capi/call.h"
#include "capi/plan.h"

using namespace tenfold;
using capi::Call;
namespace gpu = capi::gpu;

namespace {

// Hands a tenfold_args to whichever plan is held. Each operand that a plan takes is cleared from
// the copy here, so that whatever is left over is an error.
class Runner {
 public:
  // There is a stream, though perhaps a null one, if the caller expects a plan for a GPU.
  Runner(Call& call, const tenfold_args* args, std::optional<gpu::Stream> stream)
      : call_(call),
        stream_(stream),
        args_(call.read("args", args)),
        executor_(call, args_.threads, args_.executor) {
    if (args_.workspace_bytes > 0) call.require("workspace", args_.workspace);
  }

  void operator()(std::monostate) {
    call_.fail(TENFOLD_INVALID_ARGUMENT, "the plan is empty: planning failed or never ran");
  }

  template <class Planned>
  void operator()(const Result<Planned>& plan) {
    run(*plan);
  }

 private:
  template <class Args, std::size_t kBytes>
  void run(const Plan<Args, kBytes>& plan, Args args = {}) {
    set(args);
    if (runs_on_cpu()) call_.finish(plan.run(args, workspace(), executor_));
  }

  // The layouts take 17 KiB of stack, which other plans should not pay for.
  [[gnu::noinline]] void run(const StatsPlan& plan) {
    const tenfold_view* views = take(args_.out);
    const std::int32_t count = std::exchange(args_.out_count, 0);
    if (!call_.require_list("out", views, "out_count", count, TENFOLD_MAX_STATS)) return;
    std::array<Layout, kMaxStats> layouts;
    std::array<Output, kMaxStats> room;
    const std::span outs(room.data(), static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < outs.size(); ++i)
      outs[i] = call_.operand<Output>("out", &views[i], layouts[i]);
    run(plan, StatsArgs{.outs = outs});
  }

  void run(const SparseTakeGradientPlan& plan) {
    const SparseTakeGradientArgs args = {in(), indices(), rows(), out()};
    std::int64_t* row_count = std::exchange(args_.row_count, nullptr);
    if (!call_.require("row_count", row_count) || !runs_on_cpu()) return;
    const Result<std::int64_t> count = plan.run(args, workspace(), executor_);
    if (call_.finish(count.error()) == TENFOLD_OK) *row_count = *count;
  }

  template <class Args>
  void run(const Plan<Args, kPlanBytes, Status, gpu::Stream>& plan, Args args = {}) {
    set(args);
    if (!stream_) {
      call_.fail(TENFOLD_INVALID_ARGUMENT,
                 "this plan is for a GPU; use tenfold_experimental_cuda_run");
    } else if (args_.threads != 0 || args_.executor != nullptr) {
      call_.fail(TENFOLD_INVALID_ARGUMENT, "a plan for a GPU takes no threads and no executor");
    } else if (all_taken()) {
      call_.finish(plan.run(args, workspace(), *stream_));
    }
  }

  // The operands that each kind of plan takes, on the CPU and on a GPU alike.
  void set(ReduceArgs& args) { args = {in(), out(), where(), weights(), mean()}; }
  void set(StatsArgs& args) { args = {in(), args.outs, where(), weights(), mean()}; }
  void set(SumProductArgs& args) { args = {in(), other(), out(), where()}; }
  void set(GroupArgs& args) { args = {in(), indices(), out(), weights(), where()}; }
  void set(TakeArgs& args) { args = {in(), indices(), out(), fill_element()}; }
  void set(ScatterArgs& args) { args = {out(), indices(), in()}; }
  void set(TakeGradientArgs& args) { args = {in(), indices(), out()}; }
  void set(EmbeddingBagArgs& args) { args = {in(), indices(), out(), offsets(), weights()}; }
  void set(PointwiseArgs& args) { args = {in(), other(), out()}; }
  void set(QuantileArgs& args) { args = {in(), levels(), out(), where(), weights(), labels()}; }
  void set(TopKArgs& args) { args = {in(), out(), out_indices(), where()}; }
  void set(WindowArgs& args) { args = {in(), out(), where()}; }
  void set(ScanArgs& args) { args = {in(), out(), where()}; }
  void set(PairArgs& args) { args = {in(), other(), out(), where()}; }
  void set(CopyArgs& args) { args = {in(), out()}; }
  void set(NormalizeArgs& args) { args = {in(), out(), weights(), bias(), where()}; }
  void set(NormalizeGradientArgs& args) {
    args = {in(),
            other(),
            out(),
            weights(),
            further("weights_gradient", args_.weights_gradient),
            further("bias_gradient", args_.bias_gradient)};
  }
  void set(HistogramArgs& args) {
    args = {in(), out(), edges(), weights(), where(), second_axis(), other_edges()};
  }

  static const tenfold_view* take(const tenfold_view*& view) {
    return std::exchange(view, nullptr);
  }

  Input in() { return call_.input("in", take(args_.in)); }
  Input other() { return call_.input("other", take(args_.other)); }
  Input indices() { return call_.input("indices", take(args_.indices)); }
  Input levels() { return call_.input("levels", take(args_.levels)); }
  Output out() { return call_.output("out", take(args_.out)); }
  Output out_indices() { return call_.output("out_indices", take(args_.out_indices)); }
  Output rows() { return call_.output("rows", take(args_.rows)); }

  // The plans themselves know whether they have these.
  Input offsets() { return call_.optional_input("offsets", take(args_.offsets)); }
  Input labels() { return call_.optional_input("indices", take(args_.indices)); }
  Input where() { return call_.optional_input("where", take(args_.where)); }
  Input weights() { return call_.optional_input("weights", take(args_.weights)); }
  Input mean() { return call_.optional_input("mean", take(args_.mean)); }
  Input bias() { return call_.optional_input("bias", take(args_.bias)); }
  Output further(const char* name, const tenfold_view*& view) {
    return view != nullptr ? call_.output(name, take(view)) : Output();
  }
  Input second_axis() { return call_.optional_input("other", take(args_.other)); }
  Input edges() { return call_.optional_input("edges", take(args_.edges)); }
  Input other_edges() { return call_.optional_input("other_edges", take(args_.other_edges)); }

  std::span<const std::byte> fill_element() {
    const void* element = std::exchange(args_.fill_element, nullptr);
    const std::size_t bytes = std::exchange(args_.fill_element_bytes, 0);
    if ((element == nullptr) == (bytes == 0))
      return {static_cast<const std::byte*>(element), bytes};
    call_.fail(TENFOLD_INVALID_ARGUMENT, "fill_element and fill_element_bytes go together");
    return {};
  }

  [[nodiscard]] std::span<std::byte> workspace() const {
    return {static_cast<std::byte*>(args_.workspace), args_.workspace_bytes};
  }

  // Returns whether the run may go ahead.
  bool all_taken() {
    const auto refuse = [&](const char* name, bool given) {
      if (given) call_.fail(TENFOLD_INVALID_ARGUMENT, "this plan does not take %s", name);
    };
    refuse("other", args_.other != nullptr);
    refuse("indices", args_.indices != nullptr);
    refuse("offsets", args_.offsets != nullptr);
    refuse("where", args_.where != nullptr);
    refuse("weights", args_.weights != nullptr);
    refuse("mean", args_.mean != nullptr);
    refuse("levels", args_.levels != nullptr);
    refuse("out_indices", args_.out_indices != nullptr);
    refuse("edges", args_.edges != nullptr);
    refuse("other_edges", args_.other_edges != nullptr);
    refuse("bias", args_.bias != nullptr);
    refuse("weights_gradient", args_.weights_gradient != nullptr);
    refuse("bias_gradient", args_.bias_gradient != nullptr);
    refuse("rows", args_.rows != nullptr);
    refuse("row_count", args_.row_count != nullptr);
    refuse("fill_element", args_.fill_element != nullptr || args_.fill_element_bytes != 0);
    if (args_.out_count != 0 && args_.out_count != 1) {
      call_.fail(TENFOLD_INVALID_ARGUMENT, "out_count is %d, but this plan has one output",
                 args_.out_count);
    }
    return call_.ok();
  }

  bool runs_on_cpu() {
    if (stream_) call_.fail(TENFOLD_INVALID_ARGUMENT, "this plan is for the CPU; use tenfold_run");
    return all_taken();
  }

  Call& call_;
  std::optional<gpu::Stream> stream_;
  tenfold_args args_;
  capi::ChosenExecutor executor_;
};

tenfold_status run(const char* function, const tenfold_plan* plan, const tenfold_args* args,
                   std::optional<gpu::Stream> stream) {
  Call call(function);
  if (call.require("plan", plan) && call.require("args", args)) {
    std::visit(Runner(call, args, stream), plan->held);
  }
  return call.status();
}

}  // namespace

tenfold_status tenfold_plan_create(tenfold_plan** plan) {
  Call call(__func__);
  if (!call.require("plan", plan)) return call.status();
  *plan = new (std::nothrow) tenfold_plan;
  if (*plan != nullptr) return TENFOLD_OK;
  return call.fail(TENFOLD_OUT_OF_MEMORY, "out of memory: cannot allocate %zu bytes",
                   sizeof(tenfold_plan));
}

void tenfold_plan_destroy(tenfold_plan* plan) { delete plan; }

std::size_t tenfold_plan_workspace_bytes(const tenfold_plan* plan) {
  return plan == nullptr ? 0 : plan->workspace_bytes;
}

tenfold_status tenfold_run(const tenfold_plan* plan, const tenfold_args* args) {
  return run(__func__, plan, args, std::nullopt);
}

tenfold_status tenfold_experimental_cuda_run(const tenfold_plan* plan, const tenfold_args* args,
                                             CUstream_st* stream) {
  return run(__func__, plan, args, stream);
}
