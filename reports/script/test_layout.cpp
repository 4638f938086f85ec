#include "reports/script/test_layout.h"

#include <algorithm>
#include <cctype>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace conformance::script {
namespace {

constexpr std::size_t max_named_operators = 3;

std::string test_name(const Finding& finding) {
  Lines words;
  for (const Function& function : finding.program.functions) {
    for (const Statement* statement : operators_in(function.body)) {
      const std::string word(base_name(statement->op));
      if (words.size() < max_named_operators && !finding.bystanders.contains(statement->op) &&
          std::ranges::count(words, word) == 0) {
        words.push_back(word);
      }
    }
  }
  const Judgement& judgement = finding.judgement;
  words.emplace_back(judgement.discrepancy ? name_of(judgement.discrepancy->check)
                                           : name_of(judgement.verdict));
  std::string name = fmt::format("test_{}", fmt::join(words, "_"));
  std::ranges::replace_if(name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
  return name;
}

/// Inside a method, globals and shared helpers would be closure cells, which Dynamo treats
/// otherwise.
bool can_nest(const Program& program, const std::string& definitions) {
  return std::ranges::count(program.state, StateKind::Global, &State::kind) == 0 &&
         (definitions.starts_with("class Model(") ||
          definitions.starts_with("def " + program.functions.front().name + "("));
}

}  // namespace

std::string lay_out_test(const Finding& finding, const TestPieces& pieces, const Script& script) {
  const bool nests = can_nest(finding.program, pieces.definitions);
  std::string code = nests ? pieces.definitions + "\n" + pieces.body : pieces.body;
  boost::replace_all(code, "\n\n\n", "\n\n");
  Lines body;
  boost::split(body, code, [](char letter) { return letter == '\n'; });
  body.pop_back();

  Lines method = pieces.decorators;
  method.push_back(fmt::format("def {}({}):", test_name(finding), script.name("self")));
  append(method, indented(body));
  return fmt::format(R"({}
{}
try:
    from torch.testing._internal.common_utils import run_tests, TestCase
except ImportError:  # That needs the package expecttest.
    from unittest import main as run_tests, TestCase


{}class ReproTests(TestCase):
{}

if __name__ == "__main__":
    run_tests()
)",
                     docstring(finding), text_of(pieces.imports),
                     nests ? "" : pieces.definitions + "\n\n", text_of(indented(method)));
}

}  // namespace conformance::script
