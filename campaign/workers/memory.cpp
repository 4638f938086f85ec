#include "campaign/workers/memory.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <unistd.h>

namespace conformance {

std::int64_t process_resident_bytes(int process) {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

std::int64_t group_resident_bytes(int group) {
  std::int64_t total = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const int process = std::strtol(entry->path().filename().c_str(), nullptr, 10);
    if (process > 0 && getpgid(process) == group) total += process_resident_bytes(process);
  }
  return total;
}

}  // namespace conformance
