#include "campaign/reducing/workbench.h"

#include <memory>
#include <utility>

#include <fmt/format.h>

#include "campaign/reducing/origins.h"
#include "campaign/triage/cause.h"
#include "program/json/case.h"
#include "reports/wording.h"

namespace conformance {

Workbench::Workbench(Tester& tester, Crew& crew, Bookmark& bookmark, Say say)
    : tester_(tester), crew_(crew), bookmark_(bookmark), say_(std::move(say)) {}

std::size_t Workbench::window() const {
  // A job that is done need not wait for the slowest.
  return (2 * static_cast<std::size_t>(tester_.setup().jobs)) - 1;
}

void Workbench::expect(std::vector<Trial> trials) {
  std::erase_if(trials, [&](const Trial& trial) { return bookmark_.is_rejected(trial.key); });
  crew_.expect(trials);
}

bool Workbench::attempt(const Trial& trial, const std::function<bool(const Judgement&)>& accepts) {
  if (bookmark_.is_rejected(trial.key)) return false;
  const Judgement judgement = crew_.result(tester_, trial);
  // Ctrl-C may have reached a worker too, which says nothing of the candidate.
  tester_.deadline().enforce();
  const bool is_accepted = accepts(judgement);
  if (is_accepted) {
    crew_.expect({});
  } else {
    bookmark_.reject(trial.key);
  }
  return is_accepted;
}

void Workbench::keep_program(Finding best) {
  const auto count = static_cast<std::int64_t>(operator_count(best.program));
  bookmark_.keep(std::move(best));
  tell(counted(count, "operator"));
}

void Workbench::keep_script(Finding best, std::string draft, const std::string& left) {
  bookmark_.keep(std::move(best), std::move(draft));
  tell(left);
}

void Workbench::equip(ReductionTest& test, Finding& draft, const std::string& name,
                      const Judge& judge, const Gate& accepts) {
  const auto trial_of = [name, judge](const Program& program) {
    return Trial{digest_of(name + print_case(program)),
                 [judge, copy = std::make_shared<const Program>(program)](Tester& job) {
                   return judge(job, *copy);
                 }};
  };
  test.window = window();
  test.foresee = [this, trial_of](const std::vector<const Program*>& programs) {
    std::vector<Trial> trials;
    trials.reserve(programs.size());
    for (const Program* program : programs) trials.push_back(trial_of(*program));
    expect(std::move(trials));
  };
  test.still_fails = [this, trial_of, accepts, &draft](const Program& program) {
    const auto gate = [&](const Judgement& judgement) { return accepts(program, judgement); };
    if (!attempt(trial_of(program), gate)) return false;
    draft.origins = origins_after_edit(draft.origins, draft.program, program);
    Finding best = draft;
    best.program = program;
    keep_program(std::move(best));
    return true;
  };
}

void Workbench::tell(const std::string& left) {
  if (std::exchange(left_, left) != left) say_(left);
}

}  // namespace conformance
