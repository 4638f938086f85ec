#include "campaign/scripts/capture.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/scripts/request.h"
#include "campaign/workers/worker.h"
#include "program/catalogue.h"
#include "program/confinement.h"
#include "program/error.h"
#include "program/json/case.h"

namespace conformance {
namespace {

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

/// A case is data, so it goes without the script's settings that name a program, a path or code.
Program confined(Program program, std::vector<std::string>& notes) {
  std::erase_if(program.options.switches, [&](const auto& setting) {
    try {
      expect_confined_switch(setting.first, setting.second);
      return false;
    } catch (const UserError&) {
      notes.push_back(fmt::format(
          "{} may name a program, a path or code, so the program goes without it", setting.first));
      return true;
    }
  });
  expect_confined(program);
  return program;
}

Origin read_origin(const JsonNode& node) {
  return {node.text("result"), node.text("layer"), node.text("file"), node["line"].integer()};
}

/// Whether the script gets to its end with no recorder to slow or upset it.
bool finishes_in_eager(const ScriptCommand& script, const Setup& setup, Scratch& scratch) {
  const auto answer = ask_about_script(script, eager_request(setup), setup, scratch);
  const auto* reply = std::get_if<JsonNode>(&answer);
  return reply != nullptr && !reply->find("stop") && !reply->find("unobservable") &&
         reply->map("excused", &JsonNode::integer).empty();
}

}  // namespace

Capture capture_script(const ScriptCommand& script, const Setup& setup, Scratch& scratch) {
  const Json request = {
      {"run", "capture"}, {"seconds", eager_time(setup).count()}, {"catalogue", spellings()}};
  const auto answer = ask_about_script(script, request, setup, scratch);
  if (const auto* ending = std::get_if<Ending>(&answer)) {
    throw UserError(fmt::format("{} ended while it was captured: {}\n{}", script.path.string(),
                                failure_of(*ending).message, ending->log));
  }
  const auto& reply = std::get<JsonNode>(answer);
  Capture capture{.refusal = reply.text("refusal"),
                  .notes = reply.map("notes", &JsonNode::string),
                  .departs = reply.flag("departs")};
  if (const auto cut = reply.find("cut")) {
    capture.shortfall = inconclusive("a program cannot hold the whole script", cut->string());
  }
  if (const auto stop = reply.find("stop")) {
    if (finishes_in_eager(script, setup, scratch)) {
      return {.refusal = stop->string() + ", but only under the recorder", .notes = capture.notes};
    }
    capture.shortfall = unfinished(stop->string());
  }
  try {
    if (const auto program = reply.find("program")) {
      capture.program = confined(read_program(*program), capture.notes);
      capture.origins = reply.map("origins", read_origin);
    }
  } catch (const UserError& error) {
    capture.refusal = fmt::format("{}: {}", script.path.string(), error.what());
  }
  return capture;
}

}  // namespace conformance
