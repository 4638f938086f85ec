#include "backends/serve.h"

#include <cstdio>
#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "backends/backend.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/declaration.h"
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
    Json welcome = start(request);
    welcome["ready"] = true;
    return welcome;
  } catch (const UserError& error) {
    return {{"ready", false}, {"reason", error.what()}, {"usage", true}};
  } catch (const std::exception& error) {
    return {{"ready", false}, {"reason", error.what()}};
  }
}

std::FILE* private_output() {
  static std::FILE* const output = [] {
    std::FILE* file = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::ios::sync_with_stdio(false);
    return file;
  }();
  return output;
}

}  // namespace

void send_message(const Json& message) {
  fmt::print(private_output(), "{}\n", json_line(message));
  std::fflush(private_output());
}

std::optional<JsonNode> receive_message() {
  private_output();
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  return JsonNode::parse(line);
}

int serve(const std::function<Json(const JsonNode&)>& start,
          const std::function<Json(const JsonNode&)>& answer) {
  for (bool started = false; const auto request = receive_message(); started = true) {
    const Json reply = started ? answer(*request) : greet(start, *request);
    send_message(reply);
    if (!started && reply["ready"] == false) return 3;
  }
  return 0;
}

int serve_backend(const BackendFactory& make_backend) {
  std::unique_ptr<Backend> backend;
  return serve(
      [&](const JsonNode& request) {
        backend = make_backend(request["options"].string_map());
        Declaration declaration = backend->declaration();
        declaration.environment = backend->environment();
        declaration.reads_python = false;
        return to_json(declaration);
      },
      [&](const JsonNode& request) {
        const Program program = read_program(request["program"]);
        const Extent extent = read_extent(request);
        if (request.flag("parts")) {
          Json parts = Json::array();
          for (const Part& part : backend->parts(program, extent)) parts.push_back(to_json(part));
          return Json{{"parts", parts}};
        }
        const bool is_whole = extent.layer.empty() && extent.off.empty();
        try {
          return to_json(is_whole ? backend->run(program) : backend->run_partly(program, extent));
        } catch (const EnvironmentError& error) {
          return Json{{"unavailable", error.what()}};
        }
      });
}

}  // namespace conformance
