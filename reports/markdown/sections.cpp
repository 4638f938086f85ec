#include "reports/markdown/sections.h"

#include <algorithm>
#include <span>
#include <sstream>
#include <utility>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "program/python/literals.h"
#include "reports/markdown/text.h"
#include "reports/remains.h"
#include "reports/reproducer.h"
#include "reports/script/indices.h"
#include "reports/script/settings.h"
#include "reports/title.h"
#include "reports/tolerances.h"

namespace conformance::markdown {
namespace {

constexpr std::size_t max_table_rows = 8;
constexpr std::size_t max_log_bytes = 10'000;

std::string element_table(const Discrepancy& discrepancy) {
  std::string text = fmt::format(
      "| Flat index | Eager | Compiled | {} | Rounding allows |\n|---|---|---|---|---|\n",
      is_wrong_in_eager_too(discrepancy) ? "Finite differences" : "Double precision");
  const std::size_t rows = std::min(discrepancy.elements.size(), max_table_rows);
  for (const WrongElement& element : std::span(discrepancy.elements).first(rows)) {
    text += fmt::format("| {} | `{}` | `{}` | `{}` | ±{:.2g} |\n", element.position,
                        python_number(element.eager), python_number(element.compiled),
                        python_number(element.precise), element.tolerance);
  }
  if (std::cmp_less(rows, discrepancy.wrong_count)) {
    text += fmt::format("\nThese are the worst of {} wrong elements.\n", discrepancy.wrong_count);
  }
  return text + "\n";
}

bool is_shared_with_eager(const Judgement& judgement) {
  return judgement.discrepancy && is_wrong_in_eager_too(*judgement.discrepancy);
}

std::string_view symptom(const Judgement& judgement) {
  if (judgement.verdict == Verdict::Crash) return "crashes on this program; eager does not";
  if (judgement.verdict == Verdict::Timeout) return "hangs on this program; eager does not";
  if (is_shared_with_eager(judgement)) {
    return "and eager give the same gradient on this program, which finite differences contradict";
  }
  return "disagrees with eager on this program";
}

std::string culprit(const Part& part) {
  return fmt::format(" {} {}{}.", part.broad ? "It passes without" : "The culprit is",
                     escaped(part.name), part.source.empty() ? "" : ", at " + escaped(part.source));
}

std::string tolerances(const Finding& finding) {
  constexpr std::string_view defaults = "the default tolerances of `torch.testing.assert_close`";
  if (is_shared_with_eager(finding.judgement)) return "";
  if (script::has_wrong_indices(finding)) {
    return has_torch_script(finding) && script::Selection::of(finding)
               ? "The wrong results are indices. No tie explains them: they select other values, "
                 "and the script compares those.\n\n"
               : "The wrong results are indices, and no tie explains them.\n\n";
  }
  switch (gap_of(finding)) {
    case Gap::None: break;
    case Gap::BeyondDefaults: return fmt::format("The gap exceeds {}.\n\n", defaults);
    case Gap::WithinDefaults:
      return fmt::format(
          "**The gap in the worst elements is within {}.** It is still more than rounding "
          "explains: see the result in double precision below.\n\n",
          defaults);
    case Gap::Undecided:
      return fmt::format("The gap may be within {}: that depends on the result's dtype.\n\n",
                         defaults);
  }
  return "";
}

/// The condition for the label `topic: fuzzer` that the reproducer does not meet, if any.
std::string_view unmet_condition(const Finding& finding) {
  if (script::has_wrong_indices(finding)) {
    return script::Selection::of(finding) ? "" : "a comparison of values, not of indices";
  }
  const Gap gap = gap_of(finding);
  return gap == Gap::None || gap == Gap::BeyondDefaults ? "" : "a failure at default tolerances";
}

std::string layer_row(const Finding& finding, const std::string& layer, Verdict verdict) {
  const auto argument = finding.rules.torch_compile.find(layer);
  return fmt::format(
      "| {} | {} |\n",
      escaped(argument == finding.rules.torch_compile.end() || script::has_own_compile(finding)
                  ? layer
                  : fmt::format(R"(backend="{}")", argument->second)),
      verdict);
}

}  // namespace

std::string summary(const Finding& finding) {
  std::string text =
      fmt::format("The {} back end{} {}.", escaped(finding.backend),
                  finding.rules.remark.empty() ? "" : ", " + escaped(finding.rules.remark) + ",",
                  symptom(finding.judgement));
  if (finding.first_failing_layer) {
    text +=
        fmt::format(" The first layer that fails is {}.", escaped(*finding.first_failing_layer));
  }
  if (finding.culprit) text += culprit(*finding.culprit);
  if (const std::string places = places_text(finding); !places.empty()) {
    text += fmt::format(" In {} it comes from {}.", escaped(finding.source), escaped(places));
  }
  if (finding.script && !finding.unreduced) {
    text += " The script has been reduced, but its operators alone do not show it.";
  }
  if (!finding.evidence.empty()) text += " " + escaped(finding.evidence);
  if (finding.known) text += fmt::format(" It is a known bug: {}.", escaped(*finding.known));
  return text + "\n\n" + tolerances(finding);
}

std::string expectation(const Judgement& judgement) {
  if (is_shared_with_eager(judgement))
    return "The gradient should agree with finite differences.\n\n";
  return judgement.verdict == Verdict::Mismatch
             ? "The compiled program should give what eager PyTorch gives, up to rounding.\n\n"
             : "The program should run as it does in eager PyTorch, or be declined with a "
               "reason.\n\n";
}

std::string labels(const Finding& finding) {
  // A user's script is no fuzzer's work.
  if (finding.script) return "Label: `oncall: pt2`\n\n";
  const std::string_view unmet = unmet_condition(finding);
  if (unmet.empty()) return "Labels: `oncall: pt2`, `topic: fuzzer`\n\n";
  return fmt::format("Label: `oncall: pt2`. The label for fuzzers' issues asks for {}.\n\n", unmet);
}

std::string ablation(const Finding& finding) {
  std::string text;
  if (!finding.ablation.empty()) {
    text = "| Layer | Verdict |\n|---|---|\n";
    for (const auto& [layer, verdict] : finding.ablation)
      text += layer_row(finding, layer, verdict);
    if (finding.ablation.back().layer != finding.backend) {
      text += layer_row(finding, finding.backend, finding.judgement.verdict);
    }
    text += "\n";
  }
  for (const auto& [change, passes] : finding.near_variants) {
    text += fmt::format("- With {}, it {}.\n", escaped(change), passes ? "passes" : "fails too");
  }
  return finding.near_variants.empty() ? text : text + "\n";
}

std::string result(const Judgement& judgement) {
  if (const auto& failure = judgement.failure) {
    const std::string line = failure->type + ": " + failure->message;
    const bool has_line = failure->trace.find(failure->type) != std::string::npos;
    return fenced(
        "text", abridged(has_line ? failure->trace : line + "\n" + failure->trace, max_log_bytes));
  }
  return escaped(judgement.detail) + "\n\n" +
         (has_wrong_elements(judgement) ? element_table(*judgement.discrepancy) : "");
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
  return text + "\n";
}

std::string installation(const Finding& finding, std::string_view caption) {
  if (finding.versions.empty()) return "";
  return folded(caption, fenced("text", abridged(finding.versions, max_log_bytes)));
}

std::string fact(const Finding& finding, const std::string& name) {
  if (const auto given = finding.environment.find(name); given != finding.environment.end()) {
    return escaped(given->second);
  }
  std::istringstream lines(finding.versions);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(name + ":"))
      return escaped(boost::trim_copy(line.substr(name.size() + 1)));
  }
  return "Unknown";
}

}  // namespace conformance::markdown
