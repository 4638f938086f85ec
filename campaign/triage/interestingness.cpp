#include "campaign/triage/interestingness.h"

#include <fmt/format.h>

#include "campaign/triage/draft.h"
#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "reducers/reduce.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// The command runs elsewhere, so a program that it names by a relative path is pinned down first.
/// A command that is only a program is also given the candidate's name.
CommandLine command_line(const std::string& command, const fs::path& folder,
                         const std::string& candidate) {
  const std::string word =
      fs::is_regular_file(command) ? command : command.substr(0, command.find(' '));
  const std::string rest = command.substr(word.size());
  const bool is_file = fs::is_regular_file(word) && (rest.empty() || word.find('/') != word.npos);
  const std::string run = !is_file ? command : R"("$2")" + (rest.empty() ? R"( "$3")" : rest);
  return {"/bin/sh",
          {"-c", "cd \"$1\" || exit\n" + run, "test", folder,
           is_file ? fs::absolute(word).string() : "", candidate}};
}

Ending try_candidate(Tester& tester, const Target& target, const Subject& subject,
                     const std::string& command, const Program& program) {
  Finding candidate = draft_finding(tester, target, program, {}, subject.name());
  candidate.title = "A candidate.";
  // The command is promised a script that needs only PyTorch, whichever back end judges.
  candidate.rules.torch_compile.emplace(candidate.backend, "inductor");
  const std::string script = reproducer(candidate);
  const fs::path folder = tester.scratch().unique_path("candidate");
  write_file(folder / "case.json", print_case(program));
  write_file(folder / "repro.py", script);
  write_file(folder / subject.name(), subject.is_script() ? script : print_case(program));
  Process process(command_line(command, folder, subject.name()), tester.scratch());
  const Ending ending = process.wait(overhead_limits(tester.setup()), {});
  fs::remove_all(folder);
  return ending;
}

bool accepts(const Ending& ending) {
  return ending.cause == Ending::Cause::Exit && ending.code == 0;
}

}  // namespace

Finding reduce_by_command(Tester& tester, const Target& target, const Subject& subject,
                          const std::string& command) {
  const auto attempt = [&](const Program& program) {
    return try_candidate(tester, target, subject, command, program);
  };
  if (const Ending first = attempt(subject.program()); !accepts(first)) {
    throw UserError(
        fmt::format("--test must exit with 0 on {} before it is reduced, but got: {}\n{}",
                    subject.name(), failure_of(first).message, first.log));
  }
  Finding finding = draft_finding(tester, target, subject.program(), {}, subject.name());
  reduce(finding.program, Depth::Detail,
         {tester.tracer(), [&](const Program& program) { return accepts(attempt(program)); }});
  finding.unreduced = false;
  finding.judgement = tester.test(finding.program, target).judgement;
  if (!is_failure(finding.judgement.verdict)) {
    finding.judgement = {Verdict::Mismatch, "the command given to --test accepts it"};
  }
  describe_finding(tester, finding);
  return finding;
}

}  // namespace conformance
