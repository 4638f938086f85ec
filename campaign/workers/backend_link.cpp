#include "campaign/workers/backend_link.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/declaration.h"
#include "program/json/layout.h"
#include "program/json/results.h"
#include "program/python/source.h"

namespace conformance {

BackendLink::BackendLink(const Target& target, const Setup& setup, Scratch& scratch)
    : name_(target.backend.name),
      setup_(setup),
      worker_("back end " + name_, worker_command(target, setup), greeting_of(target),
              overhead_limits(setup), scratch) {}

std::string BackendLink::greeting_of(const Target& target) {
  Json greeting = {{"protocol", worker_protocol_version},
                   {"backend", target.backend.name},
                   {"options", target.options}};
  // Workers are told apart by their greetings, and a peer runs on its target's installation.
  if (!target.backend.installation.empty()) greeting["installation"] = target.backend.installation;
  return json_line(greeting);
}

const Declaration& BackendLink::declaration(const Deadline& deadline) {
  if (!declaration_) declaration_ = worker_.start(deadline);
  return *declaration_;
}

Limits BackendLink::limits(const Target& target, const Deadline& deadline) {
  Limits limits = case_limits(declaration(deadline), setup_);
  limits.time *= target.time_share;
  return limits;
}

auto BackendLink::read_reply(const JsonNode& reply, const auto& read) const {
  if (const auto error = reply.find("usage_error")) throw UserError(error->string());
  if (const auto reason = reply.find("unavailable")) {
    throw EnvironmentError(fmt::format("{} cannot run here: {}", name_, reason->string()));
  }
  try {
    return read();
  } catch (const UserError& error) {
    throw EnvironmentError(fmt::format("{} broke the worker protocol: {}", name_, error.what()));
  }
}

std::variant<Answer, Death> BackendLink::run(const Program& program, const Target& target,
                                             bool with_lines, const Deadline& deadline) {
  with_lines = with_lines && declaration(deadline).answers.contains(Request::Coverage);
  auto answer =
      ask(program, target, with_lines ? Json{{"coverage", true}} : Json::object(), deadline);
  if (auto* death = std::get_if<Death>(&answer)) {
    has_fast_toolchain_ |= death->fast_toolchain;
    return std::move(*death);
  }
  const auto& reply = std::get<JsonNode>(answer);
  return read_reply(reply, [&] {
    Answer read{.outcome = read_outcome(reply),
                .fast_toolchain = reply.flag("fast_toolchain"),
                .raised_in_compiler = reply.flag("raised_in_compiler")};
    has_fast_toolchain_ |= read.fast_toolchain;
    read.outcome.unpromised = declaration_->unpromised;
    // A worker that does not say is taken to differentiate as the eager mode that it has.
    read.outcome.shares_gradient_formulas =
        declaration_->shares_gradient_formulas.value_or(read.outcome.eager.has_value());
    if (with_lines) read.lines = reply.map("lines", &JsonNode::string);
    return read;
  });
}

std::vector<Part> BackendLink::parts(const Program& program, const Target& target,
                                     const Deadline& deadline) {
  if (!declaration(deadline).answers.contains(Request::Parts)) return {};
  auto answer = ask(program, target, {{"parts", true}}, deadline);
  if (auto* death = std::get_if<Death>(&answer)) return std::move(death->parts);
  const auto& reply = std::get<JsonNode>(answer);
  return read_reply(reply, [&] { return reply.map("parts", read_part); });
}

std::optional<std::string> BackendLink::reproducer(const Program& program,
                                                   const Judgement& judgement, const Target& target,
                                                   const Deadline& deadline) {
  if (!declaration(deadline).answers.contains(Request::Reproduce)) return std::nullopt;
  const auto answer = ask(program, target, {{"reproduce", to_json(judgement)}}, deadline);
  const auto* reply = std::get_if<JsonNode>(&answer);
  if (!reply || !reply->find("reproducer")) return std::nullopt;
  return read_reply(*reply, [&] { return reply->text("reproducer"); });
}

const std::string& BackendLink::versions(const Deadline& deadline) {
  if (versions_) return *versions_;
  if (!declaration(deadline).answers.contains(Request::Versions)) return versions_.emplace();
  const auto answer = worker_.ask(R"({"versions": true})", overhead_limits(setup_), deadline);
  const auto* reply = std::get_if<JsonNode>(&answer);
  if (!reply) return versions_.emplace();
  return versions_.emplace(read_reply(*reply, [&] { return reply->text("versions"); }));
}

std::variant<JsonNode, Death> BackendLink::ask(const Program& program, const Target& target,
                                               const Json& extras, const Deadline& deadline) {
  if (!worker_.is_running()) log_ = {};
  Json request = to_json(target.extent);
  Program sent = program;
  // A worker gets every storage as bytes.
  for (Storage& storage : sent.storages) storage.spread.reset();
  if (target.stock == StockToolchain::Always) ask_for_stock_toolchain(sent.options.switches);
  request["program"] = to_json(sent, DataStyle::Packed);
  request.update(extras);
  if (declaration(deadline).reads_python)
    request["python"] = python_source(program, target.options);
  std::string line = json_line(request);
  log_.add(program, line.size());
  return worker_.ask(std::move(line), limits(target, deadline), deadline);
}

}  // namespace conformance
