#include "tenfold/accumulator.h"

#include "engine/throwing.h"
#include "reduce/accumulator/state.h"

namespace tenfold {
namespace {

template <class Work>
auto allocating_states(std::size_t bytes, const Work& work) {
  return ops::allocating(kAccumulatorName, "a copy of the states", bytes, work);
}

}  // namespace

Accumulator::Accumulator(Ops ops, const Axes& axes, const ReduceOptions& options)
    : state_(std::make_unique<State>(ops, axes, options)) {}
Accumulator::Accumulator(std::unique_ptr<State> state) : state_(std::move(state)) {}
Accumulator::Accumulator(const Accumulator& other)
    : state_(allocating_states(other.state_bytes(),
                               [&] { return std::make_unique<State>(*other.state_); })) {}
Accumulator::~Accumulator() = default;

Accumulator Accumulator::by_group(Op op, std::int64_t num_groups, const Axes& axes,
                                  const GroupOptions& options) {
  return Accumulator(std::make_unique<State>(op, num_groups, axes, options));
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

Layout Accumulator::result_layout(std::size_t which) const { return state_->result_layout(which); }

void Accumulator::result_into(const MutableView& out, std::size_t which) const {
  state_->result_into(out, which);
}

Array Accumulator::result(std::size_t which) const {
  Array result = ops::allocate(kAccumulatorName, result_layout(which));
  result_into(result.view(), which);
  return result;
}

std::vector<std::int64_t> Accumulator::sizes() const {
  return allocating_states(state_bytes(), [&] { return state_->sizes(); });
}

std::size_t Accumulator::state_bytes() const noexcept { return state_->state_bytes(); }

std::vector<std::byte> Accumulator::serialize() const {
  return allocating_states(state_bytes(), [&] { return state_->serialize(); });
}

Accumulator Accumulator::deserialize(std::span<const std::byte> bytes) {
  return Accumulator(allocating_states(
      bytes.size(), [&] { return std::make_unique<State>(State::deserialize(bytes)); }));
}

}  // namespace tenfold
