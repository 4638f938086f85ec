#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/worker.h"
#include "corpus/finding.h"
#include "program/trace.h"

namespace conformance {

struct TestResult {
  Judgement judgement;
  /// Statements that the back end left to eager kernels.
  int fallbacks = 0;
  Seconds time{};
};

/// One job's workers: a reference, and one for each back end that it is asked about. It belongs to
/// one thread. When the reference dies on a program, the answer is nothing, or `inconclusive`.
class Tester {
 public:
  Tester(const Setup& setup, Scratch& scratch);

  /// Any method throws Interrupted once this has passed.
  void set_deadline(Deadline deadline) { deadline_ = deadline; }

  /// Starts the reference and the setup's back ends, so that one that cannot run says so now.
  void start();
  const Environment& environment(const Target& target);
  /// Text that tells a target from any with other options or versions.
  std::string identity(const Target& target);
  /// Makes the target's next test run in a fresh process.
  void restart(const Target& target) { worker(target).stop(); }

  std::optional<Program> generate(std::uint64_t seed, std::int64_t index);
  std::optional<Trace> trace(const Program& program);
  /// What the back end answers; or, if its worker ends instead, the judgement of that.
  std::variant<Outcome, Judgement> execute(const Program& program, const Target& target);
  /// Executes and judges.
  TestResult test(const Program& program, const Target& target);
  /// One result for each of the setup's targets.
  std::vector<TestResult> test(const Program& program);

  /// Runs a reproducer in a fresh process.
  Ending run_reproducer(const std::filesystem::path& script, const Target& target);

  const Setup& setup() const { return setup_; }
  Scratch& scratch() { return scratch_; }

 private:
  Worker& worker(const Target& target);
  std::optional<JsonNode> ask_reference(const Json& request);
  Judgement judge_death(const Program& program, const Target& target, const Death& death);

  const Setup& setup_;
  Scratch& scratch_;
  Deadline deadline_;
  Worker reference_;
  std::map<std::string, Worker> workers_;
  std::map<std::string, Environment> environments_;
};

}  // namespace conformance
