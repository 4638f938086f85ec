#include "program/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "program/error.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// Opening `/dev/stdout` anew would empty the log that it has been sent to.
std::FILE* standard_stream(const fs::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return nullptr;
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat own{};
    if (fstat(fileno(stream), &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino)
      return stream;
  }
  return nullptr;
}

std::error_code write_through(const fs::path& path, std::string_view contents) {
  bool written = false;
  if (std::FILE* stream = standard_stream(path)) {
    written = std::fwrite(contents.data(), 1, contents.size(), stream) == contents.size() &&
              std::fflush(stream) == 0;
  } else {
    std::ofstream file(path, std::ios::binary);
    file << contents;
    file.close();
    written = file.good();
  }
  return {written ? 0 : errno, std::generic_category()};
}

std::error_code replace(const fs::path& path, fs::file_status old, std::string_view contents) {
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), syscall(SYS_gettid));
  std::error_code error;
  std::error_code ignored;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) error = write_through(partial, contents);
  if (!error && fs::exists(old)) fs::permissions(partial, old.permissions(), ignored);
  if (!error) fs::rename(partial, path, error);
  if (error) fs::remove(partial, ignored);
  return error;
}

}  // namespace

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
  if (file.bad()) throw fail("cannot be read to its end");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

std::string read_text(const fs::path& path) {
  namespace conversion = boost::locale::conv;
  try {
    return conversion::utf_to_utf<char>(read_file(path), conversion::stop);
  } catch (const conversion::conversion_error&) {
    throw UserError(fmt::format("{}: is not UTF-8 text; save it as UTF-8", path.string()));
  }
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  const fs::file_status old = fs::symlink_status(path, error);
  const bool is_replaceable =
      !fs::exists(old) || (fs::is_regular_file(old) && fs::hard_link_count(path) == 1 &&
                           standard_stream(path) == nullptr);
  error = is_replaceable ? replace(path, old, contents) : write_through(path, contents);
  if (error) throw UserError(fmt::format("cannot write {}: {}", path.string(), error.message()));
}

}  // namespace conformance
