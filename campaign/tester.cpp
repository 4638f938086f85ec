#include "campaign/tester.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"
#include "program/python/source.h"

namespace conformance {
namespace {

std::string reference_greeting(const GeneratorSettings& settings) {
  return json_line({{"protocol", worker_protocol_version},
                    {"profile", settings.profile},
                    {"operators", settings.operators},
                    {"excluded_operators", settings.excluded_operators},
                    {"dtypes", settings.dtypes},
                    {"excluded_dtypes", settings.excluded_dtypes}});
}

std::string backend_greeting(const Target& target) {
  return json_line({{"protocol", worker_protocol_version},
                    {"backend", target.backend.name},
                    {"options", target.options}});
}

Json request_about(const Program& program) {
  Json request;
  request["program"] = to_json(program, DataStyle::Packed);
  return request;
}

Judgement reference_died() { return {Verdict::Inconclusive, "the reference worker died"}; }

}  // namespace

Tester::Tester(const Setup& setup, Scratch& scratch)
    : setup_(setup),
      scratch_(scratch),
      reference_("the reference", reference_command(scratch), reference_greeting(setup.generator),
                 overhead_limits(setup), scratch) {}

void Tester::start() {
  reference_.start(deadline_);
  for (const Target& target : setup_.targets) environment(target);
}

const Environment& Tester::environment(const Target& target) {
  const std::string greeting = backend_greeting(target);
  if (!environments_.contains(greeting)) {
    environments_.emplace(greeting, worker(target).start(deadline_));
  }
  return environments_.at(greeting);
}

std::string Tester::identity(const Target& target) {
  return json_line(Json::array({target.backend.name, target.options, environment(target)}));
}

std::optional<Program> Tester::generate(std::uint64_t seed, std::int64_t index) {
  const auto reply = ask_reference({{"seed", seed}, {"index", index}});
  if (!reply) return std::nullopt;
  return read_program(*reply);
}

std::optional<Trace> Tester::trace(const Program& program) {
  const auto reply = ask_reference(request_about(program));
  if (!reply) return std::nullopt;
  return read_trace(*reply);
}

std::variant<Outcome, Judgement> Tester::execute(const Program& program, const Target& target) {
  Json request = request_about(program);
  if (target.backend.launch != Launch::Native) request["python"] = python_source(program);
  const auto reply = worker(target).ask(json_line(request), case_limits(target, setup_), deadline_);
  if (const auto* death = std::get_if<Death>(&reply)) return judge_death(program, target, *death);
  try {
    return read_outcome(std::get<JsonNode>(reply));
  } catch (const UserError& error) {
    throw EnvironmentError(
        fmt::format("{} broke the worker protocol: {}", target.backend.name, error.what()));
  }
}

TestResult Tester::test(const Program& program, const Target& target) {
  const auto began = Clock::now();
  const auto answer = execute(program, target);
  const auto* outcome = std::get_if<Outcome>(&answer);
  if (!outcome) return {std::get<Judgement>(answer), 0, Clock::now() - began};
  Json request = request_about(program);
  request["outcome"] = to_json(*outcome);
  const auto reply = ask_reference(request);
  return {reply ? read_judgement(*reply) : reference_died(), outcome->fallbacks,
          Clock::now() - began};
}

std::vector<TestResult> Tester::test(const Program& program) {
  std::vector<TestResult> results;
  results.reserve(setup_.targets.size());
  for (const Target& target : setup_.targets) results.push_back(test(program, target));
  return results;
}

Ending Tester::run_reproducer(const std::filesystem::path& script, const Target& target) {
  Process process(reproducer_command(script, target, setup_, scratch_),
                  scratch_.unique_path("log"));
  Limits limits = case_limits(target, setup_);
  // It must also start up; a torch.compile reproducer that is still running after that has hung.
  limits.time +=
      target.backend.launch == Launch::Python ? Seconds(60) : overhead_limits(setup_).time;
  if (target.backend.launch != Launch::Python) limits.memory = overhead_limits(setup_).memory;
  return process.wait(limits, deadline_);
}

Worker& Tester::worker(const Target& target) {
  const std::string greeting = backend_greeting(target);
  if (const auto found = workers_.find(greeting); found != workers_.end()) return found->second;
  return workers_
      .try_emplace(greeting, "back end " + target.backend.name,
                   worker_command(target, setup_, scratch_), greeting, overhead_limits(setup_),
                   scratch_)
      .first->second;
}

std::optional<JsonNode> Tester::ask_reference(const Json& request) {
  auto reply = reference_.ask(json_line(request), overhead_limits(setup_), deadline_);
  if (auto* answer = std::get_if<JsonNode>(&reply)) return std::move(*answer);
  return std::nullopt;
}

/// A death counts against the compiler only if eager survives the program.
Judgement Tester::judge_death(const Program& program, const Target& target, const Death& death) {
  const Failure failure = failure_of(death.ending);
  if (death.stage == "eager") {
    return {Verdict::Inconclusive, "the target's own eager run died: " + failure.message};
  }
  const std::optional<Trace> eager = trace(program);
  if (!eager) return reference_died();
  if (eager->failed_step) {
    return {.verdict = Verdict::Invalid,
            .detail = eager->failure ? eager->failure->message : "eager raises no error",
            .step = eager->failed_step,
            .failure = eager->failure};
  }
  if (death.ending.cause == Ending::Cause::TimeLimit) {
    return {Verdict::Timeout,
            fmt::format("no result within {:g} s", case_limits(target, setup_).time.count())};
  }
  return {.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
}

}  // namespace conformance
