#include "program/json/declaration.h"

#include <nlohmann/json.hpp>

#include "program/confinement.h"

namespace conformance {
namespace {

std::map<std::string, std::string> texts(const JsonNode& node, std::string_view key) {
  const auto member = node.find(key);
  return member ? member->string_map() : std::map<std::string, std::string>{};
}

std::optional<std::vector<std::string>> names(const JsonNode& node, std::string_view key) {
  if (!node.find(key)) return std::nullopt;
  return node.map(key, &JsonNode::string);
}

/// A later release may know more promises and requests, so other names are ignored.
template <typename Enum>
EnumSet<Enum> set_of(const std::vector<std::string>& names) {
  EnumSet<Enum> set;
  for (const std::string& name : names) {
    if (const auto member = parse_enum<Enum>(name)) set |= *member;
  }
  return set;
}

template <typename Enum>
std::vector<std::string> names_in(EnumSet<Enum> set) {
  std::vector<std::string> names;
  for (const Enum member : enumerators<Enum>()) {
    if (set.contains(member)) names.emplace_back(name_of(member));
  }
  return names;
}

EnumSet<Promise> read_unpromised(const JsonNode& promises) {
  std::vector<std::string> denied;
  for (const auto& [name, promised] : promises.members()) {
    if (!promised.boolean()) denied.push_back(name);
  }
  return set_of<Promise>(denied);
}

}  // namespace

Json to_json(const Declaration& declaration) {
  Json json = {{"environment", declaration.environment},
               {"release", declaration.release},
               {"layers", declaration.layers},
               {"control", declaration.control},
               {"options", declaration.options},
               {"time_limit", declaration.time_limit},
               {"reads_python", declaration.reads_python},
               {"answers", names_in(declaration.answers)},
               {"reports", to_json(declaration.reports)},
               {"reproducer_variables", declaration.reproducer_variables}};
  for (const std::string& name : names_in(declaration.unpromised)) json["promises"][name] = false;
  if (!declaration.switches.empty()) json["switches"] = declaration.switches;
  if (declaration.operators) json["operators"] = *declaration.operators;
  if (declaration.dtypes) json["dtypes"] = *declaration.dtypes;
  if (declaration.shares_gradient_formulas) {
    json["shares_gradient_formulas"] = *declaration.shares_gradient_formulas;
  }
  return json;
}

Declaration read_declaration(const JsonNode& node) {
  Declaration declaration{.environment = texts(node, "environment"),
                          .release = node.text("release"),
                          .operators = names(node, "operators"),
                          .dtypes = names(node, "dtypes"),
                          .layers = node.map("layers", &JsonNode::string),
                          .control = node.text("control"),
                          .answers = set_of<Request>(node.map("answers", &JsonNode::string)),
                          .reproducer_variables = texts(node, "reproducer_variables")};
  if (const auto promises = node.find("promises")) {
    declaration.unpromised = read_unpromised(*promises);
  }
  if (const auto shares = node.find("shares_gradient_formulas")) {
    declaration.shares_gradient_formulas = shares->boolean();
  }
  if (auto options = names(node, "options")) declaration.options = *std::move(options);
  if (const auto switches = node.find("switches")) {
    for (const auto& [name, values] : switches->members()) {
      declaration.switches[name] = values.map(&JsonNode::string);
      if (declaration.switches[name].empty()) values.fail("expected at least one value");
      // They become part of cases, which could not be read back otherwise.
      for (const std::string& value : declaration.switches[name])
        expect_confined_switch(name, value);
    }
  }
  if (const auto limit = node.find("time_limit")) {
    declaration.time_limit = limit->number();
    if (declaration.time_limit <= 0) limit->fail("expected a number of seconds above 0");
  }
  if (const auto reads = node.find("reads_python")) declaration.reads_python = reads->boolean();
  if (const auto rules = node.find("reports")) declaration.reports = read_report_rules(*rules);
  return declaration;
}

Json to_json(const ReportRules& rules) {
  return {{"torch_compile", rules.torch_compile},
          {"settings", rules.settings},
          {"tracker", rules.tracker},
          {"trackers", rules.trackers},
          {"remark", rules.remark},
          {"simulator", rules.simulator},
          {"peers", rules.peers}};
}

ReportRules read_report_rules(const JsonNode& node) {
  return {.torch_compile = texts(node, "torch_compile"),
          .settings = texts(node, "settings"),
          .tracker = node.text("tracker"),
          .trackers = texts(node, "trackers"),
          .remark = node.text("remark"),
          .simulator = node.text("simulator"),
          .peers = texts(node, "peers")};
}

Json to_json(const Part& part) {
  return {{"name", part.name}, {"source", part.source}, {"broad", part.broad}};
}

Part read_part(const JsonNode& node) {
  return {node["name"].string(), node.text("source"), node.flag("broad")};
}

Json to_json(const Extent& extent) {
  Json json = Json::object();
  if (!extent.layer.empty()) json["layer"] = extent.layer;
  if (!extent.off.empty()) json["off"] = extent.off;
  return json;
}

Extent read_extent(const JsonNode& node) {
  return {node.text("layer"), node.map("off", &JsonNode::string)};
}

}  // namespace conformance
