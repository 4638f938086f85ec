#include "campaign/fuzzer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/cause.h"

namespace conformance {
namespace {

/// Names all that decides which cases there are and what it means to have run one.
std::string stream_of(const FuzzPlan& plan, Tester& tester) {
  const GeneratorSettings& settings = tester.setup().generator;
  std::string text = fmt::format("{}/{} {} {} {} {} {}", plan.shard.index, plan.shard.count,
                                 settings.profile, settings.operators, settings.excluded_operators,
                                 settings.dtypes, settings.excluded_dtypes);
  for (const Target& target : tester.setup().targets) text += tester.identity(target);
  return fmt::format("{} {}", plan.seed, digest_of(text));
}

}  // namespace

Fuzzer::Fuzzer(const FuzzPlan& plan, Store& store, Triage& triage, Tally& tally)
    : plan_(plan), store_(store), triage_(triage), tally_(tally) {
  if (plan.time) deadline_ = Deadline::after(*plan.time);
}

void Fuzzer::run(Tester& tester) {
  triage_.join(tester, Scope::Campaign);
  const std::string stream = stream_of(plan_, tester);
  // Confirming a finding takes about as long as starting the workers did.
  const Seconds start_up = Clock::now() - began_;
  const Deadline last_reduction =
      deadline_.earlier_by(std::min(start_up, plan_.time.value_or(Seconds{}) / 10));

  Seconds testing{};
  Seconds reducing{};
  try {
    // The first case has no deadline, so that even a very short run judges something.
    for (bool more = test_next_case(tester, stream); more && !deadline_.passed();) {
      const auto began = Clock::now();
      if (reducing <= testing && !last_reduction.passed() && triage_.work(tester, last_reduction)) {
        reducing += Clock::now() - began;
        continue;
      }
      tester.set_deadline(deadline_);
      more = test_next_case(tester, stream);
      testing += Clock::now() - began;
    }
  } catch (const Interrupted&) {
    if (stop_requested()) return;
  }
  while (!stop_requested() && (!last_reduction.passed() || triage_.owes_finding()) &&
         triage_.work(tester, last_reduction)) {
  }
}

bool Fuzzer::test_next_case(Tester& tester, const std::string& stream) {
  if (plan_.cases && claimed_++ >= *plan_.cases) return false;
  const std::int64_t position = store_.claim_case(stream);
  const std::int64_t index = position * plan_.shard.count + plan_.shard.index;
  if (const std::optional<Program> program = tester.generate(plan_.seed, index)) {
    const std::vector<Target>& targets = tester.setup().targets;
    // Nothing is counted until all back ends have answered: an interrupted case runs again whole.
    const std::vector<TestResult> results = tester.test(*program);
    const std::string source = fmt::format("seed {}, case {}", plan_.seed, index);
    for (std::size_t which = 0; which < targets.size(); ++which) {
      tally_.add(results[which], source);
      if (!is_failure(results[which].judgement.verdict)) continue;
      triage_.submit(tester, targets[which], *program, results[which].judgement, source);
    }
    tally_.add_case();
  } else {
    tally_.add_lost_case();
  }
  store_.finish_case(stream, position);
  return true;
}

}  // namespace conformance
