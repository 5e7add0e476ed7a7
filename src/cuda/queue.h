// A call's use of the CUDA runtime. Every failure of it becomes a status.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/errors.h"
#include "cuda/kernels/kernels.h"
#include "cuda/run.h"

namespace tenfold::cuda {

class Queue {
 public:
  // Calls `work(queue)` with the operands' GPU current, and then restores the caller's.
  template <class Work>
  static Status with(const Call& call, const Work& work) {
    Queue queue(call);
    TENFOLD_RETURN_IF_ERROR(queue.enter());
    const Status worked = work(queue);
    const Status left = queue.leave();
    return worked.ok() ? left : worked;
  }

  template <class Arguments>
  Status launch(Kernel<Arguments> kernel, std::int64_t blocks, const Arguments& arguments) const {
    static_assert(sizeof arguments <= 4096, "the most that every driver passes to a kernel");
    return launch(kernel.entry, blocks, &arguments);
  }
  Status set_all_bits(void* data, std::size_t bytes) const;
  // Waits for the stream.
  Status fetch(void* into, const void* data, std::size_t bytes) const;

 private:
  explicit Queue(const Call& call) : call_(call) {}

  Status enter();
  Status leave() const;
  Status locate(const Operand& operand, int& device) const;
  Status launch(const void* entry, std::int64_t blocks, const void* arguments) const;

  const Call& call_;
  int device_ = 0;
  int callers_device_ = 0;
};

}  // namespace tenfold::cuda
