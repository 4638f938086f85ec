#include "corpus/store/known.h"

#include <fnmatch.h>

#include "program/error.h"
#include "program/files.h"
#include "program/json/node.h"

namespace conformance {

void KnownBugs::load(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  try {
    const JsonNode root = JsonNode::parse(text);
    root.expect_format("conformance-known-bugs", 1);
    root.allow_keys({"format", "version", "bugs"});
    const std::vector<Entry> entries = root["bugs"].map([](const JsonNode& bug) {
      bug.allow_keys({"label", "id", "backend", "title"});
      Entry entry{bug["label"].string(), bug.text("id"), bug.text("backend"), bug.text("title")};
      if (entry.id.empty() && entry.title.empty()) bug.fail("a known bug needs an id or a title");
      return entry;
    });
    entries_.insert(entries_.end(), entries.begin(), entries.end());
  } catch (const UserError& error) {
    throw UserError(path.string() + ": " + error.what());
  }
}

std::optional<std::string> KnownBugs::label(const Finding& finding) const {
  const auto matches = [](const std::string& pattern, const std::string& text) {
    return pattern.empty() || pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  for (const Entry& entry : entries_) {
    if (matches(entry.id, finding.id) && matches(entry.backend, finding.backend) &&
        matches(entry.title, finding.title)) {
      return entry.label;
    }
  }
  return std::nullopt;
}

}  // namespace conformance
