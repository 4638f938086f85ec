#include "cli/chosen_finding.h"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "program/error.h"
#include "reports/markup.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_listed = 10;

/// The page's links end in `#ID`, and a shell completes `DIR/findings/ID/`.
std::string bare_id(const std::string& typed) {
  const std::string text = boost::to_lower_copy(boost::trim_copy(typed));
  std::string id = text.substr(text.rfind('#') + 1);
  std::string previous;
  for (const fs::path& name : fs::path(text)) {
    if (previous == "findings" || previous == "unconfirmed") id = name;
    previous = name;
  }
  return boost::trim_right_copy_if(id, [](char letter) { return letter == '/'; });
}

std::string listing(const std::vector<Finding>& findings) {
  std::string text;
  for (std::size_t index = 0; index < std::min(findings.size(), max_listed); ++index) {
    text += fmt::format("\n  {}  {}", findings[index].id, printable(findings[index].title));
  }
  if (findings.size() > max_listed) {
    text += fmt::format("\n  and {} more, which index.html lists", findings.size() - max_listed);
  }
  return text;
}

}  // namespace

Finding chosen_finding(const Store& store, const std::string& typed) {
  const std::string id = bare_id(typed);
  if (id.empty()) throw UserError("the finding's id is empty");
  const std::vector<Finding> findings = store.findings();
  const std::function<bool(const Finding&)> readings[] = {
      [&](const Finding& finding) { return finding.id == id; },
      [&](const Finding& finding) { return finding.id.starts_with(id); },
      [&](const Finding& finding) { return finding.other_ids.contains(id); }};
  for (const auto& fits : readings) {
    std::vector<Finding> matches;
    std::ranges::copy_if(findings, std::back_inserter(matches), fits);
    if (matches.size() == 1) return matches.front();
    if (matches.empty()) continue;
    throw UserError(fmt::format("'{}' could mean any of {} findings:{}", printable(typed),
                                matches.size(), listing(matches)));
  }
  if (std::error_code absent; fs::exists(store.folder() / "unconfirmed" / id / "why.txt", absent)) {
    throw UserError(fmt::format("{} is no finding, but a failure that did not recur", id));
  }
  throw UserError(fmt::format("{} has no finding '{}'; it has{}", store.folder().string(),
                              printable(typed), findings.empty() ? " none" : listing(findings)));
}

}  // namespace conformance
