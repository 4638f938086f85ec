#include "campaign/tester.h"

#include <cstring>

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/triage/cause.h"
#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"
#include "program/python/lines.h"
#include "program/python/source.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

std::string reference_greeting(const GeneratorSettings& settings, const Switches& options = {}) {
  return json_line({{"protocol", worker_protocol_version},
                    {"options", options},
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

/// A program's own switch can ask for another build of the worker.
Target serving(const Program& program, Target target) {
  const Switches& switches = program.options.switches;
  if (target.backend.name == "cpu" && switches.contains(sanitize_switch)) {
    target.options.insert(*switches.find(sanitize_switch));
  }
  return target;
}

/// `who` is a process whose death says nothing of the compiler.
Judgement unjudged_death(const std::string& who, const Ending& ending, const Limits& limits) {
  if (ending.cause == Ending::Cause::MemoryLimit) {
    return inconclusive(who + " died of the memory limit",
                        fmt::format("it grew past {} MiB; raise --memory", limits.memory >> 20));
  }
  if (ending.cause == Ending::Cause::TimeLimit) {
    return inconclusive(who + " died of the time limit",
                        fmt::format("it ran past {:g} s; raise --timeout", limits.time.count()));
  }
  const std::string log = boost::trim_right_copy(ending.log);
  const std::string last_words = log.substr(log.rfind('\n') + 1);
  return inconclusive(who + " died", failure_of(ending).message +
                                         (last_words.empty() ? "" : ", after: " + last_words));
}

Outcome read_reply(const JsonNode& reply, const Target& target) {
  if (const auto error = reply.find("usage_error")) throw UserError(error->string());
  try {
    return read_outcome(reply);
  } catch (const UserError& error) {
    throw EnvironmentError(
        fmt::format("{} broke the worker protocol: {}", target.backend.name, error.what()));
  }
}

/// A compiler that cannot write its files has no bug.
void expect_disk_space(const Judgement& judgement) {
  if (!judgement.failure) return;
  for (const int error : {ENOSPC, EDQUOT}) {
    if ((judgement.failure->message + judgement.failure->trace).find(std::strerror(error)) !=
        std::string::npos) {
      throw EnvironmentError(
          fmt::format("a worker cannot write to TMPDIR: {}", std::strerror(error)));
    }
  }
}

}  // namespace

Tester::Tester(const Setup& setup, Scratch& scratch)
    : setup_(setup),
      scratch_(scratch),
      reference_("the reference", reference_command(), reference_greeting(setup.generator),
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

std::optional<Generated> Tester::generate(std::uint64_t seed, std::int64_t index) {
  return ask_generator({{"seed", seed}, {"index", index}});
}

std::optional<Generated> Tester::generate(const std::string& choices) {
  return ask_generator({{"choices", boost::algorithm::hex(choices)}});
}

std::optional<Generated> Tester::ask_generator(const Json& request) {
  const auto reply = ask_reference(request);
  if (!reply || !reply->find("program")) return std::nullopt;
  const auto used = reply->find("bytes_used");
  return Generated{read_program((*reply)["program"]), reply->map("uses", read_use),
                   used ? static_cast<std::size_t>(used->integer()) : 0};
}

Exploration Tester::explore(const Target& target, const std::filesystem::path& corpus,
                            std::uint64_t seed) {
  if (!libfuzzer_) {
    std::filesystem::create_directories(corpus);
    libfuzzer_.emplace("libFuzzer", libfuzzer_command(corpus, seed),
                       reference_greeting(setup_.generator, target.options),
                       overhead_limits(setup_), scratch_);
  }
  const auto reply = libfuzzer_->ask("{}", case_limits(target, setup_), deadline_);
  if (const auto* death = std::get_if<Death>(&reply)) {
    // With the same seed it would go the same way again.
    libfuzzer_.reset();
    return {.failing_choices = boost::algorithm::unhex(death->stage), .died = true};
  }
  const auto& answer = std::get<JsonNode>(reply);
  Exploration found{
      {read_judgement(answer["judgement"]), static_cast<int>(answer["fallbacks"].integer())},
      answer.map("uses", read_use)};
  if (is_failure(found.result.judgement.verdict)) {
    found.failing_choices = boost::algorithm::unhex(answer.text("choices"));
  }
  return found;
}

std::optional<Trace> Tester::trace(const Program& program) {
  const auto reply = ask_reference(request_about(program));
  if (!reply) return std::nullopt;
  return read_trace(*reply);
}

std::variant<JsonNode, Death> Tester::ask_backend(const Program& program, const Target& target,
                                                  const Json& extras) {
  Json request = request_about(program);
  request.update(extras);
  if (target.backend.launch != Launch::Native) request["python"] = python_source(program);
  if (target.layers_down > 0) request["layer"] = target.layer();
  for (auto& [greeting, worker] : workers_) worker.leave_stale_cache();
  reference_.leave_stale_cache();

  const Target server = serving(program, target);
  std::string line = json_line(request);
  CaseLog& log = logs_[backend_greeting(server)];
  if (!worker(server).is_running()) log = {};
  log.add(program, line.size());
  return worker(server).ask(std::move(line), case_limits(target, setup_), deadline_);
}

std::variant<Outcome, Judgement> Tester::execute(const Program& program, const Target& target) {
  auto reply = ask_backend(program, target, Json::object());
  if (const auto* death = std::get_if<Death>(&reply); death && death->stage == "eager") {
    reply = ask_backend(program, target, Json::object());
  }
  if (const auto* death = std::get_if<Death>(&reply)) return judge_death(program, target, *death);
  return read_reply(std::get<JsonNode>(reply), target);
}

Judgement Tester::judge(const Program& program, const Outcome& outcome) {
  Json request = request_about(program);
  request["outcome"] = to_json(outcome);
  const auto reply = ask_reference(request);
  return reply ? read_judgement(*reply) : reference_death_;
}

std::optional<Expectation> Tester::expect(const Program& program) {
  Json request = request_about(program);
  request["expect"] = true;
  const auto reply = ask_reference(request);
  if (!reply || reply->json().empty()) return std::nullopt;
  return read_expectation(*reply);
}

TestResult Tester::test_alone(const Program& program, const Target& target, bool with_lines) {
  with_lines = with_lines && target.backend.launch == Launch::Python;
  const auto answer =
      ask_backend(program, target, with_lines ? Json{{"coverage", true}} : Json::object());
  if (const auto* death = std::get_if<Death>(&answer))
    return {judge_death(program, target, *death)};
  const auto& reply = std::get<JsonNode>(answer);
  const Outcome outcome = read_reply(reply, target);
  return {.judgement = judge(program, outcome),
          .fallbacks = outcome.fallbacks,
          .lines = with_lines ? reply.map("lines", &JsonNode::string) : Lines{}};
}

TestResult Tester::test(const Program& program, const Target& target, bool with_lines) {
  const auto began = Clock::now();
  TestResult result = test_alone(program, target, with_lines);
  if (result.judgement.eager_differs) {
    restart(serving(program, target));
    result = test_alone(program, target, with_lines);
  }
  expect_disk_space(result.judgement);
  const std::string& control = target.backend.control;
  if (is_failure(result.judgement.verdict) && !control.empty() &&
      test_alone(program, {find_backend(control)}, false).judgement.verdict != Verdict::Pass) {
    result.judgement = inconclusive(control + " does not pass the program either");
  }
  result.time = Clock::now() - began;
  return result;
}

TestResult Tester::test_after(const std::vector<Program>& earlier, const Program& program,
                              const Target& target) {
  restart(serving(program, target));
  for (const Program& other : earlier) ask_backend(other, target, Json::object());
  return test(program, target);
}

Past Tester::past_of(const Program& program, const Target& target) {
  return logs_[backend_greeting(serving(program, target))].before_last();
}

std::vector<TestResult> Tester::test(const Program& program, bool with_lines) {
  std::vector<TestResult> results;
  results.reserve(setup_.targets.size());
  for (const Target& target : setup_.targets) results.push_back(test(program, target, with_lines));
  return results;
}

std::optional<std::string> Tester::ask_for_reproducer(const Finding& finding,
                                                      const Target& target) {
  // A worker that died or hung on the program would only do so again.
  const Judgement& judgement = finding.judgement;
  if (target.backend.launch != Launch::Jax || !finding.earlier.empty() || finding.needs_worker ||
      !(judgement.discrepancy || error_signature(judgement))) {
    return std::nullopt;
  }
  const auto answer = ask_backend(finding.program, target, {{"reproduce", to_json(judgement)}});
  const auto* reply = std::get_if<JsonNode>(&answer);
  if (!reply || !reply->find("reproducer")) return std::nullopt;
  return reply->text("reproducer");
}

Ending Tester::run_reproducer(const std::filesystem::path& script, const Finding& finding,
                              const Target& target) {
  CommandLine command = reproducer_command(script, target, setup_);
  // The error's name is looked for in it, and a C++ backtrace or a compiler's output may follow.
  command.log_bytes = 1 << 20;
  // The worker has shown that vector code builds, which Inductor would take long to show again.
  const Environment& versions = environment(target);
  if (versions.contains("vector ISA") && !versions.at("vector ISA").starts_with("none")) {
    command.environment["TORCHINDUCTOR_VEC_ISA_OK"] = "1";
  }
  Process process(command, scratch_);
  Limits limits = case_limits(target, setup_);
  limits.time *= 1 + finding.earlier.size();
  const bool is_torch =
      target.backend.launch == Launch::Python && !reproducer_runs_conformance(finding);
  // It must also start up; a torch.compile reproducer that is still running after that has hung.
  limits.time += is_torch ? Seconds(60) : overhead_limits(setup_).time;
  if (!is_torch) limits.memory = overhead_limits(setup_).memory;
  return process.wait(limits, deadline_);
}

Worker& Tester::worker(const Target& target) {
  const std::string greeting = backend_greeting(target);
  if (const auto found = workers_.find(greeting); found != workers_.end()) return found->second;
  return workers_
      .try_emplace(greeting, "back end " + target.backend.name, worker_command(target, setup_),
                   greeting, overhead_limits(setup_), scratch_)
      .first->second;
}

std::optional<JsonNode> Tester::ask_reference(const Json& request) {
  auto reply = reference_.ask(json_line(request), overhead_limits(setup_), deadline_);
  if (auto* answer = std::get_if<JsonNode>(&reply)) return std::move(*answer);
  reference_death_ =
      unjudged_death("the judge", std::get<Death>(reply).ending, overhead_limits(setup_));
  return std::nullopt;
}

/// A death counts against the compiler only if eager survives the program.
Judgement Tester::judge_death(const Program& program, const Target& target, const Death& death) {
  if (death.stage == "eager") {
    Judgement judgement =
        unjudged_death("the target's own eager run", death.ending, case_limits(target, setup_));
    judgement.eager_differs = true;
    return judgement;
  }
  const std::optional<Trace> eager = trace(program);
  if (!eager) return reference_death_;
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
  const Failure failure = failure_of(death.ending);
  return {.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
}

}  // namespace conformance
