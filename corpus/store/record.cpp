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
               {"judgement", to_json(finding.judgement)},
               {"uses", to_json(finding.uses)},
               {"source", finding.source}};
  if (!finding.program.steps.empty()) {
    json["program"] = to_json(finding.program, DataStyle::Packed);
    json["original"] = to_json(finding.original, DataStyle::Packed);
  }
  for (const auto& [change, passes] : finding.near_variants) {
    json["near_variants"].push_back({{"change", change}, {"passes", passes}});
  }
  if (finding.first_failing_layer) json["first_failing_layer"] = *finding.first_failing_layer;
  if (finding.culprit) json["culprit"] = *finding.culprit;
  if (finding.script) json["script"] = *finding.script;
  if (finding.own_reproducer) json["own_reproducer"] = *finding.own_reproducer;
  for (const Program& program : finding.earlier) {
    json["earlier"].push_back(to_json(program, DataStyle::Packed));
  }
  if (finding.degree != Degree::Unstated) json["degree"] = name_of(finding.degree);
  if (!finding.plain_id.empty()) json["plain_id"] = finding.plain_id;
  if (!finding.plain_title.empty()) json["plain_title"] = finding.plain_title;
  if (finding.unreduced) json["unreduced"] = true;
  if (finding.needs_worker) json["needs_worker"] = true;
  if (!finding.evidence.empty()) json["evidence"] = finding.evidence;
  return json_line(json);
}

Finding parse_record(std::string_view text) {
  const JsonNode node = JsonNode::parse(text);
  Finding finding{.id = node["id"].string(),
                  .backend = node["backend"].string(),
                  .options = node["options"].string_map(),
                  .environment = node["environment"].string_map(),
                  .title = node["title"].string(),
                  .plain_id = node.text("plain_id"),
                  .plain_title = node.text("plain_title"),
                  .earlier = node.map("earlier", read_program),
                  .unreduced = node.flag("unreduced"),
                  .judgement = read_judgement(node["judgement"]),
                  .uses = node.map("uses", read_use),
                  .needs_worker = node.flag("needs_worker"),
                  .evidence = node.text("evidence"),
                  .source = node["source"].string()};
  if (const auto degree = node.find("degree")) finding.degree = degree->enumerator<Degree>();
  if (const auto program = node.find("program")) {
    finding.program = read_program(*program);
    finding.original = read_program(node["original"]);
  }
  finding.near_variants = node.map("near_variants", [](const JsonNode& variant) {
    return NearVariant{variant["change"].string(), variant.flag("passes")};
  });
  if (const auto layer = node.find("first_failing_layer")) {
    finding.first_failing_layer = layer->string();
  }
  if (const auto culprit = node.find("culprit")) finding.culprit = culprit->string();
  if (const auto script = node.find("script")) finding.script = script->string();
  if (const auto script = node.find("own_reproducer")) finding.own_reproducer = script->string();
  return finding;
}

}  // namespace conformance
