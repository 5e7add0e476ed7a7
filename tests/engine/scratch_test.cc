#include "engine/scratch.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace tenfold::test {
namespace {

// Has more threads than it admits to.
class Crowd final : public Executor {
 public:
  explicit Crowd(int admitted) : admitted_(admitted) {}

  [[nodiscard]] int concurrency() const noexcept override { return admitted_; }
  void run(std::int64_t count, TaskRef task) const noexcept override {
    PoolExecutor(12).run(count, task);
  }

 private:
  int admitted_;
};

TEST(Scratch, TasksThatOutnumberTheSlotsEachGetOneAlone) {
  const plan::ScratchSlots slots = plan::scratch_slots(1000, 3);
  for (const int admitted : {1, 2, 12}) {
    std::vector<std::byte> workspace(static_cast<std::size_t>(slots.bytes()) + 1, std::byte{255});
    const Crowd crowd(admitted);
    const exec::Scratch scratch(slots, workspace.data() + 1, crowd);
    std::atomic<int> undisturbed = 0;
    const auto task = [&](std::int64_t number) {
      const exec::Slot slot(scratch);
      const auto mark = static_cast<std::byte>(number);
      std::fill_n(slot.data(), 1000, mark);
      std::this_thread::yield();
      if (std::count(slot.data(), slot.data() + 1000, mark) == 1000) ++undisturbed;
    };
    crowd.run(250, TaskRef(task));
    EXPECT_EQ(undisturbed, 250);
  }
}

TEST(Scratch, AThreadGoesBackToItsSlot) {
  const plan::ScratchSlots slots = plan::scratch_slots(64, 2);
  std::vector<std::byte> workspace(static_cast<std::size_t>(slots.bytes()));
  const exec::Scratch scratch(slots, workspace.data(), Crowd(2));
  const std::byte* second = nullptr;
  {
    const exec::Slot first(scratch);
    second = exec::Slot(scratch).data();
    EXPECT_NE(second, first.data());
  }
  EXPECT_EQ(exec::Slot(scratch).data(), second);
}

TEST(Scratch, SmallWorkGetsOneSlotAndLargeWorkStaysInItsRoom) {
  EXPECT_EQ(plan::scratch_slots(0, 100).bytes(), 0);
  EXPECT_EQ(plan::scratch_slots(100, 1).count, 1);
  EXPECT_LE(plan::scratch_slots(100'000, 1'000'000, 1 << 20).bytes(), 1 << 20);
}

}  // namespace
}  // namespace tenfold::test
