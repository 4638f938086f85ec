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

Ending try_candidate(Tester& tester, const Target& target, const std::string& name, bool is_script,
                     const std::string& command, const Program& program) {
  Finding candidate = draft_finding(tester, target, program, {}, name);
  candidate.title = "A candidate.";
  // The command is promised a script that needs only PyTorch, whichever back end judges.
  candidate.rules.torch_compile.emplace(candidate.backend, "inductor");
  const std::string script = reproducer(candidate);
  const fs::path folder = tester.scratch().unique_path("candidate");
  write_file(folder / "case.json", print_case(program));
  write_file(folder / "repro.py", script);
  write_file(folder / name, is_script ? script : print_case(program));
  Process process(command_line(command, folder, name), tester.scratch());
  const Ending ending = process.wait(overhead_limits(tester.setup()), {});
  fs::remove_all(folder);
  return ending;
}

bool accepts(const Ending& ending) {
  return ending.cause == Ending::Cause::Exit && ending.code == 0;
}

}  // namespace

void expect_interesting(Tester& tester, const Target& target, const Subject& subject,
                        const std::string& command) {
  const Ending first = try_candidate(tester, target, subject.name(), subject.is_script(), command,
                                     subject.program());
  if (accepts(first)) return;
  throw UserError(fmt::format("--test must exit with 0 on {} before it is reduced, but got: {}\n{}",
                              subject.name(), failure_of(first).message, first.log));
}

std::optional<Finding> reduce_by_command(Tester& tester, const Target& target,
                                         const Subject& subject, const std::string& command,
                                         Finding draft, Workbench& workbench) {
  const auto judge = [target, name = subject.name(), is_script = subject.is_script(), command](
                         Tester& job, const Program& program) {
    return accepts(try_candidate(job, target, name, is_script, command, program))
               ? accepted_by_command()
               : Judgement{};
  };
  const auto is_interesting = [](const Program& /*program*/, const Judgement& judgement) {
    return is_failure(judgement.verdict);
  };
  if (workbench.bookmark().best() && !is_interesting({}, judge(tester, draft.program))) {
    return std::nullopt;
  }
  workbench.keep_program(draft);
  ReductionTest test{tester.tracer()};
  workbench.equip(test, draft, "", judge, is_interesting);
  reduce(draft.program, Depth::Detail, test);
  draft.unreduced = false;
  draft.judgement = tester.test(draft.program, target).judgement;
  if (!is_failure(draft.judgement.verdict)) draft.judgement = accepted_by_command();
  describe_finding(tester, draft);
  return draft;
}

}  // namespace conformance
