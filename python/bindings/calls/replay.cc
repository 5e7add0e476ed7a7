#include "calls/replay.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "arguments.h"
#include "calls/call_key.h"

namespace tenfold::python {
namespace {

struct Recording {
  int plans = 0;
  bool interrupted = false;
  const char* name = nullptr;
  std::array<nb::object, std::tuple_size_v<Operands>> operands;
  nb::object out;
  nb::object result;
  nb::object second_out;
  Rerun rerun;
};

thread_local Recording* recording = nullptr;
// On all threads, under the GIL. It is nearly always 0, and quicker to read than a thread's own.
int recordings = 0;

// How to make an array like one that a call returned.
class Pattern {
 public:
  explicit Pattern(PyArrayObject* like)
      : descr_(nb::borrow(reinterpret_cast<PyObject*>(PyArray_DESCR(like)))),
        shape_(PyArray_DIMS(like), PyArray_DIMS(like) + PyArray_NDIM(like)),
        strides_(PyArray_STRIDES(like), PyArray_STRIDES(like) + PyArray_NDIM(like)) {}

  [[nodiscard]] PyArray_Descr* descr() const {
    return reinterpret_cast<PyArray_Descr*>(descr_.ptr());
  }
  [[nodiscard]] bool is_number() const {
    return shape_.empty() && PyTypeNum_ISNUMBER(descr()->type_num);
  }
  [[nodiscard]] nb::object make() const { return new_array(descr(), shape_, strides_.data()); }

 private:
  nb::object descr_;
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
};

nb::object result_of(const nb::object& out) {
  PyArrayObject* const array = as_array(out);
  return PyArray_NDIM(array) == 0 ? checked(PyArray_ToScalar(PyArray_DATA(array), array)) : out;
}

class Replay {
 public:
  // Null if the call did something that a replay would not.
  static std::unique_ptr<Replay> of(const CallKey& key, Recording& seen, nb::handle result) {
    if (seen.plans != 1 || seen.interrupted || !seen.result.is(result)) return nullptr;
    if (PyArray_NBYTES(as_array(seen.out)) == 0) return nullptr;
    auto replay = std::make_unique<Replay>();
    std::vector<PyObject*> unused(key.arrays().begin(), key.arrays().end());
    const auto claim = [&](nb::handle array) -> std::optional<std::size_t> {
      const auto found = std::ranges::find(unused, array.ptr());
      if (found == unused.end()) return std::nullopt;
      *found = Py_None;
      return found - unused.begin();
    };
    for (std::size_t k = 0; k < seen.operands.size(); ++k) {
      if (!seen.operands[k]) continue;
      replay->sources_[k] = claim(seen.operands[k]);
      if (replay->sources_[k]) continue;
      // It was made from numbers, which are part of the key.
      replay->constants_[k] = PyArray_DATA(as_array(seen.operands[k]));
      replay->held_.push_back(seen.operands[k]);
    }
    replay->given_out_ = claim(seen.out);
    // The value of any other array, such as an axis, may have shaped the plan.
    if (std::ranges::count(unused, Py_None) != std::ssize(unused)) return nullptr;
    replay->keep(key, seen);
    return replay;
  }

  [[nodiscard]] bool matches(const CallKey& key) const {
    return std::ranges::equal(key.words(), words_);
  }

  // Null, with nothing written, if `out` needs the care of an ordinary call.
  [[nodiscard]] nb::object run(const CallKey& key) const {
    OperandData in = constants_;
    for (std::size_t k = 0; k < in.size(); ++k) {
      if (const auto source = sources_[k]) in[k] = PyArray_DATA(as_array(key.arrays()[*source]));
    }
    if (!given_out_) return outs_.size() > 1 ? into_new_pair(in) : into_new(in);
    const nb::handle out = key.arrays()[*given_out_];
    if (!PyArray_ISWRITEABLE(as_array(out))) return {};
    const Status status = rerun_(in, PyArray_DATA(as_array(out)));
    if (status.code() == StatusCode::kOverlap) return {};
    check(name_, status);
    return nb::borrow(out);
  }

 private:
  void keep(const CallKey& key, Recording& seen) {
    words_.assign(key.words().begin(), key.words().end());
    for (PyObject* named : key.named()) held_.push_back(nb::borrow(named));
    name_ = seen.name;
    rerun_ = std::move(seen.rerun);
    outs_.emplace_back(as_array(seen.out));
    if (seen.second_out) outs_.emplace_back(as_array(seen.second_out));
  }

