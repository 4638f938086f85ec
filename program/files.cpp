#include "program/files.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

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
  if (fs::is_regular_file(path) && fs::file_size(path) > max_file_bytes) {
    throw fail(fmt::format("is larger than the limit of {} MiB", max_file_bytes >> 20));
  }
  std::ostringstream contents;
  contents << file.rdbuf();
  std::string text = std::move(contents).str();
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

fs::path installed_program(std::string_view name) {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return folder / name;
}

fs::path installed_data(std::string_view name) {
  return (installed_program("..") / "share/conformance" / name).lexically_normal();
}

}  // namespace conformance
