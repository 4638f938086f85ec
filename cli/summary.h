#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "campaign/fuzzing/lesson.h"
#include "campaign/tally.h"
#include "campaign/triage/triage.h"
#include "cli/command.h"
#include "program/json/node.h"

namespace conformance {

/// `--json` gives null for a text that is empty.
Json text_or_null(const std::string& text);

/// The part of a summary that says what was run.
std::string counts_text(const Counts& counts);

/// How a command ended.
struct Summary {
  Counts counts;
  Harvest harvest;
  /// The campaign folder that holds the findings, if they were written.
  std::optional<std::filesystem::path> folder;
  std::optional<std::uint64_t> seed;
  /// The share of its cases that each back end must have had judged.
  double min_judged = 0;
  /// By back end.
  std::map<std::string, Lesson> lessons;
  /// By id: the folders of the findings that are not in the campaign yet.
  std::map<std::string, std::filesystem::path> elsewhere;

  std::filesystem::path folder_of(const Finding& finding) const;
  ExitStatus status() const;
  /// The keys that `--json` always has. A command may add its own.
  Json json() const;
  Json json(const Finding& finding) const;
  /// For people: the counts, the findings, and what to open next.
  std::string text() const;

  /// Prints one of the two on standard output, and returns the status.
  ExitStatus print(bool as_json) const;

  /// A line for each back end that falls short of `min_judged`.
  std::string shortfalls() const;
};

}  // namespace conformance
