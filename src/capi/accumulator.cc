// The accumulator is the only part of the C interface whose C++ throws.
#include "tenfold/accumulator.h"

#include <new>

#include "capi/call.h"
#include "capi/options.h"

using namespace tenfold;
using capi::Call;

struct tenfold_accumulator {
  Accumulator held;
};

namespace {

// Does the work only if the arguments were good.
template <class Work>
tenfold_status attempt(Call& call, const Work& work) noexcept {
  try {
    if (call.ok()) work();
    return call.status();
  } catch (const Error& error) {
    return call.finish(Status(error.code(), error.what()));
  } catch (const OutOfMemory& error) {
    return call.fail(TENFOLD_OUT_OF_MEMORY, "out of memory: cannot allocate %zu bytes",
                     error.bytes());
  } catch (const std::bad_alloc&) {
    return call.fail(TENFOLD_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return call.fail(TENFOLD_INTERNAL_ERROR, "%s", error.what());
  } catch (...) {
    return call.fail(TENFOLD_INTERNAL_ERROR, "an unknown exception");
  }
}

template <class Make>
tenfold_status create(Call& call, tenfold_accumulator** accumulator, const Make& make) {
  if (accumulator != nullptr) *accumulator = nullptr;
  call.require("accumulator", accumulator);
  return attempt(call, [&] { *accumulator = new tenfold_accumulator{make()}; });
}

std::size_t index_of(Call& call, std::int32_t which) {
  if (which < 0) call.fail(TENFOLD_INVALID_ARGUMENT, "there is no result %d", which);
  return static_cast<std::size_t>(which);
}

}  // namespace

tenfold_status tenfold_accumulator_create(tenfold_accumulator** accumulator, const tenfold_op* ops,
                                          int32_t op_count, const int64_t* axes, int32_t axis_count,
                                          const tenfold_reduce_options* options) {
  Call call(__func__);
  const Ops listed = call.ops(ops, op_count);
  const Axes reduced = call.axes(axes, axis_count);
  const ReduceOptions shared = options_of(call, options);
  return create(call, accumulator, [&] { return Accumulator(listed, reduced, shared); });
}

tenfold_status tenfold_accumulator_create_grouped(tenfold_accumulator** accumulator, tenfold_op op,
                                                  int64_t num_groups, const int64_t* axes,
                                                  int32_t axis_count,
                                                  const tenfold_group_options* options) {
  Call call(__func__);
  const Op only = call.enumerator<Op>("op", op);
  const Axes grouped = call.axes(axes, axis_count);
  const GroupOptions own = options_of(call, options);
  return create(call, accumulator,
                [&] { return Accumulator::by_group(only, num_groups, grouped, own); });
}

tenfold_status tenfold_accumulator_copy(tenfold_accumulator** accumulator,
                                        const tenfold_accumulator* source) {
  Call call(__func__);
  call.require("source", source);
  return create(call, accumulator, [&] { return source->held; });
}

tenfold_status tenfold_accumulator_deserialize(tenfold_accumulator** accumulator,
                                               const void* buffer, size_t bytes) {
  Call call(__func__);
  call.require("buffer", buffer);
  return create(call, accumulator, [&] {
    return Accumulator::deserialize({static_cast<const std::byte*>(buffer), bytes});
  });
}

void tenfold_accumulator_destroy(tenfold_accumulator* accumulator) { delete accumulator; }

tenfold_status tenfold_accumulator_update(tenfold_accumulator* accumulator,
                                          const tenfold_view* piece,
                                          const tenfold_update_options* options) {
  Call call(__func__);
  call.require("accumulator", accumulator);
  const Input in = call.input("piece", piece);
  const tenfold_update_options given = call.read("options", options);
  UpdateOptions update = {.offset = call.optional("offset", given.has_offset, given.offset),
                          .where = call.optional_input("where", given.where),
                          .weights = call.optional_input("weights", given.weights),
                          .labels = call.optional_input("labels", given.labels),
                          .invert_where = given.invert_where != 0};
  const capi::ChosenExecutor executor(call, given.threads, given.executor);
  return attempt(call, [&] {
    if (given.whole_shape != nullptr)
      update.whole_shape.assign(given.whole_shape, given.whole_shape + in.layout->rank());
    accumulator->held.update({in.data, *in.layout, in.device}, update, executor);
  });
}

tenfold_status tenfold_accumulator_merge(tenfold_accumulator* accumulator,
                                         const tenfold_accumulator* other) {
  Call call(__func__);
  call.require("accumulator", accumulator);
  call.require("other", other);
  return attempt(call, [&] { accumulator->held.merge(other->held); });
}

tenfold_status tenfold_accumulator_result(const tenfold_accumulator* accumulator, int32_t which,
                                          tenfold_view* out) {
  Call call(__func__);
  call.require("accumulator", accumulator);
  const std::size_t index = index_of(call, which);
  call.require("out", out);
  return attempt(call, [&] { *out = capi::result_view(accumulator->held.result_layout(index)); });
}

tenfold_status tenfold_accumulator_result_into(const tenfold_accumulator* accumulator,
                                               int32_t which, const tenfold_view* out) {
  Call call(__func__);
  call.require("accumulator", accumulator);
  const std::size_t index = index_of(call, which);
  const Output to = call.output("out", out);
  return attempt(call, [&] {
    accumulator->held.result_into({to.data, *to.layout, to.device}, index);
  });
}

tenfold_status tenfold_accumulator_serialize(const tenfold_accumulator* accumulator, void* buffer,
                                             size_t capacity, size_t* bytes) {
  Call call(__func__);
  call.require("accumulator", accumulator);
  if (capacity > 0) call.require("buffer", buffer);
  call.require("bytes", bytes);
  return attempt(call, [&] {
    const std::vector<std::byte> state = accumulator->held.serialize();
    *bytes = state.size();
    if (capacity >= state.size()) {
      std::ranges::copy(state, static_cast<std::byte*>(buffer));
    } else if (buffer != nullptr) {
      call.fail(TENFOLD_SHORT_WORKSPACE, "the buffer has %zu bytes, but the state needs %zu",
                capacity, state.size());
    }
  });
}
