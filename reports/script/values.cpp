#include "reports/script/values.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "program/python/literals.h"
#include "reports/tolerances.h"

namespace conformance::script {
namespace {

constexpr std::size_t max_checked_elements = 3;

/// Whether eager has a NaN where the exact result has a limit. Either is then a right answer.
bool has_limit(const WrongElement& element) {
  return has_nan(element.eager.to_complex()) && !has_nan(element.precise.to_complex());
}

/// `torch.testing.assert_close` on two numbers, with `rtol=0` and `equal_nan=True`.
bool is_close(const Scalar& left, const Scalar& right, double tolerance) {
  const std::complex<double> a = left.to_complex();
  const std::complex<double> b = right.to_complex();
  const double gap = std::abs(a - b);
  return a == b || (has_nan(a) && has_nan(b)) || (std::isfinite(gap) && gap <= tolerance);
}

/// A little more than `value`, in two digits.
double rounded_up(double value) {
  return std::isfinite(value) ? std::strtod(fmt::format("{:.1e}", value * 1.06).c_str(), nullptr)
                              : 0;
}

/// An assertion that the wrong element fails and that every result within its bound passes.
std::string assertion(const WrongElement& element, const std::string& actual,
                      const std::string& expected, const Script& script) {
  const std::string got = fmt::format("{}[{}]", actual, element.position);
  const std::string want = fmt::format("{}[{}]", expected, element.position);
  const std::string message = fmt::format("{{{}}} instead of {{{}}}", got, want);
  const auto assert_close = [&](const std::string& target, double tolerance) {
    const bool is_nan = has_nan(element.eager.to_complex());
    return fmt::format("torch.testing.assert_close({}, {}, rtol=0, atol={}{})", got, target,
                       tolerance, is_nan ? ", equal_nan=True" : "");
  };
  if (element.eager.category() <= Category::Integer && element.tolerance == 0) {
    return script.assert_equal(got, want, message);
  }
  const double eager_error = std::abs(element.eager.to_complex() - element.precise.to_complex());
  const double around_eager = rounded_up(element.tolerance + eager_error);
  if (has_limit(element)) {
    return script.assert_true(
        fmt::format("{0} != {0} or {0} == {1}", got, python_number(element.precise)),
        "{" + got + "} is neither NaN nor the limit");
  }
  if (!is_close(element.compiled, element.eager, around_eager)) {
    return assert_close(want, around_eager);
  }
  if (!is_close(element.compiled, element.precise, element.tolerance)) {
    return assert_close(python_number(element.precise), element.tolerance) +
           "  # The result in double precision.";
  }
  // The two compare equal, so they differ in the sign of a zero or in which part is NaN.
  return script.assert_equal("repr(" + got + ")", "repr(" + want + ")", message);
}

Lines assert_elements(const Discrepancy& discrepancy, Compared compared, const std::string& actual,
                      const std::string& expected, const Script& script) {
  Lines lines;
  for (const WrongElement& element : checked_elements(discrepancy)) {
    lines.push_back(
        compared == Compared::Selections
            ? fmt::format(
                  "torch.testing.assert_close({0}[{2}], {1}[{2}], rtol=0, atol=0, equal_nan=True)",
                  actual, expected, element.position)
            : assertion(element, actual, expected, script));
  }
  return lines;
}

/// Whether every right result is within default tolerances of eager's, in all of the tensor.
bool is_tight(const Finding& finding) {
  return finding.wrong_tensor && finding.wrong_tensor->is_tight &&
         std::ranges::none_of(finding.judgement.discrepancy->elements, has_limit);
}

}  // namespace

std::span<const WrongElement> checked_elements(const Discrepancy& discrepancy) {
  return std::span(discrepancy.elements)
      .first(std::min(discrepancy.elements.size(), max_checked_elements));
}

Lines compare_values(const Finding& finding, Compared compared, const Script& script) {
  const Discrepancy& discrepancy = *finding.judgement.discrepancy;
  const std::string expected = script.name("expected");
  const std::string actual = script.name("actual");
  if (compared == Compared::Numbers) {
    return assert_elements(discrepancy, compared, actual, expected, script);
  }
  const bool may_have_nan = compared == Compared::Selections ||
                            discrepancy.elements[0].eager.category() >= Category::Floating;
  const auto assert_whole = [&](std::string_view tolerances) {
    return fmt::format("torch.testing.assert_close({}, {}{}{})", actual, expected, tolerances,
                       may_have_nan ? ", equal_nan=True" : "");
  };
  const Gap gap = gap_of(finding);
  if (is_tight(finding) && gap == Gap::BeyondDefaults) {
    if (compared == Compared::Tensors) return {assert_whole("")};
    return {assert_whole(""), "# Both select from one tensor, so no gap is due to rounding.",
            assert_whole(", rtol=0, atol=0")};
  }

  const std::string got = script.name("got");
  const std::string want = script.name("want");
  const Lines elements = assert_elements(discrepancy, compared, got, want, script);
  Lines lines = {fmt::format("{}, {} = {}.flatten().tolist(), {}.flatten().tolist()", got, want,
                             actual, expected)};
  const bool is_within = gap == Gap::WithinDefaults;
  if (is_within) {
    lines.emplace_back("# These are within default tolerances, but beyond what rounding allows.");
  } else {
    append(lines, {"# Rounding or a tie can take even a right result past default tolerances.",
                   "# Neither can take these elements past these bounds."});
  }
  const bool all_are_listed = discrepancy.wrong_count <= std::ssize(discrepancy.elements);
  if (script.is_test() || (is_within && all_are_listed)) {
    append(lines, elements);
    return lines;
  }
  lines.emplace_back("try:");
  append(lines, indented(elements));
  append(lines, {"except AssertionError:", "    " + assert_whole("") + "  # At default tolerances.",
                 "    raise"});
  return lines;
}

}  // namespace conformance::script
