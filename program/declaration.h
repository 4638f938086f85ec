#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/enum_set.h"
#include "program/execution.h"

namespace conformance {

/// Versions and settings that a report should name, such as "torch" or "vector ISA".
using Environment = std::map<std::string, std::string>;

/// What a worker can be asked beside running a case.
enum class Request { Parts, Reproduce, Coverage, Scripts, Versions };

constexpr auto enum_names(Request /*tag*/) {
  return std::array{"parts", "reproduce", "coverage", "scripts", "versions"};
}

/// A piece of a compiler that can be switched off, such as a pass or the lowering of one operator.
struct Part {
  std::string name;
  /// As `file:line`, if the compiler can say.
  std::string source;
  /// Many unrelated bugs can live in it, so it does not identify one.
  bool broad = false;

  friend bool operator==(const Part&, const Part&) = default;
};

/// How much of a compiler runs a case. By default, all of it.
struct Extent {
  /// The last layer that runs.
  std::string layer;
  /// The names of the parts that are switched off.
  std::vector<std::string> off;
};

/// How a back end's findings are written up. Each finding keeps a copy.
struct ReportRules {
  /// For a back end of torch.compile: what each layer is as its argument `backend`, a registered
  /// name or `MODULE:FUNCTION`.
  std::map<std::string, std::string> torch_compile;
  /// The Python name of the setting behind each option, or nothing for an argument of
  /// torch.compile.
  std::map<std::string, std::string> settings;
  /// The tracker whose template reports follow, such as "pytorch".
  std::string tracker;
  /// For each layer that has another: the tracker of a failure that first shows there.
  std::map<std::string, std::string> trackers;
  /// What a reader must know of where it ran, such as "on a simulated GPU".
  std::string remark;
  /// If its GPU is simulated: the Python module whose `rerun` does without one for a reproducer.
  std::string simulator;
  /// Back ends of the same worker on which a finding is tried too, and what reports call each.
  std::map<std::string, std::string> peers;

  friend bool operator==(const ReportRules&, const ReportRules&) = default;
};

/// What a back end says of itself in its greeting. The defaults are what saying nothing means.
struct Declaration {
  Environment environment;
  /// What `replay` files its results under, as in "torch 2.14.1".
  std::string release;

  EnumSet<Promise> unpromised;
  /// All that it has, if it knows.
  std::optional<std::vector<std::string>> operators;
  std::optional<std::vector<std::string>> dtypes;
  std::optional<bool> shares_gradient_formulas;

  /// The cheapest first. Each runs those before it too, and the last is the whole back end.
  std::vector<std::string> layers;
  /// One of those, or another back end. It must pass a program before a failure on it counts.
  std::string control;

  /// Glob patterns for the keys of `--option` that it knows.
  std::vector<std::string> options = {"*"};
  /// Switches that change no result, each with the values that are worth trying.
  std::map<std::string, std::vector<std::string>> switches;
  /// For one case, in seconds.
  double time_limit = 120;
  /// Whether a case comes with its Python source.
  bool reads_python = true;
  EnumSet<Request> answers;

  ReportRules reports;
  /// Environment variables that make a reproducer start sooner.
  std::map<std::string, std::string> reproducer_variables;
};

}  // namespace conformance
