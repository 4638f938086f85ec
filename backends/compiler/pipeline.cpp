#include "backends/compiler/pipeline.h"

#include <fmt/format.h>

#include "backends/compiler/faults.h"
#include "backends/compiler/ir/verify.h"
#include "backends/compiler/passes/lower_complex.h"
#include "backends/compiler/passes/narrow.h"
#include "backends/compiler/passes/simplify.h"
#include "backends/compiler/passes/widen.h"

namespace conformance::compiler {

std::vector<std::string_view> stages() {
  constexpr auto names = enum_names(Stage{});
  std::vector<std::string_view> all(names.begin(), names.end());
  all.insert(all.end(), cpu_stages().begin(), cpu_stages().end());
  return all;
}

std::unique_ptr<Executable> compile_graph(Graph graph, Phase phase, const Options& options) {
  const auto print = [&options, phase](std::string_view text) {
    options.print(fmt::format("; {}\n{}\n", phase, text));
  };
  const auto reach = [&](Stage stage) {
    if (options.fault != nullptr) plant(*options.fault, stage, phase, graph);
    if (options.emit == name_of(stage)) print(format_as(graph));
    // Lowerings are many, so their work is always checked.
    if (options.verify || stage == Stage::Primitives) verify(graph);
  };

  reach(Stage::Primitives);
  if (options.narrow) graph = narrow(graph);
  reach(Stage::Narrowed);
  graph = widen(graph);
  reach(Stage::Widened);
  if (options.simplify) graph = simplify(graph);
  reach(Stage::Simplified);
  graph = lower_complex(graph);
  reach(Stage::Real);
  if (options.simplify) graph = simplify(graph);
  reach(Stage::Final);
  if (options.verify) verify_lowered(graph);

  CpuOptions cpu = options.cpu;
  cpu.verify = options.verify;
  cpu.emit = options.emit;
  cpu.print = print;
  return compile_for_cpu(graph, cpu);
}

}  // namespace conformance::compiler
