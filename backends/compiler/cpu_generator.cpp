// This is the only file outside cpu/ that leads to LLVM, so a program that always names another
// code generator links without it.

#include "backends/compiler/options.h"
#include "backends/compiler/passes/trim_transforms.h"

namespace conformance::compiler {

std::unique_ptr<Executable> generate_for_cpu(const Graph& graph, const Options& options,
                                             const Printer& print) {
  CpuOptions cpu = options.cpu;
  cpu.verify = options.verify;
  cpu.emit = options.emit;
  cpu.print = print;
  return compile_for_cpu(options.simplify ? trim_transforms(graph) : graph, cpu);
}

}  // namespace conformance::compiler
