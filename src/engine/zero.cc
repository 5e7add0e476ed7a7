#include "engine/zero.h"

#include <array>
#include <cstring>

#include "engine/tasks.h"
#include "engine/transfer.h"

namespace tenfold::exec {

void set_to_zero(const cpu::Kernels& isa, const plan::Nest<1>& elements, std::int64_t width,
                 std::byte* data, const Executor& executor) {
  static constexpr std::array<std::byte, 16 * plan::kMaxListed> kZeros = {};
  const std::int64_t total = elements.size();
  if (total == 0) return;
  const plan::Cut pieces = plan::cut(total, 2 * plan::kTaskBytes / width);
  run_tasks(executor, total * width >= plan::kParallelBytes, pieces.count, [&](std::int64_t task) {
    const plan::Range own = pieces[task];
    if (elements.rank() == 1 && elements[0].stride[0] == width) {
      std::memset(data + own.first * width, 0, static_cast<std::size_t>(own.count * width));
      return;
    }
    std::array<std::int64_t, plan::kMaxListed> listed;
    for (const auto [first, count] : own.pieces(plan::kMaxListed)) {
      const Stretch where = stretch_of(elements, 0, first, count, listed.data());
      isa.pack.scatter(kZeros.data(), width, data + where.origin, one_row(where.positions));
    }
  });
}

}  // namespace tenfold::exec
