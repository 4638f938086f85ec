#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "program/declaration.h"
#include "program/dtype.h"
#include "program/judgement.h"

namespace conformance {

/// How far a run had come at one moment.
struct Sample {
  double seconds = 0;
  std::int64_t cases = 0;
  std::int64_t findings = 0;
};

struct Run {
  /// In seconds since 1970.
  std::int64_t began = 0;
  std::vector<Sample> samples;
};

/// A place in the matrix of operator by dtype.
struct Cell {
  std::string backend;
  std::string op;
  DType dtype = DType::Float32;

  friend auto operator<=>(const Cell&, const Cell&) = default;
};

/// How often each operator was used in a case that passed.
using PassCounts = std::map<Cell, std::int64_t>;

/// What became of some cases on one back end.
struct ResultKind {
  std::string backend;
  /// None for cases that it was not given.
  std::optional<Verdict> verdict;
  /// Why they were not judged.
  std::string reason;

  friend auto operator<=>(const ResultKind&, const ResultKind&) = default;
};

using ResultCounts = std::map<ResultKind, std::int64_t>;

/// What a campaign folder knows beside its findings.
struct History {
  /// The oldest first.
  std::vector<Run> runs;
  PassCounts passes;
  /// Runs that were stored in format 1 are in neither of these.
  ResultCounts results;
  /// Each back end, with each set of versions that it has run with.
  std::set<std::pair<std::string, Environment>> environments;
};

}  // namespace conformance
