#include "tenfold/embedding_bag.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "engine/dispatch.h"
#include "engine/transfer.h"
#include "index/bag/run.h"
#include "index/expected_indices.h"
#include "index/request.h"
#include "reduce/types.h"

namespace tenfold {
namespace {

using cpu::Combine;

constexpr const char* kName = "embedding_bag";

struct PlannedBag {
  [[nodiscard]] std::int64_t workspace_bytes() const { return bag.scratch.bytes(); }

  [[nodiscard]] Explanation explain() const {
    if (bag.nest.tasks == 0) return {};
    const bool whole = bag.of_whole_bags != nullptr;
    return {.strategy = whole ? strategy::kWholeBags : strategy::kBagTotals,
            .packs = !whole && bag.of_rows.packs(bag.nest.columns.extent,
                                                 bag.nest.columns.stride[plan::kTableSide]),
            .tasks = bag.nest.tasks,
            .parallel = bag.nest.parallel};
  }

  Status run(const EmbeddingBagArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const {
    ops::OperandCheck check(kName, workspace, workspace_bytes());
    std::byte* const into = check.output("the output", out, args.out);
    if (!bag.offsets) check.absent("offsets", args.offsets);
    if (!bag.weights) check.absent("weights", args.weights);
    const exec::BagData data = {
        check.input("the table", table, args.table),
        indices.show(check, args.indices),
        bag.offsets ? check.input("offsets", offsets, args.offsets) : nullptr,
        bag.weights ? check.input("weights", weights, args.weights) : nullptr,
        into,
        workspace.data()};
    if (!check.passed()) return check.error();
    if (exec::run_bag(bag, data, executor)) return {};
    TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(kName, executor));
    return refuse(data);
  }

  Status refuse(const exec::BagData& data) const {
    const std::optional<exec::BadOffset> bad = exec::first_bad_offset(bag, data);
    if (!bad) return indices.refuse(kName, *bag.isa, bag.indices, data.indices);
    const bool is_unsigned = bag.offsets && bag.offsets->dtype == DType::kUInt64;
    return fail(StatusCode::kInvalidArgument, kName,
                "offset %s at position %" PRId64
                " is invalid: offsets begin at 0, never "
                "decrease, and go up to the number of indices, %" PRId64,
                NumberText(bad->value, is_unsigned).c_str(), bad->position, bag.nest.map.count);
  }

  ops::Expected table;
  ops::ExpectedIndices indices;
  ops::Expected offsets;
  ops::Expected weights;
  ops::Expected out;
  exec::Bag bag;
};

Status check_bags(const Layout& indices, const Layout* offsets) {
  if (offsets != nullptr) {
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "offsets", *offsets));
    TENFOLD_RETURN_IF_ERROR(ops::check_integers(kName, "offsets", *offsets));
    if (offsets->rank() != 1) {
      return fail(StatusCode::kInvalidArgument, kName, "offsets must be 1-D, not of shape %s",
                  TupleText(offsets->shape()).c_str());
    }
  }
  if (indices.rank() == (offsets != nullptr ? 1 : 2)) return {};
  return fail(StatusCode::kInvalidArgument, kName, "indices of shape %s must be %s",
              TupleText(indices.shape()).c_str(),
              offsets != nullptr ? "1-D when there are offsets" : "2-D when there are no offsets");
}

Status check_weights(Op op, const Layout& indices, const Layout& weights) {
  if (op == Op::kMax) return fail(StatusCode::kInvalidArgument, kName, "max takes no weights");
  TENFOLD_RETURN_IF_ERROR(ops::check_weight_type(kName, weights));
  if (std::ranges::equal(weights.shape(), indices.shape())) return {};
  return fail(StatusCode::kInvalidArgument, kName,
              "weights of shape %s must have the indices' shape %s",
              TupleText(weights.shape()).c_str(), TupleText(indices.shape()).c_str());
}

