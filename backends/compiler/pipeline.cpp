#include "backends/compiler/pipeline.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/faults.h"
#include "backends/compiler/interpreter/interpreter.h"
#include "backends/compiler/ir/verify.h"
#include "backends/compiler/passes/lower_complex.h"
#include "backends/compiler/passes/narrow.h"
#include "backends/compiler/passes/simplify.h"
#include "backends/compiler/passes/widen.h"

namespace conformance::compiler {
namespace {

struct Pass {
  /// What the graph is called afterwards.
  Stage stage;
  Graph (*run)(const Graph&, const Options&) = nullptr;
  /// The switch of an optional pass.
  bool Options::* enabled = nullptr;
};

template <Graph (*pass)(const Graph&)>
Graph always(const Graph& graph, const Options& /*options*/) {
  return pass(graph);
}

Graph to_real(const Graph& graph, const Options& options) {
  return lower_complex(graph, range_for(options));
}

constexpr Pass passes[] = {
    {Stage::Primitives},
    {Stage::Narrowed, always<narrow>, &Options::narrow},
    {Stage::Widened, always<widen>},
    {Stage::Simplified, always<simplify>, &Options::simplify},
    {Stage::Real, to_real},
    {Stage::Final, always<simplify>, &Options::simplify},
};

std::unique_ptr<Executable> run_passes(Graph graph, std::span<const Pass> rest, Phase phase,
                                       const Options& options);

/// Sends each node of the isolated primitives through the rest of the pipeline.
Delegates compile_isolated(const Graph& graph, std::span<const Pass> rest, Phase phase,
                           const Options& options) {
  Delegates delegates;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (std::ranges::count(options.isolated, graph[id].primitive) > 0)
      delegates[id] = run_passes(graph_of_node(graph, id), rest, phase, options);
  }
  return delegates;
}

std::unique_ptr<Executable> run_passes(Graph graph, std::span<const Pass> rest, Phase phase,
                                       const Options& options) {
  const auto print = [&options, phase](std::string_view text) {
    options.print(fmt::format("; {}\n{}\n", phase, text));
  };
  while (!rest.empty()) {
    const auto& [stage, pass, enabled] = rest.front();
    rest = rest.subspan(1);
    if (pass != nullptr && (enabled == nullptr || options.*enabled)) graph = pass(graph, options);
    if (options.fault != nullptr) plant(*options.fault, stage, phase, graph);
    if (options.emit == name_of(stage)) print(format_as(graph));
    // Lowerings are many, so their work is always checked.
    if (options.verify || stage == Stage::Primitives) verify(graph);
    if (options.external && stage == Stage::Widened) return options.external(std::move(graph));
    if (options.interpret == stage)
      return interpreted(graph, compile_isolated(graph, rest, phase, options));
  }
  if (options.verify) verify_lowered(graph);
  return options.code_generator(graph, options, print);
}

}  // namespace

std::vector<std::string_view> stages() {
  constexpr auto names = enum_names(Stage{});
  std::vector<std::string_view> all(names.begin(), names.end());
  all.insert(all.end(), cpu_stages.begin(), cpu_stages.end());
  return all;
}

formulas::Range range_for(const Options& options) {
  return options.avoid_doubles ? formulas::Range::Scale : formulas::Range::Widen;
}

std::unique_ptr<Executable> compile_graph(Graph graph, Phase phase, const Options& options) {
  return run_passes(std::move(graph), passes, phase, options);
}

}  // namespace conformance::compiler
