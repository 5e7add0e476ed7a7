#include "ops/accumulator_state.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "cpu/dispatch.h"
#include "exec/reduce_states.h"
#include "ops/reduce_member.h"
#include "ops/reduce_passes.h"
#include "ops/reduce_request.h"
#include "ops/reduce_types.h"
#include "ops/throwing.h"
#include "runtime/float_mode.h"

namespace tenfold {
namespace {

using ops::throw_if_error;

constexpr const char* kName = "Accumulator";
// Stands for a mask or weights where only their presence matters.
const Layout kSomeOperand(DType::kBool, {});

template <class... Arguments>
[[noreturn]] void refuse(StatusCode code, const char* format, Arguments... arguments) {
  throw Error(fail(code, kName, format, arguments...));
}

[[noreturn]] void refuse(const char* text) { refuse(StatusCode::kInvalidArgument, "%s", text); }

const cpu::Kernels& active_isa_kernels() {
  const cpu::Kernels* isa = cpu::active_kernels();
  if (isa == nullptr) throw Error(cpu::dispatch_error());
  return *isa;
}

ops::ReduceRequest parsed(const Layout& in, const Axes& axes, const ReduceOptions& options) {
  ops::ReduceRequest request;
  throw_if_error(request.parse(kName, in, axes, options));
  return request;
}

// Offsets in this layout count outputs.
template <class Pieces>
Layout outputs_of(const Pieces& pieces) {
  return {DType::kBool, pieces.shape};
}

template <class Pieces>
void check_alike(const Pieces& held, const Pieces& added) {
  if (added.dtype != held.dtype) {
    refuse(StatusCode::kInvalidType, "a piece of type %s cannot join pieces of type %s",
           name_of(added.dtype), name_of(held.dtype));
  }
  if (added.shape != held.shape) {
    refuse(StatusCode::kInvalidArgument,
           "with 1 for each reduced axis, a piece has the shape %s, but those before it have %s",
           TupleText(added.shape).c_str(), TupleText(held.shape).c_str());
  }
  if (added.weighted != held.weighted) refuse("either every piece has weights or none has");
}

// Takes in another extent, moved by `shift`.
template <class Extent>
Extent extended(const Extent& held, const Extent& added, std::int64_t shift) {
  if (shift < 0) refuse(StatusCode::kInvalidArgument, "the offset %" PRId64 " is negative", shift);
  if (added.end > kMaxKey - shift || added.elements > kMaxKey - held.elements) {
    refuse(StatusCode::kOverflow, "pieces cannot reach beyond 2^61 from the offset %" PRId64,
           shift);
  }
  const std::int64_t begin = added.begin + shift;
  Extent both = held;
  if (added.elements > 0) both.begin = held.elements > 0 ? std::min(held.begin, begin) : begin;
  both.elements += added.elements;
  both.next = added.end + shift;
  both.end = std::max(held.end, both.next);
  both.anchored = held.anchored || added.anchored;
  return both;
}

// Kernels take one pointer type whether they write through it or not.
template <class Totals>
exec::Store store_of(const Totals& totals, const ReduceTraits& traits) {
  return {{const_cast<std::byte*>(totals.states.data()), std::ssize(totals.states) / traits.slots},
          totals.counts.empty() ? nullptr : const_cast<std::int64_t*>(totals.counts.data())};
}

}  // namespace

Accumulator::State::State(Ops listed, const Axes& axes, const ReduceOptions& options)
    : ops_(listed.begin(), listed.end()), axes_(axes), options_(options) {
  throw_if_error(ops::check_shared_options(kName, listed, options));
  if (options.accumulate) refuse("the option 'accumulate' does not apply");
  if (options.where != nullptr || options.weights != nullptr || options.mean != nullptr) {
    refuse("a mask and weights come with each piece, and a given mean does not apply");
  }
}

Accumulator::State::Recipe Accumulator::State::recipe(std::size_t which, DType in,
                                                      ReduceOptions operands,
                                                      std::optional<Encoding> out) const {
  Recipe recipe;
  recipe.op = ops::info_of(ops_[which]);
  const ops::OpInfo& op = *recipe.op;
  ReduceOptions own = ops::options_for(op, operands);
  const Encoding result = {ops::result_type(op, in, own), false};
  // The states must hold any number of elements.
  throw_if_error(ops::choose_member(active_isa_kernels(), {op, own, in, result, kMaxKey},
                                    recipe.member, recipe.outlet));
  if (out && out->dtype != result.dtype) {
    refuse(StatusCode::kInvalidType, "the output has the type %s, but the result has %s",
           name_of(out->dtype), name_of(result.dtype));
  }
  recipe.outlet.out = out.value_or(result);
  return recipe;
}

Accumulator::State::Recipe Accumulator::State::recipe(std::size_t which, const Pieces& pieces,
                                                      std::optional<Encoding> out) const {
  ReduceOptions operands = options_;
  operands.where = &kSomeOperand;
  if (pieces.weighted) operands.weights = &kSomeOperand;
  return recipe(which, pieces.dtype, operands, out);
}

std::vector<Accumulator::State::Totals> Accumulator::State::empty_totals(
    const Pieces& pieces) const {
  const std::int64_t outputs = outputs_of(pieces).size();
  if (outputs > std::numeric_limits<std::int64_t>::max() >> 12) throw std::bad_alloc();
  std::vector<Totals> all(ops_.size());
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const exec::Member member = recipe(i, pieces).member;
    const ReduceTraits& traits = member.kernels->traits;
    all[i].states.resize(
        static_cast<std::size_t>(traits.slots * exec::padded_pitch(outputs, traits)));
    if (member.tally != nullptr && !traits.keyed) {
      all[i].counts.resize(static_cast<std::size_t>(outputs + cpu::kSpareBytes / 8));
    }
    const cpu::States states = store_of(all[i], traits).states;
    member.kernels->start(states, outputs, nullptr);
  }
  return all;
}