Status parse(Op op, const Layout& table, const Layout& indices, const EmbeddingBagOptions& options,
             plan::Indexing& indexing, Layout& result) {
  if (op != Op::kSum && op != Op::kMean && op != Op::kMax) {
    return fail(StatusCode::kInvalidArgument, kName, "the operation must be sum, mean or max");
  }
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, "the table", table));
  if (table.rank() == 0) return fail(StatusCode::kInvalidArgument, kName, "the table has no axis");
  TENFOLD_RETURN_IF_ERROR(ops::parse_indexing(kName, {ops::Gather::kTake, 0},
                                              table.shape().first(1), indices, indexing));
  if (!options.float_indices)
    TENFOLD_RETURN_IF_ERROR(ops::check_integers(kName, "indices", indices));
  TENFOLD_RETURN_IF_ERROR(check_bags(indices, options.offsets));
  const bool weighted = options.weights != nullptr;
  if (weighted) TENFOLD_RETURN_IF_ERROR(check_weights(op, indices, *options.weights));
  if (op == Op::kMax && is_complex(table.dtype())) {
    return fail(StatusCode::kInvalidType, kName, "%s values have no order", name_of(table.dtype()));
  }
  const std::int64_t rows = table.shape()[0];
  if (const auto padding = options.padding_index;
      padding && (*padding < -rows || *padding >= rows)) {
    return fail(StatusCode::kIndexOutOfRange, kName,
                "padding_index %" PRId64 " is out of bounds for axis 0 with size %" PRId64,
                *padding, rows);
  }
  std::array<std::int64_t, kMaxRank> shape;
  std::ranges::copy(table.shape(), shape.begin());
  shape[0] = (options.offsets != nullptr ? *options.offsets : indices).shape()[0];
  result = Layout(ops::result_type(*ops::info_of(weighted ? Op::kMean : op), table.dtype(), {}),
                  {shape.data(), table.shape().size()});
  return ops::check_layout(kName, "the result", result);
}

void choose_kernels(Op op, DType result, exec::Bag& bag) {
  const Encoding table = bag.table;
  const auto choose = [&](Combine combine) {
    bag.of_rows.choose(*bag.isa, combine, table, bag.working);
  };
  bag.compensated = false;
  bag.of_tiles = nullptr;
  // Narrower integers add up exactly in float64.
  const bool wide_integers = is_integer(table.dtype) && size_of(table.dtype) >= 4;
  bag.integer_mean =
      op == Op::kMean && wide_integers && !bag.weights
          ? bag.isa->reduce.find(cpu::Reducer::kMean, cpu::Gate::kOpen, widest_of(table.dtype))
          : nullptr;
  bag.divides = op == Op::kMean && bag.integer_mean == nullptr;
  bag.identity = {};
  if (op == Op::kMax || is_exact(result)) {
    bag.working = is_half(result) ? DType::kFloat32 : result;
    const double lowest = -std::numeric_limits<double>::infinity();
    bag.identity = exec::identity_in(*bag.isa, op == Op::kMax ? lowest : 0, bag.working);
    return choose(op == Op::kMax ? Combine::kMax : Combine::kSum);
  }
  bag.working = widest_of(bag.integer_mean != nullptr ? table.dtype : result);
  bag.compensated = !is_half(table.dtype) && table.dtype != DType::kFloat32;
  if (bag.compensated) {
    return choose(bag.weights ? Combine::kCompensatedWeightedSum : Combine::kCompensatedSum);
  }
  choose(bag.weights ? Combine::kWeightedSum : Combine::kSum);
  if (table.dtype == DType::kFloat32) {
    bag.of_tiles = bag.isa->index.combine(Combine::kCompensatedSum, bag.working, bag.working);
  }
}

