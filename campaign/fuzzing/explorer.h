#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "campaign/tester.h"

namespace conformance {

/// One input that libFuzzer has tried.
struct Exploration {
  TestResult result;
  std::vector<Use> uses;
  std::optional<std::string> failing_choices;
  bool died = false;
};

/// One job's libFuzzer, which generates, compiles and judges in its own process.
class Explorer {
 public:
  Explorer(Tester& tester, std::filesystem::path corpus)
      : tester_(tester), corpus_(std::move(corpus)) {}

  /// Lets it try its next input. The seed counts when it starts.
  Exploration explore(const Target& target, std::uint64_t seed);

 private:
  Tester& tester_;
  std::filesystem::path corpus_;
  std::optional<Worker> libfuzzer_;
};

}  // namespace conformance
