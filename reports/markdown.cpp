#include "reports/markdown.h"

#include <algorithm>

#include <fmt/format.h>

#include "program/json/case.h"
#include "program/python/source.h"
#include "reports/markdown/form.h"
#include "reports/markdown/sections.h"
#include "reports/markdown/text.h"
#include "reports/markup.h"
#include "reports/redaction.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

using markdown::escaped;
using markdown::fenced;
using markdown::folded;

/// GitHub refuses an issue of more than 65,536 characters, and a browser sends two for each line's
/// end.
bool fits(const std::string& text) { return text.size() + std::ranges::count(text, '\n') < 65'000; }

/// How much of a finding's code its report holds. The rest is to be attached.
enum class Extract { Everything, Reproducer, Functions, Nothing };

std::string reproduction(const Finding& finding, Extract extract) {
  const bool shows_functions = extract != Extract::Nothing && !finding.script;
  const std::string functions =
      shows_functions ? fenced("python", python_source(finding.program, finding.options)) : "";
  std::string text = functions + fenced("sh", check_command(finding));
  if (shows_reproducer(finding)) {
    text = extract <= Extract::Reproducer
               ? fenced("python", reproducer(finding))
               : functions + "Attach `repro.py`, which is too long to paste.\n\n";
  }
  if (!reproducer_runs_conformance(finding)) return text;
  return text + (extract == Extract::Everything
                     ? folded("case.json", fenced("json", print_case(finding.program)))
                     : "Attach `case.json`, which has the data.\n\n");
}

std::string test(const Finding& finding, Extract extract) {
  const std::optional<std::string> text = regression_test(finding);
  if (!text) return "";
  if (extract != Extract::Everything) return "Attach `test.py`, which has a test for the fix.\n\n";
  return folded("A test for the fix", fenced("python", *text));
}

std::string provenance(const Finding& finding) {
  const std::size_t before = operator_count(finding.original);
  const std::size_t after = operator_count(finding.program);
  std::string text = fmt::format("Found by the `conformance` fuzzer ({})", escaped(finding.source));
  if (after < before) text += fmt::format(" and reduced from {} operators to {}", before, after);
  return text + ".\n";
}

/// What a tracker's form asks for by that name.
std::string field(const Finding& finding, Extract extract, const std::string& name) {
  if (name == "title") return escaped(finding.title);
  if (name == "labels") return markdown::labels(finding);
  if (name == "summary") return markdown::summary(finding);
  if (name == "expected") return markdown::expectation(finding.judgement);
  if (name == "reproducer") return reproduction(finding, extract);
  if (name == "test") return test(finding, extract);
  if (name == "ablation") return markdown::ablation(finding);
  if (name == "result") return markdown::result(finding.judgement);
  if (name == "versions") return markdown::versions(finding);
  if (name == "installation") return markdown::installation(finding, "In full");
  if (name == "collect_env") return markdown::installation(finding, "The output of collect_env");
  if (name == "provenance") return provenance(finding);
  return markdown::fact(finding, name);
}

}  // namespace

std::string markdown_report(const Finding& finding) {
  const Finding shown = redacted(finding);
  const std::string note =
      shown.backend == finding.backend
          ? ""
          : fmt::format("\n`{}` stands for the back end's command, which `repro.py` has.\n",
                        shown.backend);
  const std::string form = markdown::form_of(tracker_of(finding));
  std::string text;
  for (const Extract extract :
       {Extract::Everything, Extract::Reproducer, Extract::Functions, Extract::Nothing}) {
    const auto fill = [&](const std::string& name) { return field(shown, extract, name); };
    text = plain_text(markdown::filled(form, fill) + note);
    if (fits(text)) return text;
  }
  // Only a worker's own words can make it this long. A cut at the end cannot bring any of them
  // out of their code block.
  while (!fits(text)) text.resize(text.rfind('\n', text.size() * 9 / 10) + 1);
  return text;
}

}  // namespace conformance
