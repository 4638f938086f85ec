#include "program/files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/format.h>
#include <unistd.h>

#include "program/error.h"

namespace conformance {
namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  const auto fail = [&](std::string_view cause) {
    return UserError(fmt::format("{}: {}", path.string(), cause));
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw fail(std::strerror(errno));
  if (fs::is_directory(path)) throw fail("is a folder, not a file");
  // The size of a pipe is not known before it has been read.
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) {
    text.append(block.data(), file.gcount());
    if (text.size() > max_file_bytes) {
      throw fail(fmt::format("is larger than the limit of {} MiB", max_file_bytes >> 20));
    }
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw fail("is UTF-16 text; save it as UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

void write_file(const fs::path& path, std::string_view contents) {
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), gettid());
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) {
    std::ofstream file(partial, std::ios::binary);
    file << contents;
    file.close();
    if (!file) error.assign(errno, std::generic_category());
  }
  if (!error) fs::rename(partial, path, error);
  if (!error) return;
  const std::string cause = error.message();
  fs::remove(partial, error);
  throw UserError(fmt::format("cannot write {}: {}", path.string(), cause));
}

}  // namespace conformance
