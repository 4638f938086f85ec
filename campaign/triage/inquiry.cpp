#include "campaign/triage/inquiry.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/confirm.h"
#include "campaign/triage/dismissal.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/explain.h"
#include "campaign/triage/format_1.h"
#include "campaign/triage/near_variants.h"
#include "campaign/triage/pursuit.h"
#include "campaign/triage/shrink.h"
#include "campaign/workers/outside_causes.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

/// Each attempt at a hang costs the whole time limit, so a reduction needs a bound of its own.
constexpr Seconds max_reduction_time{900};
/// What a run's only failure gets, past the end of the run if need be, to be made to recur.
constexpr Seconds least_pursuit_time{60};

/// How many times a case's limit a reproducer gets with its earlier cases. It would take hours
/// for thousands of them.
constexpr int limits_for_history = 3;

constexpr const char* edited = ", edited while reducing another bug";

class Investigation : private Inquiry {
 public:
  Investigation(const Inquiry& inquiry, Suspect& suspect)
      : Inquiry(inquiry), suspect_(suspect), draft_(suspect.draft), is_new_(draft_.id.empty()) {}

  /// Throws Interrupted if the suspect must wait.
  void run() {
    const Program before = draft_.program;
    if (is_new_) draft_.unreduced = true;
    if (!is_new_ || error_signature(draft_.judgement)) causes_.push_back(cause_of(draft_));
    try {
      if (!workbench) tester.set_deadline(std::min(deadline, Deadline::after(max_reduction_time)));
      if (reduce_or_join()) return;
    } catch (const Interrupted&) {
      reduce_further_ = deadline.passed();
      const bool premature = is_new_ ? causes_.empty() && may_wait() : draft_.program == before;
      if (stop_requested() || (reduce_further_ && premature)) throw;
    }
    causes_.push_back(cause_of(draft_));
    tester.set_deadline({});
    is_new_ ? conclude() : improve_finding();
  }

 private:
  /// Returns whether the work on the suspect has ended.
  bool reduce_or_join() {
    if (is_new_) {
      if (draft_.source.ends_with(edited) && needs_fast_toolchain()) {
        store.dismiss(suspect_);
        return true;
      }
      if (causes_.empty() && join_by_experiment()) return true;
      if (const auto causes =
              is_campaign ? dismiss_as_known(tester, hasty_, filing, draft_) : std::nullopt) {
        causes_ = *causes;
        return false;
      }
      recurred_ = recurs(tester, hasty_, draft_) || recurs_on_stock_toolchain();
      if (!recurred_) return false;
      if (!past) past = tester.past_of(draft_.program, target);
      if (reduce_structure_and_join()) return true;
      if (others_wait()) return false;
    } else if (filing.is_known(draft_, {})) {
      // It has become frequent, and steering needs no more than its structure.
      if (draft_.unreduced) shrink(tester, target, draft_, {Depth::Structure});
      reduce_further_ = false;
      return false;
    }
    shrink(tester, target, draft_, {Depth::Detail, stumble(), workbench});
    draft_.near_variants = near_variants(tester, hasty_, draft_);
    reduce_further_ = false;
    return false;
  }

  /// What a reduction stumbles on has not been through the stock toolchain, as other failures have.
  bool needs_fast_toolchain() {
    const TestResult result = tester.test(draft_.program, target);
    return result.toolchains == Toolchains::Both && !is_failure(result.judgement.verdict);
  }

  /// The fast toolchain may fail in another way, and then is of no use to the reduction.
  bool recurs_on_stock_toolchain() {
    if (!tester.link(target).has_fast_toolchain()) return false;
    Finding trial = draft_;
    ask_for_stock_toolchain(trial.program.options.switches);
    if (!recurs(tester, target, trial)) return false;
    draft_ = std::move(trial);
    return true;
  }

  bool join_by_experiment() {
    // Those of other releases count too, so that a finding keeps its identity.
    std::vector<Finding> findings = store.findings();
    std::erase_if(findings, [&](const Finding& finding) {
      return finding.backend != draft_.backend || finding.options != draft_.options ||
             finding.script ||
             (finding.unreduced && (finding.earlier.empty() || finding.status == Status::Flaky)) ||
             !filing.may_join(finding, draft_.judgement);
    });
    const Finding* finding = explain(tester, target, draft_, findings);
    if (finding) store.merge_into(suspect_, finding->id);
    return finding != nullptr;
  }

  bool reduce_structure_and_join() {
    const Program whole = draft_.program;
    shrink(tester, target, draft_, {Depth::Structure, stumble(), workbench});
    // The first cause gives the id, which must not depend on the operator that showed a bit.
    const Causes found = causes_of(draft_);
    causes_.insert(causes_.begin(), found.begin(), found.end());

    Finding named = draft_;
    const Causes causes = filing.name(tester, named, causes_);
    if (filing.is_known(named, causes)) {
      if (const auto rest = remaining_failure(tester, target, whole, named))
        queue(*rest, Hit::OnlyIfNew);
    }
    return filing.join(suspect_, causes) || filing.join(suspect_, {cause_in_format_1(draft_)});
  }

  Stumble stumble() {
    if (!is_campaign) return {};
    return [this](const Program& program, Judgement judgement) {
      const std::string source = draft_.source.substr(0, draft_.source.find(edited)) + edited;
      queue(draft_finding(tester, target, program, std::move(judgement), source), Hit::OnlyIfNew);
    };
  }

  /// Returns what the finding's reproducer did, unless it showed the failure.
  std::optional<std::string> try_reproducer(Finding& finding) {
    prepare_report(tester, target, finding);
    return refute(tester, target, finding, is_new_ ? Launch::NewProcess : Launch::Fork);
  }

