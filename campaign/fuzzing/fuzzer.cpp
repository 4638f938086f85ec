#include "campaign/fuzzing/fuzzer.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/triage/cause.h"
#include "program/error.h"

namespace conformance {
namespace {

/// Names all that decides which cases there are and what it means to have run one.
std::string stream_of(const FuzzPlan& plan, Tester& tester) {
  const GeneratorSettings& settings = tester.setup().generator;
  std::string text = fmt::format("{}/{} {} {} {} {} {}", plan.shard.index, plan.shard.count,
                                 settings.profile, settings.operators, settings.excluded_operators,
                                 settings.dtypes, settings.excluded_dtypes);
  for (const Target& target : tester.setup().targets) text += tester.identity(target);
  return fmt::format("{} {}{}", plan.seed, digest_of(text), plan.guided ? " guided" : "");
}

const Target* target_with_coverage(Tester& tester) {
  for (const Target& target : tester.setup().targets) {
    if (tester.declaration(target).answers.contains(Request::Coverage)) return &target;
  }
  return nullptr;
}

}  // namespace

Fuzzer::Fuzzer(const FuzzPlan& plan, Store& store, Triage& triage, Tally& tally)
    : plan_(plan), store_(store), triage_(triage), tally_(tally) {
  if (plan.time) deadline_ = Deadline::after(*plan.time);
}

void Fuzzer::start(Tester& tester) {
  const std::vector<Target>& targets = tester.setup().targets;
  const Target* covered = target_with_coverage(tester);
  if (plan_.coverage_file && !covered) throw UserError("--coverage needs a torch.compile back end");
  uses_libfuzzer_ = plan_.guided && !covered;
  if (uses_libfuzzer_ && (targets.size() > 1 || !targets[0].backend.has_sanitizers)) {
    throw UserError("--guided needs a torch.compile back end, or cpu alone");
  }
  stream_ = stream_of(plan_, tester);
  for (const Finding& finding : triage_.findings()) steering_.add(finding);
  if (plan_.coverage_file) coverage_.emplace(*plan_.coverage_file);
  if (!plan_.guided || uses_libfuzzer_) return;
  // Programs stay useful on another release, but line numbers do not.
  const auto corpus = store_.folder() / "corpus";
  const std::string release = digest_of(tester.identity(*covered));
  guide_.emplace(corpus / "torch");
  if (!coverage_) coverage_.emplace(corpus / fmt::format("lines-{}.txt", release));
}

void Fuzzer::run(Tester& tester) {
  triage_.join(tester, Scope::Campaign);
  std::call_once(started_, [&] { start(tester); });
  // Confirming a finding takes about as long as starting the workers did.
  const Seconds start_up = Clock::now() - began_;
  const Deadline last_reduction =
      deadline_.earlier_by(std::min(start_up, plan_.time.value_or(Seconds{}) / 10));

  Explorer explorer(tester, store_.folder() / "corpus/cpu");
  Seconds testing{};
  Seconds reducing{};
  try {
    // The first case has no deadline, so that even a very short run judges something.
    for (bool more = test_next_case(tester, explorer); more && !deadline_.passed();) {
      const auto began = Clock::now();
      if (reducing <= testing && !last_reduction.passed() && triage_.work(tester, last_reduction)) {
        reducing += Clock::now() - began;
        continue;
      }
      tester.set_deadline(deadline_);
      more = test_next_case(tester, explorer);
      testing += Clock::now() - began;
    }
  } catch (const Interrupted&) {
    if (stop_requested()) return;
  }
  while (!stop_requested() && (!last_reduction.passed() || triage_.owes_finding()) &&
         triage_.work(tester, last_reduction)) {
  }
}

bool Fuzzer::test_next_case(Tester& tester, Explorer& explorer) {
  if (plan_.cases && claimed_++ >= *plan_.cases) return false;
  for (bool tested = false; !tested;) {
    const std::int64_t position = store_.claim_case(stream_);
    const std::int64_t index = (position * plan_.shard.count) + plan_.shard.index;
    tested =
        uses_libfuzzer_ ? test_libfuzzer_case(tester, explorer, index) : test_case(tester, index);
    store_.finish_case(stream_, position);
  }
  return true;
}

bool Fuzzer::test_case(Tester& tester, std::int64_t index) {
  const std::string choices = guide_ ? guide_->next_choices(plan_.seed, index) : "";
  const auto generated = guide_ ? tester.reference().generate(choices)
                                : tester.reference().generate(plan_.seed, index);
  if (!generated) {
    tally_.add_lost_case(tester.reference().death().detail);
    return true;
  }
  const std::vector<const Target*> targets = steer(tester.setup(), *generated);
  if (targets.empty()) {
    tally_.add_skipped_case();
    return false;
  }
  const auto source = fmt::format("seed {}, {}case {}", plan_.seed, guide_ ? "guided " : "", index);
  if (test_on_targets(tester, targets, *generated, source) > 0 && guide_) {
    guide_->keep(choices.substr(0, generated->bytes_used));
  }
  return true;
}

bool Fuzzer::test_libfuzzer_case(Tester& tester, Explorer& explorer, std::int64_t index) {
  const Target& target = tester.setup().targets[0];
  const Exploration found = explorer.explore(target, plan_.seed + index);
  const std::string source = "libFuzzer";
  if (!found.failing_choices) {
    tally_.add(target.backend.name, found.result, source);
    tally_.add_passes(target.backend.name, found.uses, found.result);
    tally_.add_case();
  } else if (auto generated = tester.reference().generate(*found.failing_choices)) {
    // The reducer drops the switch if the ordinary build fails too.
    if (found.died) generated->program.options.switches[sanitize_switch] = "true";
    test_on_targets(tester, {&target}, *generated, source);
  } else {
    tally_.add_lost_case(tester.reference().death().detail);
  }
  return true;
}

std::vector<const Target*> Fuzzer::steer(const Setup& setup, const Generated& generated) {
  const Steering::Features features = Steering::features_of(generated.program, generated.uses);
  std::vector<const Target*> targets;
  for (const Target& target : setup.targets) {
    if (steering_.should_skip(features, target.backend.name)) {
      tally_.add_skip(target.backend.name);
    } else {
      targets.push_back(&target);
    }
  }
  return targets;
}

std::size_t Fuzzer::test_on_targets(Tester& tester, const std::vector<const Target*>& targets,
                                    const Generated& generated, const std::string& source) {
  const auto& [program, uses, bytes_used] = generated;
  // Nothing is counted until all back ends have answered: an interrupted case runs again whole.
  std::vector<TestResult> results;
  for (const Target* target : targets) {
    results.push_back(tester.test(program, *target, coverage_.has_value()));
  }
  const Steering::Features features = Steering::features_of(program, uses);
  std::size_t new_lines = 0;
  for (std::size_t which = 0; which < targets.size(); ++which) {
    const std::string& backend = targets[which]->backend.name;
    const TestResult& result = results[which];
    const bool failed = is_failure(result.judgement.verdict);
    tally_.add(backend, result, source);
    tally_.add_passes(backend, uses, result);
    steering_.learn(features, backend, failed);
    if (coverage_) new_lines += coverage_->add(result.lines);
    if (failed) triage_.submit(tester, *targets[which], program, result.judgement, source);
  }
  tally_.add_case();
  return new_lines;
}

}  // namespace conformance
