#include "campaign/fuzzing/fuzzer.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/triage/cause.h"
#include "generators/demands/offer.h"
#include "program/catalogue.h"
#include "program/error.h"

namespace conformance {
namespace {

/// More cases are of little use where many fail already.
double triage_share(std::int64_t failed, std::int64_t tested) {
  return failed > 20 && failed * 5 > tested ? 0.6 : 0.2;
}

/// Names all that decides which cases there are and what it means to have run one.
std::string stream_of(const FuzzPlan& plan, Tester& tester) {
  const GeneratorSettings& settings = tester.setup().generator;
  std::string text = fmt::format("{}/{} {} {} {} {} {}", plan.shard.index, plan.shard.count,
                                 settings.profile, settings.operators, settings.excluded_operators,
                                 settings.dtypes, settings.excluded_dtypes);
  for (const Target& target : tester.setup().targets) {
    text += tester.identity(target);
    text += fmt::to_string(fmt::join(Offer(tester.declaration(target)).withheld(), " "));
  }
  return fmt::format("{} {}{}", plan.seed, digest_of(text), plan.guided ? " guided" : "");
}

const Target* target_with_coverage(Tester& tester) {
  for (const Target& target : tester.setup().targets) {
    if (tester.declaration(target).answers.contains(Request::Coverage)) return &target;
  }
  return nullptr;
}

/// The run's back end that is the target's control, if the judgement is that it fails too.
const Target* failed_control_of(Tester& tester, const Target& target, const Judgement& judgement) {
  const Declaration& declaration = tester.declaration(target);
  if (judgement.detail != failed_control(declaration).detail) return nullptr;
  for (const Target& other : tester.setup().targets) {
    if (other.backend.name == declaration.control) return &other;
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
  read_declarations(tester);
  switch_draw_.emplace(tester.setup().generator);
  stream_ = stream_of(plan_, tester);
  steer_round_findings();
  if (plan_.coverage_file) coverage_.emplace(*plan_.coverage_file);
  if (!plan_.guided || uses_libfuzzer_) return;
  // Programs stay useful on another release, but line numbers do not.
  const auto corpus = store_.folder() / "corpus";
  const std::string release = digest_of(tester.identity(*covered));
  guide_.emplace(corpus / "torch");
  if (!coverage_) coverage_.emplace(corpus / fmt::format("lines-{}.txt", release));
}

void Fuzzer::steer_round_findings() {
  for (const Finding& finding : triage_.findings()) steering_.add(finding);
}

std::optional<Inquired> Fuzzer::triage(Tester& tester, const Deadline& deadline) {
  const std::optional<Inquired> inquired = triage_.work(tester, deadline);
  if (inquired) steer_round_findings();
  return inquired;
}

void Fuzzer::read_declarations(Tester& tester) {
  for (const Target& target : tester.setup().targets) {
    const std::string& backend = target.backend.name;
    const Offer offer(tester.declaration(target));
    if (!offer.unknown_names().empty()) {
      fmt::print(stderr, "note: {} declares what the generator does not have: {:?}\n", backend,
                 fmt::to_string(fmt::join(offer.unknown_names(), ", ")));
    }
    const Demands& withheld =
        learners_.try_emplace(backend, offer.withheld()).first->second.withheld();
    if (!withheld.empty() && !tester.reference().generate(0, 0, withheld)) {
      throw UserError(fmt::format("the profile and flags leave nothing that {} declares: {}",
                                  backend, tester.reference().death().detail));
    }
  }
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
      // Until there is a finding, whether the run fails depends on what waits.
      const bool is_due = reducing <= triage_share(failed_, tested_) * (testing + reducing) ||
                          (reducing <= testing && triage_.owes_finding());
      if (const auto inquired =
              is_due && !last_reduction.passed() ? triage(tester, last_reduction) : std::nullopt) {
        // A new bug is what the campaign is for, so the share limits only the rest.
        if (inquired == Inquired::Routine) reducing += Clock::now() - began;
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
  for (const Target& target : tester.setup().targets) probe(tester, target);
  const std::string choices = guide_ ? guide_->next_choices(plan_.seed, index) : "";
  std::vector<Assignment> assignments = assign(tester, index, choices);
  if (assignments.empty()) {
    tally_.add_lost_case(tester.reference().death().detail);
    return true;
  }
  steer(assignments);
  if (assignments.empty()) {
    tally_.add_skipped_case();
    return false;
  }
  const std::size_t bytes_used = test(tester, std::move(assignments), index);
  if (bytes_used > 0 && guide_) guide_->keep(choices.substr(0, bytes_used));
  return true;
}

void Fuzzer::probe(Tester& tester, const Target& target) {
  Learner& learner = learners_.at(target.backend.name);
  for (int count = learner.probes_due(); count > 0; --count) {
    const std::optional<Probe> probe = learner.next_probe();
    if (!probe) return;
    const auto generate = [&](const Demands& avoided) {
      return tester.reference().probe(plan_.seed, probe->number, probe->wanted, avoided);
    };
    std::optional<Generated> generated = generate(probe->avoided);
    // Some operators cannot be had without more, as a comparison cannot without booleans.
    if (!generated && find_operator(probe->wanted.front()))
      generated = generate(learner.withheld());
    if (!generated) {
      learner.give_up(*probe);
      continue;
    }
    const Judgement judgement = tester.test(generated->program, target).judgement;
    learner.learn_from_probe(*probe, generated->demands, judgement.verdict);
    if (is_failure(judgement.verdict)) {
      triage_.submit(tester, target, generated->program, judgement,
                     fmt::format("seed {}, a probe for {}", plan_.seed, probe->wanted.front()));
    }
  }
}

std::vector<Fuzzer::Assignment> Fuzzer::assign(Tester& tester, std::int64_t index,
                                               const std::string& choices) {
  std::map<Demands, std::optional<Generated>> programs;
  const auto generate = [&](const Demands& avoided) -> const std::optional<Generated>& {
    const auto [entry, is_new] = programs.try_emplace(avoided);
    if (is_new) {
      entry->second = guide_ ? tester.reference().generate(choices, avoided)
                             : tester.reference().generate(plan_.seed, index, avoided);
    }
    return entry->second;
  };
  std::vector<Assignment> assignments;
  for (const Target& target : tester.setup().targets) {
    Learner& learner = learners_.at(target.backend.name);
    Demands avoided = learner.avoided_in_next_case();
    if (!generate(avoided)) avoided = learner.withheld();
    if (!generate(avoided)) return {};
    assignments.push_back({&target, *generate(avoided),
                           fmt::format("seed {}, {}case {}{}", plan_.seed, guide_ ? "guided " : "",
                                       index, avoided.empty() ? "" : ", fitted to the back end")});
    assignments.back().generated.program.options.switches.merge(
        switch_draw_->draw(tester.declaration(target), plan_.seed, index));
  }
  return assignments;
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
    test(tester, {{&target, *generated, source}}, index);
  } else {
    tally_.add_lost_case(tester.reference().death().detail);
  }
  return true;
}

void Fuzzer::steer(std::vector<Assignment>& assignments) {
  std::erase_if(assignments, [&](const Assignment& each) {
    const std::string& backend = each.target->backend.name;
    const bool skips = steering_.should_skip(
        Steering::features_of(each.generated.program, each.generated.uses), backend);
    if (skips) tally_.add_skip(backend);
    return skips;
  });
}

std::size_t Fuzzer::test(Tester& tester, std::vector<Assignment> assignments, std::int64_t index) {
  // Nothing is counted until all back ends have answered: an interrupted case runs again whole.
  std::vector<TestResult> results;
  for (auto& [target, generated, source] : assignments) {
    results.push_back(tester.test(generated.program, *target, coverage_.has_value()));
    tester.spot_check(generated.program, *target, results.back(), index / plan_.shard.count);
  }
  std::size_t useful_bytes = 0;
  for (std::size_t which = 0; which < assignments.size(); ++which) {
    const auto& [target, generated, source] = assignments[which];
    const std::string& backend = target->backend.name;
    const TestResult& result = results[which];
    const bool failed = is_failure(result.judgement.verdict);
    ++tested_;
    failed_ += failed ? 1 : 0;
    tally_.add(backend, result, source);
    tally_.add_passes(backend, generated.uses, result);
    steering_.learn(Steering::features_of(generated.program, generated.uses), backend, failed);
    learners_.at(backend).learn_from_case(generated.demands, result.judgement.verdict);
    if (coverage_ && coverage_->add(result.lines) > 0) {
      useful_bytes = std::max(useful_bytes, generated.bytes_used);
    }
    if (failed) triage_.submit(tester, *target, generated.program, result.judgement, source);
    const Target* control = failed_control_of(tester, *target, result.judgement);
    const auto has_had_it = [&](const Assignment& other) {
      return other.target == control && other.generated.program == generated.program;
    };
    if (control && std::ranges::none_of(assignments, has_had_it)) {
      const Judgement its = tester.test(generated.program, *control).judgement;
      if (is_failure(its.verdict)) triage_.submit(tester, *control, generated.program, its, source);
    }
  }
  tally_.add_case();
  return useful_bytes;
}

std::map<std::string, Lesson> Fuzzer::lessons() const {
  std::map<std::string, Lesson> lessons;
  for (const auto& [backend, learner] : learners_) {
    if (std::optional<Lesson> lesson = learner.lesson()) lessons[backend] = *std::move(lesson);
  }
  return lessons;
}

}  // namespace conformance
