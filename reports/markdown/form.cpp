#include "reports/markdown/form.h"

#include <filesystem>
#include <ranges>
#include <utility>

#include "program/files.h"
#include "program/installation.h"

namespace conformance::markdown {

std::string form_of(const std::string& tracker) {
  const std::filesystem::path folder = installed_data("trackers");
  // The name is a worker's word, so it is never made a path.
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (path.stem() == tracker) return read_file(path);
  }
  return read_file(folder / "plain.md");
}

std::string filled(std::string_view form,
                   const std::function<std::string(const std::string&)>& field) {
  std::string text;
  std::string heading;
  for (const auto piece : std::views::split(form, std::string_view("\n\n"))) {
    std::string_view rest(piece.begin(), piece.end());
    if (rest.starts_with("##")) {
      heading = std::string(rest) + "\n\n";
      continue;
    }
    std::string paragraph;
    for (std::size_t open = 0; (open = rest.find('{')) != rest.npos;) {
      const std::size_t close = rest.find('}', open);
      paragraph += rest.substr(0, open);
      paragraph += field(std::string(rest.substr(open + 1, close - open - 1)));
      rest.remove_prefix(close + 1);
    }
    paragraph += rest;
    paragraph.erase(paragraph.find_last_not_of('\n') + 1);
    if (!paragraph.empty()) text += std::exchange(heading, "") + paragraph + "\n\n";
  }
  text.pop_back();
  return text;
}

}  // namespace conformance::markdown
