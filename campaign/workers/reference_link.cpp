#include "campaign/workers/reference_link.h"

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "campaign/workers/launch.h"
#include "program/json/case.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance {
namespace {

Json request_about(const Program& program) {
  Json request;
  request["program"] = to_json(program, DataStyle::Packed);
  return request;
}

}  // namespace

std::string generator_greeting(const GeneratorSettings& settings, const Switches& options) {
  return json_line({{"protocol", worker_protocol_version},
                    {"options", options},
                    {"profile", settings.profile},
                    {"operators", settings.operators},
                    {"excluded_operators", settings.excluded_operators},
                    {"dtypes", settings.dtypes},
                    {"excluded_dtypes", settings.excluded_dtypes}});
}

ReferenceLink::ReferenceLink(const Setup& setup, Scratch& scratch, const Deadline& deadline)
    : limits_(overhead_limits(setup)),
      deadline_(deadline),
      worker_("the reference", reference_command(), generator_greeting(setup.generator), limits_,
              scratch) {}

std::optional<Generated> ReferenceLink::generate(std::uint64_t seed, std::int64_t index,
                                                 const Demands& avoided) {
  return ask_generator({{"seed", seed}, {"index", index}, {"avoid", avoided}});
}

std::optional<Generated> ReferenceLink::generate(const std::string& choices,
                                                 const Demands& avoided) {
  return ask_generator({{"choices", boost::algorithm::hex(choices)}, {"avoid", avoided}});
}

std::optional<Generated> ReferenceLink::probe(std::uint64_t seed, std::int64_t index,
                                              const std::vector<std::string>& wanted,
                                              const Demands& avoided) {
  return ask_generator({{"seed", seed}, {"index", index}, {"probe", wanted}, {"avoid", avoided}});
}

std::optional<std::map<Aspect, Program>> ReferenceLink::specimens(const std::string& op,
                                                                  DType dtype) {
  const auto reply = ask({{"specimens", op}, {"dtype", name_of(dtype)}});
  if (!reply) return std::nullopt;
  std::map<Aspect, Program> programs;
  for (const auto& [aspect, program] : reply->members()) {
    programs[parse_enum<Aspect>(aspect).value()] = read_program(program);
  }
  return programs;
}

std::optional<Trace> ReferenceLink::trace(const Program& program) {
  const auto reply = ask(request_about(program));
  if (!reply) return std::nullopt;
  return read_trace(*reply);
}

Judgement ReferenceLink::judge(const Program& program, const Outcome& outcome) {
  Json request = request_about(program);
  request["outcome"] = to_json(outcome);
  const auto reply = ask(request);
  return reply ? read_judgement(*reply) : death_;
}

std::optional<Expectation> ReferenceLink::expect(const Program& program) {
  Json request = request_about(program);
  request["expect"] = true;
  const auto reply = ask(request);
  if (!reply || reply->json().empty()) return std::nullopt;
  return read_expectation(*reply);
}

std::optional<Generated> ReferenceLink::ask_generator(const Json& request) {
  const auto reply = ask(request);
  if (!reply) return std::nullopt;
  if (!reply->find("program")) {
    death_ = inconclusive(reply->text("reason"));
    return std::nullopt;
  }
  const std::vector<std::string> demands = reply->map("demands", &JsonNode::string);
  const auto used = reply->find("bytes_used");
  return Generated{read_program((*reply)["program"]),
                   reply->map("uses", read_use),
                   used ? static_cast<std::size_t>(used->integer()) : 0,
                   {demands.begin(), demands.end()}};
}

std::optional<JsonNode> ReferenceLink::ask(const Json& request) {
  auto reply = worker_.ask(json_line(request), limits_, deadline_);
  if (auto* answer = std::get_if<JsonNode>(&reply)) return std::move(*answer);
  death_ = unjudged_death("the judge", std::get<Death>(reply).ending, limits_);
  return std::nullopt;
}

}  // namespace conformance
