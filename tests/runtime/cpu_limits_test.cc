// The default thread count, read from made-up cgroup trees and environments.
#include "runtime/cpu_limits.h"
#include "runtime/affinity.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace tenfold::runtime {
namespace {

class CpuLimits : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"TENFOLD_NUM_THREADS", "OMP_NUM_THREADS"}) {
      const char* value = std::getenv(name);
      saved_[name] = value ? std::optional<std::string>(value) : std::nullopt;
      unsetenv(name);
    }
    std::string folder = testing::TempDir() + "tenfold-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    root_ = folder;
  }

  void TearDown() override {
    for (const auto& [name, value] : saved_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
    if (!root_.empty()) std::filesystem::remove_all(root_);
  }

  void write(const std::string& name, const char* text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << '\n';
  }
  void write_v1(const std::string& group, const char* quota, const char* period) const {
    write("sys/fs/cgroup/cpu" + group + "/cpu.cfs_quota_us", quota);
    write("sys/fs/cgroup/cpu" + group + "/cpu.cfs_period_us", period);
  }
  void write_v2(const std::string& group, const char* limit) const {
    write("sys/fs/cgroup" + group + "/cpu.max", limit);
  }

  [[nodiscard]] std::optional<int> quota() const { return cgroup_cpu_quota(root_.c_str()); }
  [[nodiscard]] int threads(int cpus) const { return default_thread_count(cpus, root_.c_str()); }

 private:
  std::filesystem::path root_;
  std::map<std::string, std::optional<std::string>> saved_;
};

TEST_F(CpuLimits, WithoutCgroupsEveryVisibleCpuIsUsed) {
  EXPECT_EQ(quota(), std::nullopt);
  EXPECT_EQ(threads(64), 64);
  EXPECT_GE(visible_cpu_count(), 1);
}

TEST_F(CpuLimits, V2QuotaIsRoundedUp) {
  write("proc/self/cgroup", "0::/a/b");
  for (const auto& [limit, cpus] : {std::pair("200000 100000", 2), std::pair("200001 100000", 3),
                                    std::pair("1000 100000", 1), std::pair("200000 50000", 4)}) {
    write_v2("/a/b", limit);
    EXPECT_EQ(quota(), cpus) << limit;
  }
}

TEST_F(CpuLimits, V2TightestAncestorWins) {
  write("proc/self/cgroup", "0::/a/b");
  write_v2("/a/b", "max 100000");
  write_v2("/other", "100000 100000");
  EXPECT_EQ(quota(), std::nullopt);
  write_v2("/a", "300000 100000");
  EXPECT_EQ(quota(), 3);
  write_v2("/a/b", "800000 100000");
  EXPECT_EQ(quota(), 3);
  write_v2("", "200000 100000");
  EXPECT_EQ(quota(), 2);
}

TEST_F(CpuLimits, V1FollowsTheCpuController) {
  write("proc/self/cgroup", "6:cpuset:/other\n5:memory:/other\n4:cpu,cpuacct:/a/b\n0::/");
  write_v1("/other", "100000", "100000");
  write_v1("/a/b", "-1", "100000");
  EXPECT_EQ(quota(), std::nullopt);
  write_v1("/a", "450000", "100000");
  EXPECT_EQ(quota(), 5);
  write_v1("/a/b", "100000", "50000");
  EXPECT_EQ(quota(), 2);
}

// A container often sees the host's name for its group, while the group is mounted as the root.
TEST_F(CpuLimits, GroupMountedAsTheRoot) {
  write("proc/self/cgroup", "4:cpu,cpuacct:/docker/abc");
  write_v1("", "200000", "100000");
  EXPECT_EQ(quota(), 2);
}

TEST_F(CpuLimits, MalformedFilesSetNoLimit) {
  write("proc/self/cgroup", "nonsense\n0::/a");
  for (const char* limit : {"", "lots", "100000 0", "-5 100000"}) {
    write_v2("/a", limit);
    EXPECT_EQ(quota(), std::nullopt) << limit;
  }
}

TEST_F(CpuLimits, TheSmallestLimitSetsTheDefault) {
  write("proc/self/cgroup", "0::/a");
  write_v2("/a", "400000 100000");
  EXPECT_EQ(threads(64), 4);
  EXPECT_EQ(threads(3), 3);
  setenv("OMP_NUM_THREADS", "16", 1);
  EXPECT_EQ(threads(64), 4);
  setenv("OMP_NUM_THREADS", "2", 1);
  EXPECT_EQ(threads(64), 2);
}

TEST_F(CpuLimits, OurOwnVariableOverridesEveryLimit) {
  setenv("OMP_NUM_THREADS", "2", 1);
  setenv("TENFOLD_NUM_THREADS", "12", 1);
  EXPECT_EQ(threads(4), 12);
  for (const char* ignored : {"", "0", "-3", "many"}) {
    setenv("TENFOLD_NUM_THREADS", ignored, 1);
    EXPECT_EQ(threads(4), 2) << ignored;
  }
  setenv("TENFOLD_NUM_THREADS", "1000000", 1);
  EXPECT_LE(threads(4), kMaxThreads);
}

}  // namespace
}  // namespace tenfold::runtime
