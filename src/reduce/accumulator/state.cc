#include "reduce/accumulator/state.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "engine/dispatch.h"
#include "engine/throwing.h"
#include "reduce/recipe.h"
#include "reduce/run/states.h"
#include "reduce/types.h"
#include "runtime/float_mode.h"

namespace tenfold {

using ops::throw_if_error;

void Accumulator::State::refuse(const char* text) {
  throw Error(fail(StatusCode::kInvalidArgument, kName, "%s", text));
}

const cpu::Kernels& Accumulator::State::active_kernels() {
  const cpu::Kernels* isa = cpu::active_kernels();
  if (isa == nullptr) throw Error(cpu::dispatch_error());
  return *isa;
}

const Layout& Accumulator::State::some_operand() {
  static const Layout layout(DType::kBool, {});
  return layout;
}

ops::ReduceRequest Accumulator::State::parsed(const Layout& in, const Axes& axes,
                                              const ReduceOptions& options) {
  ops::ReduceRequest request;
  throw_if_error(request.parse(kName, in, axes, options));
  return request;
}

void Accumulator::State::Pieces::check_alike(const Pieces& added) const {
  if (added.dtype != dtype) {
    throw Error(fail(StatusCode::kInvalidType, kName,
                     "a piece of type %s cannot join pieces of type %s", name_of(added.dtype),
                     name_of(dtype)));
  }
  if (added.shape != shape) {
    throw Error(
        fail(StatusCode::kInvalidArgument, kName,
             "with 1 for each reduced axis, a piece has the shape %s, but those before it have %s",
             TupleText(added.shape).c_str(), TupleText(shape).c_str()));
  }
  if (added.weighted != weighted) refuse("either every piece has weights or none has");
  if (added.whole != whole) refuse("either every piece has the same whole_shape or none has one");
}

Accumulator::State::Extent Accumulator::State::Extent::with(const Extent& added,
                                                            std::int64_t shift) const {
  if (shift < 0)
    throw Error(
        fail(StatusCode::kInvalidArgument, kName, "the offset %" PRId64 " is negative", shift));
  if (added.end > kMaxKey - shift || added.elements > kMaxKey - elements) {
    throw Error(fail(StatusCode::kOverflow, kName,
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

// Kernels take one pointer type whether they write through it or not.
exec::Store Accumulator::State::Totals::store() const {
  return {&states, counts.empty() ? nullptr : const_cast<std::int64_t*>(counts.data())};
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

// With groups they are those of group_reduce, and else those of stats.
void Accumulator::State::check_options(const ReduceOptions& options) const {
  throw_if_error(groups_ && ops_.size() == 1 ? ops::check_options(kName, ops_, options)
                                             : ops::check_shared_options(kName, ops_, options));
}

Accumulator::State::Operation Accumulator::State::operation(std::size_t which, DType in,
                                                            const ReduceOptions& operands) const {
  Operation made;
  made.op = ops::info_of(ops_[which]);
  const ops::OpInfo& op = *made.op;
  const ReduceOptions own = ops::options_for(op, operands);
  const Encoding result = {ops::result_type(op, in, own), false};
  // The states must hold any number of elements.
  throw_if_error(ops::choose_recipe(active_kernels(), {op, own, in, result, kMaxKey}, made.recipe,
                                    made.outlet));
  return made;
}

Accumulator::State::Operation Accumulator::State::operation(std::size_t which,
                                                            const Pieces& pieces) const {
  if (groups_) {
    const auto group = group_kernels(pieces);
    return {ops::info_of(ops_[which]), group->recipe, group->outlet};
  }
  ReduceOptions operands = options_;
  operands.where = &some_operand();
  if (pieces.weighted) operands.weights = &some_operand();
  return operation(which, pieces.dtype, operands);
}

std::int64_t Accumulator::State::count_states(const Pieces& pieces) const {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max() >> 12;
  const std::int64_t outputs = pieces.outputs().size();
  const std::int64_t groups = groups_ ? groups_->count : 1;
  if (std::max<std::int64_t>(groups, 1) > kMost / std::max<std::int64_t>(outputs, 1))
    throw OutOfMemory(kName, "the states", std::numeric_limits<std::size_t>::max());
  return groups * outputs;
}

std::vector<Accumulator::State::Totals> Accumulator::State::empty_totals(
    const Pieces& pieces) const {
  const std::int64_t count = count_states(pieces);
  std::vector<Totals> all;
  all.reserve(ops_.size());
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const exec::Recipe recipe = operation(i, pieces).recipe;
    const ReduceTraits& traits = recipe.kernels->traits;
    ops::allocating(kName, "the states", exec::StoredStates::bytes_for(traits, count), [&] {
      all.push_back({{*recipe.kernels, count}});
    });
    if (recipe.tally != nullptr && !traits.keyed) {
      ops::allocate_zeros(kName, "the counts", count + cpu::kSpareBytes / 8, all[i].counts);
    }
    if (groups_) ops::allocate_zeros(kName, "the groups' sizes", groups_->count, all[i].sizes);
  }
  return all;
}

std::size_t Accumulator::State::state_bytes() const noexcept {
  std::size_t bytes = 0;
  for (const Totals& totals : totals_) {
    bytes += totals.states.bytes() + 8 * (totals.counts.size() + totals.sizes.size());
  }
  return bytes;
}

bool Accumulator::State::can_spill() const {
  return std::ranges::any_of(totals_, [](const Totals& own) { return own.states.can_spill(); });
}

void Accumulator::State::check_not_spoilt(const std::vector<Totals>& totals) {
  for (const Totals& own : totals) {
    if (own.states.is_spoilt()) throw OutOfMemory(kName, "the states", own.states.bytes());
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

  if (can_spill()) {
    std::vector<Totals> totals = totals_;
    merge_totals(other, shift, totals);
    check_not_spoilt(totals);
    totals_ = std::move(totals);
  } else {
    merge_totals(other, shift, totals_);
  }
  extent_ = extent;
}

void Accumulator::State::merge_totals(const State& other, std::int64_t shift,
                                      std::vector<Totals>& totals) const {
  std::vector<const cpu::ReduceKernels*> kernels;
  for (std::size_t i = 0; i < ops_.size(); ++i)
    kernels.push_back(operation(i, *pieces_).recipe.kernels);
  const std::int64_t count = count_states(*pieces_);
  plan::OutputLoops order = {0, {}};
  order.loops.push({count, {1}});

  // Nothing throws from here on.
  const runtime::DefaultFloatMode mode;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    Totals& own = totals[i];
    const Totals& theirs = other.totals_[i];
    if (own.states.can_spill()) {
      exec::merge_into_store(active_kernels(), *kernels[i], {theirs.states.states(), {}}, 0, {},
                             order, {0, count}, {&own.states, nullptr});
    } else {
      kernels[i]->merge(own.states.states(), theirs.states.states(), count,
                        options_.last ? -shift : shift);
    }
    std::ranges::transform(own.counts, theirs.counts, own.counts.begin(), std::plus());
    std::ranges::transform(own.sizes, theirs.sizes, own.sizes.begin(), std::plus());
  }
}

const Accumulator::State::Pieces& Accumulator::State::pieces_for_result(std::size_t which) const {
  if (which >= ops_.size()) {
    throw Error(fail(StatusCode::kInvalidArgument, kName, "there is no result %zu among %zu", which,
                     ops_.size()));
  }
  if (!pieces_) refuse("there is no result before the first piece");
  return *pieces_;
}

Layout Accumulator::State::result_layout(std::size_t which) const {
  const Pieces& pieces = pieces_for_result(which);
  if (groups_) return grouped_layout(pieces);
  return {operation(which, pieces).outlet.result,
          parsed(pieces.outputs(), axes_, options_).shape()};
}

void Accumulator::State::result_into(const MutableView& out, std::size_t which) const {
  const Layout layout = result_layout(which);
  throw_if_error(ops::check_output(kName, out.layout, layout.shape()));
  ops::Expected expected;
  expected.remember(out.layout);
  ops::OperandCheck check(kName, {}, 0);
  check.output("the output", expected, out);
  if (!check.passed()) throw Error(check.error());
  if (out.layout.dtype() != layout.dtype()) {
    throw Error(fail(StatusCode::kInvalidType, kName,
                     "the output has the type %s, but the result has %s",
                     name_of(out.layout.dtype()), name_of(layout.dtype())));
  }
  if (groups_) return write_groups(out);

  Operation own = operation(which, *pieces_);
  own.outlet.out = encoding_of(out.layout);
  if (extent_.elements == 0 && own.op->needs_an_element(options_)) {
    throw Error(fail(StatusCode::kInvalidArgument, kName,
                     "%s needs an element, but every piece was empty", own.op->name));
  }
  own.outlet.order.origin = 0;
  plan::walk_row_major(out.layout, own.outlet.order.loops);
  if (!exec::write_stored(active_kernels(), own.recipe, own.outlet, totals_[which].store(),
                          extent_.elements, static_cast<std::byte*>(out.data))) {
    throw Error(ops::empty_slice(*own.op));
  }
}

}  // namespace tenfold
