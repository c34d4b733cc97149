#include "support/machine.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <random>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#if defined(_WIN32)
#define NOMINMAX
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#endif
#if defined(__linux__)
#include <sched.h>
#include <sys/random.h>
#endif

namespace sepset {

#if defined(__linux__)
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// The number after `key` in a file, or its first number if there is no key.
double read_number(const std::string& path, const std::string& key, double otherwise) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  double value;
  return file >> value ? value : otherwise;
}

// The folders whose limits bind this process: its control group and those above it, in versions 1 and 2.
std::vector<std::string> control_groups(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::size_t first = line.find(':') + 1, second = line.find(':', first);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    const std::string mount = controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller;
    for (std::string path = line.substr(second + 1); path.size() > 1; path.erase(path.rfind('/'))) {
      folders.push_back(mount + path + "/");
    }
    folders.push_back(mount + "/");
  }
  return folders;
}

double cpu_quota() {
  double cores = unlimited;
  for (const std::string& folder : control_groups("cpu")) {
    double quota = 0, period = 0;
    if (!(std::ifstream(folder + "cpu.max") >> quota >> period)) {
      quota = read_number(folder + "cpu.cfs_quota_us", "", 0);
      period = read_number(folder + "cpu.cfs_period_us", "", 0);
    }
    if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(quota / period));
  }
  return cores;
}

// Inactive file pages count as used, but the kernel gives them back on demand.
double room_in_group(const std::string& folder, const char* limit, const char* usage,
                     const char* reclaimable) {
  constexpr double no_limit_in_version_1 = 9e18;
  const double bytes = read_number(folder + limit, "", unlimited);
  if (bytes > no_limit_in_version_1) return unlimited;
  return bytes - read_number(folder + usage, "", 0) + read_number(folder + "memory.stat", reclaimable, 0);
}

double room_under_rlimit(decltype(RLIMIT_AS) resource, const char* usage) {
  rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur) - 1024 * read_number("/proc/self/status", usage, 0);
}

}  // namespace
#endif

int usable_cores() {
#if defined(__linux__)
  // A static with a guard could be locked by another thread at the moment of a fork.
  static std::atomic<double> quota{0};
  if (quota == 0) quota = cpu_quota();
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<int>(std::min<double>(CPU_COUNT(&allowed), quota));
  }
#endif
  return static_cast<int>(std::max(1u, std::thread::hardware_concurrency()));
}

std::uint64_t fresh_bits() {
#if defined(__linux__)
  // Here std::random_device would wait tens of microseconds for the processor's own source.
  if (std::uint64_t bits; getentropy(&bits, sizeof bits) == 0) return bits;
#endif
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

void flush_to_disk(const std::filesystem::path& file) {
#if defined(_WIN32)
  const int handle = _wopen(file.c_str(), _O_WRONLY),
            failure = handle < 0 || _commit(handle) != 0 ? errno : 0;
  if (handle >= 0) _close(handle);
#else
  const int handle = open(file.c_str(), O_WRONLY | O_CLOEXEC),
            failure = handle < 0 || fsync(handle) != 0 ? errno : 0;
  if (handle >= 0) close(handle);
#endif
  if (failure) throw std::system_error(failure, std::generic_category(), "cannot write " + file.string());
}

std::size_t available_memory() {
#if defined(_WIN32)
  MEMORYSTATUSEX status{sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&status);
  return static_cast<std::size_t>(std::min(status.ullAvailPhys, status.ullAvailVirtual));
#else
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#if defined(__linux__)
  bytes = std::min({bytes, 1024 * read_number("/proc/meminfo", "MemAvailable:", unlimited),
                    room_under_rlimit(RLIMIT_AS, "VmSize:"), room_under_rlimit(RLIMIT_DATA, "VmData:")});
  for (const std::string& folder : control_groups("memory")) {
    bytes = std::min(
        {bytes, room_in_group(folder, "memory.max", "memory.current", "inactive_file"),
         room_in_group(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")});
  }
#endif
  return static_cast<std::size_t>(std::max(bytes, 0.0));
#endif
}

}  // namespace sepset
