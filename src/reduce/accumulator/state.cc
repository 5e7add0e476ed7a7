#include "reduce/accumulator/state.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "engine/dispatch.h"
#include "engine/throwing.h"
#include "reduce/recipe.h"
#include "reduce/types.h"

namespace tenfold {

using ops::throw_if_error;

void Accumulator::State::refuse(const char* text) {
  throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName, "%s", text));
}

const cpu::Kernels& Accumulator::State::active_kernels() {
  const cpu::Kernels* isa = cpu::active_kernels();
  if (isa == nullptr) throw Error(cpu::dispatch_error());
  return *isa;
}

ops::ReduceRequest Accumulator::State::parsed(const Layout& in, const Axes& axes,
                                              const ReduceOptions& options) {
  ops::ReduceRequest request;
  throw_if_error(request.parse(kAccumulatorName, in, axes, options));
  return request;
}

void Accumulator::State::Pieces::check_alike(const Pieces& added) const {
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
  if (added.weighted != weighted) refuse("either every piece has weights or none has");
  if (added.whole != whole) refuse("either every piece has the same whole_shape or none has one");
}

Accumulator::State::Extent Accumulator::State::Extent::with(const Extent& added,
                                                            std::int64_t shift) const {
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

Accumulator::State::State(Ops listed, const Axes& axes, const ReduceOptions& options,
                          const std::optional<Groups>& groups)
    : ops_(listed.begin(), listed.end()), axes_(axes), options_(options), groups_(groups) {
  check_options(options);
  if (options.accumulate) refuse("the option 'accumulate' does not apply");
  if (options.where != nullptr || options.weights != nullptr || options.mean != nullptr) {
    refuse("a mask and weights come with each piece, and a given mean does not apply");
  }
}

// With groups the options are those of group_reduce, and else those of stats.
void Accumulator::State::check_options(const ReduceOptions& options) const {
  throw_if_error(groups_ && ops_.size() == 1
                     ? ops::check_options(kAccumulatorName, ops_, options)
                     : ops::check_shared_options(kAccumulatorName, ops_, options));
}

exec::GroupRecipe Accumulator::State::recipe_for(std::size_t which, DType in,
                                                 const ReduceOptions& options) const {
  exec::GroupRecipe chosen;
  // The states must hold any number of elements, which is up to kMaxKey.
  if (groups_) {
    const ops::GroupRequest request = group_request(options);
    const Encoding result = {ops::result_type(request.op, in, request.options), false};
    throw_if_error(request.choose_kernels(in, result, kMaxKey, chosen));
  } else {
    const ops::OpInfo& op = *ops::info_of(ops_[which]);
    const ReduceOptions own = ops::options_for(op, options);
    const Encoding result = {ops::result_type(op, in, own), false};
    throw_if_error(ops::choose_recipe(active_kernels(), {op, own, in, result, kMaxKey},
                                      chosen.recipe, chosen.outlet));
  }
  return chosen;
}

exec::GroupRecipe Accumulator::State::recipe_for(std::size_t which, const Pieces& pieces) const {
  // It stands for a mask or weights where only their presence matters.
  static const Layout some_operand(DType::kBool, {});
  ReduceOptions options = options_;
  options.where = &some_operand;
  if (pieces.weighted) options.weights = &some_operand;
  return recipe_for(which, pieces.dtype, options);
}

std::int64_t Accumulator::State::count_states(const Pieces& pieces) const {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max() >> 12;
  const std::int64_t outputs = pieces.outputs().size();
  const std::int64_t groups = groups_ ? groups_->count : 1;
  if (std::max<std::int64_t>(groups, 1) > kMost / std::max<std::int64_t>(outputs, 1))
    throw OutOfMemory(kAccumulatorName, "the states", std::numeric_limits<std::size_t>::max());
  return groups * outputs;
}

std::vector<exec::Store> Accumulator::State::empty_totals(const Pieces& pieces) const {
  const std::int64_t count = count_states(pieces);
  std::vector<exec::Store> all;
  all.reserve(ops_.size());
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const exec::Recipe recipe = recipe_for(i, pieces).recipe;
    const ReduceTraits& traits = recipe.kernels->traits;
    ops::allocating(kAccumulatorName, "the states", exec::StoredStates::bytes_for(traits, count),
                    [&] {
                      all.push_back({{*recipe.kernels, count}});
                    });
    if (recipe.tally != nullptr && !traits.keyed) {
      ops::allocate_zeros(kAccumulatorName, "the counts", count + cpu::kSpareBytes / 8,
                          all[i].counts);
    }
    if (groups_)
      ops::allocate_zeros(kAccumulatorName, "the groups' sizes", groups_->count, all[i].sizes);
  }
  return all;
}

std::vector<std::int64_t> Accumulator::State::sizes() const {
  if (!pieces_) return {};
  if (groups_) return totals_[0].sizes;
  return {extent_.elements};
}