void Accumulator::State::update(const View& piece, const UpdateOptions& given,
                                const Executor& executor) {
  ReduceOptions options = ops::with_operands(kName, options_, {given.where, given.weights});
  throw_if_error(ops::check_shared_options(kName, ops_, options));
  options.keepdims = true;
  const ops::ReduceRequest request = parsed(piece.layout, axes_, options);
  ops::ExpectedInputs inputs;
  inputs.remember(piece.layout, options);
  plan::PerOperand<const std::byte*> data;
  throw_if_error(inputs.check(kName, piece, given.where, given.weights, {}, data));

  const Dims shape = request.shape();
  Pieces pieces = {piece.layout.dtype(), options.weights != nullptr, {shape.begin(), shape.end()}};
  if (pieces_) check_alike(*pieces_, pieces);
  const std::int64_t offset = given.offset.value_or(extent_.next);
  const Extent extent =
      extended(extent_, {request.reduced, 0, request.reduced, 0, given.offset.has_value()}, offset);

  std::vector<exec::Member> members;
  std::vector<exec::Outlet> outlets;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const Recipe own = recipe(i, pieces.dtype, options);
    members.push_back(own.member);
    members.back().has_initial = false;  // it joins the result, so that merging counts it once
    outlets.push_back(own.outlet);
  }
  const auto passes = std::make_unique<ops::ReducePasses>();
  passes->plan(request.operands, inputs.masked(), members,
               std::vector(ops_.size(), outputs_of(pieces)), outlets);
  const auto workspace = std::make_unique_for_overwrite<std::byte[]>(passes->workspace_bytes());
  std::vector<exec::Store> stores(ops_.size());
  if (!pieces_) totals_ = empty_totals(pieces);

  // Nothing throws from here on.
  pieces_ = std::move(pieces);
  extent_ = extent;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    stores[i] = store_of(totals_[i], members[i].kernels->traits);
  }
  passes->for_each(active_isa_kernels(), data, [&](const exec::Pass& pass, std::size_t first) {
    exec::StoreMerger merger(pass, first, outlets, stores, options.last ? -offset : offset);
    exec::run_pass(pass, workspace.get(), executor, merger);
  });
}

