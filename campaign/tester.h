#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/case_log.h"
#include "campaign/workers/worker.h"
#include "corpus/finding.h"
#include "program/edits.h"
#include "program/expectation.h"
#include "program/trace.h"

namespace conformance {

struct TestResult {
  Judgement judgement;
  /// Statements that the back end left to eager kernels.
  int fallbacks = 0;
  Seconds time{};
  /// If asked for: the lines of the compiler that its worker ran for the first time.
  std::vector<std::string> lines;
};

struct Generated {
  Program program;
  std::vector<Use> uses;
  /// Of the choices that it was made from, if it was.
  std::size_t bytes_used = 0;
};

/// One input that libFuzzer has tried.
struct Exploration {
  TestResult result;
  std::vector<Use> uses;
  std::optional<std::string> failing_choices;
  bool died = false;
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

  /// Why the reference last died.
  const Judgement& reference_death() const { return reference_death_; }

  std::optional<Generated> generate(std::uint64_t seed, std::int64_t index);
  std::optional<Generated> generate(const std::string& choices);
  /// Lets libFuzzer try its next input on the embedded compiler. The seed counts when it starts.
  Exploration explore(const Target& target, const std::filesystem::path& corpus,
                      std::uint64_t seed);
  std::optional<Trace> trace(const Program& program);
  Tracer tracer() {
    return [this](const Program& program) { return trace(program); };
  }
  /// What the back end answers; or, if its worker ends instead, the judgement of that.
  std::variant<Outcome, Judgement> execute(const Program& program, const Target& target);
  Judgement judge(const Program& program, const Outcome& outcome);
  std::optional<Expectation> expect(const Program& program);
  /// Executes and judges. If the target's own eager run goes wrong, which an earlier case may have
  /// caused, the verdict is that of a second try in a fresh process.
  TestResult test(const Program& program, const Target& target, bool with_lines = false);
  /// Tests in a fresh process, which runs the earlier cases first.
  TestResult test_after(const std::vector<Program>& earlier, const Program& program,
                        const Target& target);
  /// What the process had run before `program`, which must be the target's last test.
  Past past_of(const Program& program, const Target& target);
  /// One result for each of the setup's targets.
  std::vector<TestResult> test(const Program& program, bool with_lines = false);

  /// A standalone script for the finding, from a back end whose worker writes them.
  std::optional<std::string> ask_for_reproducer(const Finding& finding, const Target& target);
  /// Runs the finding's reproducer in a fresh process.
  Ending run_reproducer(const std::filesystem::path& script, const Finding& finding,
                        const Target& target);

  const Setup& setup() const { return setup_; }
  Scratch& scratch() { return scratch_; }

 private:
  Worker& worker(const Target& target);
  std::variant<JsonNode, Death> ask_backend(const Program& program, const Target& target,
                                            const Json& extras);
  TestResult test_alone(const Program& program, const Target& target, bool with_lines);
  std::optional<Generated> ask_generator(const Json& request);
  std::optional<JsonNode> ask_reference(const Json& request);
  Judgement judge_death(const Program& program, const Target& target, const Death& death);

  const Setup& setup_;
  Scratch& scratch_;
  Deadline deadline_;
  Worker reference_;
  Judgement reference_death_;
  std::optional<Worker> libfuzzer_;
  /// These are by greeting.
  std::map<std::string, Worker> workers_;
  std::map<std::string, CaseLog> logs_;
  std::map<std::string, Environment> environments_;
};

}  // namespace conformance
