// Uses fixed buffers and raw reads, because the first run of a plan may come here.
#include "runtime/cpu_limits.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

#include "core/arithmetic.h"

namespace tenfold::runtime {
namespace {

using Buffer = std::array<char, 4096>;

// Removes and returns the text before the first `separator`.
std::string_view split_off(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

std::optional<std::int64_t> positive_integer(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < 1) return std::nullopt;
  return value;
}

// Empty if the file cannot be read.
std::string_view read_file(const char* root, const char* folder, std::string_view group,
                           const char* name, Buffer& buffer) {
  std::snprintf(buffer.data(), buffer.size(), "%s%s%.*s/%s", root, folder,
                static_cast<int>(group.size()), group.data(), name);
  const int file = ::open(buffer.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t length = ::read(file, buffer.data(), buffer.size());
  ::close(file);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::optional<std::int64_t> quota_of(const char* root, std::string_view group, bool version2) {
  Buffer buffer;
  std::optional<std::int64_t> quota;
  std::optional<std::int64_t> period;
  if (version2) {
    std::string_view text = read_file(root, "/sys/fs/cgroup", group, "cpu.max", buffer);
    quota = positive_integer(split_off(text, ' '));
    period = positive_integer(text);
  } else {
    const char* folder = "/sys/fs/cgroup/cpu";
    quota = positive_integer(read_file(root, folder, group, "cpu.cfs_quota_us", buffer));
    period = positive_integer(read_file(root, folder, group, "cpu.cfs_period_us", buffer));
  }
  if (!quota || !period) return std::nullopt;
  return ceil_div(*quota, *period);
}

bool lists_cpu(std::string_view controllers) {
  while (!controllers.empty()) {
    if (split_off(controllers, ',') == "cpu") return true;
  }
  return false;
}

int capped(std::int64_t threads) {
  return static_cast<int>(std::clamp<std::int64_t>(threads, 1, kMaxThreads));
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const char* root) {
  Buffer buffer;
  std::optional<int> tightest;
  for (auto lines = read_file(root, "/proc/self", "", "cgroup", buffer); !lines.empty();) {
    std::string_view group = split_off(lines, '\n');
    split_off(group, ':');
    const std::string_view controllers = split_off(group, ':');
    if (!controllers.empty() && !lists_cpu(controllers)) continue;
    // A container may see the host's path yet have its own group mounted at the top, so go all the
    // way up.
    while (true) {
      if (const auto quota = quota_of(root, group, controllers.empty())) {
        tightest = std::min(capped(*quota), tightest.value_or(kMaxThreads));
      }
      const std::size_t slash = group.rfind('/');
      if (slash == std::string_view::npos) break;
      group = group.substr(0, slash);
    }
  }
  return tightest;
}

int default_thread_count(int visible_cpus, const char* root) {
  if (const auto chosen = positive_integer(environment("TENFOLD_NUM_THREADS"))) {
    return capped(*chosen);
  }
  std::string_view levels = environment("OMP_NUM_THREADS");
  const std::int64_t openmp = positive_integer(split_off(levels, ',')).value_or(kMaxThreads);
  return std::min(
      {capped(visible_cpus), capped(openmp), cgroup_cpu_quota(root).value_or(kMaxThreads)});
}

}  // namespace tenfold::runtime
