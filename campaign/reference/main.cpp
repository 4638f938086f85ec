// The reference worker: all generating and judging, in a process that no compiler's code can touch.

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "backends/serve.h"
#include "campaign/reference/settings.h"
#include "generators/choices.h"
#include "oracles/eager_evaluator.h"
#include "oracles/expectation.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/results.h"

namespace conformance {
namespace {

Json describe(const Program& program) {
  return {{"program", to_json(program, DataStyle::Packed)},
          {"uses", to_json(uses_of(program, trace_reference(program)))}};
}

Json generate_from(Generator& generator, const std::string& bytes) {
  ByteChoices choices(bytes);
  try {
    Json reply = describe(generator.generate(choices));
    reply["bytes_used"] = choices.used();
    return reply;
  } catch (const UserError&) {
    return Json::object();
  }
}

Json answer(Generator& generator, const JsonNode& request) {
  if (const auto seed = request.find("seed")) {
    return describe(
        generator.generate(seed->json().get<std::uint64_t>(), request["index"].integer()));
  }
  if (const auto choices = request.find("choices")) {
    return generate_from(generator, boost::algorithm::unhex(choices->string()));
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
  return serve(start, [&](const JsonNode& request) { return answer(*generator, request); });
}
