#include "campaign/workers/warm_servers.h"

#include <charconv>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <sys/prctl.h>
#include <unistd.h>

#include "program/json/layout.h"

namespace conformance {
namespace {

/// For its imports. Those of a fork's own command are not its concern.
constexpr Limits server_limits{Seconds(300), std::int64_t{8} << 30};

std::string key_of(const CommandLine& server) {
  return fmt::format("{} {} {} {}", server.program.string(), server.arguments, server.environment,
                     server.server ? key_of(*server.server) : "");
}

std::string request_for(const CommandLine& command, const std::array<int, 3>& streams) {
  using boost::algorithm::hex;
  Json request = {{"environment", Json::object()}};
  for (const std::string& argument : command.arguments) request["arguments"] += hex(argument);
  for (const auto& [name, value] : command.environment) request["environment"][name] = hex(value);
  for (const int stream : streams) {
    request["streams"] += hex(fmt::format("/proc/{}/fd/{}", getpid(), stream));
  }
  return json_line(request);
}

}  // namespace

std::optional<WarmServers::Fork> WarmServers::fork(const CommandLine& command,
                                                   const std::array<int, 3>& streams) {
  // The server orphans its forks, so that they can be waited for and their time is counted.
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  std::erase_if(servers_, [](const auto& entry) { return entry.second->has_stale_cache(); });
  const std::string key = key_of(*command.server);
  // It is put back only after a whole reply, so no other way out leaves it mid-request.
  auto entry = servers_.extract(key);
  auto server =
      entry ? std::move(entry.mapped()) : std::make_unique<Process>(*command.server, scratch_);
  server->send(request_for(command, streams));
  const auto reply = server->receive(server_limits, {});
  const auto* line = std::get_if<std::string>(&reply);
  Fork fork{.cache = server->cache()};
  if (line != nullptr) std::from_chars(line->data(), line->data() + line->size(), fork.process);
  if (fork.process <= 0) return std::nullopt;
  servers_[key] = std::move(server);
  return fork;
}

}  // namespace conformance
