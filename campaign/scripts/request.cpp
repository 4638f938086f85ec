#include "campaign/scripts/request.h"

#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

constexpr Seconds usual_eager_time{60};
/// For importing PyTorch, which the script's own time does not cover.
constexpr Seconds start_up_time{60};

}  // namespace

Seconds eager_time(const Setup& setup) { return setup.time_limit.value_or(usual_eager_time); }

std::variant<JsonNode, Ending> ask_about_script(const Json& request, Seconds time,
                                                const Setup& setup, Scratch& scratch) {
  CommandLine command = capture_command(setup);
  // Each run of a script must go through a set of strings in the same order.
  command.environment["PYTHONHASHSEED"] = "0";
  Process process(command, scratch);
  process.send(json_line(request));
  for (;;) {
    auto answer = process.receive({time + start_up_time, overhead_limits(setup).memory}, {});
    if (auto* ending = std::get_if<Ending>(&answer)) return std::move(*ending);
    const auto& line = std::get<std::string>(answer);
    if (line.empty()) {
      // The script is getting on, and any line starts its time afresh.
      process.send("");
      continue;
    }
    JsonNode reply = JsonNode::parse(line);
    if (const auto error = reply.find("error")) throw UserError(error->string());
    if (const auto reason = reply.find("unavailable")) throw EnvironmentError(reason->string());
    return reply;
  }
}

}  // namespace conformance
