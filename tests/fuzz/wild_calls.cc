// Every planner of the C interface, and its accumulators, on wild arguments. What is accepted and
// small enough is run between guard pages.
#include "fuzz/c_views.h"
#include "fuzz/wild_arguments.h"

namespace tenfold::test {
namespace {

using c::sized;

constexpr std::size_t kMostWorkspaceBytes = 4 << 20;

// Leaves a message that no wild call gives, for the next failure to replace.
std::string stale_message() {
  tenfold_run(nullptr, nullptr);
  return tenfold_last_error();
}

class Caller {
 public:
  explicit Caller(Choices& choices) : choices_(choices), any_(choices) {}

  [[nodiscard]] const std::string& fault() const { return fault_; }

  void reduce() {
    const tenfold_op op = any_op();
    const tenfold_reduce_options options = reduce_options(true);
    shaped(tenfold_reduce_result(op, in_, axes_.data(), count_, &options, out_));
    run(tenfold_plan_reduce(plan(), op, in_, out_, axes_.data(), count_, &options));
  }

  void sum_to_shape() {
    const tenfold_reduce_options options = reduce_options(true);
    passed(tenfold_sum_to_shape_result(in_, out_->shape, out_->rank, &options, out_));
    run(tenfold_plan_sum_to_shape(plan(), in_, out_, &options));
  }

  void stats() {
    const std::array ops = {any_op(), any_op()};
    const tenfold_reduce_options options = reduce_options(true);
    tenfold_view* second = any_.values();
    std::array outs = {*out_, *second};
    passed(tenfold_stats_results(ops.data(), 2, in_, axes_.data(), count_, &options, outs.data()));
    *out_ = outs[0];
    *second = outs[1];
    const tenfold_status planned =
        tenfold_plan_stats(plan(), ops.data(), 2, in_, outs.data(), axes_.data(), count_, &options);
    if (!is_runnable(planned)) return;
    outs = {*out_, *second};
    args_.out = outs.data();
    args_.out_count = 2;
    passed(c::run(plan_, args_));
  }

  void sum_product() {
    const tenfold_view* other = args_.other = any_.values();
    args_.where = any_.rarely(any_.integers());
    const auto options = sized<tenfold_sum_product_options>(
        {0, any_.flag(), any_.flag(), any_.flag(), any_dtype(), args_.where});
    shaped(tenfold_sum_product_result(in_, other, axes_.data(), count_, &options, out_));
    run(tenfold_plan_sum_product(plan(), in_, other, out_, axes_.data(), count_, &options));
  }

  void quantized() {
    in_->dtype = choices_.one_in(2) ? TENFOLD_INT8 : TENFOLD_UINT8;
    const tenfold_op op = any_.code(TENFOLD_SUM, TENFOLD_SUM_SQUARES);
    const auto options = sized<tenfold_quantized_options>(
        {0, any_.flag(), any_.flag(), 1, any_.code(0, 127), 1, any_.real()});
    shaped(tenfold_quantized_reduce_result(op, in_, axes_.data(), count_, &options, out_));
    const double scale = any_.real();
    run(tenfold_plan_quantized_reduce(plan(), op, in_, scale, any_.code(0, 127), out_, axes_.data(),
                                      count_, &options));
  }

  void group() {
    const tenfold_op op = any_op();
    const tenfold_view* labels = args_.indices = labels_for_axes();
    const std::int64_t groups = large_or(0, 9);
    const tenfold_group_options options = group_options(true);
    shaped(
        tenfold_group_reduce_result(op, in_, labels, groups, axes_.data(), count_, &options, out_));
    run(tenfold_plan_group_reduce(plan(), op, in_, labels, out_, groups, axes_.data(), count_,
                                  &options));
  }

  void pointwise() {
    const tenfold_binary_op op = any_.code(TENFOLD_MULTIPLY, TENFOLD_DIVIDE);
    const tenfold_view* other = args_.other = any_.values();
    const auto options = sized<tenfold_pointwise_options>({.conjugate = any_.flag()});
    shaped(tenfold_pointwise_result(op, in_, other, &options, out_));
    run(tenfold_plan_pointwise(plan(), op, in_, other, out_, &options));
  }

