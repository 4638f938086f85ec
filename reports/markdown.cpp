#include "reports/markdown.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/json/case.h"
#include "program/python/literals.h"
#include "program/python/source.h"
#include "reports/markup.h"
#include "reports/redaction.h"
#include "reports/reproducer.h"
#include "reports/title.h"

namespace conformance {
namespace {

constexpr std::size_t max_table_rows = 8;
/// GitHub refuses an issue of more than 65,536 characters.
constexpr std::size_t max_inline_case_bytes = 30'000;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

/// Text that Markdown and HTML will show as it is, on one line.
std::string escaped(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    // An underscore cannot open emphasis from inside a word, and names are full of them.
    const bool opens_emphasis = letter == '_' && (index == 0 || !is_alphanumeric(text[index - 1]));
    if (opens_emphasis || is_one_of(letter, "\\`*[]<>&|#~$@")) result += '\\';
    result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return result;
}

/// A code block whose fence is longer than any run of backticks inside it.
std::string fenced(std::string_view language, std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n\n", fence, language, text,
                     text.ends_with('\n') ? "" : "\n");
}

/// Whether `torch.testing.assert_close` would refuse the element, for each dtype's defaults.
std::string default_tolerances_verdict(const std::vector<WrongElement>& elements) {
  const auto exceeds = [&](double relative, double absolute) {
    return std::ranges::any_of(elements, [&](const WrongElement& element) {
      const std::complex<double> eager = element.eager.to_complex();
      const std::complex<double> compiled = element.compiled.to_complex();
      const double gap = std::abs(compiled - eager);
      return compiled != eager &&
             !(std::isfinite(gap) && gap <= absolute + relative * std::abs(eager));
    });
  };
  if (elements[0].eager.category() <= Category::Integer || exceeds(1.6e-2, 1e-5)) {
    return "exceeds the default tolerances of `torch.testing.assert_close`";
  }
  const std::string_view dtypes = exceeds(1e-3, 1e-5)     ? "float16 and wider dtypes"
                                  : exceeds(1.3e-6, 1e-5) ? "float32 and float64"
                                  : exceeds(1e-7, 1e-7)   ? "float64 only"
                                                          : "";
  if (dtypes.empty()) return "is within the default tolerances of `torch.testing.assert_close`";
  return fmt::format("exceeds the default tolerances of `torch.testing.assert_close` for {}",
                     dtypes);
}

std::string element_table(const Discrepancy& discrepancy) {
  const bool shared = is_wrong_in_eager_too(discrepancy);
  std::string text = fmt::format("Wrong elements: {}.", discrepancy.wrong_count);
  if (!shared) text += " The worst " + default_tolerances_verdict(discrepancy.elements) + ".";
  text += fmt::format(
      "\n\n| Flat index | Eager | Compiled | {} | Rounding allows |\n|---|---|---|---|---|\n",
      shared ? "Finite differences" : "Double precision");
  for (std::size_t row = 0; row < std::min(discrepancy.elements.size(), max_table_rows); ++row) {
    const WrongElement& element = discrepancy.elements[row];
    text += fmt::format("| {} | `{}` | `{}` | `{}` | ±{:.2g} |\n", element.position,
                        python_number(element.eager), python_number(element.compiled),
                        python_number(element.precise), element.tolerance);
  }
  return text + "\n";
}

std::string_view symptom(const Judgement& judgement) {
  if (judgement.verdict == Verdict::Crash) return "crashes on this program; eager does not";
  if (judgement.verdict == Verdict::Timeout) return "hangs on this program; eager does not";
  if (judgement.discrepancy && is_wrong_in_eager_too(*judgement.discrepancy)) {
    return "and eager give the same gradient on this program, which finite differences contradict";
  }
  return "disagrees with eager on this program";
}

std::string summary(const Finding& finding) {
  std::string text =
      fmt::format("The {} back end{} {}.", escaped(finding.backend),
                  finding.rules.remark.empty() ? "" : ", " + escaped(finding.rules.remark) + ",",
                  symptom(finding.judgement));
  if (finding.first_failing_layer) {
    text +=
        fmt::format(" The first layer that fails is {}.", escaped(*finding.first_failing_layer));
  }
  if (finding.culprit) {
    text += fmt::format(" The culprit is {}.", escaped(finding.culprit->name));
  }
  if (finding.script) text += " No smaller program is known to show it.";
  if (!finding.evidence.empty()) text += " " + escaped(finding.evidence);
  if (finding.known) text += fmt::format(" It is a known bug: {}.", escaped(*finding.known));
  return text + "\n\n";
}

std::string reproduction(const Finding& finding) {
  if (has_torch_script(finding) || finding.own_reproducer || !finding.earlier.empty())
    return fenced("python", reproducer(finding));
  std::string text =
      fenced("python", python_source(finding.program)) + fenced("sh", check_command(finding));
  const std::string file = print_case(finding.program);
  if (file.size() > max_inline_case_bytes)
    return text + "Attach `case.json`, which has the data.\n\n";
  return text + "<details><summary>case.json</summary>\n\n" + fenced("json", file) +
         "</details>\n\n";
}

std::string result(const Judgement& judgement) {
  std::string text;
  if (const auto& failure = judgement.failure) {
    const std::string line = failure->type + ": " + failure->message;
    const bool has_line = failure->trace.find(failure->type) != std::string::npos;
    return fenced("text", has_line ? failure->trace : line + "\n" + failure->trace);
  }
  text += escaped(judgement.detail) + "\n\n";
  if (judgement.discrepancy && !judgement.discrepancy->elements.empty()) {
    text += element_table(*judgement.discrepancy);
  }
  return text;
}

std::string near_variants(const Finding& finding) {
  std::string text;
  for (const auto& [change, passes] : finding.near_variants) {
    text += fmt::format("- With {}, it {}.\n", escaped(change), passes ? "passes" : "fails too");
  }
  return text.empty() ? text : "## Near variants\n\n" + text + "\n";
}

std::string versions(const Finding& finding) {
  std::string text;
  for (const auto& [name, value] : finding.environment) {
    text += fmt::format("- {}: {}\n", escaped(name), escaped(value));
  }
  if (!finding.releases.empty()) text += "\n| Release | This program |\n|---|---|\n";
  for (const auto& [release, result] : finding.releases) {
    text += fmt::format("| {} | {} |\n", escaped(release), escaped(result));
  }
  const std::size_t before = operator_count(finding.original);
  const std::size_t after = operator_count(finding.program);
  text += fmt::format("\nFound by the `conformance` fuzzer ({})", escaped(finding.source));
  if (after < before) text += fmt::format(" and reduced from {} operators to {}", before, after);
  return text + ".\n";
}

std::string report(const Finding& finding) {
  return fmt::format("# {}\n\n{}## Reproducer\n\n{}## Result\n\n{}{}## Versions\n\n{}",
                     escaped(finding.title), summary(finding), reproduction(finding),
                     result(finding.judgement), near_variants(finding), versions(finding));
}

}  // namespace

std::string markdown_report(const Finding& finding) {
  const Finding shown = redacted(finding);
  std::string text = report(shown);
  if (shown.backend != finding.backend) {
    text += fmt::format("\n`{}` stands for the back end's command, which `repro.py` has.\n",
                        shown.backend);
  }
  return plain_text(text);
}

}  // namespace conformance
