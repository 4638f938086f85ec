#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/declaration.h"
#include "program/expectation.h"
#include "program/judgement.h"
#include "program/program.h"

/// A bundle's cases, and the results that its runner writes. Both files are a header, and then one
/// JSON object a line.
namespace conformance::bundle {

inline constexpr int format_version = 1;
inline constexpr const char* cases_file = "cases.jsonl";
inline constexpr const char* results_file = "device-results.jsonl";

struct Case {
  std::string name;
  Program program;
  Expectation expected;
};

struct Result {
  std::string name;
  Judgement judgement;
  /// For a failure, so that the judge proper can look at it.
  std::optional<Program> program;
  std::optional<Outcome> outcome;
};

struct Results {
  /// Random, so that results are taken into a campaign only once.
  std::string run;
  std::string backend;
  std::map<std::string, std::string> environment;
  std::vector<Result> cases;

  /// What the back end would declare, were it here to be asked.
  ReportRules rules() const {
    return {.remark = backend == "cuda-sim" ? "on a simulated GPU" : ""};
  }
};

/// Each of these is a line, with its end.
std::string cases_header();
std::string print_line(const Case& test);
std::string results_header(const Results& results);
std::string print_line(const Result& result);

/// These throw a UserError that names the file and the line.
std::vector<Case> load_cases(const std::filesystem::path& file);
/// A last line without its end, as a runner that was killed may leave, is passed over.
Results load_results(const std::filesystem::path& file);

}  // namespace conformance::bundle
