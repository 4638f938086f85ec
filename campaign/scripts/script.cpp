#include "campaign/scripts/script.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "campaign/workers/worker.h"
#include "program/catalogue.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance {
namespace {

constexpr Seconds usual_capture_time{60};
/// For importing PyTorch, which the script's own time does not cover.
constexpr Seconds start_up_time{60};

Json spellings() {
  Json rows = Json::object();
  for (const Operator& row : catalogue()) {
    rows[row.name] = {{"module", row.module},
                      {"member", row.member},
                      {"property", row.property},
                      {"symbol", row.symbol}};
  }
  return rows;
}

std::variant<JsonNode, Ending> ask(const Json& request, Seconds time, const Setup& setup,
                                   Scratch& scratch) {
  Process process(capture_command(setup), scratch);
  process.send(json_line(request));
  auto answer = process.receive({time + start_up_time, overhead_limits(setup).memory}, {});
  if (auto* ending = std::get_if<Ending>(&answer)) return std::move(*ending);
  JsonNode reply = JsonNode::parse(std::get<std::string>(answer));
  if (const auto error = reply.find("error")) throw UserError(error->string());
  if (const auto reason = reply.find("unavailable")) throw EnvironmentError(reason->string());
  return reply;
}

}  // namespace

Capture capture_script(const std::filesystem::path& script, const Setup& setup, Scratch& scratch) {
  const Seconds time = setup.time_limit.value_or(usual_capture_time);
  const auto answer =
      ask({{"script", script.string()}, {"seconds", time.count()}, {"catalogue", spellings()}},
          time, setup, scratch);
  if (const auto* ending = std::get_if<Ending>(&answer)) {
    throw UserError(fmt::format("{} ended while it ran eagerly: {}\n{}", script.string(),
                                failure_of(*ending).message, ending->log));
  }
  const auto& reply = std::get<JsonNode>(answer);
  Capture capture{.refusal = reply.text("refusal"),
                  .notes = reply.map("notes", &JsonNode::string),
                  .ran_to_end = reply.flag("ran_to_end")};
  if (const auto line = reply.find("line")) capture.failing_line = line->integer();
  try {
    if (const auto program = reply.find("program")) capture.program = read_program(*program);
  } catch (const UserError& error) {
    capture.refusal = fmt::format("{}: {}", script.string(), error.what());
  }
  return capture;
}

Judgement run_script(const std::filesystem::path& script, std::optional<std::int64_t> eager_line,
                     const Target& target, const Setup& setup, Scratch& scratch) {
  const auto answer = ask(
      {{"script", script.string()}, {"backend", target.backend.name}, {"options", target.options}},
      case_limits(target, setup).time, setup, scratch);
  if (const auto* ending = std::get_if<Ending>(&answer)) {
    if (ending->cause == Ending::Cause::TimeLimit) return {Verdict::Timeout, "the script hangs"};
    const Failure failure = failure_of(*ending);
    return {.verdict = Verdict::Crash, .detail = failure.message, .failure = failure};
  }
  const auto& reply = std::get<JsonNode>(answer);
  const auto raised = reply.find("failure");
  if (!raised || reply["line"].integer() == eager_line) return {};
  const Failure failure = read_failure(*raised);
  return {.verdict = reply.flag("own_check") ? Verdict::Mismatch : Verdict::Crash,
          .detail = fmt::format("line {}: {}: {}", reply["line"].integer(), failure.type,
                                failure.message),
          .failure = failure};
}

}  // namespace conformance
