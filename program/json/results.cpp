#include "program/json/results.h"

#include <nlohmann/json.hpp>

#include "program/json/values.h"

namespace conformance {
namespace {

Json failure_to_json(const Failure& failure) {
  Json json = {{"type", failure.type},
               {"message", failure.message},
               {"origin", failure.origin},
               {"trace", failure.trace}};
  if (!failure.cause.empty()) json["cause"] = failure.cause;
  if (!failure.source.empty()) json["source"] = failure.source;
  return json;
}

Json observation_to_json(const Observation& observation) {
  Json json = to_json(observation.values, DataStyle::Packed);
  json["role"] = name_of(observation.role);
  json["name"] = observation.name;
  json["strides"] = observation.strides;
  if (observation.aliases) json["aliases"] = *observation.aliases;
  if (observation.place) {
    json["allocation"] = observation.place->allocation;
    json["byte_offset"] = observation.place->byte_offset;
  }
  if (observation.requires_grad) json["requires_grad"] = *observation.requires_grad;
  return json;
}

Observation read_observation(const JsonNode& node) {
  Observation observation{.role = node["role"].enumerator<Role>(),
                          .name = node["name"].string(),
                          .values = read_dense_tensor(node)};
  observation.strides = node.find("strides") ? node.map("strides", &JsonNode::integer)
                                             : contiguous_strides(observation.values.sizes);
  if (observation.strides.size() != observation.values.sizes.size()) {
    node.fail("there must be one stride for each size");
  }
  if (const auto storage = node.find("aliases")) observation.aliases = storage->string();
  if (const auto allocation = node.find("allocation")) {
    observation.place = {allocation->integer(), node["byte_offset"].integer()};
  }
  if (node.find("requires_grad")) observation.requires_grad = node.flag("requires_grad");
  return observation;
}

Json execution_to_json(const Execution& execution) {
  Json steps = Json::array();
  for (const StepRecord& record : execution) {
    Json step = Json::object();
    for (const Observation& observation : record.observations) {
      step["observations"].push_back(observation_to_json(observation));
    }
    if (record.raised) step["raised"] = failure_to_json(*record.raised);
    if (record.next_draw) step["next_draw"] = *record.next_draw;
    steps.push_back(std::move(step));
  }
  return steps;
}

StepRecord read_step_record(const JsonNode& node) {
  StepRecord record{.observations = node.map("observations", read_observation)};
  if (const auto raised = node.find("raised")) record.raised = read_failure(*raised);
  if (const auto draw = node.find("next_draw")) record.next_draw = draw->integer();
  return record;
}

Json discrepancy_to_json(const Discrepancy& discrepancy) {
  Json json = {{"check", name_of(discrepancy.check)},
               {"role", name_of(discrepancy.role)},
               {"name", discrepancy.name},
               {"wrong_count", discrepancy.wrong_count}};
  if (discrepancy.misses_copy) json["misses_copy"] = true;
  if (discrepancy.is_surplus) json["is_surplus"] = true;
  if (discrepancy.axis) json["axis"] = *discrepancy.axis;
  if (const auto& other = discrepancy.other) {
    json["other"] = {{"step", other->step}, {"name", other->name}};
  }
  for (const WrongElement& element : discrepancy.elements) {
    json["elements"].push_back({{"position", element.position},
                                {"eager", to_json(element.eager)},
                                {"compiled", to_json(element.compiled)},
                                {"precise", to_json(element.precise)},
                                {"tolerance", float_to_json(element.tolerance)}});
  }
  return json;
}

WrongElement read_wrong_element(const JsonNode& node) {
  return {node["position"].integer(), read_scalar(node["eager"]), read_scalar(node["compiled"]),
          read_scalar(node["precise"]), read_float(node["tolerance"])};
}

Discrepancy read_discrepancy(const JsonNode& node) {
  Discrepancy discrepancy{.check = node["check"].enumerator<Check>(),
                          .role = node["role"].enumerator<Role>(),
                          .name = node["name"].string(),
                          .elements = node.map("elements", read_wrong_element),
                          .wrong_count = node["wrong_count"].integer(),
                          .misses_copy = node.flag("misses_copy"),
                          .is_surplus = node.flag("is_surplus")};
  if (const auto other = node.find("other")) {
    discrepancy.other = {static_cast<std::size_t>((*other)["step"].integer()), other->text("name")};
  }
  if (const auto axis = node.find("axis")) discrepancy.axis = axis->integer();
  return discrepancy;
}

JudgedShare read_judged_share(const JsonNode& node) {
  return {static_cast<std::size_t>(node["step"].integer()), node["role"].enumerator<Role>(),
          node["name"].string(), read_float(node["share"])};
}

}  // namespace

Failure read_failure(const JsonNode& node) {
  return {node["type"].string(), node.text("message"), node.text("origin"),
          node.text("trace"),    node.text("cause"),   node.text("source")};
}

Json to_json(const Outcome& outcome) {
  Json json = Json::object({{"compiled", execution_to_json(outcome.compiled)}});
  if (outcome.eager) json["eager"] = execution_to_json(*outcome.eager);
  if (outcome.unsupported) json["unsupported"] = *outcome.unsupported;
  if (outcome.fallbacks > 0) json["fallbacks"] = outcome.fallbacks;
  if (outcome.single_precision) json["single_precision"] = true;
  if (outcome.flushes_subnormals) json["flushes_subnormals"] = true;
  if (outcome.spoils_worker) json["spoils_worker"] = true;
  for (const Promise promise : enumerators<Promise>()) {
    if (outcome.unpromised.contains(promise)) json["unpromised"].push_back(Json(name_of(promise)));
  }
  if (outcome.shares_gradient_formulas) json["shares_gradient_formulas"] = true;
  return json;
}

Outcome read_outcome(const JsonNode& node) {
  Outcome outcome{.compiled = node.map("compiled", read_step_record)};
  if (const auto eager = node.find("eager")) outcome.eager = eager->map(read_step_record);
  if (const auto reason = node.find("unsupported")) outcome.unsupported = reason->string();
  if (const auto count = node.find("fallbacks")) outcome.fallbacks = count->integer();
  outcome.single_precision = node.flag("single_precision");
  outcome.flushes_subnormals = node.flag("flushes_subnormals");
  outcome.spoils_worker = node.flag("spoils_worker");
  for (const Promise promise : node.map("unpromised", &JsonNode::enumerator<Promise>)) {
    outcome.unpromised |= promise;
  }
  outcome.shares_gradient_formulas = node.flag("shares_gradient_formulas");
  return outcome;
}

Json to_json(const Judgement& judgement) {
  Json json = {{"verdict", name_of(judgement.verdict)}, {"detail", judgement.detail}};
  if (judgement.step) json["step"] = *judgement.step;
  if (judgement.discrepancy) json["discrepancy"] = discrepancy_to_json(*judgement.discrepancy);
  if (judgement.failure) json["failure"] = failure_to_json(*judgement.failure);
  if (!judgement.reason.empty()) json["reason"] = judgement.reason;
  if (judgement.eager_differs) json["eager_differs"] = true;
  if (judgement.draws) json["draws"] = true;
  for (const JudgedShare& result : judgement.judged) {
    json["judged"].push_back({{"step", result.step},
                              {"role", name_of(result.role)},
                              {"name", result.name},
                              {"share", result.share}});
  }
  return json;
}

Judgement read_judgement(const JsonNode& node) {
  Judgement judgement{node["verdict"].enumerator<Verdict>(), node.text("detail")};
  if (const auto step = node.find("step")) judgement.step = step->integer();
  if (const auto found = node.find("discrepancy")) judgement.discrepancy = read_discrepancy(*found);
  if (const auto failure = node.find("failure")) judgement.failure = read_failure(*failure);
  judgement.reason = node.text("reason");
  judgement.eager_differs = node.flag("eager_differs");
  judgement.draws = node.flag("draws");
  judgement.judged = node.map("judged", read_judged_share);
  return judgement;
}

Json to_json(const Trace& trace) {
  Json json = Json::object({{"calls", Json::object()}});
  for (const auto& [call, variables] : trace.calls) {
    Json& traced = json["calls"][call] = Json::object();
    for (const auto& [name, value] : variables) {
      Json& item = traced[name] = to_json(value.values, DataStyle::Packed);
      item["strides"] = value.strides;
      item["requires_grad"] = value.requires_grad;
      item["conj"] = value.conj;
      item["scalar"] = value.scalar;
    }
  }
  if (trace.failed_step) json["failed_step"] = *trace.failed_step;
  if (trace.failure) json["failure"] = failure_to_json(*trace.failure);
  return json;
}

Trace read_trace(const JsonNode& node) {
  Trace trace;
  for (const auto& [call, variables] : node["calls"].members()) {
    auto& traced = trace.calls[call];
    for (const auto& [name, item] : variables.members()) {
      traced[name] = {read_dense_tensor(item), item["strides"].map(&JsonNode::integer),
                      item.flag("requires_grad"), item.flag("conj"), item.flag("scalar")};
    }
  }
  if (const auto step = node.find("failed_step")) trace.failed_step = step->integer();
  if (const auto failure = node.find("failure")) trace.failure = read_failure(*failure);
  return trace;
}

Json to_json(const Expectation& expectation) {
  Json steps = execution_to_json(expectation.eager);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (std::size_t index = 0; const std::vector<float>& radii : expectation.radii[step]) {
      write_elements(steps[step]["observations"][index++]["radii"],
                     {DType::Float32, std::as_bytes(std::span(radii))}, DataStyle::Packed);
    }
  }
  return {{"steps", steps}};
}

Expectation read_expectation(const JsonNode& node) {
  const auto read_radii = [](const JsonNode& observation) {
    const Elements elements = read_elements(observation["radii"]);
    std::vector<float> radii(elements.size());
    for (std::size_t index = 0; index < radii.size(); ++index)
      radii[index] = elements.get(index).to_double();
    return radii;
  };
  return {node.map("steps", read_step_record), node.map("steps", [&](const JsonNode& step) {
            return step.map("observations", read_radii);
          })};
}

Json to_json(const std::vector<Use>& uses) {
  Json list = Json::array();
  for (const Use& use : uses) {
    list.push_back({{"op", use.op}, {"signature", use.signature}, {"outline", use.outline}});
    if (use.dtype) list.back()["dtype"] = name_of(*use.dtype);
  }
  return list;
}

Use read_use(const JsonNode& node) {
  Use use{
      .op = node.text("op"), .signature = node.text("signature"), .outline = node.text("outline")};
  if (const auto dtype = node.find("dtype")) use.dtype = dtype->enumerator<DType>();
  return use;
}

}  // namespace conformance
