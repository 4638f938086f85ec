#include "reports/suite_record.h"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program/error.h"
#include "program/files.h"
#include "reports/html/parts.h"
#include "reports/redaction.h"

namespace conformance {
namespace {

constexpr std::string_view element_id = "record";
constexpr std::string_view format = "conformance-suite-record";
constexpr int version = 1;

/// Each name is written once, as there may be a dozen verdicts on it.
Json to_json(const SuiteRecord& record) {
  std::set<std::string> names;
  for (const auto& [backend, verdicts] : record) {
    for (const auto& [name, verdict] : verdicts) names.insert(name);
  }
  Json backends = Json::object();
  for (const auto& [backend, verdicts] : record) {
    Json& list = backends[backend];
    for (const std::string& name : names) {
      const auto found = verdicts.find(name);
      list.push_back(found == verdicts.end() ? Json() : Json(name_of(found->second)));
    }
  }
  return {{"format", format}, {"version", version}, {"cases", names}, {"verdicts", backends}};
}

SuiteRecord read_page(std::string_view page) {
  page.remove_prefix(page.find(html::data_tag(element_id)) + html::data_tag(element_id).size());
  const JsonNode node = JsonNode::parse(page.substr(0, page.find('<')));
  node.expect_format(format, version);
  const std::vector<std::string> names = node["cases"].map(&JsonNode::string);
  SuiteRecord record;
  for (const auto& [backend, list] : node["verdicts"].members()) {
    const std::vector<JsonNode> verdicts = list.items();
    if (verdicts.size() != names.size()) list.fail("there must be one for each case");
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (verdicts[index].json().is_null()) continue;
      record[backend][names[index]] = verdicts[index].enumerator<Verdict>();
    }
  }
  return record;
}

SuiteRecord read_summary(std::string_view text) {
  SuiteRecord record;
  for (const JsonNode& result : JsonNode::parse(text)["results"].items()) {
    record[public_name(result["backend"].string())][result["name"].string()] =
        result["verdict"].enumerator<Verdict>();
  }
  return record;
}

}  // namespace

std::string record_element(SuiteRecord earlier, const std::vector<SuiteResult>& results) {
  for (const SuiteResult& result : results) {
    earlier[public_name(result.backend)][result.test->name] = result.judgement.verdict;
  }
  return html::data_element(element_id, to_json(earlier));
}

bool has_record(std::string_view page) {
  return page.find(html::data_tag(element_id)) != page.npos;
}

SuiteRecord load_record(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  try {
    return has_record(text) ? read_page(text) : read_summary(text);
  } catch (const UserError& error) {
    throw UserError(fmt::format("{} is neither a whole page of `run` nor its --json: {}",
                                path.string(), error.what()));
  }
}

}  // namespace conformance
