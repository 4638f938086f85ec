#include "campaign/tester.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/options.h"
#include "campaign/workers/outside_causes.h"
#include "generators/demands/offer.h"
#include "program/error.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

Toolchains toolchain_of(const auto& reply) {
  return reply.fast_toolchain ? Toolchains::Fast : Toolchains::Stock;
}

/// A toolchain builds kernels, and those have no say in how tensors are laid out or shared.
bool may_come_from_kernels(const Judgement& judgement, const Answer& answer) {
  if (!judgement.discrepancy) return is_failure(judgement.verdict) && !answer.raised_in_compiler;
  switch (judgement.discrepancy->check) {
    case Check::DType:
    case Check::RequiresGrad:
    case Check::Alias:
    case Check::SharedOutputs:
    case Check::Strides: return false;
    case Check::Value:
    case Check::Gradient:
    case Check::MutatedInput:
    case Check::Shape:
    case Check::RepeatedDraws:
    case Check::BackwardMask:
    case Check::LostError: return true;
  }
  throw InternalError("not a check");
}

/// A program's own switch can ask for another build of the worker.
Target serving(const Program& program, Target target) {
  const Switches& switches = program.options.switches;
  if (target.backend.has_sanitizers && switches.contains(sanitize_switch)) {
    target.options.insert(*switches.find(sanitize_switch));
  }
  return target;
}

}  // namespace

void Tester::start() {
  reference_.worker().start(deadline_);
  for (const Target& target : setup_.targets) link(target);
}

BackendLink& Tester::link(const Target& target) {
  const std::string greeting = BackendLink::greeting_of(target);
  if (const auto found = links_.find(greeting); found != links_.end()) return found->second;
  BackendLink started(target, setup_, scratch_);
  expect_known_options(target.options, started.declaration(deadline_));
  return links_.emplace(greeting, std::move(started)).first->second;
}

std::string Tester::identity(const Target& target) {
  return json_line(Json::array({target.backend.name, target.options, environment(target)}));
}

std::optional<Target> Tester::control_of(const Target& target) {
  const Declaration& declared = declaration(target);
  if (declared.control.empty()) return std::nullopt;
  if (std::ranges::count(declared.layers, declared.control) == 0) {
    return Target{find_backend(declared.control)};
  }
  return Target{target.backend, target.options, target.time_share, {declared.control}};
}

std::optional<std::string> Tester::objection_to(const Program& program, const Target& target) {
  return Offer(declaration(serving(program, target))).objection_to(program, tracer());
}

void Tester::restart(const Target& target) {
  const auto found = links_.find(BackendLink::greeting_of(target));
  if (found != links_.end()) found->second.worker().stop();
}

std::variant<Answer, Death> Tester::run(const Program& program, const Target& target,
                                        bool with_lines) {
  if (auto objection = objection_to(program, target)) {
    return Answer{{.unsupported = std::move(objection)}};
  }
  for (auto& [greeting, other] : links_) other.worker().leave_stale_cache();
  reference_.worker().leave_stale_cache();
  return link(serving(program, target)).run(program, target, with_lines, deadline_);
}

std::variant<Outcome, Judgement> Tester::execute(const Program& program, const Target& target) {
  const Target stock = target.with(StockToolchain::Always);
  auto reply = run(program, stock, false);
  if (const auto* death = std::get_if<Death>(&reply); death && death->stage == "eager") {
    reply = run(program, stock, false);
  }
  if (const auto* death = std::get_if<Death>(&reply)) return judge_death(program, target, *death);
  return std::get<Answer>(std::move(reply)).outcome;
}

TestResult Tester::test_alone(const Program& program, const Target& target, bool with_lines) {
  auto reply = run(program, target, with_lines);
  TestResult result;
  if (const auto* death = std::get_if<Death>(&reply)) {
    result.judgement = judge_death(program, target, *death);
    result.toolchains = toolchain_of(*death);
    result.suspects_toolchain = is_failure(result.judgement.verdict);
    return result;
  }
  auto& answer = std::get<Answer>(reply);
  result.judgement = reference_.judge(program, answer.outcome);
  result.fallbacks = answer.outcome.fallbacks;
  result.lines = std::move(answer.lines);
  result.toolchains = toolchain_of(answer);
  result.suspects_toolchain = may_come_from_kernels(result.judgement, answer);
  return result;
}

