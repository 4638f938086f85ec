#include "backends/compiler/cpu/target.h"

#include <fmt/format.h>

#include "program/error.h"

namespace conformance::compiler::cpu {

bool host_supports([[maybe_unused]] InstructionSet instructions) {
#if defined(__x86_64__)
  switch (instructions) {
    case InstructionSet::Sse2: return true;
    case InstructionSet::Avx2: return __builtin_cpu_supports("x86-64-v3") != 0;
    case InstructionSet::Avx512: return __builtin_cpu_supports("x86-64-v4") != 0;
    case InstructionSet::Neon: return false;
  }
#elif defined(__aarch64__)
  if (instructions == InstructionSet::Neon) return true;
#endif
  return false;
}

void require_of_host(InstructionSet instructions) {
  if (host_supports(instructions)) return;
  throw EnvironmentError(fmt::format("this processor doesn't have {}", name_of(instructions)));
}

InstructionSet host_instruction_set() {
  using enum InstructionSet;
  for (const InstructionSet instructions : {Avx512, Avx2, Sse2, Neon}) {
    if (host_supports(instructions)) return instructions;
  }
  throw EnvironmentError("the embedded compiler generates code for x86-64 and AArch64 only");
}

}  // namespace conformance::compiler::cpu
