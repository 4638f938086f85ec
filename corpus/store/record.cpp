#include "corpus/store/record.h"

#include <nlohmann/json.hpp>

#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance {

std::string print_record(const Finding& finding) {
  Json json = {{"id", finding.id},
               {"backend", finding.backend},
               {"options", finding.options},
               {"environment", finding.environment},
               {"title", finding.title},
               {"program", to_json(finding.program, DataStyle::Packed)},
               {"judgement", to_json(finding.judgement)},
               {"original", to_json(finding.original, DataStyle::Packed)},
               {"source", finding.source}};
  if (finding.first_failing_layer) json["first_failing_layer"] = *finding.first_failing_layer;
  return json_line(json);
}

Finding parse_record(std::string_view text) {
  const JsonNode node = JsonNode::parse(text);
  Finding finding{.id = node["id"].string(),
                  .backend = node["backend"].string(),
                  .options = node["options"].string_map(),
                  .environment = node["environment"].string_map(),
                  .title = node["title"].string(),
                  .program = read_program(node["program"]),
                  .judgement = read_judgement(node["judgement"]),
                  .original = read_program(node["original"]),
                  .source = node["source"].string()};
  if (const auto layer = node.find("first_failing_layer")) {
    finding.first_failing_layer = layer->string();
  }
  return finding;
}

}  // namespace conformance