TestResult Tester::test_on_one_toolchain(const Program& program, const Target& target,
                                         bool with_lines) {
  const auto began = Clock::now();
  TestResult result = test_alone(program, target, with_lines);
  const std::optional<Failure>& failure = result.judgement.failure;
  if (result.judgement.eager_differs || (failure && failure->type == "memory limit") ||
      may_come_from_outside(result.judgement)) {
    restart(serving(program, target));
    result = test_alone(program, target, with_lines);
  }
  expect_disk_space(result.judgement);
  const auto control = is_failure(result.judgement.verdict) ? control_of(target) : std::nullopt;
  if (control && test_alone(program, *control, false).judgement.verdict != Verdict::Pass) {
    result.judgement = failed_control(declaration(target));
  }
  result.time = Clock::now() - began;
  return result;
}

void Tester::repeat_on_stock(const Program& program, const Target& target, TestResult& result) {
  TestResult stock = test_on_one_toolchain(program, target.with(StockToolchain::Always), false);
  result.judgement = std::move(stock.judgement);
  result.time += stock.time;
  result.toolchains = Toolchains::Both;
}

TestResult Tester::test(const Program& program, const Target& target, bool with_lines) {
  TestResult result = test_on_one_toolchain(program, target, with_lines);
  if (result.toolchains == Toolchains::Fast && result.suspects_toolchain &&
      target.stock == StockToolchain::ForFailures) {
    repeat_on_stock(program, target, result);
  }
  result.note = link(target).worker().note();
  return result;
}

bool needs_spot_check(const TestResult& result, std::int64_t number) {
  // More of the first cases, so that a short run notices a common fault too.
  return result.toolchains == Toolchains::Fast && number % (number < 128 ? 16 : 64) == 0;
}

void Tester::spot_check(Program& program, const Target& target, TestResult& result,
                        std::int64_t number) {
  if (!needs_spot_check(result, number)) return;
  repeat_on_stock(program, target, result);
  if (is_failure(result.judgement.verdict)) ask_for_stock_toolchain(program.options.switches);
}

TestResult Tester::test_after(const std::vector<Program>& earlier, const Program& program,
                              const Target& target) {
  restart(serving(program, target));
  for (const Program& other : earlier) run(other, target, false);
  return test(program, target);
}

Past Tester::past_of(const Program& program, const Target& target) {
  return link(serving(program, target)).past();
}

std::vector<TestResult> Tester::test(const Program& program, bool with_lines) {
  std::vector<TestResult> results;
  results.reserve(setup_.targets.size());
  for (const Target& target : setup_.targets) results.push_back(test(program, target, with_lines));
  return results;
}

/// A death counts against the compiler only if eager survives the program.
Judgement Tester::judge_death(const Program& program, const Target& target, const Death& death) {
  if (death.stage == "eager") {
    Judgement judgement =
        unjudged_death("the target's own eager run", death.ending, limits(target));
    judgement.eager_differs = true;
    return judgement;
  }
  const std::optional<Trace> eager = trace(program);
  if (!eager) return reference_.death();
  if (eager->failed_step) {
    return {.verdict = Verdict::Invalid,
            .detail = eager->failure ? eager->failure->message : "eager raises no error",
            .step = eager->failed_step,
            .failure = eager->failure};
  }
  if (death.ending.cause == Ending::Cause::TimeLimit) {
    return {Verdict::Timeout, fmt::format("no result within {:g} s", limits(target).time.count())};
  }
  const Failure failure = failure_of(death.ending);
  return {.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
}

Judgement failed_control(const Declaration& declaration) {
  return inconclusive(declaration.control + " does not pass the program either");
}

}  // namespace conformance
