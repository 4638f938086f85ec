#include "corpus/store/known.h"

#include <algorithm>
#include <cstring>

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

/// A layer is also known by its name in torch.compile, so Inductor's bugs are known on any device.
bool matches_layer(const std::string& pattern, const std::string& layer, const Finding& finding,
                   int flags = 0) {
  const auto argument = finding.rules.torch_compile.find(layer);
  return matches(pattern, layer, flags) ||
         (argument != finding.rules.torch_compile.end() && pattern == argument->second);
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
  const std::string text = read_text(path);
  try {
    const JsonNode root = JsonNode::parse(text);
    root.expect_format("conformance-known-bugs", 2);
    root.allow_keys({"format", "version", "bugs"});
    const std::vector<Entry> entries = root["bugs"].map([](const JsonNode& bug) {
      bug.allow_keys({"label", "id", "backend", "title", "symptom", "layer", "culprit", "needs",
                      "max_error", "fixed_in"});
      const auto pattern = [&](const char* key) { return boost::trim_copy(bug.text(key)); };
      Entry entry{.label = bug["label"].string(),
                  .id = pattern("id"),
                  .backend = pattern("backend"),
                  .title = pattern("title"),
                  .symptom = pattern("symptom"),
                  .cause = {pattern("layer"), pattern("culprit")}};
      if (bug.find("needs")) {
        const std::vector<std::string> needs = bug.map("needs", &JsonNode::string);
        entry.cause.needs.emplace(needs.begin(), needs.end());
      }
      if (const auto limit = bug.find("max_error")) entry.max_error = limit->number();
      if (const auto releases = bug.find("fixed_in")) entry.fixed_in = releases->string_map();
      if ((entry.id + entry.title + entry.symptom + entry.cause.culprit).empty()) {
        bug.fail("a known bug needs an id or a title, or else a symptom or a culprit");
      }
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
    if (entry.shows_like(finding) && entry.has_cause_of(finding) && entry.has_name_of(finding)) {
      return entry.label;
    }
  }
  return std::nullopt;
}

std::vector<KnownCause> KnownBugs::causes_like(const Finding& finding) const {
  std::vector<KnownCause> causes;
  for (const Entry& entry : entries_) {
    if (entry.shows_like(finding) && !entry.cause.is_empty()) causes.push_back(entry.cause);
  }
  return causes;
}

bool KnownBugs::Entry::is_fixed_for(const Finding& finding) const {
  return std::ranges::any_of(finding.environment, [&](const auto& package) {
    const auto fix = fixed_in.find(package.first);
    return fix != fixed_in.end() && strverscmp(package.second.c_str(), fix->second.c_str()) >= 0;
  });
}

bool KnownBugs::Entry::shows_like(const Finding& finding) const {
  // A bug that can leave values far off can also leave them nearly right.
  const std::string without_degree = finding.degree == Degree::Slight
                                         ? finding.symptom.substr(finding.symptom.find(' ') + 1)
                                         : finding.symptom;
  return !is_fixed_for(finding) && matches_layer(backend, finding.backend, finding, FNM_CASEFOLD) &&
         (matches(symptom, finding.symptom) || matches(symptom, without_degree)) &&
         (!max_error || errs_by_at_most(*max_error, finding.judgement));
}

bool KnownBugs::Entry::has_cause_of(const Finding& finding) const {
  return cause.is_in_layer_of(finding) &&
         (cause.culprit.empty() || (finding.culprit && cause.blames(*finding.culprit))) &&
         (!cause.needs || (!finding.unreduced && cause.needs == finding.needs));
}

bool KnownBugs::Entry::has_name_of(const Finding& finding) const {
  const auto is_id = [&](const std::string& text) { return matches(id, text); };
  const auto is_title = [&](const std::string& text) {
    return matches_title(title, text, finding);
  };
  return (is_id(finding.id) || std::ranges::any_of(finding.other_ids, is_id)) &&
         (is_title(finding.title) || std::ranges::any_of(finding.other_titles, is_title));
}

bool KnownCause::is_in_layer_of(const Finding& finding) const {
  return layer.empty() || (finding.first_failing_layer &&
                           matches_layer(layer, *finding.first_failing_layer, finding));
}

bool KnownCause::blames(const Part& part) const { return matches(culprit, part.name); }

}  // namespace conformance