  void improve_finding() {
    Finding finding = draft_;
    describe_finding(tester, finding);
    if (try_reproducer(finding)) {
      // It keeps the program that it was confirmed with.
      store.dismiss(suspect_);
    } else {
      filing.publish(suspect_, std::move(finding), causes_, reduce_further_);
    }
  }

  void conclude() {
    Finding finding = draft_;
    const Causes causes = filing.name(tester, finding, causes_);
    std::optional<std::string> refutation = "It did not fail when it was tried again.\n";
    if (recurred_) {
      if (filing.join(suspect_, causes)) return;
      refutation = try_reproducer(finding);
    }
    if (!refutation) {
      filing.publish(suspect_, std::move(finding), causes, reduce_further_);
    } else if (may_come_from_outside(finding.judgement)) {
      filing.keep_unconfirmed(finding,
                              "A process was killed, or the GPU was full.\n" + *refutation);
      store.dismiss(suspect_);
    } else {
      conclude_elusive(*refutation);
    }
  }

  /// For a failure that a second try or its reproducer did not show.
  void conclude_elusive(std::string refutation) {
    Finding finding = draft_;
    if (pursue_in_time(finding) != Showing::Erratically) {
      const bool is_as_it_was = finding.program == draft_.program && finding.earlier.empty();
      const Causes causes =
          filing.name(tester, finding, is_as_it_was ? causes_ : causes_after_pursuit(finding));
      if (filing.join(suspect_, causes)) return;
      const std::optional<std::string> outcome = try_both_reproducers(
          finding, is_as_it_was && recurred_ ? std::optional(refutation) : std::nullopt);
      if (!outcome) {
        filing.publish(suspect_, std::move(finding), causes, is_as_it_was && reduce_further_);
        return;
      }
      refutation = *outcome;
    }
    file_as_flaky(std::move(finding), refutation);
  }

  /// Tries the standalone script, unless its `outcome` is given, and then one that runs a worker.
  /// Returns what the last did, unless it showed the failure.
  std::optional<std::string> try_both_reproducers(Finding& finding,
                                                  std::optional<std::string> outcome) {
    if (!finding.earlier.empty())
      tester.set_deadline(Deadline::after(limits_for_history * tester.limits(target).time));
    try {
      if (!outcome) outcome = try_reproducer(finding);
      if (outcome && !reproducer_runs_conformance(finding)) {
        finding.needs_worker = true;
        outcome = try_reproducer(finding);
        if (!outcome) add_evidence(finding, "A standalone script does not show it.");
      }
      if (outcome)
        finding.evidence = "It failed again in a fresh process, but not when repro.py was run.";
    } catch (const Interrupted&) {
      if (stop_requested()) throw;
      finding.evidence = "It failed again after the earlier cases, but repro.py ran out of time.";
      outcome = "";
    }
    tester.set_deadline({});
    if (outcome) finding.needs_worker = false;
    return outcome;
  }

  Showing pursue_in_time(Finding& finding) {
    const Deadline end =
        may_wait() ? deadline : std::max(deadline, Deadline::after(least_pursuit_time));
    tester.set_deadline(std::min(end, Deadline::after(max_reduction_time)));
    Showing showing = Showing::Erratically;
    try {
      showing = pursue(tester, target, finding, past.value_or(Past{}));
      if (showing == Showing::Erratically && !past) {
        add_evidence(finding, "The cases that came before it were no longer at hand.");
      }
    } catch (const Interrupted&) {
      if (stop_requested() || (deadline.passed() && may_wait())) throw;
      add_evidence(finding, "Time ran out before all had been tried.");
    }
    tester.set_deadline({});
    // The next case must not inherit what these have done to the process.
    tester.restart(target);
    return showing;
  }

  static void add_evidence(Finding& finding, const std::string& sentence) {
    finding.evidence += finding.evidence.empty() ? sentence : " " + sentence;
  }

  static Causes causes_after_pursuit(const Finding& finding) {
    Causes causes = {cause_of(finding)};
    if (!finding.earlier.empty() && !error_signature(finding.judgement)) {
      // The same program may some day fail by itself, through another bug.
      causes[0] += " after other cases";
    }
    return causes;
  }

  /// No experiment can tell such failures apart, so those that show alike share a finding, and
  /// `unconfirmed/` keeps each. Only an error's text is sure enough to excuse one by another.
  void file_as_flaky(Finding finding, const std::string& refutation) {
    finding.status = Status::Flaky;
    finding.unreduced = true;
    Causes causes = filing.name(tester, finding, {"flaky " + cause_of(finding)});
    filing.keep_unconfirmed(finding, finding.evidence + "\n" + refutation);
    if (!error_signature(finding.judgement) && !filing.is_known(finding, causes)) {
      const std::string alike = fmt::format("flaky {} {} {}", finding.backend, finding.options,
                                            symptom_kind(finding.judgement));
      if (!filing.is_known(finding, {alike})) causes.push_back(alike);
    }
    filing.publish(suspect_, std::move(finding), causes, /*reduce_further=*/false);
  }

  Suspect& suspect_;
  Finding& draft_;
  const bool is_new_;
  const Target hasty_ = target.with(StockToolchain::Never);
  Causes causes_;
  bool recurred_ = true;
  bool reduce_further_ = true;
};

}  // namespace

Inquired inquire(const Inquiry& inquiry, Suspect suspect) {
  const Finding& draft = suspect.draft;
  const bool was_finding = !draft.id.empty();
  try {
    Investigation(inquiry, suspect).run();
  } catch (const Interrupted&) {
    inquiry.store.put_back(suspect);
  }
  const bool is_news = !was_finding && !draft.id.empty() && !draft.known;
  return is_news && draft.status != Status::Flaky ? Inquired::Discovery : Inquired::Routine;
}

}  // namespace conformance
