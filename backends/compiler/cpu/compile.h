#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/compiler/cpu/target.h"
#include "backends/compiler/ir/graph.h"
#include "backends/compiler/runtime/executable.h"

namespace conformance::compiler {

struct CpuOptions {
  /// Without it every operation is a kernel of its own.
  bool fuse = true;
  bool vectorize = true;
  /// Temporaries whose lives don't overlap share memory.
  bool reuse = true;
  /// LLVM's optimizing code generator, for graphs with a kernel of `optimize_from` iterations.
  bool optimize = true;
  /// Checks the loops and the LLVM IR.
  bool verify = false;
  int threads = 1;
  /// Takes the place of `threads`, and is asked at each run.
  int (*current_threads)() = nullptr;
  /// The widest that the host has, unless set.
  std::optional<cpu::InstructionSet> instructions;
  std::int64_t optimize_from = 1 << 14;
  /// A kernel that touches this much memory stores past the cache. The host's, unless set.
  std::optional<std::int64_t> cache_bytes;
  /// One of `cpu_stages`, whose text goes to `print`, or empty.
  std::string emit;
  std::function<void(std::string_view text)> print;
};

inline constexpr std::array<std::string_view, 3> cpu_stages{"loops", "llvm", "assembly"};

/// As in "LLVM 22.1.0, avx2".
std::string cpu_description();

/// Machine code for a graph whose complex arithmetic has been lowered.
std::unique_ptr<Executable> compile_for_cpu(const Graph& graph, const CpuOptions& options);

}  // namespace conformance::compiler
