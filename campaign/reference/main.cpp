// The reference worker: all generating and judging, in a process that no compiler's code can touch.

#include <nlohmann/json.hpp>

#include "backends/serve.h"
#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/json/case.h"
#include "program/json/results.h"

int main() {
  using namespace conformance;
  const std::unique_ptr<Evaluator> evaluator = make_eager_evaluator();
  std::unique_ptr<Generator> generator;
  const auto start = [&](const JsonNode& request) {
    const GeneratorSettings settings{
        .profile = request["profile"].string(),
        .operators = request.map("operators", &JsonNode::string),
        .excluded_operators = request.map("excluded_operators", &JsonNode::string),
        .dtypes = request.map("dtypes", &JsonNode::string),
        .excluded_dtypes = request.map("excluded_dtypes", &JsonNode::string)};
    generator = std::make_unique<Generator>(settings, *evaluator);
    return Json::object();
  };
  const auto answer = [&](const JsonNode& request) {
    if (const auto seed = request.find("seed")) {
      const Program program =
          generator->generate(seed->json().get<std::uint64_t>(), request["index"].integer());
      return to_json(program, DataStyle::Packed);
    }
    const Program program = read_program(request["program"]);
    const auto outcome = request.find("outcome");
    return outcome ? to_json(judge(program, read_outcome(*outcome)))
                   : to_json(trace_reference(program));
  };
  return serve(start, answer);
}