std::size_t Accumulator::State::state_bytes() const noexcept {
  std::size_t bytes = 0;
  for (const exec::Store& totals : totals_) {
    bytes += totals.states.bytes() + 8 * (totals.counts.size() + totals.sizes.size());
  }
  return bytes;
}

bool Accumulator::State::can_spill() const {
  return std::ranges::any_of(totals_,
                             [](const exec::Store& own) { return own.states.can_spill(); });
}

void Accumulator::State::check_not_spoilt(const std::vector<exec::Store>& totals) {
  for (const exec::Store& own : totals) {
    if (own.states.is_spoilt())
      throw OutOfMemory(kAccumulatorName, "the states", own.states.bytes());
  }
}

void Accumulator::State::merge(const State& other) {
  if (other.serialized_options() != serialized_options()) {
    refuse("cannot merge one with other operations or options");
  }
  const Pieces* const known = other.pieces_ ? &*other.pieces_ : (pieces_ ? &*pieces_ : nullptr);
  if (known == nullptr) return;
  if (pieces_) pieces_->check_alike(*known);
  const Layout outputs = known->outputs();
  if (parsed(outputs, axes_, {}).operands.axes != parsed(outputs, other.axes_, {}).operands.axes) {
    refuse("cannot merge one that reduces other axes");
  }
  if (!other.pieces_) return;

  const bool follows = !other.extent_.anchored && other.extent_.end > extent_.begin;
  const auto indexes = [](Op op) { return ops::info_of(op)->gives == ops::Gives::kIndex; };
  const bool has_gaps = extent_.elements < extent_.end - extent_.begin;
  if (follows && has_gaps && std::ranges::any_of(ops_, indexes)) {
    refuse("pieces with no offset could belong in a gap between these or after them; give offsets");
  }
  const std::int64_t shift = follows ? extent_.end : 0;
  Extent extent = extent_.with(other.extent_, shift);
  extent.next = extent.end;
  if (!pieces_) {  // then nothing is shifted
    Pieces pieces = *known;
    totals_ = std::vector(other.totals_);
    pieces_ = std::move(pieces);
    extent_ = extent;
    return;
  }

  const cpu::Kernels& isa = active_kernels();
  const auto merge_into = [&](std::vector<exec::Store>& totals) {
    for (std::size_t i = 0; i < totals.size(); ++i) {
      exec::merge_stores(isa, other.totals_[i], options_.last ? -shift : shift, totals[i]);
    }
  };
  if (can_spill()) {
    std::vector<exec::Store> totals = totals_;
    merge_into(totals);
    check_not_spoilt(totals);
    totals_ = std::move(totals);
  } else {
    merge_into(totals_);
  }
  extent_ = extent;
}

const Accumulator::State::Pieces& Accumulator::State::pieces_for_result(std::size_t which) const {
  if (which >= ops_.size()) {
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "there is no result %zu among %zu", which, ops_.size()));
  }
  if (!pieces_) refuse("there is no result before the first piece");
  return *pieces_;
}

Layout Accumulator::State::result_layout(std::size_t which) const {
  const Pieces& pieces = pieces_for_result(which);
  if (groups_) return grouped_layout(pieces);
  return {recipe_for(which, pieces).outlet.result,
          parsed(pieces.outputs(), axes_, options_).shape()};
}

void Accumulator::State::result_into(const MutableView& out, std::size_t which) const {
  const Layout layout = result_layout(which);
  throw_if_error(ops::check_output(kAccumulatorName, out.layout, layout.shape()));
  ops::Expected expected;
  expected.remember(out.layout);
  ops::OperandCheck check(kAccumulatorName, {}, 0);
  check.output("the output", expected, out);
  if (!check.passed()) throw Error(check.error());
  if (out.layout.dtype() != layout.dtype()) {
    throw Error(fail(StatusCode::kInvalidType, kAccumulatorName,
                     "the output has the type %s, but the result has %s",
                     name_of(out.layout.dtype()), name_of(layout.dtype())));
  }

  exec::GroupRecipe own = recipe_for(which, *pieces_);
  own.outlet.out = encoding_of(out.layout);
  if (groups_) return write_groups(own, out);
  const ops::OpInfo& op = *ops::info_of(ops_[which]);
  if (extent_.elements == 0 && op.needs_an_element(options_)) {
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "%s needs an element, but every piece was empty", op.name));
  }
  own.outlet.order.origin = 0;
  plan::walk_row_major(out.layout, own.outlet.order.loops);
  if (!exec::write_stored(active_kernels(), own.recipe, own.outlet, totals_[which],
                          extent_.elements, static_cast<std::byte*>(out.data))) {
    throw Error(ops::empty_slice(op));
  }
}

}  // namespace tenfold
