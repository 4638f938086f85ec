#include "backends/compiler/cpu/compile.h"

#include <array>

#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backends/compiler/cpu/emit.h"
#include "backends/compiler/loops/schedule.h"
#include "backends/compiler/runtime/launch.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

constexpr std::array<std::string_view, 3> stages{"loops", "llvm", "assembly"};

/// Optimizing pays only if some kernel has many iterations, or may have.
cpu::Effort effort_for(const loops::Plan& plan) {
  for (const loops::Step& step : plan.steps) {
    const auto* kernel = std::get_if<loops::Kernel>(&step);
    if (kernel == nullptr) continue;
    const Size iterations = product(kernel->extents);
    if (!iterations.is_constant() || iterations.constant() > (1 << 14))
      return cpu::Effort::Optimized;
  }
  return cpu::Effort::Quick;
}

std::string text_of(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) throw InternalError("invalid LLVM IR: " + problems);
}

}  // namespace

std::span<const std::string_view> cpu_stages() { return stages; }

std::string cpu_description() {
  return fmt::format("LLVM {}, {}", LLVM_VERSION_STRING, name_of(cpu::host_instruction_set()));
}

std::unique_ptr<Executable> compile_for_cpu(const Graph& graph, const CpuOptions& options) {
  const cpu::InstructionSet instructions =
      options.instructions.value_or(cpu::host_instruction_set());
  if (!cpu::host_supports(instructions)) {
    throw EnvironmentError(fmt::format("this processor doesn't have {}", name_of(instructions)));
  }
  if (options.threads < 1) {
    throw UserError(fmt::format("threads must be at least 1, not {}", options.threads));
  }

  loops::Plan plan = loops::schedule(graph, {options.fuse, options.vectorize, options.reuse});
  if (options.verify) loops::verify(plan);
  if (options.rewrite_loops) options.rewrite_loops(plan);
  if (options.emit == "loops") options.print(loops::format_as(plan));

  // A context keeps every constant and type that it has seen, so each graph gets its own.
  llvm::LLVMContext context;
  llvm::Module module("graph", context);
  const cpu::Machine machine{instructions,
                             options.optimize ? effort_for(plan) : cpu::Effort::Quick};
  std::vector<std::string> names;
  for (std::size_t number = 0; number < plan.steps.size(); ++number) {
    if (const auto* kernel = std::get_if<loops::Kernel>(&plan.steps[number])) {
      cpu::emit_kernel(module, *kernel, names.emplace_back(fmt::format("kernel{}", number)),
                       machine);
    }
  }
  if (options.verify) verify(module);
  if (options.emit == "llvm") options.print(text_of(module));
  if (options.emit == "assembly") options.print(assembly_of(*llvm::CloneModule(module), machine));

  cpu::LoadedCode code = names.empty() ? cpu::LoadedCode{} : load_module(module, names, machine);
  std::vector<runtime::KernelFunction> functions;
  functions.reserve(names.size());
  for (void* address : code.functions) {
    functions.push_back(reinterpret_cast<runtime::KernelFunction>(address));
  }
  return runtime::make_executable(plan, functions, std::move(code.owner), options.threads);
}

}  // namespace conformance::compiler
