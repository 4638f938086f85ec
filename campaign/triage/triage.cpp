#include "campaign/triage/triage.h"

#include <algorithm>

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/finding_folder.h"
#include "campaign/workers/outside_causes.h"
#include "reports/severity.h"

namespace conformance {
namespace {

/// Each keeps its cases in memory, and a night can leave thousands of failures waiting.
constexpr std::size_t max_pasts = 256;

}  // namespace

Triage::Triage(const Setup& setup, Store& store, std::function<void(const Finding&)> announce)
    : setup_(setup), store_(store), filing_(setup.known, store, std::move(announce)) {}

void Triage::join(Tester& tester, Scope scope) {
  const std::scoped_lock lock(mutex_);
  if (!identities_.empty()) return;
  scope_ = scope;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string run = scope == Scope::OwnFailures ? " at " + std::to_string(now) : "";
  for (const Target& target : setup_.targets) {
    identities_.push_back(tester.identity(target) + run);
    store_.record_environment(target.backend.name, tester.environment(target));
  }
}

void Triage::submit(Tester& tester, const Target& target, const Program& program,
                    Judgement judgement, std::string source) {
  queue(tester, target,
        draft_finding(tester, target, program, std::move(judgement), std::move(source)),
        Hit::Always);
}

void Triage::adopt(const Target& target, const std::string& cause, Finding finding) {
  filing_.adopt(identities().at(&target - setup_.targets.data()), cause, std::move(finding));
}

std::optional<Inquired> Triage::work(Tester& tester, const Deadline& deadline,
                                     Workbench* workbench) {
  const std::vector<std::string> targets = identities();
  // Wrong values may come faster than they are explained, and most repeat a finding. An error with
  // a new text does not, and must not wait behind them for ever.
  std::optional<Suspect> suspect =
      store_.take_suspect(targets, /*new_cause_first=*/turns_++ % 2 == 1);
  if (!suspect) return std::nullopt;
  const Target& target =
      setup_.targets[std::ranges::find(targets, suspect->target) - targets.begin()];
  const Inquiry inquiry{
      .tester = tester,
      .target = target,
      .store = store_,
      .filing = filing_,
      .deadline = deadline,
      .past = take_past(*suspect),
      .may_wait = [&] { return has_findings(); },
      .others_wait = [&] { return store_.backlog(targets) > 0; },
      .queue = [&](const Finding& draft, Hit hit) { queue(tester, target, draft, hit); },
      .is_campaign = scope_ == Scope::Campaign,
      .workbench = workbench};
  return inquire(inquiry, *std::move(suspect));
}

void Triage::finish(Tester& tester, Workbench* workbench) {
  while (!stop_requested() && work(tester, {}, workbench)) {
  }
}

std::vector<Finding> Triage::findings() const {
  std::vector<Finding> findings = store_.findings(identities());
  std::erase_if(findings, [](const Finding& finding) { return finding.status == Status::Fixed; });
  std::ranges::stable_sort(findings, {}, &Finding::status);
  return findings;
}

bool Triage::has_findings() const {
  const auto is_unknown = [&](const Finding& finding) { return !setup_.known.label(finding); };
  if (!has_findings_) has_findings_ = std::ranges::any_of(findings(), is_unknown);
  return has_findings_;
}

Harvest Triage::harvest() {
  const std::vector<Judgement> waiting = store_.waiting_failures(identities());
  Harvest harvest{.findings = findings(),
                  .waiting = std::ssize(waiting),
                  .waiting_from_outside = std::ranges::count_if(waiting, may_come_from_outside),
                  .unconfirmed = filing_.unconfirmed(),
                  .unfinished = store_.unfinished(identities()),
                  .resumes = scope_ == Scope::Campaign};
  for (Finding& finding : harvest.findings) {
    finding.known = setup_.known.label(finding);
    refresh_report(finding_folder(store_.folder(), finding), finding);
    write_duplicates(store_, finding);
  }
  return harvest;
}

std::vector<std::string> Triage::identities() const {
  const std::scoped_lock lock(mutex_);
  return identities_;
}

void Triage::queue(Tester& tester, const Target& target, const Finding& draft, Hit hit) {
  std::optional<std::string> cause;
  if (error_signature(draft.judgement)) cause = cause_of(draft);
  const std::scoped_lock lock(mutex_);
  const auto row = store_.add_failure(identities_.at(&target - setup_.targets.data()), cause, draft,
                                      hit, static_cast<int>(severity_of(draft)));
  if (!row) return;
  pasts_[*row] = tester.past_of(draft.program, target);
  if (pasts_.size() > max_pasts) pasts_.erase(pasts_.begin());
}

std::optional<Past> Triage::take_past(const Suspect& suspect) {
  const std::scoped_lock lock(mutex_);
  const auto entry = pasts_.extract(suspect.row);
  if (entry.empty()) return std::nullopt;
  return std::move(entry.mapped());
}

}  // namespace conformance
