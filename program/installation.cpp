#include "program/installation.h"

namespace conformance {
namespace fs = std::filesystem;

fs::path installed_program(std::string_view name) {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return folder / name;
}

fs::path installed_data(std::string_view name) {
  return (installed_program("..") / "share/conformance" / name).lexically_normal();
}

}  // namespace conformance
