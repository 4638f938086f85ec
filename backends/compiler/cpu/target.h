#pragma once

#include <array>
#include <string_view>

#include "program/enum_names.h"

namespace conformance::compiler::cpu {

/// The vector instructions that generated code uses.
enum class InstructionSet { Sse2, Avx2, Avx512, Neon };

constexpr auto enum_names(InstructionSet /*tag*/) {
  return std::array{"sse2", "avx2", "avx512", "neon"};
}

/// Everything that differs between instruction sets.
struct Target {
  int vector_bytes;
  /// The name that LLVM has for the oldest processor with these instructions.
  std::string_view baseline_processor;
  /// The parts of SLEEF's names, as in Sleef_[finz]_sinf16_u10[avx512f]. Functions of one family
  /// give the same bits at every width, so a value does not depend on the loop that computes it.
  std::string_view sleef_family;
  std::string_view sleef_vector_suffix;
  std::string_view sleef_scalar_suffix;

  constexpr bool has_fma() const { return sleef_family == "finz"; }
};

constexpr Target target_of(InstructionSet instructions) {
  switch (instructions) {
    case InstructionSet::Sse2: return {16, "x86-64", "cinz", "sse2", "purec"};
    case InstructionSet::Avx2: return {32, "x86-64-v3", "finz", "avx2", "purecfma"};
    case InstructionSet::Avx512: return {64, "x86-64-v4", "finz", "avx512f", "purecfma"};
    case InstructionSet::Neon: return {16, "generic", "finz", "advsimd", "purecfma"};
  }
  return {};
}

bool host_supports(InstructionSet instructions);
/// Throws EnvironmentError unless the host supports them.
void require_of_host(InstructionSet instructions);

/// The widest instruction set that this processor runs.
InstructionSet host_instruction_set();

}  // namespace conformance::compiler::cpu
