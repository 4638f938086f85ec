#include "corpus/store/known.h"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <fnmatch.h>

#include "program/error.h"
#include "program/files.h"
#include "program/json/node.h"

namespace conformance {
namespace {

bool matches(const std::string& pattern, const std::string& text, int flags = 0) {
  return pattern.empty() || pattern == text || fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

/// A title is `PROGRAM: SYMPTOM`.
bool matches_title(const std::string& pattern, const std::string& title, const Finding& finding) {
  if (!matches(pattern, title)) return false;
  const std::size_t colon = title.find(": ");
  if (!finding.unreduced || finding.script || colon == title.npos) return true;
  return pattern.starts_with(title.substr(0, colon + 1)) || matches(pattern, title.substr(colon));
}

bool errs_by_at_most(double limit, const Judgement& judgement) {
  if (!judgement.discrepancy || judgement.discrepancy->elements.empty()) return false;
  return std::ranges::all_of(judgement.discrepancy->elements, [&](const WrongElement& element) {
    return std::abs(element.compiled.to_complex() - element.precise.to_complex()) <= limit;
  });
}

}  // namespace

void KnownBugs::load(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  try {
    const JsonNode root = JsonNode::parse(text);
    root.expect_format("conformance-known-bugs", 1);
    root.allow_keys({"format", "version", "bugs"});
    const std::vector<Entry> entries = root["bugs"].map([](const JsonNode& bug) {
      bug.allow_keys({"label", "id", "backend", "title", "max_error"});
      const auto pattern = [&](const char* key) { return boost::trim_copy(bug.text(key)); };
      Entry entry{bug["label"].string(), pattern("id"), pattern("backend"), pattern("title")};
      if (const auto limit = bug.find("max_error")) entry.max_error = limit->number();
      if (entry.id.empty() && entry.title.empty()) bug.fail("a known bug needs an id or a title");
      return entry;
    });
    entries_.insert(entries_.end(), entries.begin(), entries.end());
  } catch (const UserError& error) {
    throw UserError(path.string() + ": " + error.what());
  }
}

std::optional<std::string> KnownBugs::label(const Finding& finding) const {
  if (finding.mark != Mark::Open) {
    return finding.mark_label.empty() ? std::string(name_of(finding.mark)) : finding.mark_label;
  }
  for (const Entry& entry : entries_) {
    if (!matches(entry.backend, finding.backend, FNM_CASEFOLD)) continue;
    if (entry.max_error && !errs_by_at_most(*entry.max_error, finding.judgement)) continue;
    const auto is_called = [&](const Alias& name) {
      return matches(entry.id, name.id) && matches_title(entry.title, name.title, finding);
    };
    if (is_called({finding.id, finding.title}) || std::ranges::any_of(finding.aliases, is_called)) {
      return entry.label;
    }
  }
  return std::nullopt;
}

}  // namespace conformance
