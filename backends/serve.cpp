#include "backends/serve.h"

#include <cstdio>
#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "backends/backend.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance {
namespace {

Json greet(const std::function<Json(const JsonNode&)>& start, const JsonNode& request) {
  try {
    if (request["protocol"].integer() != worker_protocol_version) {
      throw EnvironmentError(
          fmt::format("this worker speaks protocol {}", worker_protocol_version));
    }
    return {{"ready", true}, {"environment", start(request)}};
  } catch (const UserError& error) {
    return {{"ready", false}, {"reason", error.what()}, {"usage", true}};
  } catch (const std::exception& error) {
    return {{"ready", false}, {"reason", error.what()}};
  }
}

}  // namespace

int serve(const std::function<Json(const JsonNode&)>& start,
          const std::function<Json(const JsonNode&)>& answer) {
  std::FILE* replies = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::ios::sync_with_stdio(false);
  bool started = false;
  for (std::string line; std::getline(std::cin, line); started = true) {
    const JsonNode request = JsonNode::parse(line);
    const Json reply = started ? answer(request) : greet(start, request);
    fmt::print(replies, "{}\n", json_line(reply));
    std::fflush(replies);
    if (!started && reply["ready"] == false) return 3;
  }
  return 0;
}

int serve_backend(const BackendFactory& make_backend) {
  std::unique_ptr<Backend> backend;
  return serve(
      [&](const JsonNode& request) {
        backend = make_backend(request["options"].string_map());
        return Json(backend->environment());
      },
      [&](const JsonNode& request) {
        return to_json(backend->run(read_program(request["program"])));
      });
}

}  // namespace conformance
