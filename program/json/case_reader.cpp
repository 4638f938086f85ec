#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program/confinement.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "program/names.h"
#include "program/validate.h"

namespace conformance {
namespace {

Storage read_spread_storage(const JsonNode& node) {
  node.allow_keys({"name", "dtype", "spread"});
  const JsonNode recipe = node["spread"];
  recipe.allow_keys({"count", "seed", "low", "high"});
  const auto integer_up_to = [&](const char* key, std::int64_t most) {
    const std::int64_t value = recipe[key].integer();
    if (value < 0 || value > most) recipe[key].fail(fmt::format("expected 0 to {}", most));
    return value;
  };
  const Spread spread{integer_up_to("seed", Spread::period - 1), recipe["low"].number(),
                      recipe["high"].number()};
  if (!spread.is_valid()) {
    recipe.fail(
        fmt::format("expected 'low' below 'high', and both within {} of 0", Spread::period));
  }
  const auto dtype = node["dtype"].enumerator<DType>();
  return {node["name"].string(),
          spread.elements(dtype, integer_up_to("count", max_tensor_elements)), spread};
}

Storage read_storage(const JsonNode& node) {
  if (node.find("spread")) return read_spread_storage(node);
  node.allow_keys({"name", "dtype", "values", "bytes"});
  return {node["name"].string(), read_elements(node)};
}

/// A few bytes of a file can ask for many elements.
std::vector<Storage> read_storages(const JsonNode& program) {
  std::int64_t spread_elements = 0;
  return program.map("storages", [&](const JsonNode& node) {
    Storage storage = read_storage(node);
    spread_elements += storage.spread ? storage.data.size() : 0;
    if (spread_elements > max_tensor_elements) {
      node.fail(
          fmt::format("more than the limit of {} elements in all spreads", max_tensor_elements));
    }
    return storage;
  });
}

Shape read_sizes(const JsonNode& node) {
  const Shape sizes = node.map(&JsonNode::integer);
  double count = 1;
  for (const std::int64_t size : sizes) count *= std::max<double>(size, 1);
  if (count > max_tensor_elements) {
    node.fail(fmt::format("more than the limit of {} elements", max_tensor_elements));
  }
  return sizes;
}

Tensor read_tensor(const JsonNode& node) {
  node.allow_keys(
      {"name", "storage", "dtype", "sizes", "strides", "offset", "conj", "neg", "requires_grad"});
  const Shape sizes = read_sizes(node["sizes"]);
  const auto strides = node.find("strides");
  const auto offset = node.find("offset");
  return {.name = node["name"].string(),
          .storage = node["storage"].string(),
          .dtype = node["dtype"].enumerator<DType>(),
          .sizes = sizes,
          .strides = strides ? strides->map(&JsonNode::integer) : contiguous_strides(sizes),
          .offset = offset ? offset->integer() : 0,
          .conj = node.flag("conj"),
          .neg = node.flag("neg"),
          .requires_grad = node.flag("requires_grad")};
}

State read_state(const JsonNode& node) {
  node.allow_keys({"name", "kind", "initial"});
  return {node["name"].string(), node["kind"].enumerator<StateKind>(),
          read_argument(node["initial"])};
}

Statement read_statement(const JsonNode& node) {
  node.allow_keys({"results", "op", "args", "kwargs", "spelling", "idiom", "blocks"});
  Statement statement{.results = node.map("results", &JsonNode::string),
                      .op = node["op"].string(),
                      .arguments = node.map("args", read_argument)};
  if (const auto keywords = node.find("kwargs")) {
    for (const auto& [name, value] : keywords->members()) {
      statement.keywords.push_back({name, read_argument(value)});
    }
  }
  if (const auto spelling = node.find("spelling")) {
    statement.spelling = spelling->enumerator<Spelling>();
  }
  if (const auto idiom = node.find("idiom")) statement.idiom = idiom->enumerator<Idiom>();
  statement.blocks =
      node.map("blocks", [](const JsonNode& block) { return block.map(read_statement); });
  return statement;
}

Function read_function(const JsonNode& node) {
  node.allow_keys({"name", "parameters", "body", "returns"});
  return {node["name"].string(), node.map("parameters", &JsonNode::string),
          node["body"].map(read_statement), node.map("returns", &JsonNode::string)};
}

std::optional<std::string> read_cotangent(const JsonNode& node) {
  if (node.json().is_null()) return std::nullopt;
  return node.string();
}

Step read_step(const JsonNode& node) {
  const bool raises = node.flag("raises");
  if (const auto function = node.find("call")) {
    node.allow_keys({"call", "args", "name", "raises"});
    return {Call{node["name"].string(), function->string(), node.map("args", read_argument)},
            raises};
  }
  if (const auto call = node.find("backward")) {
    node.allow_keys({"backward", "cotangents", "raises"});
    return {Backward{call->string(), node["cotangents"].map(read_cotangent)}, raises};
  }
  if (const auto tensor = node.find("mutate")) {
    node.allow_keys({"mutate", "source", "raises"});
    return {Mutate{tensor->string(), node["source"].string()}, raises};
  }
  if (const auto state = node.find("set_state")) {
    node.allow_keys({"set_state", "value"});
    return {SetState{state->string(), read_argument(node["value"])}};
  }
  if (const auto enabled = node.find("set_grad_mode")) {
    node.allow_keys({"set_grad_mode"});
    return {SetGradMode{enabled->boolean()}};
  }
  node.fail("a step needs one of the keys call, backward, mutate, set_state and set_grad_mode");
}

CompileOptions read_options(const JsonNode& node) {
  node.allow_keys({"dynamic", "fullgraph", "switches"});
  CompileOptions options{.fullgraph = node.flag("fullgraph")};
  if (const auto dynamic = node.find("dynamic")) options.dynamic = dynamic->boolean();
  if (const auto switches = node.find("switches")) options.switches = switches->string_map();
  for (auto& [name, value] : options.switches) value = plain_boolean(value);
  return options;
}

}  // namespace

Program read_program(const JsonNode& node) {
  node.expect_format("conformance-case", case_format_version);
  node.allow_keys(
      {"format", "version", "storages", "tensors", "state", "functions", "steps", "options"});
  Program program{.storages = read_storages(node),
                  .tensors = node.map("tensors", read_tensor),
                  .state = node.map("state", read_state),
                  .functions = node["functions"].map(read_function),
                  .steps = node["steps"].map(read_step)};
  if (const auto options = node.find("options")) program.options = read_options(*options);
  validate(program);
  return program;
}

Program parse_case(std::string_view text) { return read_program(JsonNode::parse(text)); }

Program load_case(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  try {
    Program program = parse_case(text);
    expect_confined(program);
    return program;
  } catch (const UserError& error) {
    throw UserError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace conformance
