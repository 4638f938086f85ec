// Gives the Python tests the project's C++ side: programs, the reference, the judge and reports.

#include <set>

#include <nlohmann/json.hpp>

#include "backends/serve.h"
#include "corpus/notation/notation.h"
#include "corpus/suite.h"
#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/expectation.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/edits.h"
#include "program/json/case.h"
#include "program/json/declaration.h"
#include "program/json/results.h"
#include "program/python/source.h"
#include "reports/reproducer.h"
#include "reports/title.h"
#include "reports/tolerances.h"

namespace conformance {
namespace {

/// What the worker would be sent.
Json prepare(Program program) {
  fit_cotangents(program, trace_reference(program));
  for (Storage& storage : program.storages) storage.spread.reset();
  return {{"program", to_json(program, DataStyle::Packed)}, {"python", python_source(program)}};
}

/// The suite's programs, each in every spelling that changes its text.
Json in_every_spelling(const std::string& suite) {
  Json cases = Json::array();
  for (SuiteCase& test : load_suite(suite)) {
    std::set<std::string> sources;
    for (const Spelling spelling :
         {Spelling::Function, Spelling::Method, Spelling::Operator, Spelling::Aten}) {
      for (Statement* statement : statements_in(test.program.functions[0].body))
        statement->spelling = spelling;
      if (sources.insert(python_source(test.program)).second)
        cases.push_back(prepare(test.program));
    }
  }
  return cases;
}

Json generated(const std::string& profile, std::uint64_t seed, std::int64_t count) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = profile}, *evaluator);
  Json cases = Json::array();
  for (std::int64_t index = 0; index < count; ++index) {
    cases.push_back(prepare(generator.generate(seed, index)));
  }
  return cases;
}

Json report(const JsonNode& request) {
  Finding finding{.backend = request["backend"].string(),
                  .rules = read_report_rules(request["rules"]),
                  .program = read_program(request["program"])};
  finding.judgement = read_judgement(request["judgement"]);
  finding.title = finding_title(finding, trace_reference(finding.program));
  if (has_wrong_elements(finding.judgement) && !request.flag("without_expectation")) {
    if (const auto expectation = expectation_of(finding.program)) {
      finding.wrong_tensor = wrong_tensor_of(*expectation, finding.judgement);
    }
  }
  return request.flag("test") ? regression_test(finding).value() : reproducer(finding);
}

Json answer(const JsonNode& request) {
  if (const auto text = request.find("notation")) return prepare(read_notation(text->string(), 1));
  if (const auto given = request.find("case")) return prepare(read_program(*given));
  if (const auto suite = request.find("suite")) return in_every_spelling(suite->string());
  if (const auto seed = request.find("seed")) {
    return generated(request["profile"].string(), seed->integer(), request["count"].integer());
  }
  if (const auto outcome = request.find("outcome")) {
    return to_json(judge(read_program(request["program"]), read_outcome(*outcome)));
  }
  return report(request);
}

Json greet(const JsonNode& /*request*/) { return Json::object(); }

}  // namespace
}  // namespace conformance

int main() { return conformance::serve(conformance::greet, conformance::answer); }
