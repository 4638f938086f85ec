#include "backends/compiler/cpu/compile.h"

#include <mutex>

#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "backends/compiler/cpu/effort.h"
#include "backends/compiler/cpu/emit.h"
#include "backends/compiler/cpu/streaming.h"
#include "backends/compiler/loops/schedule.h"
#include "backends/compiler/runtime/launch.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using cpu::Effort;
using cpu::EffortPolicy;
using cpu::Machine;

/// A plan's kernels as LLVM functions.
struct Translation {
  Translation(const loops::Plan& plan, Machine machine, const CpuOptions& options) {
    const std::int64_t cache_bytes = options.cache_bytes.value_or(cpu::host_cache_bytes());
    for (std::size_t number = 0; number < plan.steps.size(); ++number) {
      const auto* kernel = std::get_if<loops::Kernel>(&plan.steps[number]);
      if (kernel == nullptr) continue;
      names.push_back(fmt::format("kernel{}", number));
      cpu::emit_kernel(module, *kernel, names.back(), machine,
                       cpu::should_stream(*kernel, cache_bytes));
    }
    std::string problems;
    llvm::raw_string_ostream stream(problems);
    if (options.verify && llvm::verifyModule(module, &stream)) {
      throw InternalError("invalid LLVM IR: " + problems);
    }
  }

  std::string text() const {
    std::string text;
    llvm::raw_string_ostream(text) << module;
    return text;
  }

  /// A context keeps every constant and type that it has seen, so none is shared.
  llvm::LLVMContext context;
  llvm::Module module{"graph", context};
  std::vector<std::string> names;
};

std::unique_ptr<Executable> load(const loops::Plan& plan, Machine machine,
                                 const CpuOptions& options) {
  Translation translation(plan, machine, options);
  cpu::LoadedCode code;
  if (!translation.names.empty())
    code = load_module(translation.module, translation.names, machine);
  std::vector<runtime::KernelFunction> functions;
  functions.reserve(code.functions.size());
  for (void* address : code.functions) {
    functions.push_back(reinterpret_cast<runtime::KernelFunction>(address));
  }
  runtime::ThreadCount threads = [count = options.threads] { return count; };
  if (options.current_threads != nullptr) threads = options.current_threads;
  return runtime::make_executable(plan, functions, std::move(code.owner), std::move(threads));
}

/// The first run that wants each effort generates its code.
class TieredExecutable final : public Executable {
 public:
  TieredExecutable(loops::Plan plan, EffortPolicy policy, cpu::InstructionSet instructions,
                   CpuOptions options)
      : plan_(std::move(plan)),
        instructions_(instructions),
        options_(std::move(options)),
        policy_(std::move(policy)) {}

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           std::span<const std::int64_t> symbols) const override {
    code_for(symbols).run(inputs, outputs, symbols);
  }

 private:
  const Executable& code_for(std::span<const std::int64_t> symbols) const {
    const std::scoped_lock lock(mutex_);
    const Effort effort = policy_.for_next_run(symbols);
    std::unique_ptr<Executable>& code = effort == Effort::Quick ? quick_ : optimized_;
    if (!code) code = load(plan_, {instructions_, effort}, options_);
    return *code;
  }

  loops::Plan plan_;
  cpu::InstructionSet instructions_;
  CpuOptions options_;
  mutable std::mutex mutex_;
  mutable EffortPolicy policy_;
  mutable std::unique_ptr<Executable> quick_;
  mutable std::unique_ptr<Executable> optimized_;
};

}  // namespace

std::string cpu_description() {
  return fmt::format("LLVM {}, {}", LLVM_VERSION_STRING, name_of(cpu::host_instruction_set()));
}

std::unique_ptr<Executable> compile_for_cpu(const Graph& graph, const CpuOptions& options) {
  const cpu::InstructionSet instructions =
      options.instructions.value_or(cpu::host_instruction_set());
  cpu::require_of_host(instructions);
  if (options.threads < 1) {
    throw UserError(fmt::format("threads must be at least 1, not {}", options.threads));
  }

  loops::Plan plan = loops::schedule(graph, {options.fuse, options.vectorize, options.reuse});
  if (options.verify) loops::verify(plan);
  if (options.emit == "loops") options.print(loops::format_as(plan));

  EffortPolicy policy(plan, options);
  const Machine machine{instructions, policy.at_most()};
  if (options.emit == "llvm") options.print(Translation(plan, machine, options).text());
  if (options.emit == "assembly") {
    Translation translation(plan, machine, options);
    options.print(assembly_of(translation.module, machine));
  }
  if (policy.is_settled()) return load(plan, machine, options);
  return std::make_unique<TieredExecutable>(std::move(plan), std::move(policy), instructions,
                                            options);
}

}  // namespace conformance::compiler
