#pragma once

#include <cstdint>
#include <string>

#include "generators/demands/demands.h"
#include "program/json/node.h"

namespace conformance {

/// What a back end's refusals have taught a run.
struct Lesson {
  std::int64_t probes = 0;
  std::int64_t declined_probes = 0;
  /// Whether all has been probed. Until then, `avoided` has what is untried too.
  bool is_complete = false;
  /// Beyond what the back end's declaration rules out.
  Demands avoided;
  /// The operators that its cases are made of.
  Demands operators;

  /// Indented lines, for a summary.
  std::string text(const std::string& backend) const;
  Json json() const;
};

}  // namespace conformance
