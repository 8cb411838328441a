#include "parallel/resources.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

/// The folders of this process's control groups and of their parents, whose limits apply too.
std::vector<fs::path> control_groups(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream list("/proc/self/cgroup");
  for (std::string line; std::getline(list, line);) {
    // A line is ID:CONTROLLERS:PATH. Version 2 names no controllers.
    const std::vector<std::string> fields = split_text(line, ':');
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && !std::ranges::contains(split_text(fields[1], ','), controller))
      continue;
    folders.push_back(fs::path("/sys/fs/cgroup") / fields[1]);
    for (const fs::path& name : fs::path(fields[2]).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

/// A size in /proc/self/status.
size_t status_bytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != name;) {
  }
  size_t kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

}  // namespace

size_t positive_variable(const char* name, size_t otherwise) {
  const char* text = std::getenv(name);
  const long long value = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
  return value > 0 ? value : otherwise;
}

size_t allowed_cores() {
  size_t cores = SIZE_MAX;
  for (const fs::path& group : control_groups("cpu")) {
    long quota = 0;
    long period = 0;
    std::ifstream(group / "cpu.max") >> quota >> period;
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) cores = std::min<size_t>(cores, (quota + period - 1) / period);
  }
  return cores;
}

size_t allowed_memory(int ranks_on_host) {
  size_t host = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const auto limit_to = [&](size_t bytes) { host = bytes > 0 ? std::min(host, bytes) : host; };
  for (const fs::path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      size_t bytes = 0;
      std::ifstream(group / name) >> bytes;
      limit_to(bytes);
    }
  }
  limit_to(positive_variable("SLURM_MEM_PER_NODE", 0) << 20);
  limit_to(positive_variable("SLURM_MEM_PER_CPU", 0) * positive_variable("SLURM_CPUS_ON_NODE", 0)
           << 20);
  size_t share = host / ranks_on_host;
  // These limits also count address space that holds no memory, such as libraries and stacks.
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) continue;
    const size_t unused = limit.rlim_cur - std::min<size_t>(limit.rlim_cur, status_bytes(used));
    share = std::min(share, unused / 4 * 3);
  }
  return share;
}

// getrusage() would also count the process that started this one.
size_t peak_memory() { return status_bytes("VmHWM:"); }

}  // namespace chromatex