void Accumulator::State::merge(const State& other) {
  if (other.serialized_options() != serialized_options()) {
    refuse("cannot merge one with other operations or options");
  }
  const Pieces* const known = other.pieces_ ? &*other.pieces_ : (pieces_ ? &*pieces_ : nullptr);
  if (known == nullptr) return;
  if (pieces_) check_alike(*pieces_, *known);
  const Layout outputs = outputs_of(*known);
  if (parsed(outputs, axes_, {}).operands.axes != parsed(outputs, other.axes_, {}).operands.axes) {
    refuse("cannot merge one that reduces other axes");
  }
  if (!other.pieces_) return;

  const bool follows = !other.extent_.anchored && other.extent_.end > extent_.begin;
  const auto indexes = [](Op op) { return ops::info_of(op)->family == ops::Family::kArg; };
  const bool has_gaps = extent_.elements < extent_.end - extent_.begin;
  if (follows && has_gaps && std::ranges::any_of(ops_, indexes)) {
    refuse("pieces with no offset could belong in a gap between these or after them; give offsets");
  }
  const std::int64_t shift = follows ? extent_.end : 0;
  Extent extent = extended(extent_, other.extent_, shift);
  extent.next = extent.end;
  std::vector<const cpu::ReduceKernels*> kernels;
  for (std::size_t i = 0; i < ops_.size(); ++i) kernels.push_back(recipe(i, *known).member.kernels);
  if (!pieces_) {
    totals_ = empty_totals(*known);
    pieces_ = other.pieces_;
  }

  extent_ = extent;
  const runtime::DefaultFloatMode mode;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const ReduceTraits& traits = kernels[i]->traits;
    kernels[i]->merge(store_of(totals_[i], traits).states,
                      store_of(other.totals_[i], traits).states, outputs.size(),
                      options_.last ? -shift : shift);
    std::ranges::transform(totals_[i].counts, other.totals_[i].counts, totals_[i].counts.begin(),
                           std::plus());
  }
}

const Accumulator::State::Pieces& Accumulator::State::pieces_for_result(std::size_t which) const {
  if (which >= ops_.size()) {
    refuse(StatusCode::kInvalidArgument, "there is no result %zu among %zu", which, ops_.size());
  }
  if (!pieces_) refuse("there is no result before the first piece");
  return *pieces_;
}

Layout Accumulator::State::result_layout(std::size_t which) const {
  const Pieces& pieces = pieces_for_result(which);
  return {recipe(which, pieces).outlet.result, parsed(outputs_of(pieces), axes_, options_).shape()};
}

void Accumulator::State::result_into(const MutableView& out, std::size_t which) const {
  const Layout layout = result_layout(which);
  throw_if_error(ops::check_output(kName, out.layout, layout.shape()));
  ops::Expected expected;
  expected.remember(out.layout);
  throw_if_error(expected.check(kName, "the output", Output(out)));

  Recipe own = recipe(which, pieces_for_result(which), encoding_of(out.layout));
  const ops::Family family = own.op->family;
  if (extent_.elements == 0 &&
      (family == ops::Family::kArg || (family == ops::Family::kExtreme && !options_.initial))) {
    refuse(StatusCode::kInvalidArgument, "%s needs an element, but every piece was empty",
           own.op->name);
  }
  own.outlet.order.origin = 0;
  plan::walk_row_major(out.layout, own.outlet.order.loops);
  if (!exec::write_stored(active_isa_kernels(), own.member, own.outlet,
                          store_of(totals_[which], own.member.kernels->traits), extent_.elements,
                          static_cast<std::byte*>(out.data))) {
    throw Error(ops::empty_slice(*own.op));
  }
}

}  // namespace tenfold