  // A scatter's values have the shape of the gather from its target.
  void gather_or_scatter() {
    const auto way = choices_.pick<std::size_t>({0, 1, 2});
    const tenfold_view* indices = any_indices();
    const std::int64_t axis = choices_.one_in(8) ? TENFOLD_FLATTEN : any_.number(-1, 2);
    const auto options = sized<tenfold_take_options>({0, any_mode(), floats(), any_.scalar()});
    const std::array results = {tenfold_take_result, tenfold_take_along_axis_result,
                                tenfold_gather_nd_result};
    shaped(results.at(way)(in_, indices, axis, &options, out_));
    if (choices_.one_in(2)) {
      const std::array planners = {tenfold_plan_take, tenfold_plan_take_along_axis,
                                   tenfold_plan_gather_nd};
      return run(planners.at(way)(plan(), in_, indices, out_, axis, &options));
    }
    std::swap(args_.in, args_.out);
    const tenfold_scatter_op op = any_.code(TENFOLD_SCATTER_SUM, TENFOLD_SCATTER_ASSIGN);
    const auto how = sized<tenfold_scatter_options>({0, options.mode, floats(), any_.flag()});
    const auto planner = way == 0 ? tenfold_plan_scatter_reduce : tenfold_plan_scatter_along_axis;
    run(way == 2 ? tenfold_plan_scatter_nd(plan(), op, out_, indices, in_, &how)
                 : planner(plan(), op, out_, indices, in_, axis, &how));
  }

  void gradient() {
    const tenfold_view* indices = any_indices();
    const std::int64_t axis = any_.number(-1, 1);
    const std::int64_t extent = large_or(0, 9);
    const auto options =
        sized<tenfold_take_gradient_options>({0, any_mode(), floats(), any_.flag()});
    if (choices_.one_in(2)) {
      shaped(tenfold_take_gradient_result(in_, indices, extent, axis, &options, out_));
      return run(tenfold_plan_take_gradient(plan(), in_, indices, out_, axis, &options));
    }
    tenfold_view* rows = any_.integers();
    std::int64_t found = 0;
    args_.rows = rows;
    args_.row_count = &found;
    shaped(tenfold_sparse_take_gradient_result(in_, indices, extent, axis, &options, rows, out_));
    run(tenfold_plan_sparse_take_gradient(plan(), in_, indices, rows, out_, extent, axis,
                                          &options));
  }

  void bag() {
    const tenfold_op op = any_.code(TENFOLD_SUM, TENFOLD_MAX);
    const tenfold_view* indices = any_indices();
    if (indices->rank == 1) args_.offsets = any_.integers();
    args_.weights = any_.rarely(any_.values());
    const std::int32_t padded = any_.flag();
    const auto options = sized<tenfold_embedding_bag_options>(
        {0, args_.offsets, args_.weights, floats(), padded, padded != 0 ? any_.number(-2, 2) : 0});
    shaped(tenfold_embedding_bag_result(op, in_, indices, &options, out_));
    run(tenfold_plan_embedding_bag(plan(), op, in_, indices, out_, &options));
  }

  // Its state makes a round trip, on which it may be damaged.
  void accumulate() {
    const tenfold_op op = any_op();
    const bool grouped = choices_.one_in(3);
    const tenfold_reduce_options options = reduce_options(false);
    const tenfold_group_options of_groups = group_options(false);
    tenfold_accumulator* made = nullptr;
    passed(grouped ? tenfold_accumulator_create_grouped(&made, op, choices_.between(-1, 9),
                                                        axes_.data(), count_, &of_groups)
                   : tenfold_accumulator_create(&made, &op, 1, axes_.data(), count_, &options));
    const Owned first(made, tenfold_accumulator_destroy);
    auto piece = sized<tenfold_update_options>({.where = any_.rarely(any_.integers()),
                                                .weights = any_.rarely(any_.values()),
                                                .labels = grouped ? labels_for_axes() : nullptr});
    // An empty piece may have very many outputs, whose states would be allocated.
    const auto is_long = [](std::int64_t extent) { return extent > 100; };
    if (std::ranges::any_of(in_->shape, is_long) || !any_.give_memory()) return;
    for (int left = choices_.between(0, 2); left > 0; --left) {
      piece.has_offset = choices_.one_in(2) ? 1 : 0;
      piece.offset = piece.has_offset != 0 ? large_or(0, 9) : 0;
      std::array<std::int64_t, TENFOLD_MAX_RANK> whole = std::to_array(in_->shape);
      whole.at(choices_.pick<std::size_t>({0, 1, 2})) = large_or(70, 90);
      piece.whole_shape = choices_.one_in(3) ? whole.data() : nullptr;
      passed(tenfold_accumulator_update(first.get(), in_, &piece));
    }

    std::size_t size = 0;
    if (!passed(tenfold_accumulator_serialize(first.get(), nullptr, 0, &size))) return;
    std::vector<std::uint8_t> bytes(size);
    passed(tenfold_accumulator_serialize(first.get(), bytes.data(), size, &size));
    if (choices_.one_in(4)) ++bytes[static_cast<std::size_t>(choices_.byte()) % size];
    passed(tenfold_accumulator_deserialize(&made, bytes.data(), size));
    const Owned second(made, tenfold_accumulator_destroy);
    passed(tenfold_accumulator_merge(first.get(), second.get()));
    shaped(tenfold_accumulator_result(first.get(), any_.code(0, 0), out_));
    if (any_.give_memory()) passed(tenfold_accumulator_result_into(first.get(), 0, out_));
  }

