#include "tenfold/accumulator.h"

#include "reduce/accumulator/state.h"
#include "runtime/float_mode.h"

namespace tenfold {

using ops::kAccumulatorName;
using ops::refuse_use;
using ops::throw_if_error;

class [[gnu::visibility("hidden")]] Accumulator::State : public ops::Accumulation {
 public:
  State() = default;
  State(Ops listed, const Axes& reduced, const ReduceOptions& given,
        std::optional<std::int64_t> num_groups) {
    ops.assign(listed.begin(), listed.end());
    axes = reduced;
    options = given;
    groups = num_groups;
    check(options);
    if (options.accumulate) refuse_use("the option 'accumulate' does not apply");
    if (options.where != nullptr || options.weights != nullptr || options.mean != nullptr)
      refuse_use("a mask and weights come with each piece, and a given mean does not apply");
  }
};

namespace {

template <class Work>
auto allocating_states(std::size_t bytes, const Work& work) {
  return ops::allocating(kAccumulatorName, "a copy of the states", bytes, work);
}

// Has the shape of the results. There must be one with the number `which`.
ops::ReduceRequest request_for_result(const ops::Accumulation& state, std::size_t which) {
  if (which >= state.ops.size()) {
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "there is no result %zu among %zu", which, state.ops.size()));
  }
  if (!state.pieces) refuse_use("there is no result before the first piece");
  ops::ReduceRequest request = state.parsed(state.pieces->outputs(), state.options);
  if (state.groups) request.add_group_axis(*state.groups);
  return request;
}

// Returns its data.
std::byte* checked_output(const MutableView& out, DType dtype, Dims shape) {
  throw_if_error(ops::check_output(kAccumulatorName, out.layout, shape));
  ops::Expected expected;
  expected.remember(out.layout);
  ops::OperandCheck check(kAccumulatorName, {}, 0);
  std::byte* const data = check.output("the output", expected, out);
  if (!check.passed()) throw Error(check.error());
  if (out.layout.dtype() == dtype) return data;
  throw Error(fail(StatusCode::kInvalidType, kAccumulatorName,
                   "the output has the type %s, but the result has %s", name_of(out.layout.dtype()),
                   name_of(dtype)));
}

}  // namespace

Accumulator::Accumulator(Ops ops, const Axes& axes, const ReduceOptions& options)
    : state_(std::make_unique<State>(ops, axes, options, std::nullopt)) {}
Accumulator::Accumulator(std::unique_ptr<State> state) : state_(std::move(state)) {}
Accumulator::Accumulator(const Accumulator& other)
    : state_(allocating_states(other.state_bytes(),
                               [&] { return std::make_unique<State>(*other.state_); })) {}
Accumulator::~Accumulator() = default;

Accumulator Accumulator::by_group(Op op, std::int64_t num_groups, const Axes& axes,
                                  const GroupOptions& options) {
  return Accumulator(
      std::make_unique<State>(Ops{op}, axes, ops::reduce_options_of(options), num_groups));
}

Accumulator& Accumulator::operator=(const Accumulator& other) {
  if (this != &other) state_ = std::move(Accumulator(other).state_);
  return *this;
}

void Accumulator::update(const View& piece, const UpdateOptions& options,
                         const Executor& executor) {
  allocating_states(state_bytes(), [&] { state_->update(piece, options, executor); });
}

void Accumulator::merge(const Accumulator& other) {
  allocating_states(other.state_bytes(), [&] {
    this == &other ? state_->merge(State(*other.state_)) : state_->merge(*other.state_);
  });
}

Layout Accumulator::result_layout(std::size_t which) const {
  const ops::ReduceRequest request = request_for_result(*state_, which);
  return {state_->totals[which].outlet.result, request.shape()};
}

void Accumulator::result_into(const MutableView& out, std::size_t which) const {
  const ops::ReduceRequest request = request_for_result(*state_, which);
  const exec::Store& store = state_->totals[which];
  std::byte* const data = checked_output(out, store.outlet.result, request.shape());
  const Op op = state_->ops[which];
  exec::Outlet outlet = store.outlet;
  outlet.out = encoding_of(out.layout);
  outlet.finishing.reduced = state_->extent.elements;
  plan::OutputLoops order = {0, {}};
  const runtime::DefaultFloatMode mode;

  if (!state_->groups) {
    if (state_->extent.elements == 0 && ops::info_of(op)->needs_an_element(state_->options)) {
      throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                       "%s needs an element, but every piece was empty", name_of(op)));
    }
    plan::walk_row_major(out.layout, order.loops);
    if (!store.write(outlet, order, data)) throw Error(ops::empty_slice(*ops::info_of(op)));
  } else if (out.layout.size() > 0) {
    const std::size_t group_axis = request.operands.first_reduced();
    const Dims strides = out.layout.strides();
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (axis != group_axis) order.loops.push_merging({request.shape()[axis], {strides[axis]}});
    }
    const exec::GroupWriter writer = {outlet, order.loops, strides[group_axis], data};
    writer({{0, *state_->groups}, {0, order.loops.size()}}, store.finished(), store.sizes.data());
    throw_if_error(ops::status_of(writer, op));
  }
}

Array Accumulator::result(std::size_t which) const {
  Array result = ops::allocate(kAccumulatorName, result_layout(which));
  result_into(result.view(), which);
  return result;
}

std::vector<std::int64_t> Accumulator::sizes() const {
  if (!state_->pieces) return {};
  return allocating_states(state_bytes(), [&] {
    return state_->groups ? state_->totals[0].sizes : std::vector{state_->extent.elements};
  });
}

std::size_t Accumulator::state_bytes() const noexcept { return state_->state_bytes(); }

std::vector<std::byte> Accumulator::serialize() const {
  return allocating_states(state_bytes(), [&] { return state_->serialize(); });
}

Accumulator Accumulator::deserialize(std::span<const std::byte> bytes) {
  auto state = std::make_unique<State>();
  allocating_states(bytes.size(), [&] { state->deserialize(bytes); });
  return Accumulator(std::move(state));
}

}  // namespace tenfold