cpu::BagKernel whole_bag_kernel(Op op, const exec::Bag& bag) {
  if (bag.nest.tasks == 0) return nullptr;
  const Encoding table = bag.table;
  const plan::Loop<2>& columns = bag.nest.columns;
  const bool fits =
      table.is_native(bag.out.dtype) && (op == Op::kSum || (op == Op::kMean && !bag.weights)) &&
      (columns.extent == 1 || columns.stride[plan::kTableSide] == size_of(table.dtype));
  // Adding whole rows in turn reads memory better, and gives float32 the same bits.
  const bool streams = bag.nest.streams_wide_rows && table.dtype == DType::kFloat32;
  return fits && !streams ? bag.isa->index.bag(table.dtype, bag.weights.has_value()) : nullptr;
}

// float64 has room for the sums and products of all narrower types, but bfloat16 may add in
// float32.
bool may_leave_range(const exec::Bag& bag) {
  const DType element = real_of(bag.table.dtype);
  return element == DType::kFloat64 || element == DType::kBFloat16 ||
         (bag.weights && bag.weights->dtype == DType::kFloat64);
}

}  // namespace

Result<Layout> embedding_bag_result(Op op, const Layout& table, const Layout& indices,
                                    const EmbeddingBagOptions& options) noexcept {
  plan::Indexing indexing;
  Layout result;
  TENFOLD_RETURN_IF_ERROR(parse(op, table, indices, options, indexing, result));
  return result;
}

Result<EmbeddingBagPlan> plan_embedding_bag(Op op, const Layout& table, const Layout& indices,
                                            const Layout& out,
                                            const EmbeddingBagOptions& options) noexcept {
  return ops::make_plan<EmbeddingBagPlan, PlannedBag>([&](PlannedBag& planned) -> Status {
    plan::Indexing indexing;
    Layout result;
    TENFOLD_RETURN_IF_ERROR(parse(op, table, indices, options, indexing, result));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, "the output", out));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out, result.shape()));
    TENFOLD_RETURN_IF_ERROR(
        ops::check_cast(kName, "result", result.dtype(), "an output", out.dtype()));

    exec::Bag& bag = planned.bag;
    bag.isa = cpu::active_kernels();
    if (bag.isa == nullptr) return cpu::dispatch_error();
    TENFOLD_RETURN_IF_ERROR(ops::parse_index_kind(kName, indices, IndexMode::kRaise,
                                                  options.float_indices, bag.indices));
    bag.table = encoding_of(table);
    bag.out = encoding_of(out);
    bag.checks_first = !options.disposable_out;
    bag.padding = -1;
    if (const auto padding = options.padding_index) {
      bag.padding = *padding < 0 ? *padding + table.shape()[0] : *padding;
    }
    if (options.offsets != nullptr) {
      bag.offsets = encoding_of(*options.offsets);
      bag.offset_stride = options.offsets->strides()[0];
      planned.offsets.remember(*options.offsets);
    }
    if (options.weights != nullptr) {
      bag.weights = encoding_of(*options.weights);
      planned.weights.remember(*options.weights);
    }
    choose_kernels(op, result.dtype(), bag);
    plan::plan_bag_nest(indexing, table, indices, options.weights, out, size_of(bag.working),
                        bag.padding >= 0, bag.nest);
    bag.of_whole_bags = whole_bag_kernel(op, bag);
    const plan::Loop<2>& columns = bag.nest.columns;
    bag.stages_results =
        bag.of_whole_bags != nullptr &&
        (bag.out.swapped ||
         (columns.extent > 1 && columns.stride[plan::kDenseSide] != size_of(bag.out.dtype)));
    bag.may_leave_range = op != Op::kMax && may_leave_range(bag);
    bag.scratch = plan::scratch_slots(bag.nest.tasks > 0 ? exec::bag_task_bytes() : 0,
                                      bag.nest.parallel ? bag.nest.tasks : 1);
    planned.table.remember(table);
    planned.indices.remember(indices, indexing, table.shape());
    planned.out.remember(out);
    return {};
  });
}

}  // namespace tenfold
