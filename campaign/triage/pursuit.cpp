#include "campaign/triage/pursuit.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/shrink.h"

namespace conformance {
namespace {

/// Enough to see, nine times in ten, a failure that comes once in six runs.
constexpr std::size_t usual_repetitions = 12;
/// Each attempt costs a fresh process, so the cases of a longer history are left as they are.
constexpr std::size_t max_reduced_cases = 3;

/// How one program fared when it was run again and again in one fresh process.
struct Repetition {
  std::size_t runs = 0;
  std::size_t failures = 0;
  std::size_t runs_before_failure = 0;

  /// Whether it went on failing once it had begun to.
  bool is_steady() const { return failures > 0 && runs_before_failure + failures == runs; }
};

class Pursuit {
 public:
  Pursuit(Tester& tester, const Target& target, Finding& draft)
      : tester_(tester), target_(target), draft_(draft) {}

  Showing find(const Past& past) {
    const Repetition alone = repeat(usual_repetitions);
    if (alone.is_steady())
      return alone.runs_before_failure == 0 ? Showing::Always : Showing::AfterOthers;
    draft_.evidence = fmt::format("It failed in {} of {} further runs in a fresh process.",
                                  alone.failures, alone.runs);
    if (alone.failures > 0) return Showing::Erratically;
    // A reduction in a spoilt worker can lose the failure that it began with.
    if (draft_.program != draft_.original && original_fails_after({})) return Showing::Always;
    if (past.empty()) return Showing::Erratically;
    if (replay(past)) return Showing::AfterOthers;
    draft_.evidence +=
        fmt::format(" Nor did it fail after the {} that its worker had run before it.",
                    past.size() == 1 ? "case" : fmt::format("{} cases", past.size()));
    return Showing::Erratically;
  }

  /// Some failures come with the luck of a process, such as its hash seed. A reduction that starts
  /// a process for each attempt would spend all its time on those, and learn nothing.
  bool is_worth_reducing() {
    for (int tries = 0; tries < 2; ++tries) {
      if (fails_after(draft_.earlier, draft_.program)) continue;
      draft_.evidence = "It fails in some fresh processes and not in others.";
      return false;
    }
    return true;
  }

  void reduce_alone() {
    if (!draft_.unreduced) return;
    reduce(draft_.program, Depth::Structure,
           {tester_.tracer(), [&](const Program& program) { return fails_after({}, program); }});
    draft_.unreduced = false;
  }

  void reduce_with_history() {
    if (draft_.unreduced) reduce_last_case();
    const auto is_the_case = [&](const Program& other) { return other == draft_.program; };
    // Often it is only the number of earlier cases that matters, and one process finds that.
    if (std::ranges::all_of(draft_.earlier, is_the_case) ||
        repeat(draft_.earlier.size() + 1).is_steady()) {
      return;
    }
    drop_earlier_cases();
    if (draft_.earlier.size() <= max_reduced_cases) reduce_earlier_cases();
  }

 private:
  /// If the failure is steady, the runs before it become the draft's earlier cases.
  Repetition repeat(std::size_t times) {
    Repetition seen;
    std::optional<Judgement> first;
    while (seen.runs < times) {
      Judgement judgement = seen.runs == 0
                                ? tester_.test_after({}, draft_.program, target_).judgement
                                : tester_.test(draft_.program, target_).judgement;
      ++seen.runs;
      if (!same_failure(draft_.judgement, judgement)) continue;
      if (seen.failures++ == 0) {
        seen.runs_before_failure = seen.runs - 1;
        first = std::move(judgement);
      }
      if (ends_worker(*first)) break;
    }
    if (seen.is_steady()) {
      draft_.earlier.assign(seen.runs_before_failure, draft_.program);
      draft_.judgement = *std::move(first);
    }
    return seen;
  }

  /// The latest cases are the likeliest cause, and the cheapest to replay.
  bool replay(const Past& past) {
    for (std::size_t length = 0; length < past.size();) {
      length = std::min(std::max<std::size_t>(4, 4 * length), past.size());
      std::vector<Program> earlier;
      for (const auto& program : std::span(past).last(length)) earlier.push_back(*program);
      if (original_fails_after(std::move(earlier))) return true;
    }
    return false;
  }

