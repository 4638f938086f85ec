#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "program/dtype.h"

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

/// What a campaign folder knows beside its findings.
struct History {
  /// The oldest first.
  std::vector<Run> runs;
  PassCounts passes;
};

}  // namespace conformance
