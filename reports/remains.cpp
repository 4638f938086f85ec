#include "reports/remains.h"

#include <algorithm>
#include <filesystem>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/wording.h"

namespace conformance {
namespace {

constexpr std::size_t max_shown_places = 4;

/// A report is for strangers, who have the same packages but not the user's folders.
std::string short_path(const std::string& file) {
  constexpr std::string_view packages = "-packages/";
  const std::size_t start = file.rfind(packages);
  return start == file.npos ? std::filesystem::path(file).filename().string()
                            : file.substr(start + packages.size());
}

std::string text_of(const Origin& place) {
  const std::string line = fmt::format("{}:{}", short_path(place.file), place.line);
  return place.layer.empty() ? line : fmt::format("layer {}, {}", place.layer, line);
}

}  // namespace

std::string size_text(const Finding& finding) {
  const std::string size =
      finding.script ? "a script of " + counted(std::ranges::count(*finding.script, '\n'), "line")
                     : counted(operator_count(finding.program), "operator");
  return finding.unreduced ? size + ", not fully reduced" : size;
}

std::vector<Origin> places_of(const Finding& finding) {
  const auto is_of_statement = [](const Origin& origin) { return !origin.result.empty(); };
  const bool knows_statements = std::ranges::any_of(finding.origins, is_of_statement);
  std::vector<Origin> places;
  for (Origin place : finding.origins) {
    if (is_of_statement(place) != knows_statements) continue;
    place.result.clear();
    if (std::ranges::count(places, place) == 0) places.push_back(std::move(place));
  }
  return places;
}

std::string places_text(const Finding& finding) {
  const std::vector<Origin> places = places_of(finding);
  std::vector<std::string> texts;
  for (const Origin& place : places) {
    if (texts.size() < max_shown_places) texts.push_back(text_of(place));
  }
  if (places.size() > texts.size()) {
    texts.push_back(fmt::format("and {} more", places.size() - texts.size()));
  }
  return fmt::to_string(fmt::join(texts, "; "));
}

}  // namespace conformance