  [[nodiscard]] nb::object into_new(const OperandData& in) const {
    if (outs_[0].is_number()) {
      std::array<long double, 2> element;  // room for any number
      check(name_, rerun_(in, element.data()));
      return checked(PyArray_Scalar(element.data(), outs_[0].descr(), nullptr));
    }
    const nb::object out = outs_[0].make();
    check(name_, rerun_(in, PyArray_DATA(as_array(out))));
    return result_of(out);
  }

  [[nodiscard]] nb::object into_new_pair(const OperandData& in) const {
    const nb::object first = outs_[0].make();
    const nb::object second = outs_[1].make();
    PairData data = {PyArray_DATA(as_array(first)), PyArray_DATA(as_array(second))};
    check(name_, rerun_(in, &data));
    return nb::make_tuple(result_of(first), result_of(second));
  }

  std::vector<std::uint64_t> words_;
  std::vector<nb::object> held_;
  const char* name_ = nullptr;
  Rerun rerun_;
  // Positions among the call's arrays.
  std::array<std::optional<std::size_t>, std::tuple_size_v<Operands>> sources_;
  std::optional<std::size_t> given_out_;
  OperandData constants_ = {};
  std::vector<Pattern> outs_;
};

struct Slot {
  // Python's count of references, unlike a shared_ptr's, needs no atomic instruction.
  void keep(std::unique_ptr<Replay> made) {
    nb::object capsule =
        nb::capsule(made.get(), [](void* held) noexcept { delete static_cast<Replay*>(held); });
    replay = made.release();
    std::swap(owner, capsule);
  }

  std::uint64_t last_miss = 0;
  const Replay* replay = nullptr;
  nb::object owner;
};

Slot& slot_for(const CallKey& key) {
  constexpr int kBits = 8;
  // Never destroyed, since Python is gone by then.
  static auto& slots = *new std::array<Slot, std::size_t{1} << kBits>;
  return slots[key.hash() >> (64 - kBits)];
}

}  // namespace

bool is_recording() { return recordings > 0 && recording != nullptr; }

void record_plan(const char* name, const Operands& operands, const NumpyArray& out, Rerun rerun) {
  ++recording->plans;
  recording->name = name;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k] != nullptr) recording->operands[k] = operands[k]->object();
  }
  recording->out = out.object();
  recording->rerun = std::move(rerun);
}

nb::object record_result(const NumpyArray& out, nb::object result) {
  if (is_recording() && recording->out.is(out.object())) recording->result = result;
  return result;
}

nb::object record_pair(const NumpyArray& out, const NumpyArray& second, nb::object pair) {
  if (is_recording() && recording->out.is(out.object())) recording->second_out = second.object();
  return record_result(out, std::move(pair));
}

nb::object call_or_replay(const PlainFunction& plain, PyObject* const* values,
                          std::size_t positional, PyObject* keywords) {
  const auto call = [&] {
    return sleeping_at_exit([&] { return plain.call(values, positional, keywords); });
  };
  // A signal handler or a finalizer may call in during a recording.
  if (is_recording()) recording->interrupted = true;
  const CallKey key(plain.function, arguments_of(values, positional, keywords), keywords);
  if (!key.usable()) return checked(call());
  Slot& slot = slot_for(key);
  if (slot.replay != nullptr && slot.replay->matches(key)) {
    // Another thread may take the slot whenever the GIL is released.
    const nb::object owner = slot.owner;
    if (nb::object result = slot.replay->run(key)) return result;
    return checked(call());
  }
  if (std::exchange(slot.last_miss, key.hash()) != key.hash()) return checked(call());

  Recording seen;
  Recording* const outer = std::exchange(recording, &seen);
  ++recordings;
  PyObject* const returned = call();
  --recordings;
  recording = outer;
  nb::object result = checked(returned);
  // Python code has run since, and may have reshaped an argument.
  const CallKey after(plain.function, arguments_of(values, positional, keywords), keywords);
  if (!std::ranges::equal(key.words(), after.words())) return result;
  if (auto replay = Replay::of(after, seen, result)) slot.keep(std::move(replay));
  return result;
}

}  // namespace tenfold::python
