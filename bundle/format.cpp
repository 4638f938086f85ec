#include "bundle/format.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance::bundle {
namespace {

constexpr const char* cases_format = "conformance-bundle";
constexpr const char* results_format = "conformance-device-results";

/// Whether a file may end in half a line, as one does that is being written or was cut short.
enum class Ending { Whole, Any };

/// Returns the header, and passes each later line to `read`.
JsonNode read_lines(const std::filesystem::path& file, std::string_view format, Ending ending,
                    const std::function<void(const JsonNode&)>& read) {
  const std::string text = read_text(file);
  std::optional<JsonNode> header;
  std::size_t begin = 0;
  for (int line = 1; !header || text.find('\n', begin) != text.npos; ++line) {
    const std::size_t end = std::min(text.find('\n', begin), text.size());
    try {
      const JsonNode node = JsonNode::parse(std::string_view(text).substr(begin, end - begin));
      if (header) {
        read(node);
      } else {
        header.emplace(node).expect_format(format, format_version);
      }
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}:{}: {}", file.string(), line, error.what()));
    }
    begin = end + 1;
  }
  if (ending == Ending::Whole && !text.ends_with('\n')) {
    throw UserError(fmt::format("{}: ends in the middle of a line; copy it again", file.string()));
  }
  return *header;
}

}  // namespace

std::string cases_header() {
  return json_line({{"format", cases_format}, {"version", format_version}}) + '\n';
}

std::string print_line(const Case& test) {
  return json_line({{"name", test.name},
                    {"program", to_json(test.program, DataStyle::Packed)},
                    {"expected", to_json(test.expected)}}) +
         '\n';
}

std::string results_header(const Results& results) {
  return json_line({{"format", results_format},
                    {"version", format_version},
                    {"run", results.run},
                    {"backend", results.backend},
                    {"environment", results.environment}}) +
         '\n';
}

std::string print_line(const Result& result) {
  Json json = {{"name", result.name}, {"judgement", to_json(result.judgement)}};
  if (result.program) json["program"] = to_json(*result.program, DataStyle::Packed);
  if (result.outcome) json["outcome"] = to_json(*result.outcome);
  return json_line(json) + '\n';
}

std::vector<Case> load_cases(const std::filesystem::path& file) {
  std::vector<Case> cases;
  read_lines(file, cases_format, Ending::Whole, [&](const JsonNode& node) {
    cases.push_back(
        {node["name"].string(), read_program(node["program"]), read_expectation(node["expected"])});
  });
  return cases;
}

Results load_results(const std::filesystem::path& file) {
  std::vector<Result> cases;
  const JsonNode header = read_lines(file, results_format, Ending::Any, [&](const JsonNode& node) {
    Result& result = cases.emplace_back(node["name"].string(), read_judgement(node["judgement"]));
    if (is_failure(result.judgement.verdict)) result.program = read_program(node["program"]);
    if (const auto outcome = node.find("outcome")) result.outcome = read_outcome(*outcome);
  });
  return {header.text("run"), header.text("backend"), header["environment"].string_map(),
          std::move(cases)};
}

}  // namespace conformance::bundle
