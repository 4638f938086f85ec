#include "reports/script/baseline.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/catalogue.h"
#include "program/flow/construct.h"
#include "program/python/literals.h"
#include "reports/script/values.h"
#include "reports/title.h"
#include "reports/tolerances.h"

namespace conformance::script {
namespace {

/// Whether wider operands make it the same operation, more exact and with results of one shape.
bool can_widen(const Statement& statement) {
  const Operator* row = find_operator(statement.op);
  bool fixes_precision = false;
  for_each_leaf(statement, [&](const Argument& argument) {
    const auto* dtype = argument.as<DType>();
    if (dtype && (is_inexact(*dtype) || statement.op == "view")) fixes_precision = true;
  });
  return row && !row->has(Trait::BreaksGraph) && !fixes_precision;
}

bool can_widen(const Program& program) {
  const auto has_plain_body = [](const Function& function) {
    return is_straight_line(function) &&
           std::ranges::all_of(function.body, [](const Statement& one) { return can_widen(one); });
  };
  const auto has_own_dtype = [&](const Tensor& tensor) {
    return tensor.dtype != program.storage(tensor.storage).data.dtype();
  };
  return std::ranges::all_of(program.functions, has_plain_body) &&
         std::ranges::none_of(program.tensors, has_own_dtype) &&
         std::ranges::none_of(program.steps, &Step::raises);
}

Lines computed_baseline(const Finding& finding, const std::string& run, const Script& script) {
  Lines positions;
  for (const WrongElement& element : checked_elements(*finding.judgement.discrepancy)) {
    positions.push_back(std::to_string(element.position));
  }
  const std::string baseline = script.name("baseline");
  const std::string expected = script.name("expected");
  const std::string actual = script.name("actual");
  const std::string name = script.name("name");
  const std::string result = script.name("result");
  Lines lines = {"", "torch.set_default_dtype(torch.float64)", baseline + " = " + run,
                 fmt::format(R"(for {}, {} in ("float64", {}), ("eager", {}), ("compiled", {}):)",
                             name, result, baseline, expected, actual),
                 fmt::format("    print({0}, [{1}.flatten()[{2}].item() for {2} in {3}])", name,
                             result, script.name("index"), python_tuple(positions))};
  // It looks at `fp64_ref` only for real numbers.
  if (finding.wrong_tensor && is_floating(finding.wrong_tensor->dtype)) {
    lines.push_back(fmt::format(
        R"(print("same:", torch._dynamo.utils.same({}, {}, fp64_ref={}, equal_nan=True)))",
        expected, actual, baseline));
  }
  lines.emplace_back();
  return lines;
}

Lines recorded_baseline(const Discrepancy& discrepancy, const Script& script) {
  if (discrepancy.elements[0].eager.category() <= Category::Integer) return {};
  const std::string index = script.name("index");
  const std::string value = script.name("value");
  Lines items;
  for (const WrongElement& element : checked_elements(discrepancy)) {
    items.push_back(fmt::format("{}: {},", element.position, python_number(element.precise)));
  }
  Lines lines = {"",
                 is_wrong_in_eager_too(discrepancy)
                     ? "# What finite differences in float64 gave, by flat index."
                     : "# What a run with every kernel in float64 gave, by flat index.",
                 script.name("baseline") + " = {"};
  append(lines, indented(items));
  append(lines,
         {"}", fmt::format("for {}, {} in {}.items():", index, value, script.name("baseline")),
          fmt::format(R"(    print("float64", {}, "eager", {}.flatten()[{}].item(), end=" "))",
                      value, script.name("expected"), index),
          fmt::format(R"(    print("compiled", {}.flatten()[{}].item()))", script.name("actual"),
                      index),
          ""});
  return lines;
}

}  // namespace

bool runs_in_double(const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  // Random numbers of another dtype are other numbers.
  if (!has_wrong_elements(judgement) || judgement.draws ||
      is_wrong_in_eager_too(*judgement.discrepancy)) {
    return false;
  }
  return std::ranges::any_of(finding.program.tensors, is_narrow, &Tensor::dtype) &&
         can_widen(finding.program);
}

Lines define_cast(const Script& script) {
  return {fmt::format("def {}(t):", script.name("to_double")),
          "    return t.to(torch.complex128 if t.is_complex() else torch.float64)"};
}

Lines show_baseline(const Finding& finding, const std::string& run, const Script& script) {
  return runs_in_double(finding) ? computed_baseline(finding, run, script)
                                 : recorded_baseline(*finding.judgement.discrepancy, script);
}

}  // namespace conformance::script
