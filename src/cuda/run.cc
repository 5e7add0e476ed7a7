#include "cuda/run.h"

#include "core/dtypes.h"
#include "cuda/kernels/kernels.h"
#include "cuda/queue.h"

namespace tenfold::cuda {
namespace {

std::byte* data_of(const Call& call, std::size_t operand) {
  return static_cast<std::byte*>(const_cast<void*>(call.operands[operand].data));
}

std::byte* aligned_workspace(const Call& call, std::size_t alignment) {
  std::byte* given = data_of(call, Call::kWorkspace);
  return given + (-reinterpret_cast<std::uintptr_t>(given) & (alignment - 1));
}

ReduceKernels kernels_for(const ReduceTiling& tiling) {
  const Recipe& recipe = tiling.recipe;
  switch (tiling.op) {
    case Op::kMin:
    case Op::kMax: return extreme_kernels(recipe.in, tiling.form);
    case Op::kArgMin:
    case Op::kArgMax: return arg_kernels(recipe.in, tiling.form);
    case Op::kProd: return product_kernels(recipe.in, tiling.form);
    case Op::kNorm:
      if (recipe.finish == Recipe::kPeak) return peak_kernels(recipe.in, tiling.form);
      return float_total_kernels(recipe, tiling.form);
    default:
      if (is_exact(recipe.in)) return integer_total_kernels(recipe.in, tiling.form);
      return float_total_kernels(recipe, tiling.form);
  }
}

Status find_bad_index(const TakeTiling& tiling, const Call& call, const Queue& queue,
                      std::optional<BadIndex>& bad) {
  IndexCheckArguments arguments;
  arguments.indices = data_of(call, Call::kOther);
  arguments.first_bad = aligned_workspace(call, sizeof(std::uint64_t));
  arguments.rule = tiling.rule;
  arguments.positions.set(tiling.indices, 1);
  std::int64_t position = 0;
  TENFOLD_RETURN_IF_ERROR(queue.set_all_bits(arguments.first_bad, sizeof position));
  TENFOLD_RETURN_IF_ERROR(
      queue.launch(index_check_kernel(),
                   ceil_div(arguments.positions.size(), kTakeBatch * kBlockThreads), arguments));
  TENFOLD_RETURN_IF_ERROR(queue.fetch(&position, arguments.first_bad, sizeof position));
  if (position < 0) return {};
  if (position >= arguments.positions.size()) {
    return fail(StatusCode::kInvalidArgument, call.name, "%s", "something else uses the workspace");
  }

  const std::int64_t bytes = size_of(tiling.rule.dtype);
  std::uint64_t bits = 0;
  TENFOLD_RETURN_IF_ERROR(
      queue.fetch(&bits, arguments.indices + arguments.positions.at(position, 1).offset[0],
                  static_cast<std::size_t>(bytes)));
  const bool is_signed = kind_of(tiling.rule.dtype) == Kind::kSigned;
  const std::uint64_t sign = is_signed ? std::uint64_t{1} << (8 * bytes - 1) : 0;
  bad = {position, static_cast<std::int64_t>((bits ^ sign) - sign)};
  return {};
}

}  // namespace

Status run(const ReduceTiling& tiling, const Call& call) {
  return Queue::with(call, [&](const Queue& queue) -> Status {
    const ReduceKernels kernels = kernels_for(tiling);
    const ReduceArguments arguments = {data_of(call, Call::kIn) + tiling.in_origin,
                                       data_of(call, Call::kOut) + tiling.out_origin,
                                       aligned_workspace(call, kWidestAccess), tiling};
    TENFOLD_RETURN_IF_ERROR(queue.launch(kernels.fold, tiling.blocks(), arguments));
    if (tiling.parts.value == 1) return {};
    return queue.launch(kernels.merge, tiling.merging_blocks(), arguments);
  });
}

Status run(const MultiplyTiling& tiling, const Call& call) {
  return Queue::with(call, [&](const Queue& queue) {
    const MultiplyArguments arguments = {data_of(call, Call::kIn) + tiling.origin[0],
                                         data_of(call, Call::kOther) + tiling.origin[1],
                                         data_of(call, Call::kOut) + tiling.origin[2], tiling};
    return queue.launch(multiply_kernel(tiling),
                        ceil_div(tiling.packs.size(), kMultiplyBatch * kBlockThreads), arguments);
  });
}

Status run(const TakeTiling& tiling, const Call& call, std::optional<BadIndex>& bad) {
  return Queue::with(call, [&](const Queue& queue) -> Status {
    if (tiling.run_bytes == 0) return {};
    if (tiling.rule.mode == IndexMode::kRaise) {
      TENFOLD_RETURN_IF_ERROR(find_bad_index(tiling, call, queue, bad));
      if (bad) return {};
    }
    TakeArguments arguments;
    arguments.table = data_of(call, Call::kIn);
    arguments.indices = data_of(call, Call::kOther);
    arguments.out = data_of(call, Call::kOut);
    arguments.rule = tiling.rule;
    arguments.fill = tiling.fill;
    arguments.chosen.set(tiling.chosen, 1);
    const int word_bytes = tiling.word_bytes(arguments.table, arguments.out);
    tiling.cut_into_words(word_bytes, arguments.words);
    return queue.launch(take_kernel(word_bytes),
                        ceil_div(arguments.words.size(), kTakeBatch * kBlockThreads), arguments);
  });
}

}  // namespace tenfold::cuda
