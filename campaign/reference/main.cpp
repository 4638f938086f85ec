// The reference worker: all generating and judging, in a process that no compiler's code can touch.

#include <algorithm>
#include <cmath>

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "backends/serve.h"
#include "campaign/reference/settings.h"
#include "generators/choices.h"
#include "generators/demands/demands.h"
#include "generators/specimens.h"
#include "oracles/eager_evaluator.h"
#include "oracles/expectation.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/catalogue.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/results.h"

namespace conformance {
namespace {

Json describe(const Program& program) {
  const Trace trace = trace_reference(program);
  return {{"program", to_json(program, DataStyle::Packed)},
          {"uses", to_json(uses_of(program, trace))},
          {"demands", demands_of(program, trace)}};
}

Json probe(Generator& generator, Choices& choices, const std::vector<std::string>& wanted) {
  // An operator or a dtype is asked for outright, and a facility only made likely.
  const int attempts = parse_enum<Facility>(wanted.front()) ? 100 : 8;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const std::optional<Program> program = generator.attempt_probe(choices, wanted);
    if (program && demands_of(*program, trace_reference(*program)).contains(wanted.front())) {
      return describe(*program);
    }
  }
  return Json::object();
}

Json generate(Generator& generator, const JsonNode& request) {
  const std::vector<std::string> avoided = request.map("avoid", &JsonNode::string);
  generator.avoid({avoided.begin(), avoided.end()});
  if (const auto seed = request.find("seed")) {
    SeededChoices choices(seed->json().get<std::uint64_t>(), request["index"].integer());
    const std::vector<std::string> wanted = request.map("probe", &JsonNode::string);
    return wanted.empty() ? describe(generator.generate(choices))
                          : probe(generator, choices, wanted);
  }
  const std::string bytes = boost::algorithm::unhex(request.text("choices"));
  ByteChoices choices(bytes);
  Json reply = describe(generator.generate(choices));
  reply["bytes_used"] = choices.used();
  return reply;
}

double unbounded_share(const Program& program) {
  const std::optional<Expectation> expectation = expectation_of(program);
  if (!expectation) return 1;
  double unbounded = 0;
  double all = 0;
  for (const auto& step : expectation->radii) {
    for (const std::vector<float>& radii : step) {
      unbounded += std::ranges::count_if(radii, [](float radius) { return std::isinf(radius); });
      all += radii.size();
    }
  }
  return unbounded / std::max(all, 1.0);
}

Json specimens(Evaluator& evaluator, const JsonNode& request) {
  const Operator& op = *find_operator(request["specimens"].string());
  Json reply = Json::object();
  for (const auto& [aspect, program] :
       specimens_of(op, request["dtype"].enumerator<DType>(), evaluator, unbounded_share)) {
    reply[name_of(aspect)] = to_json(program, DataStyle::Packed);
  }
  return reply;
}

Json answer(Generator& generator, const JsonNode& request) {
  if (!request.find("program")) {
    try {
      return generate(generator, request);
    } catch (const UserError& error) {
      return {{"reason", error.what()}};
    }
  }
  const Program program = read_program(request["program"]);
  if (request.flag("expect")) {
    const std::optional<Expectation> expectation = expectation_of(program);
    return expectation ? to_json(*expectation) : Json::object();
  }
  const auto outcome = request.find("outcome");
  return outcome ? to_json(judge(program, read_outcome(*outcome)))
                 : to_json(trace_reference(program));
}

}  // namespace
}  // namespace conformance

int main() {
  using namespace conformance;
  const std::unique_ptr<Evaluator> evaluator = make_eager_evaluator();
  std::optional<Generator> generator;
  const auto start = [&](const JsonNode& greeting) {
    generator.emplace(read_generator_settings(greeting), *evaluator);
    return Json::object();
  };
  return serve(start, [&](const JsonNode& request) {
    return request.find("specimens") ? specimens(*evaluator, request) : answer(*generator, request);
  });
}
