#include "exec/reduce_output.h"

#include <algorithm>
#include <utility>

#include "exec/reduce_scratch.h"
#include "exec/transfer.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kChunk = 256;

// Some results, which move between two buffers as their type changes.
class Results {
 public:
  Results(const Reduction& reduction, cpu::States states, std::int64_t count)
      : isa_(*reduction.isa), dtype_(reduction.kernels->result), count_(count) {
    reduction.kernels->finish(states, count, reduction.nest.reduced, values_);
  }

  void convert_to(DType dtype) {
    if (dtype == dtype_) return;
    isa_.pack.convert(dtype_, values_, dtype, spare_, count_);
    std::swap(values_, spare_);
    dtype_ = dtype;
  }

  // In the widest type of the output's kind, so that it is rounded once and an integer loses
  // nothing.
  void add_stored(Encoding stored, const std::byte* base, const cpu::Grid& grid) {
    convert_to(widest_of(stored.dtype));
    Transfer(isa_, stored, dtype_).read(base, grid, spare_);
    isa_.binary(cpu::Arithmetic::kAdd,
                dtype_)({{values_, 0, false}, {spare_, 0, false}, values_, 0, 1, count_});
  }

  void store(Encoding stored, std::byte* base, const cpu::Grid& grid) const {
    Transfer(isa_, stored, dtype_).write(values_, base, grid);
  }

 private:
  const cpu::Kernels& isa_;
  DType dtype_;
  std::int64_t count_;
  std::array<Buffer<kChunk * 16>, 2> buffers_;
  std::byte* values_ = buffers_[0].data();
  std::byte* spare_ = buffers_[1].data();
};

static_assert(kChunk % cpu::kSpareLanes == 0, "a whole vector must fit at the end of a chunk");

}  // namespace

void write_results(const Reduction& reduction, cpu::States states, plan::OutputRange outputs,
                   std::byte* out) {
  std::array<std::int64_t, kChunk> listed;
  for (std::int64_t done = 0; done < outputs.count; done += kChunk) {
    const std::int64_t count = std::min(kChunk, outputs.count - done);
    const Stretch where =
        stretch_of(reduction.nest.kept_out, 0, outputs.first + done, count, listed.data());
    std::byte* base = out + reduction.nest.out_origin + where.origin;
    const cpu::Grid grid = one_row(where.positions);

    Results results(reduction, advanced(states, done, reduction.kernels->traits), count);
    if (reduction.result != reduction.out.dtype) results.convert_to(reduction.result);
    if (reduction.accumulate) results.add_stored(reduction.out, base, grid);
    results.store(reduction.out, base, grid);
  }
}

}  // namespace tenfold::exec
