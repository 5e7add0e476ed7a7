#include "support/harness/small_stack.h"

#include <gtest/gtest.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>

namespace tenfold::test {

void on_a_small_stack(std::function<void()> work) {
  // Some systems allow no stack as small.
  const long bytes = std::max(long{TENFOLD_SMALL_STACK_BYTES}, sysconf(_SC_THREAD_STACK_MIN));
  pthread_attr_t attributes;
  ASSERT_EQ(pthread_attr_init(&attributes), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, static_cast<std::size_t>(bytes)), 0);
  // Wide enough that no frame of the test's own can step over it.
  ASSERT_EQ(pthread_attr_setguardsize(&attributes, 1 << 20), 0);
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread = {};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace tenfold::test
