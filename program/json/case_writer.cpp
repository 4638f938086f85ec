#include <algorithm>

#include <nlohmann/json.hpp>

#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/overloaded.h"

namespace conformance {
namespace {

Json block_to_json(const Block& block);

Json statement_to_json(const Statement& statement) {
  Json json = {{"results", statement.results},
               {"op", statement.op},
               {"args", to_json(Argument{statement.arguments})}};
  for (const Keyword& keyword : statement.keywords) {
    json["kwargs"][keyword.name] = to_json(keyword.value);
  }
  if (statement.spelling != Spelling::Function) json["spelling"] = name_of(statement.spelling);
  if (statement.idiom != Idiom::Plain) json["idiom"] = name_of(statement.idiom);
  for (const Block& block : statement.blocks) json["blocks"].push_back(block_to_json(block));
  return json;
}

Json block_to_json(const Block& block) {
  Json json = Json::array();
  for (const Statement& statement : block) json.push_back(statement_to_json(statement));
  return json;
}

Json storage_to_json(const Storage& storage, DataStyle style) {
  Json json = Json::object({{"name", storage.name}});
  if (!is_spread(storage)) {
    write_elements(json, storage.data, style);
    return json;
  }
  const auto& [seed, low, high] = *storage.spread;
  json["dtype"] = name_of(storage.data.dtype());
  json["spread"] = {{"count", storage.data.size()}, {"seed", seed}, {"low", low}, {"high", high}};
  return json;
}

int version_for(const Program& program) {
  const auto is_later = [](const State& state) { return state.kind >= StateKind::ClassAttribute; };
  const auto has_spread = [](const Storage& storage) { return storage.spread.has_value(); };
  const bool needs_2 = std::ranges::any_of(program.state, is_later) ||
                       std::ranges::any_of(program.storages, has_spread);
  return needs_2 ? 2 : 1;
}

Json tensor_to_json(const Tensor& tensor) {
  Json json = {{"name", tensor.name},
               {"storage", tensor.storage},
               {"dtype", name_of(tensor.dtype)},
               {"sizes", tensor.sizes}};
  if (tensor.strides != contiguous_strides(tensor.sizes)) json["strides"] = tensor.strides;
  if (tensor.offset != 0) json["offset"] = tensor.offset;
  if (tensor.conj) json["conj"] = true;
  if (tensor.neg) json["neg"] = true;
  if (tensor.requires_grad) json["requires_grad"] = true;
  return json;
}

Json step_to_json(const Step& step) {
  Json json;
  std::visit(Overloaded{[&](const Call& call) {
                          json["call"] = call.function;
                          json["args"] = to_json(Argument{call.arguments});
                          json["name"] = call.name;
                        },
                        [&](const Backward& backward) {
                          json["backward"] = backward.call;
                          Json& cotangents = json["cotangents"] = Json::array();
                          for (const auto& name : backward.cotangents) {
                            cotangents.push_back(name ? Json(*name) : Json());
                          }
                        },
                        [&](const Mutate& mutate) {
                          json["mutate"] = mutate.tensor;
                          json["source"] = mutate.source;
                        },
                        [&](const SetState& set) {
                          json["set_state"] = set.state;
                          json["value"] = to_json(set.value);
                        },
                        [&](const SetGradMode& mode) { json["set_grad_mode"] = mode.enabled; }},
             step.action);
  if (step.raises) json["raises"] = true;
  return json;
}

}  // namespace

Json to_json(const Program& program, DataStyle style) {
  Json json = {{"format", "conformance-case"}, {"version", version_for(program)}};
  for (const Storage& storage : program.storages) {
    json["storages"].push_back(storage_to_json(storage, style));
  }
  for (const Tensor& tensor : program.tensors) json["tensors"].push_back(tensor_to_json(tensor));
  for (const State& state : program.state) {
    json["state"].push_back(
        {{"name", state.name}, {"kind", name_of(state.kind)}, {"initial", to_json(state.initial)}});
  }
  for (const Function& function : program.functions) {
    json["functions"].push_back({{"name", function.name},
                                 {"parameters", function.parameters},
                                 {"body", block_to_json(function.body)},
                                 {"returns", function.returns}});
  }
  for (const Step& step : program.steps) json["steps"].push_back(step_to_json(step));
  const CompileOptions& options = program.options;
  if (options.dynamic) json["options"]["dynamic"] = *options.dynamic;
  if (options.fullgraph) json["options"]["fullgraph"] = true;
  if (!options.switches.empty()) json["options"]["switches"] = options.switches;
  return json;
}

std::string print_case(const Program& program) {
  return json_document(to_json(program, DataStyle::Readable));
}

}  // namespace conformance
