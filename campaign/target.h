#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/registry.h"
#include "campaign/deadline.h"
#include "campaign/workers/scratch.h"
#include "corpus/store/known.h"
#include "generators/generator.h"
#include "program/declaration.h"
#include "program/program.h"

namespace conformance {

/// The switch that picks the embedded compiler's build with ASan and UBSan.
inline constexpr const char* sanitize_switch = "sanitize";

inline constexpr const char* toolchain_switch = "toolchain";

/// Which verdicts are those of the stock toolchain, where a back end has a fast one too.
enum class StockToolchain {
  /// For the attempts of a reduction, whose result is confirmed anyway.
  Never,
  ForFailures,
  Always,
};

/// Asks for the stock toolchain, as a program's switch or as an option.
inline void ask_for_stock_toolchain(Switches& switches) { switches[toolchain_switch] = "stock"; }

/// A back end, with the user's options for it.
struct Target {
  BackendSpec backend;
  Switches options;
  /// The part of the time limit that a case gets.
  double time_share = 1;
  Extent extent;
  StockToolchain stock = StockToolchain::ForFailures;

  Target with(StockToolchain use) const {
    Target other = *this;
    other.stock = use;
    return other;
  }
  bool is_sanitized() const {
    const auto found = options.find(sanitize_switch);
    return backend.has_sanitizers && found != options.end() && found->second == "true";
  }
};

/// The Python that was built with, whose PyTorch is the reference's release.
std::filesystem::path default_python();

/// The absolute path of a Python given by path or by name. Throws UserError.
std::filesystem::path resolve_python(const std::string& python);

/// What a run tests, and how.
struct Setup {
  std::vector<Target> targets;
  std::filesystem::path python = default_python();
  GeneratorSettings generator;
  KnownBugs known;
  int jobs = 1;
  /// For one case on one back end. Without it, each back end declares its own.
  std::optional<Seconds> time_limit;
  /// Resident, for a worker and its children.
  std::int64_t memory_limit = std::int64_t{4} << 30;
  /// For the workers' caches and temporary files.
  std::int64_t scratch_limit = default_scratch_limit;
};

/// The named back ends, with no options yet. Throws UserError.
std::vector<Target> targets_named(const std::vector<std::string>& backends);

}  // namespace conformance
