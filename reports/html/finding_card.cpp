#include <regex>

#include <fmt/format.h>

#include "program/python/literals.h"
#include "program/python/source.h"
#include "reports/html/parts.h"
#include "reports/markup.h"
#include "reports/remains.h"
#include "reports/reproducer.h"
#include "reports/tolerances.h"
#include "reports/wording.h"

namespace conformance::html {
namespace {

/// A link, if the label is an address or names a GitHub issue.
std::string known_label(const std::string& label) {
  static const std::regex issue(R"(([\w.-]+/[\w.-]+)#(\d+))");
  std::string address = label.starts_with("https://") ? label : "";
  if (std::smatch match; std::regex_match(label, match, issue)) {
    address = fmt::format("https://github.com/{}/issues/{}", match.str(1), match.str(2));
  }
  if (address.empty()) return markup(label);
  return fmt::format(R"(<a href="{}">{}</a>)", markup(address), markup(label));
}

std::string wrong_elements(const Discrepancy& discrepancy) {
  std::string text =
      "<div class=\"wide\"><table><tr><th>Flat index<th>Eager<th>Compiled<th>Double "
      "precision<th>Rounding allows\n";
  for (const WrongElement& element : discrepancy.elements) {
    text +=
        fmt::format("<tr><td>{}<td>{}<td class=\"wrong\">{}<td>{}<td>±{:.2g}\n", element.position,
                    python_number(element.eager), python_number(element.compiled),
                    python_number(element.precise), element.tolerance);
  }
  return text + "</table></div>\n";
}

std::string result(const Judgement& judgement) {
  std::string text = fmt::format("<p>{}</p>\n", markup(judgement.detail));
  if (judgement.failure && !judgement.failure->trace.empty()) {
    text += fmt::format("<pre>{}</pre>\n", markup(judgement.failure->trace));
  }
  if (judgement.discrepancy && !judgement.discrepancy->elements.empty()) {
    text += wrong_elements(*judgement.discrepancy);
  }
  return text;
}

std::string facts(const Finding& finding) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("<dt>{}<dd>{}\n", markup(name), markup(value));
  };
  if (finding.mark != Mark::Open) {
    text += fmt::format("<dt>Marked as<dd>{} {}\n", finding.mark, known_label(finding.mark_label));
  }
  if (finding.known && *finding.known != finding.mark_label) {
    text += fmt::format("<dt>Known as<dd>{}\n", known_label(*finding.known));
  }
  if (finding.first_failing_layer) add("First layer that fails", *finding.first_failing_layer);
  if (!finding.evidence.empty()) add("When it fails", finding.evidence);
  if (!finding.origins.empty()) add("In the model", places_text(finding));
  if (finding.culprit) add("Culprit", finding.culprit->name);
  if (finding.culprit && !finding.culprit->source.empty()) add("Source", finding.culprit->source);
  if (gap_of(finding) == Gap::WithinDefaults) add("Default tolerances", "allow the gap");
  for (const auto& [layer, verdict] : finding.ablation) add("Up to " + layer, name_of(verdict));
  for (const auto& [change, passes] : finding.near_variants) {
    add("With " + change, passes ? "passes" : "fails too");
  }
  for (const auto& [release, result] : finding.releases) add("Replayed on " + release, result);
  for (const auto& [name, value] : finding.options) add("Option " + name, value);
  for (const auto& [name, value] : finding.environment) add(name, value);
  add("First seen", fmt::format("{} ({})", date(finding.first_seen), finding.source));
  add("Last seen", date(finding.last_seen));
  return "<dl>\n" + text + "</dl>\n";
}

std::string code(const Finding& finding) {
  return markup(shows_reproducer(finding)
                    ? reproducer(finding)
                    : fmt::format("{}\n# {}\n", python_source(finding.program, finding.options),
                                  check_command(finding)));
}

std::string_view badge(const Finding& finding) {
  if (finding.mark != Mark::Open) return name_of(finding.mark);
  return finding.known ? "known" : name_of(finding.status);
}

}  // namespace

std::string finding_card(const Finding& finding) {
  constexpr std::string_view layout =
      R"(<details class="finding" id="f{id}" data-status="{status}" data-backend="{backend}" data-verdict="{verdict}" data-severity="{severity}" data-culprit="{culprit}"{known}>
<summary><span class="status">{badge}</span> <code>{id}</code> <b>{title}</b>
<small>{label}<span>{verdict} on {backend}</span> · <span>{size}</span> · <span>{hits}</span></small></summary>
{result}<div class="columns">
<div><h3>Reproducer <button type="button">Copy</button></h3><pre class="code">{code}</pre>
<p><a href="findings/{id}/report.md">report.md</a> · <a href="findings/{id}/repro.py">repro.py</a>{test}</p></div>
<div><h3>Graph</h3>{graph}{facts}</div>
</div>
</details>
)";
  const bool is_marked = finding.mark != Mark::Open;
  const std::string test =
      fmt::format(R"( · <a href="findings/{}/test.py">test.py</a>)", markup(finding.id));
  return fmt::format(
      layout, fmt::arg("id", markup(finding.id)), fmt::arg("status", finding.status),
      fmt::arg("badge", badge(finding)), fmt::arg("severity", severity_of(finding)),
      fmt::arg("culprit", markup(culprit_name(finding))),
      fmt::arg("label", is_marked && !finding.mark_label.empty()
                            ? known_label(finding.mark_label) + " · "
                            : ""),
      fmt::arg("test", regression_test(finding) ? test : ""),
      fmt::arg("backend", markup(finding.backend)), fmt::arg("verdict", finding.judgement.verdict),
      fmt::arg("known", finding.known || is_marked ? " data-known" : ""),
      fmt::arg("title", markup(finding.title)), fmt::arg("size", size_text(finding)),
      fmt::arg("hits", counted(finding.hits, "hit")), fmt::arg("code", code(finding)),
      fmt::arg("graph", graph_drawing(finding)), fmt::arg("result", result(finding.judgement)),
      fmt::arg("facts", facts(finding)));
}

}  // namespace conformance::html
