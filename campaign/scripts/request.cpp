#include "campaign/scripts/request.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

constexpr Seconds usual_eager_time{60};
/// For importing PyTorch, which the script's own time does not cover.
constexpr Seconds start_up_time{60};

constexpr std::int64_t usual_weight_limit = std::int64_t{1} << 30;
constexpr std::int64_t memory_without_weights = std::int64_t{2} << 30;
constexpr std::int64_t memory_per_weight = 6;

/// The back end that a run's server has loaded. An eager run shares that of a compiled one.
std::string loaded_backend(const Json& request, const Setup& setup) {
  if (request.contains("backend")) return request["backend"];
  const auto first = std::ranges::find_if(setup.targets, [](const Target& target) {
    return target.backend.program.empty() && target.backend.runs_on_python();
  });
  return first == setup.targets.end() || request["run"] == "capture" ? "" : first->backend.name;
}

CommandLine script_command(const ScriptCommand& script, const Json& request, const Setup& setup) {
  CommandLine command = capture_command(setup);
  // Each run of a script must go through a set of strings in the same order.
  command.environment["PYTHONHASHSEED"] = "0";
  // They need not be UTF-8, so JSON cannot carry them.
  command.arguments.insert(command.arguments.end(), script.arguments.begin(),
                           script.arguments.end());
  return in_fork(std::move(command), loaded_backend(request, setup), script.imports);
}

}  // namespace

Seconds eager_time(const Setup& setup) { return setup.time_limit.value_or(usual_eager_time); }

std::int64_t script_memory(const Setup& setup) {
  return std::max(setup.memory_limit,
                  memory_without_weights + (memory_per_weight * usual_weight_limit));
}

Json eager_request(const Setup& setup) {
  const std::int64_t weight_limit =
      (script_memory(setup) - memory_without_weights) / memory_per_weight;
  return {
      {"run", "eager"}, {"seconds", eager_time(setup).count()}, {"max_weight_bytes", weight_limit}};
}

ScriptProcess::ScriptProcess(const ScriptCommand& script, const Json& request, Seconds time,
                             const Setup& setup, Scratch& scratch)
    : process_(script_command(script, request, setup), scratch),
      limits_{time + start_up_time, script_memory(setup)} {
  Json whole = request;
  whole["script"] = script.path.string();
  if (script.text) whole["text"] = *script.text;
  next_line_ = json_line(whole);
}

ScriptAnswer ScriptProcess::resume(const Deadline& deadline, const Narrator& narrate) {
  process_.send(std::exchange(next_line_, "resume"));
  for (;;) {
    auto answer = process_.receive(limits_, deadline);
    if (auto* ending = std::get_if<Ending>(&answer)) return std::move(*ending);
    JsonNode reply = JsonNode::parse(std::get<std::string>(answer));
    if (const auto error = reply.find("error")) throw UserError(error->string());
    if (const auto reason = reply.find("unavailable")) throw EnvironmentError(reason->string());
    const auto progress = reply.find("progress");
    if (!progress) return reply;
    if (narrate) narrate(progress->string());
    // The script is getting on, and any line starts its time afresh.
    process_.send("");
  }
}

ScriptAnswer ask_about_script(const ScriptCommand& script, const Json& request, const Setup& setup,
                              Scratch& scratch) {
  return ScriptProcess(script, request, eager_time(setup), setup, scratch).resume();
}

}  // namespace conformance
