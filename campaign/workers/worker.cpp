#include "campaign/workers/worker.h"

#include <cstring>
#include <numeric>
#include <regex>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "program/error.h"
#include "program/json/declaration.h"

namespace conformance {

Worker::Worker(std::string name, CommandLine command, std::string greeting, Limits start_limits,
               Scratch& scratch)
    : name_(std::move(name)),
      command_(std::move(command)),
      greeting_(std::move(greeting)),
      start_limits_(start_limits),
      scratch_(scratch) {}

const Declaration& Worker::start(const Deadline& deadline) {
  if (process_) return declaration_;
  process_ = std::make_unique<Process>(command_, scratch_);
  const auto reply = exchange(greeting_, start_limits_, deadline);
  if (const auto* death = std::get_if<Death>(&reply)) {
    const Failure failure = failure_of(death->ending);
    throw EnvironmentError(fmt::format("{} cannot run here: {} at start-up\n{}", name_,
                                       failure.message, failure.trace));
  }
  const auto& answer = std::get<JsonNode>(reply);
  std::string reason;
  bool is_usage = false;
  try {
    declaration_ = read_declaration(answer);
    note_ = answer.text("note");
    idle_bytes_ = process_ ? process_->resident_bytes() : 0;
    if (answer.flag("ready")) return declaration_;
    reason = answer.text("reason");
    is_usage = answer.flag("usage");
  } catch (const UserError& error) {
    reason = fmt::format("it broke the worker protocol: {}", error.what());
  }
  stop();
  if (is_usage) throw UserError(reason);
  throw EnvironmentError(fmt::format("{} cannot run here: {}", name_, reason));
}

std::variant<JsonNode, Death> Worker::ask(std::string request, const Limits& limits,
                                          const Deadline& deadline) {
  deadline.enforce();
  start(deadline);
  if (idle_bytes_ > limits.memory) {
    throw UserError(fmt::format("--memory is less than the {}M that {} needs before any case",
                                (idle_bytes_ >> 20) + 1, name_));
  }
  auto reply = exchange(std::move(request), limits, deadline);
  // What earlier cases leaked must not push a later one over the limit.
  if (process_ && process_->resident_bytes() > std::midpoint(idle_bytes_, limits.memory)) stop();
  return reply;
}

void Worker::leave_stale_cache() {
  if (process_ && process_->has_stale_cache()) stop();
}

std::variant<JsonNode, Death> Worker::exchange(std::string request, const Limits& limits,
                                               const Deadline& deadline) {
  // The process is handed back only with a whole reply, so no other way out leaves it mid-request.
  std::unique_ptr<Process> process = std::move(process_);
  process->send(std::move(request));
  for (Death death;;) {
    auto next = process->receive(limits, deadline);
    if (auto* ending = std::get_if<Ending>(&next)) {
      death.ending = std::move(*ending);
      return death;
    }
    const auto& line = std::get<std::string>(next);
    try {
      JsonNode reply = JsonNode::parse(line);
      if (reply.find("stage")) {
        death.stage = reply.text("stage");
        death.fast_toolchain |= reply.flag("fast_toolchain");
        if (reply.find("parts")) death.parts = reply.map("parts", read_part);
        continue;
      }
      if (!reply.flag("spoils_worker")) process_ = std::move(process);
      return reply;
    } catch (const UserError& error) {
      throw EnvironmentError(fmt::format("{} broke the worker protocol: {}; it wrote {:?}", name_,
                                         error.what(), line.substr(0, 200)));
    }
  }
}

Failure failure_of(const Ending& ending) {
  const auto failure = [&](const char* type, std::string message) {
    return Failure{.type = type, .message = std::move(message), .trace = ending.log};
  };
  // A sanitizer's summary names the kind of error and the function.
  static const std::regex summary(R"(SUMMARY: (\w+Sanitizer): (\S+)(.* in (.*))?)");
  if (std::smatch match; std::regex_search(ending.log, match, summary)) {
    return {match[1], match[2], match[4], ending.log};
  }
  switch (ending.cause) {
    case Ending::Cause::Exit: return failure("exit", fmt::format("exit status {}", ending.code));
    case Ending::Cause::Signal: return failure("signal", strsignal(ending.code));
    case Ending::Cause::TimeLimit: return failure("time limit", "ran past the time limit");
    case Ending::Cause::MemoryLimit: return failure("memory limit", "grew past the memory limit");
  }
  throw InternalError("not a cause of a process's end");
}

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

}  // namespace conformance
