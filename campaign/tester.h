#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/backend_link.h"
#include "campaign/workers/reference_link.h"
#include "corpus/finding.h"
#include "program/edits.h"

namespace conformance {

/// What built the code that a test ran.
enum class Toolchains { Stock, Fast, Both };

struct TestResult {
  Judgement judgement;
  /// Statements that the back end left to eager kernels.
  int fallbacks = 0;
  Seconds time{};
  /// If asked for: the lines of the compiler that its worker ran for the first time.
  std::vector<std::string> lines;
  /// With both, the judgement is of the stock one.
  Toolchains toolchains = Toolchains::Stock;
  /// Whether it is a failure that another toolchain might not have.
  bool suspects_toolchain = false;
  /// What the back end wants the summary to say.
  std::string note;
};

/// Whether the stock toolchain, which takes several times as long, is to repeat a run's case of
/// this number.
bool needs_spot_check(const TestResult& result, std::int64_t number);

/// Gets verdicts from one job's workers: a reference, and one for each back end that it is asked
/// about. It decides what is tried again, and whose fault a failure is. It belongs to one thread.
class Tester {
 public:
  Tester(const Setup& setup, Scratch& scratch)
      : setup_(setup), scratch_(scratch), reference_(setup, scratch, deadline_) {}

  /// Any method throws Interrupted once this has passed.
  void set_deadline(Deadline deadline) { deadline_ = deadline; }
  const Deadline& deadline() const { return deadline_; }

  /// Starts the reference and the setup's back ends, so that one that cannot run says so now.
  void start();
  ReferenceLink& reference() { return reference_; }
  /// Starts the back end if it has never run. Throws UserError for an option that it does not know.
  BackendLink& link(const Target& target);
  const Declaration& declaration(const Target& target) {
    return link(target).declaration(deadline_);
  }
  const Environment& environment(const Target& target) { return declaration(target).environment; }
  /// For one case.
  Limits limits(const Target& target) { return link(target).limits(target, deadline_); }
  /// Text that tells a target from any with other options or versions.
  std::string identity(const Target& target);
  /// What must pass a program before the target's failure on it counts, if anything must.
  std::optional<Target> control_of(const Target& target);
  /// Why the target's declaration rules the program out, if it does. Such a program is not run.
  std::optional<std::string> objection_to(const Program& program, const Target& target);
  /// Makes the target's next test run in a fresh process.
  void restart(const Target& target);

  std::optional<Trace> trace(const Program& program) { return reference_.trace(program); }
  Tracer tracer() {
    return [this](const Program& program) { return trace(program); };
  }
  /// What the back end answers on its stock toolchain; or, if its worker ends instead, the
  /// judgement of that.
  std::variant<Outcome, Judgement> execute(const Program& program, const Target& target);
  /// Executes and judges. If the target's own eager run goes wrong, its memory runs out or it is
  /// killed, which earlier cases or the machine may have caused, the verdict is that of a second
  /// try in a fresh process.
  TestResult test(const Program& program, const Target& target, bool with_lines = false);
  /// For some numbers of a case, has the stock toolchain repeat a pass of the fast one. If that
  /// fails, the program gets the switch that asks for it, so that it fails wherever it goes.
  void spot_check(Program& program, const Target& target, TestResult& result, std::int64_t number);
  /// Tests in a fresh process, which runs the earlier cases first.
  TestResult test_after(const std::vector<Program>& earlier, const Program& program,
                        const Target& target);
  /// What the process had run before `program`, which must be the target's last test.
  Past past_of(const Program& program, const Target& target);
  /// One result for each of the setup's targets.
  std::vector<TestResult> test(const Program& program, bool with_lines = false);

  const Setup& setup() const { return setup_; }
  Scratch& scratch() { return scratch_; }

 private:
  std::variant<Answer, Death> run(const Program& program, const Target& target, bool with_lines);
  TestResult test_alone(const Program& program, const Target& target, bool with_lines);
  TestResult test_on_one_toolchain(const Program& program, const Target& target, bool with_lines);
  void repeat_on_stock(const Program& program, const Target& target, TestResult& result);
  Judgement judge_death(const Program& program, const Target& target, const Death& death);

  const Setup& setup_;
  Scratch& scratch_;
  Deadline deadline_;
  ReferenceLink reference_;
  /// By greeting.
  std::map<std::string, BackendLink> links_;
};

/// The verdict on a failure of a program that the back end's control does not pass.
Judgement failed_control(const Declaration& declaration);

}  // namespace conformance
