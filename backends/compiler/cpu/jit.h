#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/compiler/cpu/target.h"

namespace llvm {
class Module;
}

namespace conformance::compiler::cpu {

/// How hard LLVM works on instruction selection and register allocation.
enum class Effort { Quick, Optimized };

struct Machine {
  InstructionSet instructions;
  Effort effort;

  friend auto operator<=>(const Machine&, const Machine&) = default;
};

/// Machine code in this process, unmapped when `owner` goes.
struct LoadedCode {
  std::vector<void*> functions;
  std::shared_ptr<void> owner;
};

/// Compiles and links `module`, and finds the functions called `names`. Safe on any thread.
LoadedCode load_module(llvm::Module& module, std::span<const std::string> names, Machine machine);

/// The code that `load_module` would load, as text.
std::string assembly_of(llvm::Module& module, Machine machine);

}  // namespace conformance::compiler::cpu
