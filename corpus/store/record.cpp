#include "corpus/store/record.h"

#include <nlohmann/json.hpp>

#include "program/json/case.h"
#include "program/json/declaration.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance {
namespace {

std::set<std::string> set_at(const JsonNode& node, std::string_view key) {
  const std::vector<std::string> items = node.map(key, &JsonNode::string);
  return {items.begin(), items.end()};
}

}  // namespace

std::string print_record(const Finding& finding) {
  Json json = {{"id", finding.id},
               {"backend", finding.backend},
               {"options", finding.options},
               {"environment", finding.environment},
               {"rules", to_json(finding.rules)},
               {"title", finding.title},
               {"other_ids", finding.other_ids},
               {"other_titles", finding.other_titles},
               {"symptom", finding.symptom},
               {"needs", finding.needs},
               {"bystanders", finding.bystanders},
               {"judgement", to_json(finding.judgement)},
               {"uses", to_json(finding.uses)},
               {"source", finding.source}};
  if (!finding.program.steps.empty()) {
    json["program"] = to_json(finding.program, DataStyle::Packed);
    json["original"] = to_json(finding.original, DataStyle::Packed);
  }
  if (const auto& tensor = finding.wrong_tensor) {
    json["wrong_tensor"] = {{"dtype", name_of(tensor->dtype)}, {"tight", tensor->is_tight}};
  }
  for (const auto& [change, passes] : finding.near_variants) {
    json["near_variants"].push_back({{"change", change}, {"passes", passes}});
  }
  if (finding.first_failing_layer) json["first_failing_layer"] = *finding.first_failing_layer;
  for (const auto& [layer, verdict] : finding.ablation) {
    json["ablation"].push_back({{"layer", layer}, {"verdict", name_of(verdict)}});
  }
  if (finding.culprit) json["culprit"] = to_json(*finding.culprit);
  if (!finding.versions.empty()) json["versions"] = finding.versions;
  if (finding.script) json["script"] = *finding.script;
  if (finding.own_reproducer) json["own_reproducer"] = *finding.own_reproducer;
  for (const Program& program : finding.earlier) {
    json["earlier"].push_back(to_json(program, DataStyle::Packed));
  }
  if (finding.degree != Degree::Unstated) json["degree"] = name_of(finding.degree);
  if (finding.unreduced) json["unreduced"] = true;
  if (finding.needs_worker) json["needs_worker"] = true;
  if (!finding.evidence.empty()) json["evidence"] = finding.evidence;
  for (const auto& [result, layer, file, line] : finding.origins) {
    json["origins"].push_back(
        {{"result", result}, {"layer", layer}, {"file", file}, {"line", line}});
  }
  return json_line(json);
}

Finding parse_record(std::string_view text) {
  const JsonNode node = JsonNode::parse(text);
  Finding finding{.id = node["id"].string(),
                  .backend = node["backend"].string(),
                  .options = node["options"].string_map(),
                  .environment = node["environment"].string_map(),
                  .versions = node.text("versions"),
                  .title = node["title"].string(),
                  .other_ids = set_at(node, "other_ids"),
                  .other_titles = set_at(node, "other_titles"),
                  .symptom = node.text("symptom"),
                  .needs = set_at(node, "needs"),
                  .earlier = node.map("earlier", read_program),
                  .unreduced = node.flag("unreduced"),
                  .judgement = read_judgement(node["judgement"]),
                  .uses = node.map("uses", read_use),
                  .bystanders = set_at(node, "bystanders"),
                  .needs_worker = node.flag("needs_worker"),
                  .evidence = node.text("evidence"),
                  .source = node["source"].string()};
  if (const auto degree = node.find("degree")) finding.degree = degree->enumerator<Degree>();
  if (const auto program = node.find("program")) {
    finding.program = read_program(*program);
    finding.original = read_program(node["original"]);
  }
  if (const auto tensor = node.find("wrong_tensor")) {
    finding.wrong_tensor = {(*tensor)["dtype"].enumerator<DType>(), tensor->flag("tight")};
  }
  finding.near_variants = node.map("near_variants", [](const JsonNode& variant) {
    return NearVariant{variant["change"].string(), variant.flag("passes")};
  });
  if (const auto layer = node.find("first_failing_layer")) {
    finding.first_failing_layer = layer->string();
  }
  if (const auto culprit = node.find("culprit")) finding.culprit = read_part(*culprit);
  if (const auto rules = node.find("rules")) finding.rules = read_report_rules(*rules);
  finding.ablation = node.map("ablation", [](const JsonNode& tried) {
    return LayerVerdict{tried["layer"].string(), tried["verdict"].enumerator<Verdict>()};
  });
  finding.origins = node.map("origins", [](const JsonNode& origin) {
    return Origin{origin["result"].string(), origin["layer"].string(), origin["file"].string(),
                  origin["line"].integer()};
  });
  if (const auto script = node.find("script")) finding.script = script->string();
  if (const auto script = node.find("own_reproducer")) finding.own_reproducer = script->string();
  return finding;
}

}  // namespace conformance
