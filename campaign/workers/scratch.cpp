#include "campaign/workers/scratch.h"

#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include "program/error.h"

namespace conformance {

Scratch::Scratch() {
  const char* given = std::getenv("TMPDIR");
  const std::filesystem::path parent = std::filesystem::absolute(given && *given ? given : "/tmp");
  std::string name = parent / "conformance-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw EnvironmentError(fmt::format("cannot make a temporary folder in {}: {}", parent.string(),
                                       std::strerror(errno)));
  }
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path Scratch::unique_path(std::string_view stem) {
  return folder_ / fmt::format("{}-{}", stem, ++count_);
}

}  // namespace conformance
