#include "campaign/triage/triage.h"

#include <algorithm>

#include "campaign/triage/cause.h"
#include "campaign/triage/confirm.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/explain.h"
#include "campaign/triage/finding_folder.h"
#include "campaign/triage/near_variants.h"
#include "campaign/triage/shrink.h"
#include "program/files.h"

namespace conformance {
namespace {

/// Each attempt at a hang costs the whole time limit, so a reduction needs a bound of its own.
constexpr Seconds max_reduction_time{900};

constexpr const char* edited = ", edited while reducing another bug";

}  // namespace

Triage::Triage(const Setup& setup, Store& store, std::function<void(const Finding&)> announce)
    : setup_(setup), store_(store), announce_(std::move(announce)) {}

void Triage::join(Tester& tester, Scope scope) {
  const std::scoped_lock lock(mutex_);
  if (!identities_.empty()) return;
  scope_ = scope;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string run = scope == Scope::OwnFailures ? " at " + std::to_string(now) : "";
  for (const Target& target : setup_.targets) identities_.push_back(tester.identity(target) + run);
}

void Triage::submit(Tester& tester, const Target& target, const Program& program,
                    Judgement judgement, std::string source) {
  const Finding draft =
      draft_finding(tester, target, program, std::move(judgement), std::move(source));
  std::optional<std::string> cause;
  if (error_signature(draft.judgement)) cause = cause_of(draft);
  store_.add_failure(identities().at(&target - setup_.targets.data()), cause, draft);
}

void Triage::adopt(const Target& target, Finding finding) {
  const std::string identity = identities().at(&target - setup_.targets.data());
  const std::string cause = cause_of(finding);
  const std::scoped_lock lock(mutex_);
  finding.id = store_.finding_with_cause(cause).value_or(fresh_id(store_, cause));
  finding.known = setup_.known.label(finding);
  write_finding(finding_folder(store_.folder(), finding), finding);
  store_.add_finding(identity, cause, finding);
  announce_(finding);
}

bool Triage::work(Tester& tester, const Deadline& deadline) {
  const std::vector<std::string> targets = identities();
  std::optional<Suspect> suspect = store_.take_suspect(targets);
  if (!suspect) return false;
  const Target& target =
      setup_.targets[std::ranges::find(targets, suspect->target) - targets.begin()];
  Finding& draft = suspect->draft;
  const bool is_new = draft.id.empty();
  const Program before = draft.program;

  const Stumble stumble = [&](const Program& program, Judgement judgement) {
    if (scope_ != Scope::Campaign) return;
    const std::string source = draft.source.substr(0, draft.source.find(edited)) + edited;
    const Finding other = draft_finding(tester, target, program, std::move(judgement), source);
    store_.add_failure(suspect->target, cause_of(other), other, Hit::OnlyIfNew);
  };

  std::vector<std::string> causes;
  if (!is_new || error_signature(draft.judgement)) causes.push_back(cause_of(draft));
  bool reduce_further = true;
  try {
    tester.set_deadline(std::min(deadline, Deadline::after(max_reduction_time)));
    if (causes.empty()) {
      // Those of other releases count too, so that a finding keeps its identity.
      std::vector<Finding> earlier = store_.findings();
      std::erase_if(earlier, [&](const Finding& finding) {
        return finding.backend != draft.backend || finding.options != draft.options ||
               finding.script;
      });
      if (const Finding* finding = explain(tester, target, draft, earlier)) {
        store_.merge_into(*suspect, finding->id);
        return true;
      }
    }
    const bool is_reducible = !is_new || recurs(tester, target, draft);
    if (is_new && is_reducible) {
      shrink(tester, target, draft, Depth::Structure, stumble);
      // The first cause gives the id, which must not depend on the operator that showed a bit.
      if (const auto cause = bit_cause_of(draft)) causes.insert(causes.begin(), *cause);
      causes.push_back(cause_of(draft));
      if (merge_duplicate(*suspect, causes)) return true;
    }
    if (!is_new || (is_reducible && store_.backlog(targets) == 0)) {
      shrink(tester, target, draft, Depth::Detail, stumble);
      draft.near_variants = near_variants(tester, target, draft);
      reduce_further = false;
    }
  } catch (const Interrupted&) {
    reduce_further = deadline.passed();
    // A first finding goes out as it is: see `owes_finding`.
    const bool premature = is_new ? causes.empty() && has_findings() : draft.program == before;
    if (stop_requested() || (reduce_further && premature)) {
      store_.put_back(*suspect);
      return true;
    }
  }
  causes.push_back(cause_of(draft));
  tester.set_deadline({});
  try {
    publish(tester, target, *suspect, causes, reduce_further);
  } catch (const Interrupted&) {
    store_.put_back(*suspect);
  }
  return true;
}

void Triage::finish(Tester& tester) {
  while (!stop_requested() && work(tester, {})) {
  }
}

std::vector<Finding> Triage::findings() const {
  std::vector<Finding> findings = store_.findings(identities());
  std::erase_if(findings, [](const Finding& finding) { return finding.status == Status::Fixed; });
  std::ranges::stable_sort(findings, {}, &Finding::status);
  return findings;
}

bool Triage::has_findings() const {
  return std::ranges::any_of(findings(),
                             [&](const Finding& finding) { return !setup_.known.label(finding); });
}

Harvest Triage::harvest() {
  Harvest harvest{findings(), store_.backlog(identities()), unconfirmed_,
                  store_.unfinished(identities()), scope_ == Scope::Campaign};
  for (Finding& finding : harvest.findings) {
    finding.known = setup_.known.label(finding);
    refresh_report(finding_folder(store_.folder(), finding), finding);
  }
  return harvest;
}

std::vector<std::string> Triage::identities() const {
  const std::scoped_lock lock(mutex_);
  return identities_;
}

bool Triage::merge_duplicate(const Suspect& suspect, const std::vector<std::string>& causes) {
  if (!suspect.draft.id.empty()) return false;
  return std::ranges::any_of(causes, [&](const std::string& cause) {
    const std::optional<std::string> id = store_.finding_with_cause(cause);
    if (id) store_.merge_into(suspect, *id);
    return id.has_value();
  });
}

void Triage::publish(Tester& tester, const Target& target, Suspect& suspect,
                     const std::vector<std::string>& causes, bool reduce_further) {
  if (merge_duplicate(suspect, causes)) return;
  Finding finding = suspect.draft;
  const bool is_new = finding.id.empty();
  if (is_new) finding.id = fresh_id(store_, causes.front());
  describe_finding(tester, finding);
  finding.own_reproducer = tester.ask_for_reproducer(finding, target);
  const std::optional<std::string> refutation = refute(tester, target, finding);

  const std::scoped_lock lock(mutex_);
  if (refutation) {
    // A finding that was confirmed before keeps the program that it was confirmed with.
    if (is_new) {
      const std::filesystem::path folder = store_.folder() / "unconfirmed" / finding.id;
      write_finding(folder, finding);
      write_file(folder / "why.txt", *refutation);
      ++unconfirmed_;
    }
    store_.dismiss(suspect);
    return;
  }
  // Another job may have published the same cause while the reproducer ran.
  if (merge_duplicate(suspect, causes)) return;
  if (is_new) finding.id = fresh_id(store_, causes.front());
  finding.known = setup_.known.label(finding);
  write_finding(finding_folder(store_.folder(), finding), finding);
  suspect.draft = std::move(finding);
  store_.publish(suspect, causes, reduce_further);
  if (is_new) announce_(suspect.draft);
}

}  // namespace conformance
