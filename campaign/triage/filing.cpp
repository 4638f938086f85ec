#include "campaign/triage/filing.h"

#include <algorithm>

#include "campaign/triage/draft.h"
#include "campaign/triage/finding_folder.h"
#include "program/files.h"

namespace conformance {

Filing::Filing(const KnownBugs& known, Store& store, std::function<void(const Finding&)> announce)
    : known_(known), store_(store), announce_(std::move(announce)) {}

bool Filing::may_join(const Finding& finding, const Judgement& failure) const {
  return covers_symptom(finding.judgement, failure) || !known_.label(finding);
}

Causes Filing::name(Tester& tester, Finding& draft, const Causes& causes) const {
  const std::string kind = symptom_kind(draft.judgement);
  const auto must_stay_apart = [&](const std::optional<Finding>& other) {
    if (!other || may_join(*other, draft.judgement)) return false;
    if (kind == symptom_kind(other->judgement)) draft.degree = Degree::Gross;
    return true;
  };
  Causes own = with_degree(draft, causes);
  draft.other_ids.insert(id_of(causes.front()));
  for (std::string& cause : own) {
    if (!must_stay_apart(finding_with(cause))) continue;
    cause += " showing as " + kind;
    draft.other_ids.clear();
  }
  std::erase_if(draft.other_ids, [&](const std::string& id) {
    return store_.has_finding(id) && must_stay_apart(store_.finding(id));
  });
  draft.id = id_of(own.front());
  describe_finding(tester, draft);
  return own;
}

bool Filing::is_known(const Finding& draft, const Causes& causes) const {
  for (const std::string& cause : causes) {
    if (const auto finding = finding_with(cause)) return known_.label(*finding).has_value();
  }
  return known_.label(draft).has_value();
}

bool Filing::join(const Suspect& suspect, const Causes& causes) {
  if (!suspect.draft.id.empty()) return false;
  return std::ranges::any_of(causes, [&](const std::string& cause) {
    const std::optional<Finding> finding = finding_with(cause);
    if (!finding || !may_join(*finding, suspect.draft.judgement)) return false;
    store_.merge_into(suspect, finding->id);
    return true;
  });
}

void Filing::publish(Suspect& suspect, Finding finding, const Causes& causes, bool reduce_further) {
  const std::scoped_lock lock(mutex_);
  if (join(suspect, causes)) return;
  const bool is_new = suspect.draft.id.empty();
  if (is_new) finding.id = fresh_id(store_, causes.front());
  finding = store_.marked(std::move(finding));
  finding.known = known_.label(finding);
  write_finding(finding_folder(store_.folder(), finding), finding);
  suspect.draft = std::move(finding);
  store_.publish(suspect, causes, reduce_further);
  if (is_new) announce_(suspect.draft);
}

void Filing::adopt(const std::string& target, const std::string& cause, Finding finding) {
  const std::scoped_lock lock(mutex_);
  finding.id = store_.finding_with_cause(cause).value_or(fresh_id(store_, cause));
  finding = store_.marked(std::move(finding));
  finding.known = known_.label(finding);
  write_finding(finding_folder(store_.folder(), finding), finding);
  store_.add_finding(target, cause, finding);
  announce_(finding);
}

void Filing::keep_unconfirmed(const Finding& finding, const std::string& why) {
  const std::scoped_lock lock(mutex_);
  const std::filesystem::path folder = store_.folder() / "unconfirmed" / finding.id;
  write_finding(folder, finding);
  write_file(folder / "why.txt", why);
  ++unconfirmed_;
}

std::int64_t Filing::unconfirmed() const {
  const std::scoped_lock lock(mutex_);
  return unconfirmed_;
}

std::optional<Finding> Filing::finding_with(const std::string& cause) const {
  const std::optional<std::string> id = store_.finding_with_cause(cause);
  if (!id) return std::nullopt;
  return store_.finding(*id);
}

}  // namespace conformance
