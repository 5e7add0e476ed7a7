#include "reduce/accumulator/state.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "reduce/types.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {

void refuse_use(const char* text) {
  throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName, "%s", text));
}

void Pieces::check_alike(const Pieces& added) const {
  if (added.dtype != dtype) {
    throw Error(fail(StatusCode::kInvalidType, kAccumulatorName,
                     "a piece of type %s cannot join pieces of type %s", name_of(added.dtype),
                     name_of(dtype)));
  }
  if (added.shape != shape) {
    throw Error(
        fail(StatusCode::kInvalidArgument, kAccumulatorName,
             "with 1 for each reduced axis, a piece has the shape %s, but those before it have %s",
             TupleText(added.shape).c_str(), TupleText(shape).c_str()));
  }
  if (added.weighted != weighted) refuse_use("either every piece has weights or none has");
  if (added.whole != whole)
    refuse_use("either every piece has the same whole_shape or none has one");
}

Extent Extent::with(const Extent& added, std::int64_t shift) const {
  if (shift < 0)
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "the offset %" PRId64 " is negative", shift));
  if (added.end > kMaxKey - shift || added.elements > kMaxKey - elements) {
    throw Error(fail(StatusCode::kOverflow, kAccumulatorName,
                     "pieces cannot reach beyond 2^61 from the offset %" PRId64, shift));
  }
  const std::int64_t first = added.begin + shift;
  Extent both = *this;
  if (added.elements > 0) both.begin = elements > 0 ? std::min(begin, first) : first;
  both.elements += added.elements;
  both.next = added.end + shift;
  both.end = std::max(end, both.next);
  both.anchored = anchored || added.anchored;
  return both;
}

// With groups the options are those of group_reduce, and else those of stats.
void Accumulation::check(const ReduceOptions& given) const {
  throw_if_error(groups && ops.size() == 1
                     ? check_group_options(kAccumulatorName, ops[0], *groups, given)
                     : check_shared_options(kAccumulatorName, ops, given));
}

ReduceRequest Accumulation::parsed(const Layout& in, const ReduceOptions& given) const {
  ReduceRequest request;
  throw_if_error(request.parse(kAccumulatorName, in, axes, given));
  return request;
}

exec::Outlet Accumulation::choose(std::size_t which, DType in, const ReduceOptions& given,
                                  exec::Recipe& recipe) const {
  const OpInfo op = groups ? renamed(ops[which], kGroupName) : *info_of(ops[which]);
  const ReduceOptions own = groups ? given : options_for(op, given);
  // The states must hold any number of elements, which is up to kMaxKey.
  const Wanted wanted = {
      op, own, in, {result_type(op, in, own), false}, kMaxKey, groups.has_value()};
  exec::Outlet outlet;
  throw_if_error(choose_recipe(wanted, recipe, outlet));
  return outlet;
}

std::vector<exec::Store> Accumulation::empty_totals(const Pieces& kind) const {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max() >> 12;
  const std::int64_t outputs = kind.outputs().size();
  if (std::max<std::int64_t>(groups.value_or(1), 1) > kMost / std::max<std::int64_t>(outputs, 1))
    throw OutOfMemory(kAccumulatorName, "the states", std::numeric_limits<std::size_t>::max());
  const std::int64_t count = groups.value_or(1) * outputs;

  // Any piece may bring a mask. Only the presence of operands matters here, not their layouts.
  const Layout some_operand;
  ReduceOptions given = options;
  given.where = &some_operand;
  if (kind.weighted) given.weights = &some_operand;
  std::vector<exec::Store> all;
  all.reserve(ops.size());
  for (std::size_t i = 0; i < ops.size(); ++i) {
    exec::Recipe recipe;
    const exec::Outlet outlet = choose(i, kind.dtype, given, recipe);
    allocating(kAccumulatorName, "the states",
               exec::StoredStates::bytes_for(recipe.kernels->traits, count),
               [&] { all.emplace_back(recipe, outlet, count); });
    if (recipe.counts())
      allocate_zeros(kAccumulatorName, "the counts", count + cpu::kSpareBytes / 8, all[i].counts);
    if (groups) allocate_zeros(kAccumulatorName, "the groups' sizes", *groups, all[i].sizes);
  }
  return all;
}

std::size_t Accumulation::state_bytes() const noexcept {
  std::size_t bytes = 0;
  for (const exec::Store& store : totals) {
    bytes += store.states.bytes() + 8 * (store.counts.size() + store.sizes.size());
  }
  return bytes;
}

bool Accumulation::reserve_digits() {
  return std::ranges::all_of(totals, [](exec::Store& own) { return own.states.reserve_digits(); });
}

void Accumulation::release_unused_digits() {
  for (exec::Store& own : totals) own.states.release_reserve_if_unused();
}

void Accumulation::adopt(std::vector<exec::Store> copy) {
  for (const exec::Store& own : copy) {
    if (own.states.is_spoilt())
      throw OutOfMemory(kAccumulatorName, "the states", own.states.bytes());
  }
  totals = std::move(copy);
}

void Accumulation::merge(const Accumulation& other) {
  if (!has_options_of(other)) refuse_use("cannot merge one with other operations or options");
  if (!pieces && !other.pieces) return;
  Pieces kind = other.pieces ? *other.pieces : *pieces;
  if (pieces) pieces->check_alike(kind);
  const Layout outputs = kind.outputs();
  if (parsed(outputs, {}).operands.axes != other.parsed(outputs, {}).operands.axes)
    refuse_use("cannot merge one that reduces other axes");
  if (!other.pieces) return;

  const bool follows = !other.extent.anchored && other.extent.end > extent.begin;
  const auto indexes = [](Op op) { return info_of(op)->gives == Gives::kIndex; };
  const bool has_gaps = extent.elements < extent.end - extent.begin;
  if (follows && has_gaps && std::ranges::any_of(ops, indexes)) {
    refuse_use(
        "pieces with no offset could belong in a gap between these or after them; give offsets");
  }
  const std::int64_t shift = follows ? extent.end : 0;
  Extent grown = extent.with(other.extent, shift);
  grown.next = grown.end;

  const auto merge_into = [&](std::vector<exec::Store>& stores) {
    const runtime::DefaultFloatMode mode;
    for (std::size_t i = 0; i < stores.size(); ++i) {
      stores[i].merge(other.totals[i], options.last ? -shift : shift);
    }
  };
  if (!pieces) {  // then nothing is shifted
    adopt(other.totals);
  } else if (&other == this || !reserve_digits()) {
    std::vector<exec::Store> copy = totals;
    merge_into(copy);
    adopt(std::move(copy));
  } else {
    merge_into(totals);
    release_unused_digits();
  }
  pieces = std::move(kind);
  extent = grown;
}

}  // namespace tenfold::ops
