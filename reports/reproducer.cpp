#include "reports/reproducer.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/json/case.h"
#include "program/python/literals.h"
#include "reports/script/script.h"
#include "reports/script/settings.h"
#include "reports/script/torch_script.h"
#include "reports/script/users_script.h"

namespace conformance {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) ||
           std::string_view("_-.,:=/").find(letter) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

/// A script in which `body` runs the program `conformance` with `options`.
std::string delegating_script(const Finding& finding, Lines modules, const std::string& data,
                              const Lines& body) {
  Lines arguments = {R"("--backend")", python_string(finding.backend), R"("--known")", R"("none")"};
  for (const auto& [name, value] : finding.options) {
    append(arguments, {R"("--option")", python_string(name + "=" + value)});
  }
  append(modules, {"os", "pathlib", "subprocess", "sys"});
  std::ranges::sort(modules);
  return fmt::format(R"({}
import {}

{}conformance = os.environ.get("CONFORMANCE", "conformance")
case = pathlib.Path(__file__).with_name("case.json")
options = [{}]
try:
{}except FileNotFoundError:
    print(f"{{conformance}} was not found: put it on PATH, or its path in CONFORMANCE", file=sys.stderr)
    sys.exit(3)
)",
                     script::docstring(finding), fmt::join(modules, "\nimport "), data,
                     fmt::join(arguments, ", "), script::text_of(indented(body)));
}

std::string check_script(const Finding& finding) {
  return delegating_script(
      finding, {}, "", {R"(sys.exit(subprocess.call([conformance, "check", case, *options])))"});
}

/// A list of long texts, each as it would stand in a file of its own.
std::string list_of_texts(const Lines& texts) {
  std::string list = "[\n";
  for (const std::string& text : texts) {
    const bool fits_raw = text.find("'''") == text.npos && text.ends_with('\n');
    list += (fits_raw ? "r'''" + text + "'''" : python_string(text)) + ",\n";
  }
  return list + "]";
}

/// One job runs a suite in one worker, in order, and keeps the worker past an expected failure.
std::string suite_script(const Finding& finding) {
  Lines cases;
  for (const Program& program : finding.earlier) cases.push_back(print_case(program));
  return delegating_script(
      finding, {"json", "tempfile"},
      fmt::format("# These run first, in the same process.\nEARLIER = {}\n\n",
                  list_of_texts(cases)),
      {"with tempfile.TemporaryDirectory() as folder:",
       R"(    suite, expected = pathlib.Path(folder, "suite"), pathlib.Path(folder, "expected.txt"))",
       "    suite.mkdir()", R"(    expected.write_text("*\n"))",
       R"(    for number, text in enumerate([*EARLIER, case.read_text("utf-8")]):)",
       R"(        (suite / f"{number:06}.json").write_text(text, "utf-8"))",
       R"(    options += ["--suite", suite, "--expect", expected, "--jobs", "1", "--json"])",
       R"(    done = subprocess.run([conformance, "run", *options], stdout=subprocess.PIPE))",
       "if not done.stdout:", "    sys.exit(done.returncode)",
       R"(last = json.loads(done.stdout)["results"][-1])",
       R"(print(last["verdict"], last["detail"]))",
       R"(sys.exit({"pass": 0, "mismatch": 1, "crash": 1, "timeout": 1}.get(last["verdict"], 3)))"});
}

/// Each earlier case is a script of its own, since their names clash.
std::string torch_script_after_others(const Finding& finding) {
  const auto without_docstring = [](const Finding& one) {
    return script::torch_script(one).substr(script::docstring(one).size());
  };
  const script::Settings settings(finding, finding.options, "backend");
  Lines scripts = {
      fmt::format("\n# The tester's worker compiles this when it "
                  "starts.\n{}\n{}(torch.ones(4))\n",
                  script::text_of(settings.preamble({})), settings.compile("lambda x: x + x"))};
  Switches switches;
  for (const Program& program : finding.earlier) {
    switches.merge(Switches(program.options.switches));
    scripts.push_back(without_docstring({.backend = finding.backend,
                                         .options = finding.options,
                                         .rules = finding.rules,
                                         .program = program,
                                         .first_failing_layer = finding.first_failing_layer}));
  }
  const script::Settings changed(finding, switches, "backend");
  return fmt::format(R"({}
import contextlib
import os
import uuid

os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = uuid.uuid4().hex

{}
# These run first, in the same process. Whether they fail does not matter.
EARLIER = {}

# What one of them sets must not last into the next.
SETTINGS = [{}]
defaults = [(*setting, getattr(*setting)) for setting in SETTINGS if hasattr(*setting)]

for source in EARLIER:
    with contextlib.suppress(Exception), torch.enable_grad():
        exec(source, {{"__name__": __name__}})
    torch._dynamo.reset()
    for default in defaults:
        setattr(*default)

# This is the case that then fails.
{})",
                     script::docstring(finding), script::text_of(changed.imports()),
                     list_of_texts(scripts), fmt::join(changed.owners_and_names(), ", "),
                     without_docstring(finding));
}

}  // namespace

const std::string& tracker_of(const Finding& finding) {
  const auto own = finding.rules.trackers.find(finding.first_failing_layer.value_or(""));
  return own == finding.rules.trackers.end() ? finding.rules.tracker : own->second;
}

bool has_torch_script(const Finding& finding) {
  return finding.rules.torch_compile.contains(finding.backend);
}

std::string check_command(const Finding& finding) {
  std::string command = "conformance check case.json --backend " + shell_word(finding.backend);
  for (const auto& [name, value] : finding.options) {
    command += " --option " + shell_word(name + "=" + value);
  }
  return command;
}

bool reproducer_runs_conformance(const Finding& finding) {
  return !finding.own_reproducer && !finding.script &&
         (finding.needs_worker || !has_torch_script(finding));
}

bool shows_reproducer(const Finding& finding) {
  return !reproducer_runs_conformance(finding) || !finding.earlier.empty();
}

std::optional<std::string> regression_test(const Finding& finding) {
  const bool is_one_program = !finding.own_reproducer && !finding.script && finding.earlier.empty();
  if (tracker_of(finding) != "pytorch" || !is_one_program || reproducer_runs_conformance(finding) ||
      script::has_own_compile(finding)) {
    return std::nullopt;
  }
  return script::torch_test(finding);
}

std::string reproducer(const Finding& finding) {
  if (finding.own_reproducer) return *finding.own_reproducer;
  if (finding.script) return script::users_script(finding);
  if (reproducer_runs_conformance(finding)) {
    return finding.earlier.empty() ? check_script(finding) : suite_script(finding);
  }
  return finding.earlier.empty() ? script::torch_script(finding)
                                 : torch_script_after_others(finding);
}

}  // namespace conformance