 private:
  using Owned = std::unique_ptr<tenfold_accumulator, decltype(&tenfold_accumulator_destroy)>;

  tenfold_plan* plan() { return plan_.get(); }
  tenfold_op any_op() { return any_.code(TENFOLD_SUM, static_cast<tenfold_op>(kEveryOp.back())); }
  tenfold_index_mode any_mode() { return any_.code(TENFOLD_MODE_RAISE, TENFOLD_MODE_FILL); }
  tenfold_dtype any_dtype() { return choices_.one_in(6) ? any_.code(0, TENFOLD_OPAQUE) : 0; }
  double any_ddof() { return choices_.one_in(8) ? any_.real() : 0; }
  tenfold_norm_order any_ord() { return choices_.one_in(8) ? any_.code(0, TENFOLD_ORD_INF) : 0; }

  std::int64_t large_or(int low, int high) {
    return choices_.one_in(4) ? any_.extreme() : choices_.between(low, high);
  }

  tenfold_view* any_indices() {
    tenfold_view* indices = choices_.one_in(8) ? any_.values() : any_.integers();
    args_.indices = indices;
    return indices;
  }
  [[nodiscard]] std::int32_t floats() const { return args_.indices->dtype > TENFOLD_UINT64; }

  tenfold_view* labels_for_axes() {
    tenfold_view* labels = any_.integers();
    *labels = {.dtype = labels->dtype};
    for (const std::int64_t axis : axes_) {
      labels->shape[labels->rank++] =
          in_->shape[static_cast<std::uint64_t>(axis) % TENFOLD_MAX_RANK];
    }
    any_.disturb(*labels);
    return labels;
  }

  tenfold_reduce_options reduce_options(bool has_operands) {
    if (has_operands) {
      args_.where = any_.rarely(any_.integers());
      args_.weights = any_.rarely(any_.values());
      args_.mean = any_.rarely(any_.values());
    }
    return sized<tenfold_reduce_options>({0, any_.flag(), any_.flag(), any_.flag(), any_.flag(),
                                          any_ord(), any_dtype(), any_ddof(), any_.scalar(),
                                          any_.scalar(), args_.where, args_.weights, args_.mean});
  }

  tenfold_group_options group_options(bool has_operands) {
    if (has_operands) args_.weights = any_.rarely(any_.values());
    return sized<tenfold_group_options>({0, any_.flag(), any_.flag(), any_ord(), any_dtype(),
                                         any_ddof(), any_.scalar(), args_.weights});
  }

  bool passed(tenfold_status status) {
    if (status == TENFOLD_OK) return true;
    const std::string message = tenfold_last_error();
    const bool worded = message != stale_message() && !message.empty();
    if (status < TENFOLD_OK || status > TENFOLD_EMPTY_SLICE || !worded) {
      fault_ = "status " + std::to_string(status) + ": " + message;
    }
    return false;
  }

  void shaped(tenfold_status of_result) {
    if (passed(of_result)) any_.disturb(*out_);
  }

  bool is_runnable(tenfold_status planned) {
    return passed(planned) && tenfold_plan_workspace_bytes(plan()) <= kMostWorkspaceBytes &&
           any_.give_memory();
  }

  void run(tenfold_status planned) {
    if (is_runnable(planned)) passed(c::run(plan_, args_));
  }

  Choices& choices_;
  WildArguments any_;
  tenfold_view* in_ = any_.values();
  tenfold_view* out_ = any_.values();
  std::vector<std::int64_t> axes_ = any_.axes();
  std::int32_t count_ = choices_.one_in(8) ? choices_.between(-2, -1) : int(axes_.size());
  c::Plan plan_ = c::new_plan();
  tenfold_args args_ = {.in = in_, .out = out_};
  std::string fault_;
};

}  // namespace

std::string make_wild_call(Choices& choices) {
  const auto call = choices.pick<void (Caller::*)()>(
      {&Caller::reduce, &Caller::reduce, &Caller::sum_to_shape, &Caller::stats,
       &Caller::sum_product, &Caller::quantized, &Caller::group, &Caller::pointwise,
       &Caller::gather_or_scatter, &Caller::gather_or_scatter, &Caller::gather_or_scatter,
       &Caller::gradient, &Caller::bag, &Caller::accumulate});
  Caller caller(choices);
  (caller.*call)();
  return caller.fault();
}

}  // namespace tenfold::test
