#include "backends/compiler/worker/parts.h"

#include <algorithm>
#include <ranges>

namespace conformance::compiler {
namespace {

constexpr const char* last_layer = "code generation";
/// Without it, each node is compiled as a graph of its own.
constexpr const char* across_nodes = "optimisation across primitives";

/// The stage before the layer's, unless it is the first.
std::optional<Stage> stage_before(const std::string& layer) {
  const std::optional<Stage> stage = parse_enum<Stage>(layer);
  if (!stage) return Stage::Final;
  if (*stage <= first_graph_stage) return std::nullopt;
  return static_cast<Stage>(static_cast<int>(*stage) - 1);
}

std::string part_name(const char* primitive) { return std::string("primitive ") + primitive; }

/// Inputs are not computed.
auto computed_primitives() {
  static constexpr auto names = enum_names(Primitive{});
  return names | std::views::drop(static_cast<int>(Primitive::Constant));
}

}  // namespace

std::vector<std::string> layers() {
  constexpr auto names = enum_names(Stage{});
  std::vector<std::string> all(names.begin() + static_cast<int>(first_graph_stage), names.end());
  all.emplace_back(last_layer);
  return all;
}

std::vector<Part> parts_of(const std::string& layer) {
  if (!stage_before(layer)) return {};
  std::vector<Part> parts = {{.name = across_nodes, .broad = true}};
  // The others are lowered to the most basic ones, and so fail whenever those do.
  for (const char* primitive : computed_primitives() | std::views::reverse) {
    parts.push_back({part_name(primitive)});
  }
  return parts;
}

Options within(Options options, const Extent& extent) {
  options.isolated.clear();
  if (extent.off.empty()) {
    options.interpret = parse_enum<Stage>(extent.layer);
    return options;
  }
  options.interpret = stage_before(extent.layer);
  for (const char* primitive : computed_primitives()) {
    if (std::ranges::count(extent.off, part_name(primitive)) == 0) {
      options.isolated.push_back(*parse_enum<Primitive>(primitive));
    }
  }
  return options;
}

}  // namespace conformance::compiler