  /// The original's mismatch may lie downstream of that which a reduction has exposed.
  bool original_fails_after(std::vector<Program> earlier) {
    Judgement judgement = tester_.test_after(earlier, draft_.original, target_).judgement;
    if (judgement.verdict != draft_.judgement.verdict ||
        error_signature(judgement) != error_signature(draft_.judgement)) {
      return false;
    }
    draft_.earlier = std::move(earlier);
    draft_.program = draft_.original;
    draft_.judgement = std::move(judgement);
    draft_.unreduced = true;
    draft_.near_variants.clear();
    draft_.first_failing_layer.reset();
    draft_.ablation.clear();
    draft_.culprit.reset();
    draft_.bystanders.clear();
    draft_.needs.clear();
    return true;
  }

  /// The gate of every reduction here. It keeps the draft's judgement in step.
  bool fails_after(const std::vector<Program>& earlier, const Program& program) {
    Judgement judgement = tester_.test_after(earlier, program, target_).judgement;
    if (!same_failure(draft_.judgement, judgement)) return false;
    draft_.judgement = std::move(judgement);
    return true;
  }

  /// The worker has just failed. If it stays spoilt, attempts need no process of their own.
  void reduce_last_case() {
    Finding trial = draft_;
    const ReductionTest in_spoilt_worker = test_of(tester_, target_, trial);
    const bool stays_spoilt = in_spoilt_worker.still_fails(trial.program);
    if (stays_spoilt) reduce(trial.program, Depth::Detail, in_spoilt_worker);
    if (stays_spoilt && fails_after(draft_.earlier, trial.program)) {
      draft_.program = std::move(trial.program);
    } else {
      drop_earlier_cases();
      reduce(draft_.program, Depth::Structure,
             {tester_.tracer(),
              [&](const Program& program) { return fails_after(draft_.earlier, program); }, false});
    }
    draft_.unreduced = false;
  }

  /// Delta debugging: halves, then quarters, down to single cases.
  void drop_earlier_cases() {
    for (std::size_t chunk = draft_.earlier.size(); chunk > 1;) {
      chunk = (chunk + 1) / 2;
      for (std::size_t begin = 0; begin < draft_.earlier.size();) {
        std::vector<Program> rest = draft_.earlier;
        rest.erase(rest.begin() + begin, rest.begin() + std::min(begin + chunk, rest.size()));
        if (!rest.empty() && fails_after(rest, draft_.program)) {
          draft_.earlier = std::move(rest);
        } else {
          begin += chunk;
        }
      }
    }
  }

  void reduce_earlier_cases() {
    for (std::size_t index = 0; index < draft_.earlier.size(); ++index) {
      const auto still_fails = [&](const Program& program) {
        std::vector<Program> earlier = draft_.earlier;
        earlier[index] = program;
        return fails_after(earlier, draft_.program);
      };
      reduce(draft_.earlier[index], Depth::Structure, {tester_.tracer(), still_fails, false});
    }
  }

  Tester& tester_;
  const Target& target_;
  Finding& draft_;
};

}  // namespace

Showing pursue(Tester& tester, const Target& target, Finding& draft, const Past& past) {
  Pursuit pursuit(tester, target, draft);
  const Showing showing = pursuit.find(past);
  if (showing == Showing::Erratically) return showing;
  try {
    if (draft.unreduced && !pursuit.is_worth_reducing()) return Showing::Erratically;
    if (showing == Showing::Always) {
      pursuit.reduce_alone();
    } else {
      pursuit.reduce_with_history();
    }
  } catch (const Interrupted&) {
    if (stop_requested()) throw;
  }
  if (draft.earlier.empty()) {
    draft.evidence.clear();
    return Showing::Always;
  }
  draft.evidence =
      "It passes in a fresh process, and fails in one that has run the earlier cases in repro.py.";
  return Showing::AfterOthers;
}

}  // namespace conformance
