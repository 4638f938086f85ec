#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "program/judgement.h"
#include "program/program.h"

namespace conformance {

/// One bug in one back end, with the smallest program known to show it.
struct Finding {
  std::string id;
  /// As on the command line: `inductor`, `cpu`, `dynamo:NAME`.
  std::string backend;
  /// The user's `--option` switches for that back end. They override the program's own.
  Switches options;
  /// Versions and settings, as the back end's worker gave them.
  std::map<std::string, std::string> environment;
  std::string title;

  Program program;
  /// Of `program`.
  Judgement judgement;
  /// The cheapest back end beneath `backend` that fails in the same way, if one does. For the
  /// embedded compiler, the first stage that does.
  std::optional<std::string> first_failing_layer;

  Program original;
  /// Where `original` came from, for people: "seed 7, case 112", or a file's name.
  std::string source;
  std::int64_t hits = 1;
  /// The label of the known bug that this is.
  std::optional<std::string> known;
};

}  // namespace conformance
